use cascadence::faer::Mat;
use cascadence::interaction::*;
use cascadence::io::{Stored, read_labels, read_points};
use cascadence::metrics::{agreement, b_cubed};
use cascadence::stream::{Clusterer, Document, tokenize};
use rand::RngExt;
use rand_distr::StandardNormal;

use crate::common::*;
use crate::shell::{assert_script_fails, run_script};

fn get_fixture_path(name: &str) -> String {
    format!(
        "{}/tests/faults/interactions/{name}",
        env!("CARGO_MANIFEST_DIR")
    )
}

fn recovers_labels(points: &Mat<f64>, true_labels: &[u64], seed: u64) -> bool {
    let options = MixtureOptions {
        seed,
        ..Default::default()
    };
    let model = Mixture::fit(points.as_ref(), &options, single_thread()).unwrap();
    agreement(model.labels(), true_labels).unwrap().ari > 0.999
}

#[test]
fn mixture_recovers_distant_clusters_and_isolates_outlier_for_every_seed() {
    for name in ["far-groups.csv", "outlier.csv", "mixture-skewed.csv"] {
        let (columns, values) = read_points(get_fixture_path(name), &[], &Default::default())
            .unwrap()
            .data;
        let true_labels =
            read_labels(get_fixture_path(name), "label", &Default::default()).unwrap();
        let points = Mat::from_fn(true_labels.len(), columns.len(), |i, j| {
            values[i * columns.len() + j]
        });
        assert!(
            (0..5).all(|seed| recovers_labels(&points, &true_labels, seed)),
            "{name}"
        );
    }
}

#[test]
fn mixture_recovers_separated_clusters_in_low_and_high_dimensions() {
    let mut rng = create_rng(4);
    for (column_count, cluster_count) in [(2, 1), (20, 1), (2, 4), (10, 15), (100, 4)] {
        let centres = Mat::from_fn(
            cluster_count,
            column_count,
            |group, column| match column_count {
                2 => 15.0 * (group >> column & 1) as f64,
                _ => rng.random_range(-10.0..10.0),
            },
        );
        let true_labels: Vec<u64> = (0..120).map(|point| point % cluster_count as u64).collect();
        let points = Mat::from_fn(120, column_count, |i, j| {
            centres[(i % cluster_count, j)] + rng.sample::<f64, _>(StandardNormal)
        });
        assert!(
            recovers_labels(&points, &true_labels, 0),
            "{cluster_count} groups in {column_count} columns"
        );
    }
}

#[test]
fn mixture_selects_informative_column_and_finds_one_cluster_in_noise() {
    let mut rng = create_rng(7);
    for (point_count, column_count, cluster_count) in
        [(60, 100, 2), (100, 30, 5), (20, 100, 1), (20, 16, 1)]
    {
        let true_labels: Vec<u64> = (0..point_count)
            .map(|point| point % cluster_count)
            .collect();
        let [points, test_points] = [(); 2].map(|()| {
            Mat::from_fn(true_labels.len(), column_count, |i, j| {
                let centre = if j == 3 {
                    15.0 * true_labels[i] as f64
                } else {
                    0.0
                };
                centre + rng.sample::<f64, _>(StandardNormal)
            })
        });
        let model = Mixture::fit(points.as_ref(), &Default::default(), single_thread()).unwrap();
        assert_eq!(
            model.labels(),
            true_labels,
            "{cluster_count} groups in {column_count} columns"
        );
        assert_eq!(model.predict(test_points.as_ref()).unwrap(), true_labels);
    }
}

#[test]
fn mixture_accepts_single_identical_and_few_points() {
    let fit_labels = |points: Mat<f64>| {
        Mixture::fit(points.as_ref(), &Default::default(), single_thread())
            .unwrap()
            .labels()
            .to_vec()
    };
    assert_eq!(fit_labels(Mat::ones(1, 2)), [0]);
    assert_eq!(fit_labels(Mat::ones(3, 2)), [0; 3]);
    let six_points = cascadence::faer::mat![
        [0.0, 0.0],
        [0.1, 0.2],
        [0.2, 0.0],
        [9.0, 9.0],
        [9.1, 9.2],
        [9.2, 9.0]
    ];
    assert_eq!(fit_labels(six_points), [0, 0, 0, 1, 1, 1]);
}

