//! Building cascades from events, and properties that every cascade model must have.

mod calibration;
mod explanations;
mod many_covariates;

use cascadence::cascade::{
    Cascade, Clock, Dataset, EventTable, ModelKind, PathTree, TrainOptions, train,
};
use cascadence::io::{CascadeFormat, Stored};
use cascadence::metrics::log_error;
use cascadence::{Error, Exec};
use rand::RngExt;
use rand::seq::SliceRandom;

use crate::common::*;

/// The user, the parent and the time of an event.
type EventRow = (String, Option<String>, f64);

fn build_cascade(rows: &[EventRow]) -> Cascade {
    let mut table = EventTable::new(None);
    rows.iter()
        .for_each(|(user, parent, time)| table.push("c", user, parent.as_deref(), *time).unwrap());
    table.finish(Clock::Relative).cascades.remove(0)
}

/// Parses `cascade_count` copies of the CSV `rows`, with each `#` replaced by the index of the copy.
fn replicate_cascade(rows: &str, cascade_count: usize) -> Dataset {
    let rows = (0..cascade_count).map(|id| rows.replace('#', &id.to_string()));
    let text = format!("cascade,user,parent,time\n{}", rows.collect::<String>());
    parse_cascades(text, &Default::default()).unwrap()
}

/// Rows with tied times, repeated users, cycles, and parents that are missing or come later. Times are
/// multiples of 300 s.
fn generate_messy_rows(
    rng: &mut Rng,
    row_count: usize,
    min_time_step: u32,
    max_time_step: u32,
) -> Vec<EventRow> {
    let sample_user = |rng: &mut Rng| format!("u{}", rng.random_range(0..25));
    (0..row_count)
        .map(|_| {
            (
                sample_user(rng),
                rng.random_bool(0.9).then(|| sample_user(rng)),
                f64::from(rng.random_range(min_time_step..max_time_step) * 300),
            )
        })
        .collect()
}

#[test]
fn log_error_uses_base_2() {
    let scores = log_error(&[0.0, 3.0, 7.0], &[1.0, 3.0, 1.0]).unwrap();
    assert_close(scores.msle, 1.666667, 1e-6);
    assert_close(scores.median_sle, 1.0, 1e-12);
}

#[test]
fn window_separates_observed_reshares_from_increment() {
    let data = replicate_cascade("#,b,a,5\n#,c,b,9\n#,d,a,70\n#,e,a,100\n", 10);
    let options = TrainOptions {
        model: ModelKind::Size,
        ..TrainOptions::new(60.0, 100.0)
    };
    let (prediction, actual) = train(&data, Some(&data), &options, single_thread())
        .unwrap()
        .evaluate(&data, single_thread())
        .unwrap()
        .outcomes[0];
    assert_eq!((prediction.observed, actual), (2, 1.0));
    assert_close(prediction.increment, 1.0, 1e-6);
}

#[test]
fn children_of_a_virtual_root_stay_unconnected() {
    let format = CascadeFormat {
        virtual_root: Some("-1".into()),
        ..Default::default()
    };
    for text in [
        "1\t-1\t0\t3\t-1/a:1 -1/b:2 -1/a/c:3",
        "cascade,user,parent,time\n1,a,-1,1\n1,b,-1,2\n1,c,a,3",
    ] {
        let data = parse_cascades(text, &format).unwrap();
        assert_eq!(
            data.cascades[0]
                .reshares()
                .map(|(_, parent, _)| parent.is_some())
                .collect::<Vec<_>>(),
            [false, false, true]
        );
    }
}

#[test]
fn first_reshare_without_parent_is_not_the_root() {
    let rows = "cascade,user,parent,time\n1,b,,5\n1,c,a,9\n2,y,x,7\n3,q,p,8\n";
    let data = parse_cascades(rows, &Default::default()).unwrap();
    let ages: Vec<Vec<f64>> = data
        .cascades
        .iter()
        .map(|c| c.reshares().map(|r| r.2).collect())
        .collect();
    assert_eq!(ages, [vec![5.0, 9.0], vec![7.0], vec![8.0]]);
    assert!(
        data.cascades[0]
            .reshares()
            .all(|r| r.1 == Some(data.cascades[0].root_user()))
    );
}

#[test]
fn cascade_is_invariant_to_row_order() {
    let mut rng = create_rng(1);
    for _ in 0..50 {
        let mut rows = [
            vec![("root".into(), None, 0.0)],
            generate_messy_rows(&mut rng, 40, 1, 6),
        ]
        .concat();
        let expected = build_cascade(&rows);
        rows.shuffle(&mut rng);
        assert_eq!(build_cascade(&rows), expected);
        rows.sort_by(|a, b| a.partial_cmp(b).unwrap());
        rows.dedup();
        assert_eq!(expected.reshares().count(), rows.len() - 1);
    }
}

