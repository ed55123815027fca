mod block;
mod houston;
mod interrate;
mod links;
mod mixture;

use cascadence::faer::Mat;
use cascadence::interaction::*;
use cascadence::io::Stored;
use cascadence::metrics::agreement;
use rand::RngExt;

use crate::common::*;

/// Generates records whose outcome is the parity of the sum of two entities, so that neither entity
/// is informative alone.
pub fn simulate_parity_records(count: usize) -> Vec<Record> {
    let mut rng = create_rng(1);
    let record = |_| {
        let pair: [u32; 2] = [rng.random_range(0..8), rng.random_range(0..8)];
        Record {
            entities: vec![pair.map(|e| e.to_string()).into()],
            outcomes: vec![((pair[0] + pair[1]) % 2).to_string()],
        }
    };
    (0..count).map(record).collect()
}

pub fn two_group_options(order: usize) -> BlockOptions {
    BlockOptions::new(vec![EntityType {
        name: "item".into(),
        groups: 2,
        order,
    }])
}

#[test]
fn block_model_needs_order_two_to_learn_an_interaction() {
    let records = simulate_parity_records(600);
    let [first_order, second_order] = [1, 2].map(|order| {
        BlockModel::fit(&records[..500], &two_group_options(order), single_thread()).unwrap()
    });
    assert!(first_order.evaluate(&records[500..]).unwrap().accuracy < 0.7);
    let scores = second_order.evaluate(&records[500..]).unwrap();
    assert_eq!([scores.accuracy, scores.auc], [1.0, 1.0]);
    assert_eq!(second_order.blocks()[2..4], second_order.blocks()[4..6]);
    let unknown_entity_probabilities = second_order
        .predict(&Record {
            entities: vec![vec!["new".into()]],
            outcomes: vec![],
        })
        .unwrap();
    unknown_entity_probabilities
        .iter()
        .for_each(|&probability| assert_close(probability, 0.5, 0.1));
}

#[test]
fn em_log_likelihood_is_monotone_and_matches_predictions() {
    let records = simulate_parity_records(100);
    let fit = |max_iterations, self_pairs| {
        BlockModel::fit(
            &records,
            &BlockOptions {
                restarts: 1,
                max_iterations,
                self_pairs,
                maximum_likelihood: true,
                ..two_group_options(2)
            },
            single_thread(),
        )
        .unwrap()
    };
    for self_pairs in [false, true] {
        assert!(
            (0..30)
                .map(|iteration_count| fit(iteration_count, self_pairs).log_likelihood())
                .is_sorted()
        );
    }
    let model = fit(7, false);
    let probability = |record: &Record| {
        model.predict(record).unwrap()[model
            .outcomes()
            .position(|o| o == record.outcomes[0])
            .unwrap()]
    };
    assert_close(
        records.iter().map(|record| probability(record).ln()).sum(),
        model.log_likelihood(),
        1e-9,
    );
    // With `self_pairs`, a record of two entities has four contexts.
    assert_close(
        fit(0, true).log_likelihood() / fit(0, false).log_likelihood(),
        4.0,
        0.2,
    );
}

/// Generates `count` sequences of one `y` followed by 19 `x`s. Each `x` is acted on with
/// `probability(gap)`, where `gap` is the number of steps since the `y`.
pub fn simulate_exposures(count: usize, probability: impl Fn(usize) -> f64) -> Vec<Vec<Exposure>> {
    let mut rng = create_rng(2);
    let mut exposure = |gap: usize| Exposure {
        entity: if gap == 0 { "y" } else { "x" }.into(),
        time: 10.0 + gap as f64,
        acted: gap > 0 && rng.random_bool(probability(gap)),
    };
    (0..count)
        .map(|_| (0..20).map(&mut exposure).collect())
        .collect()
}

#[test]
fn interrate_recovers_true_profiles() {
    let bump = |gap: usize| 0.1 + 0.5 * (-0.5 * (gap as f64 - 6.0).powi(2)).exp();
    let decay = |gap: usize| (-0.3 - 0.15 * gap as f64).exp();
    for (basis, true_profile) in [
        (Basis::Bumps, &bump as &dyn Fn(usize) -> f64),
        (Basis::Exponential, &decay),
        (Basis::Smooth, &bump),
        (Basis::Smooth, &decay),
    ] {
        let model = InterRate::fit(
            &simulate_exposures(4000, true_profile),
            &InterRateOptions {
                basis,
                ..Default::default()
            },
            single_thread(),
        )
        .unwrap();
        (1..=19).for_each(|gap| {
            assert_close(
                model.probability("x", "y", gap).unwrap(),
                true_profile(gap),
                0.02,
            )
        });
        assert!((0.01..0.3).contains(&model.probability("x", "unseen", 1).unwrap()));
        assert_error_contains(model.probability("x", "y", 20), "from 1 to 19");
    }
}

