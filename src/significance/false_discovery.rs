//! The Benjamini-Hochberg procedure.

use crate::Result;
use crate::error::ensure;

pub const DEFAULT_FALSE_DISCOVERY_RATE: f64 = 0.05;

pub fn validate_false_discovery_rate(rate: f64) -> Result<()> {
    ensure!(
        rate > 0.0 && rate < 1.0,
        "{} must be greater than 0 and less than 1, got {}",
        parameter("false_discovery_rate"),
        value(rate)
    );
    Ok(())
}

/// Returns, for each of `p_values`, the lowest false discovery rate at which it is significant. The
/// family has `test_count` tests, and those that are not listed count as a p-value of 1.
pub fn compute_q_values(p_values: &[f64], test_count: f64) -> Vec<f64> {
    let mut order: Vec<usize> = (0..p_values.len()).collect();
    order.sort_by(|&a, &b| p_values[a].total_cmp(&p_values[b]));
    let mut q_values = vec![1.0; p_values.len()];
    let mut running_min: f64 = 1.0;
    for (rank, &index) in order.iter().enumerate().rev() {
        running_min = running_min.min(p_values[index] * test_count / (rank + 1) as f64);
        q_values[index] = running_min;
    }
    q_values
}
