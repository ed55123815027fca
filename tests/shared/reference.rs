use cascadence::Exec;
use cascadence::faer::Mat;
use cascadence::hawkes::{Events, Family, FitOptions, Hawkes, Kernel, fit};
use cascadence::linalg::{NmfOptions, nmf, pinv};
use cascadence::topics::{Graph, TopicOptions, Topics};

use crate::{data, mean};

/// Reads the rows of the reference file `name` in which every field is a number.
pub fn read_numeric_rows(name: &str) -> Vec<Vec<f64>> {
    let text = std::fs::read_to_string(data("reference").join(name)).unwrap();
    text.lines()
        .filter_map(|line| {
            line.split([',', '\t', ' '])
                .map(|field| field.parse().ok())
                .collect()
        })
        .collect()
}

pub fn map_rows(rows: &[Vec<f64>], value: impl Fn(&[f64]) -> f64) -> Vec<f64> {
    rows.iter().map(|row| value(row)).collect()
}

#[track_caller]
fn assert_relatively_close(actual: &[f64], expected: &[f64], tolerance: f64) {
    assert!(
        actual
            .iter()
            .zip(expected)
            .all(|(a, b)| (a / b - 1.0).abs() < tolerance),
        "got {actual:?}, expected {expected:?}"
    );
}

fn create_power_law(
    baseline: f64,
    weight: f64,
    offset: f64,
    exponent: f64,
    mark_effect: f64,
) -> Hawkes {
    Hawkes::new(
        vec![baseline],
        vec![weight],
        Kernel::PowerLaw { offset, exponent },
    )
    .unwrap()
    .with_mark_effect(mark_effect)
    .unwrap()
}

#[test]
#[ignore = "needs ../shared"]
fn nmf_and_pinv_match_scikit_learn_on_leukaemia_data() {
    let values = read_numeric_rows("nmf/all_aml_5000x38.tsv");
    let a = Mat::from_fn(5000, 38, |i, j| values[i][j]);
    for (rank, error) in [(2, 0.55636663), (3, 0.50269834)] {
        assert_relatively_close(
            &[
                nmf(a.as_ref(), rank, &NmfOptions::default(), Exec::default())
                    .unwrap()
                    .error,
            ],
            &[error],
            1e-6,
        );
    }
    assert_relatively_close(
        &[pinv(a.as_ref(), None).unwrap().inverse.norm_l2()],
        &[2.26960665e-4],
        1e-8,
    );
}

#[test]
#[ignore = "needs ../shared"]
fn topic_embeddings_predict_airport_roles() {
    // The reference uses logistic regression. This test uses least squares with five-fold cross-validation.
    for (name, reference) in [("brazil", 0.630), ("europe", 0.500), ("usa", 0.542)] {
        let labels = read_numeric_rows(&format!("roles/labels-{name}-airports.txt"));
        let node_index = |id: f64| labels.iter().position(|row| row[0] == id).unwrap() as u32;
        let edges: Vec<[u32; 2]> = read_numeric_rows(&format!("roles/{name}-airports.edgelist"))
            .iter()
            .map(|row| [node_index(row[0]), node_index(row[1])])
            .collect();
        let graphs = [Graph::new(labels.len(), &edges).unwrap()];
        let topics = Topics::fit(
            &graphs,
            &TopicOptions {
                topics: 5,
                steps: 5,
                walks: 1000,
                ..Default::default()
            },
            Exec::default(),
        )
        .unwrap();
        assert_eq!(topics.walk_types().len(), 52);
        let embedding = topics.embed(&graphs[0]).unwrap();
        let x = Mat::from_fn(labels.len(), 6, |i, j| {
            if j == 5 {
                1.0
            } else {
                f64::from(embedding[5 * i + j])
            }
        });
        let y = Mat::from_fn(labels.len(), 4, |i, class| {
            f64::from(u8::from(labels[i][1] == class as f64))
        });
        let training_pinv = |fold: usize| {
            pinv(
                Mat::from_fn(
                    x.nrows(),
                    6,
                    |i, j| if i % 5 == fold { 0.0 } else { x[(i, j)] },
                )
                .as_ref(),
                None,
            )
            .unwrap()
            .inverse
        };
        let scores: Vec<Mat<f64>> = (0..5).map(|fold| &x * (training_pinv(fold) * &y)).collect();
        let accuracy = mean((0..labels.len()).map(|i| {
            f64::from(u8::from(
                scores[i % 5].row(i).max() == Some(scores[i % 5][(i, labels[i][1] as usize)]),
            ))
        }));
        println!("{name} airports: accuracy {accuracy:.3} (reference {reference})");
        assert!(accuracy > reference - 0.07);
    }
}

