//! The default mixture on groups that are not Gaussian, and on large inputs.

use cascadence::faer::Mat;
use cascadence::interaction::{Mixture, MixtureOptions};
use cascadence::metrics::agreement;
use rand::RngExt;
use rand_distr::{StandardNormal, StudentT};

use crate::common::*;

const DRAW_COUNT: u64 = 5;

fn sample_normal(rng: &mut Rng) -> f64 {
    rng.sample(StandardNormal)
}

/// Simulates `group_count` groups of 200 points. `sample_value` receives the column index and 1 or 0,
/// for whether the point's group is offset in that column.
fn simulate_groups(
    seed: u64,
    group_count: usize,
    column_count: usize,
    sample_value: impl Fn(&mut Rng, usize, f64) -> f64,
) -> (Mat<f64>, Vec<u64>) {
    let mut rng = create_rng(seed);
    let points = Mat::from_fn(200 * group_count, column_count, |row, column| {
        sample_value(&mut rng, column, f64::from(row % group_count == column + 1))
    });
    let labels = (0..points.nrows())
        .map(|row| (row % group_count) as u64)
        .collect();
    (points, labels)
}

/// Checks that one group gives one cluster, and that three groups are recovered.
fn assert_groups_are_recovered(
    name: &str,
    column_count: usize,
    sample_value: impl Fn(&mut Rng, usize, f64) -> f64,
) {
    let mut exact_count = 0;
    for (seed, group_count) in (0..DRAW_COUNT).flat_map(|seed| [(seed, 1), (seed, 3)]) {
        let (points, true_labels) = simulate_groups(seed, group_count, column_count, &sample_value);
        let model = Mixture::fit(points.as_ref(), &Default::default(), single_thread()).unwrap();
        let sizes: Vec<usize> = model.clusters().map(|(size, _)| size).collect();
        exact_count += u64::from(sizes.len() == group_count);
        let large_count = sizes.iter().filter(|&&size| size > 2).count();
        assert_eq!(large_count, group_count, "{name}, seed {seed}: {sizes:?}");
        if group_count > 1 {
            for labels in [model.labels(), &model.predict(points.as_ref()).unwrap()] {
                assert!(
                    agreement(labels, &true_labels).unwrap().ari > 0.96,
                    "{name}"
                );
            }
        }
    }
    println!("mixture, {name}: {exact_count} of {} exact", 2 * DRAW_COUNT);
    assert!(exact_count >= 2 * DRAW_COUNT - 2);
}

#[test]
fn rounded_values_are_not_clusters() {
    assert_groups_are_recovered("rounded", 2, |rng, _, offset| {
        (8.0 * offset + sample_normal(rng)).round()
    });
}

#[test]
fn discrete_columns_are_not_clusters() {
    assert_groups_are_recovered("discrete", 4, |rng, column, offset| match column {
        2 => rng.random_range(1..=5).into(),
        3 => rng.random_bool(0.3).into(),
        _ => 8.0 * offset + sample_normal(rng),
    });
}

#[test]
fn heavy_tailed_group_is_one_cluster() {
    assert_groups_are_recovered("heavy-tailed", 2, |rng, _, offset| {
        40.0 * offset + rng.sample(StudentT::new(3.0).unwrap())
    });
}

#[test]
fn overlapping_gaussians_stay_separate() {
    let (points, _) = simulate_groups(0, 2, 2, |rng, _, offset| 4.0 * offset + sample_normal(rng));
    let model = Mixture::fit(points.as_ref(), &Default::default(), single_thread()).unwrap();
    assert_eq!(model.clusters().len(), 2);
}

#[test]
fn components_of_a_skewed_group_can_be_kept() {
    let (points, _) = simulate_groups(0, 1, 2, |rng, _, _| sample_normal(rng).exp());
    let options = MixtureOptions {
        keep_components: true,
        ..Default::default()
    };
    assert!(
        Mixture::fit(points.as_ref(), &options, single_thread())
            .unwrap()
            .clusters()
            .len()
            > 1
    );
}

#[test]
fn rare_group_is_found_among_many_points() {
    let mut rng = create_rng(1);
    let get_label = |row: usize| if row < 5 { 2 } else { row % 2 };
    let points = Mat::from_fn(20_000, 2, |row, _| {
        15.0 * get_label(row) as f64 + sample_normal(&mut rng)
    });
    let model = Mixture::fit(points.as_ref(), &Default::default(), single_thread()).unwrap();
    let sizes: Vec<usize> = model.clusters().map(|(size, _)| size).collect();
    assert_eq!(sizes, [5, 9998, 9997]);
}
