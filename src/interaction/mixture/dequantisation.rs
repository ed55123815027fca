//! Dequantisation of rounded and discrete columns.
//!
//! Tied values have no variance, so a Gaussian mixture would give each of them its own cluster. They
//! are spread uniformly over their rounding interval instead, which leaves their mean unchanged.

use faer::{Mat, MatRef};
use rand::seq::SliceRandom;

use crate::random::Rng;

/// Returns `points` with the ties of each column spread out, or `None` if there are none to spread.
pub fn dequantise(points: MatRef<f64>, rng: &mut Rng) -> Option<Mat<f64>> {
    let mut dequantised = points.to_owned();
    let mut has_ties = false;
    for column in 0..points.ncols() {
        has_ties |= spread_ties(dequantised.col_as_slice_mut(column), rng);
    }
    has_ties.then_some(dequantised)
}

/// Returns whether any value changed. A value's rounding interval is the smaller of the gaps to its
/// neighbours, and at most the column's median gap.
fn spread_ties(values: &mut [f64], rng: &mut Rng) -> bool {
    let original = values.to_vec();
    let mut order: Vec<usize> = (0..values.len()).collect();
    order.shuffle(rng);
    order.sort_by(|&a, &b| {
        original[a]
            .partial_cmp(&original[b])
            .expect("finite values")
    });
    let ties: Vec<&[usize]> = order
        .chunk_by(|&a, &b| original[a] == original[b])
        .collect();
    if ties.len() == 1 || ties.len() == values.len() {
        return false;
    }
    let gaps: Vec<f64> = ties
        .windows(2)
        .map(|pair| original[pair[1][0]] - original[pair[0][0]])
        .collect();
    let mut sorted_gaps = gaps.clone();
    sorted_gaps.sort_by(f64::total_cmp);
    let median_gap = sorted_gaps[(gaps.len() - 1) / 2];
    for (tie_index, tied) in ties.iter().enumerate() {
        let adjacent_gaps = &gaps[tie_index.saturating_sub(1)..gaps.len().min(tie_index + 1)];
        let width = adjacent_gaps.iter().copied().fold(median_gap, f64::min);
        for (position, &row) in tied.iter().enumerate() {
            values[row] += width * ((position as f64 + 0.5) / tied.len() as f64 - 0.5);
        }
    }
    true
}
