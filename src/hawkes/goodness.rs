//! The time-rescaling test: under the true model, the increments of a dimension's compensator
//! between its events are independent unit exponentials.

use super::record::EventRecord;
use super::{Events, Hawkes};
use crate::Result;
use crate::error::ensure;
use crate::simd::exp_in_place;

/// Number of terms of Kolmogorov's series.
const SERIES_TERM_COUNT: i32 = 100;
/// Below this scaled distance the p-value is 1 to working precision, and the series converges
/// slowly.
const MIN_SCALED_DISTANCE: f64 = 0.1;

/// The goodness of fit of a process to events, by a Kolmogorov-Smirnov test of the rescaled gaps.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Goodness {
    /// The Kolmogorov-Smirnov distance between the rescaled gaps and the unit exponential
    /// distribution.
    pub statistic: f64,
    /// The p-value of `statistic`. It is conservative if the process was fitted to the same events.
    pub p_value: f64,
    /// The log-likelihood of the events, at the time resolution of the test.
    pub log_likelihood: f64,
    /// The number of scored events.
    pub events: usize,
    /// The step to which the times were treated as rounded; 0 for exact times.
    pub resolution: f64,
}

impl Hawkes {
    /// Tests whether `events` could come from this process.
    pub fn goodness_of_fit(&self, events: &Events) -> Result<Goodness> {
        self.test_goodness_of_fit(&self.build_record(events)?)
    }

    pub(super) fn test_goodness_of_fit(&self, record: &EventRecord) -> Result<Goodness> {
        let gaps = self.rescale_times(record).gaps;
        let event_count = gaps.len();
        ensure!(
            event_count > 0,
            "the test requires at least 1 of {} inside the observation window, got {}",
            parameter("events"),
            value(event_count)
        );
        let statistic = ks_distance_from_unit_exponential(gaps);
        Ok(Goodness {
            statistic,
            p_value: kolmogorov_p_value(statistic, event_count),
            log_likelihood: self.evaluate_likelihood(record, false).value,
            events: event_count,
            resolution: record.resolution,
        })
    }
}

/// Summary of the values in one of `n` equal buckets of `[0, 1]`, where `n` is the sample size.
#[derive(Clone, Copy)]
struct Bucket {
    count: u32,
    /// Measured from the start of the bucket, in bucket widths, as is `max_offset`.
    min_offset: f32,
    max_offset: f32,
}

/// The supremum distance between the empirical and the unit exponential distribution functions.
/// Within a bucket it is attained at the minimum or the maximum value, so no sort is needed.
fn ks_distance_from_unit_exponential(gaps: Vec<f64>) -> f64 {
    // The survival probabilities `exp(−gap)` are at the same distance from the uniform
    // distribution.
    let mut probabilities: Vec<f64> = gaps.into_iter().map(|gap| -gap).collect();
    exp_in_place(&mut probabilities);
    let empty = Bucket {
        count: 0,
        min_offset: 1.0,
        max_offset: 0.0,
    };
    let mut buckets = vec![empty; probabilities.len()];
    for probability in &probabilities {
        let position = probability * probabilities.len() as f64;
        let index = (position as usize).min(probabilities.len() - 1);
        let offset = (position - index as f64) as f32;
        let bucket = &mut buckets[index];
        bucket.count += 1;
        bucket.min_offset = bucket.min_offset.min(offset);
        bucket.max_offset = bucket.max_offset.max(offset);
    }
    // An empty bucket gives the distances at its two ends, which cannot exceed the supremum.
    let mut cumulative_count = 0.0;
    let mut distance: f64 = 0.0;
    for (index, bucket) in buckets.iter().enumerate() {
        let before_steps = index as f64 + f64::from(bucket.min_offset) - cumulative_count;
        cumulative_count += f64::from(bucket.count);
        let after_steps = cumulative_count - index as f64 - f64::from(bucket.max_offset);
        distance = distance.max(before_steps.max(after_steps));
    }
    distance / probabilities.len() as f64
}

/// `2 Σ_k (−1)^(k−1) exp(−2 k² z²)`, where `z` is the distance scaled by Stephens' formula for `n`
/// samples, `√n + 0.12 + 0.11/√n`.
fn kolmogorov_p_value(distance: f64, sample_count: usize) -> f64 {
    let sqrt_count = (sample_count as f64).sqrt();
    let z = (distance * (sqrt_count + 0.12 + 0.11 / sqrt_count)).max(MIN_SCALED_DISTANCE);
    let mut sum = 0.0;
    for k in 1..=SERIES_TERM_COUNT {
        let sign = if k % 2 == 1 { 1.0 } else { -1.0 };
        sum += 2.0 * sign * (-2.0 * (f64::from(k) * z).powi(2)).exp();
    }
    sum.clamp(0.0, 1.0)
}