#[test]
fn powered_prior_matches_closed_form() {
    for (r, expected) in [
        (0.0, [1.0 / 3.0; 3]),
        (0.5, [0.5, 0.25, 0.25]),
        (1.0, [2.0 / 3.0, 1.0 / 6.0, 1.0 / 6.0]),
    ] {
        powered_prior(&[0, 4, 1], r, 1.0)
            .unwrap()
            .iter()
            .zip([&[0.0][..], &expected].concat())
            .for_each(|(a, b)| assert_close(*a, b, 1e-12));
    }
}

pub fn simulate_blobs() -> (Mat<f64>, Vec<u64>) {
    let mut rng = create_rng(3);
    (
        Mat::from_fn(
            90,
            3,
            |i, j| if i % 3 == j { 8.0 } else { 0.0 } + rng.random_range(-1.0..1.0),
        ),
        (0..90).map(|i| i % 3).collect(),
    )
}

#[test]
fn default_mixture_is_invariant_to_units_and_constant_columns() {
    let (points, true_labels) = simulate_blobs();
    let rescaled = Mat::from_fn(90, 4, |i, j| {
        if j == 3 {
            7.0
        } else {
            1e6 + points[(i, j)] * 1000f64.powi(j as i32)
        }
    });
    for points in [points, rescaled] {
        let model =
            Mixture::fit(points.as_ref(), &MixtureOptions::default(), single_thread()).unwrap();
        assert!(agreement(model.labels(), &true_labels).unwrap().ari > 0.95);
        assert_eq!(
            agreement(&model.predict(points.as_ref()).unwrap(), &true_labels)
                .unwrap()
                .ari,
            1.0
        );
    }
}

#[test]
fn netrate_accounts_for_censored_users() {
    let make_infection = |cascade, user, time| Infection {
        cascade,
        user,
        time,
    };
    let mut infections = vec![
        make_infection(0, 0, 0.0),
        make_infection(0, 1, 2.0),
        make_infection(1, 0, 1.0),
        make_infection(1, 1, 5.0),
    ];
    let fit_rate =
        |infections: &[Infection]| match netrate(infections, 10.0, f64::INFINITY).unwrap()[..] {
            [(0, 1, rate)] => rate,
            ref edges => panic!("{edges:?}"),
        };
    assert_close(fit_rate(&infections), 1.0 / 3.0, 1e-9);
    infections.push(make_infection(2, 0, 4.0));
    assert_close(fit_rate(&infections), 1.0 / 6.0, 1e-9);
}

#[test]
fn resumed_houston_gives_identical_assignments() {
    let synthetic = Planted::simulate(150, 200, 1).unwrap();
    let push_posts = |model: &mut Houston, posts: &[Post]| {
        posts
            .iter()
            .map(|post| model.push(post).unwrap())
            .collect::<Vec<_>>()
    };
    let mut model = Houston::new(HoustonOptions::default()).unwrap();
    push_posts(&mut model, &synthetic.posts[..1000]);
    let mut resumed = Houston::from_bytes(&model.to_bytes().unwrap()).unwrap();
    assert_eq!(
        push_posts(&mut resumed, &synthetic.posts[1000..]),
        push_posts(&mut model, &synthetic.posts[1000..])
    );
    assert_eq!(resumed.edges().unwrap(), model.edges().unwrap());
}

#[test]
fn houston_recovers_synthetic_topics_and_ranks_all_edges() {
    let (mut nmi, mut auc) = (0.0, 0.0);
    for seed in 0..3 {
        let synthetic = Planted::simulate(300, 300, seed).unwrap();
        let mut model = Houston::new(HoustonOptions {
            seed,
            all_edges: true,
            ..Default::default()
        })
        .unwrap();
        let labels: Vec<u64> = synthetic
            .posts
            .iter()
            .map(|post| model.push(post).unwrap())
            .collect();
        nmi += agreement(&labels, &synthetic.topics).unwrap().nmi / 3.0;
        auc += synthetic
            .edge_auc(&labels, &model.edges().unwrap())
            .unwrap()
            / 3.0;
    }
    println!("Houston: NMI {nmi:.3}, edge AUC {auc:.3}");
    assert!(nmi > 0.81 && auc > 0.8);
}