#[test]
fn predictions_ignore_events_from_the_window_onward() {
    let mut rng = create_rng(2);
    for (kind, _) in ModelKind::ALL {
        let model = train_quick_model(kind);
        for round in 0..10 {
            let early_rows = [
                vec![("root".into(), None, 0.0); round % 2],
                generate_messy_rows(&mut rng, 30, 1, 12),
            ]
            .concat();
            let mut variants = [0, 20, 60].map(|late_row_count| {
                build_cascade(
                    &[
                        early_rows.clone(),
                        generate_messy_rows(&mut rng, late_row_count, 12, 15),
                    ]
                    .concat(),
                )
            });
            variants[1].final_size = Some(1_000_000);
            let predictions = model.predict(&variants, single_thread()).unwrap();
            assert!(
                predictions[0] == predictions[1] && predictions[0] == predictions[2],
                "{kind:?}"
            );
        }
    }
}

#[test]
fn training_is_bit_identical_across_thread_counts() {
    let data = simulate_dataset(80, 3);
    for kind in [
        ModelKind::Live,
        ModelKind::Ensemble,
        ModelKind::DeepHawkes,
        ModelKind::DeepCas,
        ModelKind::CasCn,
    ] {
        let train_to_bytes = |threads, seed| {
            train(
                &data,
                None,
                &TrainOptions {
                    seed,
                    ..quick_train_options(kind)
                },
                Exec::threads(threads),
            )
            .unwrap()
            .to_bytes()
            .unwrap()
        };
        assert!(
            train_to_bytes(1, 0) == train_to_bytes(2, 0)
                && train_to_bytes(1, 0) == train_to_bytes(5, 0)
                && train_to_bytes(1, 0) != train_to_bytes(1, 1)
        );
    }
}

#[test]
fn predictions_are_independent_of_threads_and_batch() {
    for kind in [
        ModelKind::Live,
        ModelKind::Ensemble,
        ModelKind::DeepCas,
        ModelKind::CasCn,
        ModelKind::Lis,
    ] {
        assert_predictions_are_reproducible(&train_quick_model(kind));
    }
}

fn assert_predictions_are_reproducible(model: &cascadence::cascade::Model) {
    let data = simulate_dataset(70, 4);
    let serial = model.predict(&data.cascades, single_thread()).unwrap();
    std::thread::scope(|scope| {
        (0..8).for_each(|_| {
            drop(scope.spawn(|| {
                assert_eq!(
                    model.predict(&data.cascades, Exec::threads(2)).unwrap(),
                    serial
                )
            }))
        })
    });
    assert_eq!(
        model
            .predict(&data.cascades[41..42], single_thread())
            .unwrap()[0],
        serial[41]
    );
}

#[test]
fn every_model_trains_on_one_edge_and_predicts_for_unknown_users() {
    let data = replicate_cascade("#,b,a,5\n#,b,a,5000\n#x,b,a,9\n", 10);
    let test_data = parse_cascades(
        "cascade,user,parent,time\n1,y,x,5\n2,z,,0\n",
        &Default::default(),
    )
    .unwrap();
    for (kind, _) in ModelKind::ALL {
        let predictions = train(&data, None, &quick_train_options(kind), single_thread())
            .unwrap()
            .predict(&test_data.cascades, single_thread())
            .unwrap();
        assert_eq!((predictions[0].observed, predictions[1].observed), (1, 0));
        assert!(
            predictions.iter().all(|p| 0.0 <= p.low
                && p.low <= p.increment
                && p.increment <= p.high
                && p.high.is_finite()),
            "{kind:?}"
        );
    }
}

#[test]
fn models_beat_size_baseline_with_calibrated_intervals() {
    let (data, test_data) = (simulate_dataset(700, 5), simulate_dataset(600, 6));
    for kind in [ModelKind::Live, ModelKind::Ensemble, ModelKind::Stdnn] {
        let model = train(
            &data,
            None,
            &TrainOptions {
                epochs: 30,
                ..quick_train_options(kind)
            },
            Exec::default(),
        )
        .unwrap();
        let scores = model.evaluate(&test_data, Exec::default()).unwrap();
        assert!(
            scores.error.msle < 0.85 * scores.baselines[0].1.msle,
            "{kind:?}: {:?} against {:?}",
            scores.error,
            scores.baselines
        );
        assert_close(scores.coverage, 0.8, 0.09);
    }
}