#[test]
#[ignore = "needs ../shared"]
fn exponential_fits_match_scipy() {
    let quakes = map_rows(&read_numeric_rows("hawkes/japan_quakes.csv"), |row| {
        (row[0] - 1_420_070_400.0) / 86_400.0
    });
    let tweets: Vec<f64> = map_rows(&read_numeric_rows("hawkes/seismic_tweet.csv"), |row| row[0])
        .into_iter()
        .filter(|&t| t <= 3600.0)
        .collect();
    let ogata = map_rows(&read_numeric_rows("hawkes/ogata_test.csv"), |row| row[1]);
    for (times, end, parameters, log_likelihood) in [
        (&quakes, 1826.0, [1.969589, 0.406049, 2.55319], 1655.739652),
        (
            &tweets,
            3600.0,
            [0.0136980, 0.967291, 0.0216752],
            -1808.781775,
        ),
        (&ogata, 800.0, [0.0458543, 0.646481, 17.65845], -64.260781),
    ] {
        let fitted = fit(
            &Events {
                resolution: Some(0.0),
                ..Events::new(times, 0.0, end)
            },
            &FitOptions {
                family: Family::Exponentials(1),
                ..FitOptions::default()
            },
            Exec::default(),
        )
        .unwrap();
        assert!(fitted.converged);
        assert_relatively_close(
            &[
                fitted.process.baseline()[0],
                fitted.process.branching_ratio(),
                fitted.process.kernel().density(0, 0.0),
            ],
            &parameters,
            1e-4,
        );
        assert_relatively_close(&[fitted.log_likelihood], &[log_likelihood], 1e-8);
    }
    let events = Events::new(&quakes, 0.0, 1826.0);
    assert_relatively_close(
        &[Hawkes::exponential(2.0, 0.4, 5.0)
            .unwrap()
            .log_likelihood(&events)
            .unwrap()],
        &[1628.315747087],
        1e-11,
    );
    let goodness = Hawkes::exponential(1.969589, 0.406049, 2.55319)
        .unwrap()
        .goodness_of_fit(&events)
        .unwrap();
    assert_relatively_close(&[goodness.statistic], &[0.027924], 1e-4);
    assert_relatively_close(&[goodness.p_value], &[1.6e-4], 0.05);
}

#[test]
#[ignore = "needs ../shared"]
fn marked_power_laws_match_the_published_values() {
    let ogata = read_numeric_rows("hawkes/ogata_test.csv");
    let (times, marks) = (
        map_rows(&ogata, |row| row[1]),
        map_rows(&ogata, |row| row[0]),
    );
    let process = create_power_law(0.02, 70.77 * 0.002f64.powf(1.25), 0.002, 1.25, 0.47);
    assert_relatively_close(
        &[process
            .log_likelihood(&Events {
                marks: &marks,
                ..Events::new(&times, 0.0, 800.0)
            })
            .unwrap()],
        &[-29.438844],
        1e-7,
    );

    let miyagi: Vec<_> = read_numeric_rows("hawkes/miyagi_2003.csv")
        .into_iter()
        .filter(|row| row[1] >= 2.5 && row[0] <= 18.68)
        .collect();
    let (times, marks) = (
        map_rows(&miyagi, |row| row[0]),
        map_rows(&miyagi, |row| row[1] - 6.2),
    );
    let events = Events {
        marks: &marks,
        ..Events::new(&times, 0.01, 18.68)
    };
    assert_relatively_close(
        &[create_power_law(0.0, 63.348, 0.038209, 1.0169, 2.6423)
            .log_likelihood(&events)
            .unwrap()],
        &[1805.955359],
        1e-9,
    );
    let fitted = fit(
        &events,
        &FitOptions {
            family: Family::PowerLaw,
            baseline: false,
            mark_reference: Some(0.0),
            ..Default::default()
        },
        Exec::default(),
    )
    .unwrap();
    assert_relatively_close(&[fitted.log_likelihood], &[1806.160707], 1e-9);
    assert_relatively_close(
        &[fitted.process.weights()[0], fitted.process.mark_effect()],
        &[69.846, 2.8263],
        1e-3,
    );

    let retweets: Vec<_> = read_numeric_rows("hawkes/retweet_cascade_219.csv")
        .into_iter()
        .filter(|row| row[0] <= 600.0)
        .collect();
    let (times, marks) = (
        map_rows(&retweets, |row| row[0]),
        map_rows(&retweets, |row| row[1].max(1e-300).ln()),
    );
    let (history, process) = (
        Events {
            marks: &marks,
            ..Events::new(&times, 0.0, 600.0)
        },
        create_power_law(0.0, 1.0, 250.657531, 2.338108, 1.015493),
    );
    let expected_descendants = |productivity| {
        process
            .expected_descendants(&history, productivity)
            .unwrap()[0]
    };
    assert_relatively_close(
        &[
            expected_descendants(0.0),
            43.0 + expected_descendants(1.016 / (1.016 - 1.015493)),
        ],
        &[13.41345, 217.03],
        1e-4,
    );
}