#[test]
fn block_fit_pads_short_records_and_rejects_totals_row() {
    let directory = TestDirectory::new();
    directory.write_file("alone.csv", "heard\nrock\n");
    let script = format!(
        "cascadence block fit {} --type heard:2:2 -o model; cascadence block predict model alone.csv",
        get_fixture_path("short-records.csv")
    );
    let predicted = run_script(&directory, &script);
    assert!(
        predicted.lines().nth(1).unwrap().starts_with("1,metal,"),
        "{predicted}"
    );

    let fit_command = |file: &str| format!("cascadence block fit {file} --type item:2:1 -o model");
    directory.write_file("clean.csv", "item,outcome\na,1\nb,2\n");
    directory.write_file("summed.csv", "item,outcome\na,1\nb,2\nTotal,3\n");
    directory.write_file("named.csv", "item,outcome\ntotal,1\nb,2\ntotal,3\n");
    assert_script_fails(
        &directory,
        &fit_command("summed.csv"),
        "line 4: the last line looks like a row of totals",
    );
    run_script(
        &directory,
        &format!(
            "{}; mv model clean; {}; cmp model clean",
            fit_command("clean.csv"),
            fit_command("summed.csv --skip-bad-lines")
        ),
    );
    run_script(&directory, &fit_command("named.csv"));
}

#[test]
fn interrate_does_not_overfit_rare_pairs() {
    let mut rng = create_rng(5);
    let mut simulate_sequences = || -> Vec<Vec<Exposure>> {
        let mut exposure = |step: u32| Exposure {
            entity: rng.random_range(0..60).to_string(),
            time: step.into(),
            acted: rng.random_bool(0.2),
        };
        (0..50)
            .map(|_| (0..60).map(&mut exposure).collect())
            .collect()
    };
    let model =
        InterRate::fit(&simulate_sequences(), &Default::default(), single_thread()).unwrap();
    let scores = model.evaluate(&simulate_sequences()).unwrap();
    assert!(scores.rss < 1.03 * scores.baseline_rss, "{scores:?}");
}

#[test]
fn houston_recovers_hundreds_of_topics_with_candidate_pruning() {
    let mut rng = create_rng(6);
    let mut model = Houston::new(Default::default()).unwrap();
    let true_labels: Vec<u64> = (0..4000)
        .map(|post| post / 20 + rng.random_range(0..5))
        .collect();
    let push = |(time, topic): (usize, &u64)| {
        let words = (0..8)
            .map(|_| format!("{topic}-{}", rng.random_range(0..12)))
            .collect();
        let post = Post {
            document: Document {
                time: time as f64,
                words,
            },
            user: rng.random_range(0..500).to_string(),
            cascade: topic.to_string(),
        };
        model.push(&post).unwrap()
    };
    let predicted_labels: Vec<u64> = true_labels.iter().enumerate().map(push).collect();
    let ari = agreement(&predicted_labels, &true_labels).unwrap().ari;
    assert!(ari > 0.9, "{ari}");
}

#[test]
fn interleaved_topics_remain_separate() {
    let mut rng = create_rng(8);
    for topic_count in [20, 200] {
        let mut houston = Houston::new(Default::default()).unwrap();
        let mut stream = Clusterer::new(Default::default()).unwrap();
        let true_labels: Vec<u64> = (0..3000)
            .map(|_| rng.random_range(0..topic_count))
            .collect();
        let mut assignments = [Vec::new(), Vec::new()];
        for (index, topic) in true_labels.iter().enumerate() {
            let word = |_| format!("t{topic}w{}", rng.random_range(0..12));
            let post = make_isolated_post(index, (0..8).map(word).collect());
            assignments[0].push(houston.push(&post).unwrap());
            assignments[1].push(
                stream
                    .push(index as f64, &post.document.words)
                    .unwrap()
                    .cluster,
            );
        }
        let scores = assignments
            .map(|predicted_labels| b_cubed(&predicted_labels, &true_labels).unwrap().f1);
        assert!(
            scores.iter().all(|&f1| f1 > 0.8),
            "{topic_count}: {scores:?}"
        );
    }
}

/// Creates a post that is the only one in its cascade.
fn make_isolated_post(index: usize, words: Vec<String>) -> Post {
    Post {
        document: Document {
            time: index as f64,
            words,
        },
        user: index.to_string(),
        cascade: index.to_string(),
    }
}

#[test]
fn houston_preprocesses_raw_text_like_clusterer_across_resumes() {
    let texts = [
        "The earthquake has destroyed the bridges of the valley",
        "The senate has voted for the budget of the year",
        "Earthquakes destroy a valley bridge",
        "Senators vote on this year's budgets",
        "RT @earthquake_valley: The senate has voted for the budget of the year",
    ];
    let mut model = Houston::new(Default::default()).unwrap();
    let mut topics = Vec::new();
    for (index, text) in texts.into_iter().enumerate() {
        topics.push(
            model
                .push(&make_isolated_post(index, tokenize(text)))
                .unwrap(),
        );
        model = Houston::from_bytes(&model.to_bytes().unwrap()).unwrap();
    }
    assert_eq!(topics, [0, 1, 0, 1, 1]);
    let (_, words) = &model.topics(10)[0];
    let top_words: Vec<&str> = words.iter().map(|(word, _)| word.as_str()).collect();
    assert!(
        top_words.contains(&"valley") && !top_words.contains(&"the"),
        "{top_words:?}"
    );
}