#[test]
fn forecasts_stay_bounded_far_outside_the_training_range() {
    let build_star = |reshare_count: usize| {
        let mut tree = PathTree::new("root", None);
        for user in 0..reshare_count {
            let age = 3500.0 * user as f64 / reshare_count as f64;
            tree.push(["root", &format!("u{user}")], age).unwrap();
        }
        tree.finish("c", None, None)
    };
    let data = simulate_dataset(200, 0);
    for kind in [
        ModelKind::Stdnn,
        ModelKind::DeepHawkes,
        ModelKind::DeepCas,
        ModelKind::CasCn,
    ] {
        let options = TrainOptions {
            epochs: 8,
            ..quick_train_options(kind)
        };
        let model = train(&data, None, &options, single_thread()).unwrap();
        let predictions = model
            .predict(&[0, 1, 50_000].map(build_star), single_thread())
            .unwrap();
        assert!(
            predictions[0].increment < 2.0 * (1.0 + predictions[1].increment),
            "{kind:?}: {predictions:?}"
        );
        assert!(
            (10.0..1e6).contains(&predictions[2].increment),
            "{kind:?}: {predictions:?}"
        );
    }
}

#[test]
fn deep_chain_does_not_overflow_the_stack() {
    let names: Vec<String> = (0..30_000).map(|i| i.to_string()).collect();
    let mut tree = PathTree::new("0", None);
    tree.push(names.iter().map(String::as_str), 1.0).unwrap();
    let chain: Vec<EventRow> = names
        .windows(2)
        .map(|pair| (pair[1].clone(), Some(pair[0].clone()), 1.0))
        .collect();
    let cascades = [tree.finish("c", None, None), build_cascade(&chain)];
    for kind in [ModelKind::Stdnn, ModelKind::DeepCas, ModelKind::CasCn] {
        let predictions = train_quick_model(kind)
            .predict(&cascades, single_thread())
            .unwrap();
        assert_eq!(
            (predictions[0].observed, predictions[1].observed),
            (1, 29_999)
        );
    }
}

#[test]
fn cascades_censored_before_the_horizon_are_excluded() {
    let rows: String = (-10..10)
        .map(|i| format!("{i},a,,{}\n{i},b,a,{}\n", 2000 + 100 * i, 2030 + 100 * i))
        .collect();
    let mut data = parse_cascades(
        format!("cascade,user,parent,time\n{rows}"),
        &Default::default(),
    )
    .unwrap();
    let train_size_model = |data: &Dataset, horizon| {
        train(
            data,
            None,
            &TrainOptions {
                model: ModelKind::Size,
                ..TrainOptions::new(10.0, horizon)
            },
            single_thread(),
        )
    };
    assert_eq!(
        train_size_model(&data, 250.0).unwrap().summary().too_recent,
        3
    );
    assert_error_contains(train_size_model(&data, 5000.0), "`observed_until`");
    data.set_observed_until(3100.0);
    assert_eq!(
        train_size_model(&data, 250.0)
            .unwrap()
            .evaluate(&data, single_thread())
            .unwrap()
            .too_recent,
        1
    );

    // Publication times are Unix seconds and ages are days. The last event is 600 days after the last
    // post.
    let lines: String = (-10..4)
        .map(|i| {
            format!(
                "{i}\ta\t{}\t2\ta:0 a/b:{}\n",
                864_000_000 + 86_400 * i,
                if i <= 0 { 603 } else { 20 }
            )
        })
        .collect();
    let days = parse_cascades(lines, &Default::default()).unwrap();
    assert_eq!(
        [500.0, 601.5].map(|horizon| train_size_model(&days, horizon)
            .unwrap()
            .summary()
            .too_recent),
        [0, 2]
    );
}

#[test]
fn labels_can_come_from_the_count() {
    let data = parse_cascades("1\ta\t0\t9\ta:0 a/b:5\n".repeat(10), &Default::default()).unwrap();
    assert_error_contains(
        train(
            &data,
            Some(&data),
            &quick_train_options(ModelKind::Size),
            single_thread(),
        ),
        "`label_from_count`",
    );
    let model = train(
        &data,
        Some(&data),
        &TrainOptions {
            label_from_count: true,
            ..quick_train_options(ModelKind::Size)
        },
        single_thread(),
    )
    .unwrap();
    assert_eq!(
        model.evaluate(&data, single_thread()).unwrap().outcomes[0].1,
        7.0
    );
}

#[test]
fn divergence_and_cancellation_are_errors() {
    let data = simulate_dataset(100, 7);
    for rate in [1e4, 1e30] {
        assert_error_contains(
            train(
                &data,
                None,
                &TrainOptions {
                    learning_rate: Some(rate),
                    ..quick_train_options(ModelKind::Stdnn)
                },
                single_thread(),
            ),
            "diverged",
        );
    }
    let (caller_thread, mut call_count) = (std::thread::current().id(), 0);
    let mut progress = |fraction: f64| {
        assert!(std::thread::current().id() == caller_thread && (0.0..=1.0).contains(&fraction));
        call_count += 1;
        call_count < 2
    };
    let result = train(
        &simulate_dataset(3000, 7),
        None,
        &quick_train_options(ModelKind::Ensemble),
        Exec {
            threads: 1,
            progress: Some(&mut progress),
        },
    );
    assert!(matches!(result, Err(Error::Cancelled)));
}
