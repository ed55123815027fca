//! Features of the number of events and their times. Times are fractions of the window.

use super::extractor::{FeatureGroup, FeatureWriter};
use crate::cascade::data::Observed;
use crate::metrics::{mean, quantile};
use crate::simd::{exp_in_place, sum_of_logs};

/// Name of the feature that the `size` model reads.
pub const LOG_SIZE: &str = "log_size";

/// Writes the timing features of `observed`, whose window can differ from `model_window`.
pub fn write_timing_features(observed: &Observed, model_window: f64, writer: &mut FeatureWriter) {
    let events = observed.events.iter();
    let mut times: Vec<f64> = events.map(|event| observed.relative_time(event)).collect();
    // A cascade with a virtual root and no observed event is treated as a post without reshares.
    if times.is_empty() {
        times.push(0.0);
    }
    let size = times.len() as f64;
    writer.start_group(FeatureGroup::Timing);
    writer.push(LOG_SIZE, size.ln());
    writer.push("log_window_ratio", (observed.window / model_window).ln());
    writer.push("inverse_size", 1.0 / size);
    write_count_features(&times, writer);
    write_intensity_features(&times, writer);
    write_distribution_features(&times, writer);
    write_gap_features(&times, writer);
}

/// Writes the event counts in parts of the window. `times` is sorted.
fn write_count_features(times: &[f64], writer: &mut FeatureWriter) {
    let count_before = |end: f64| times.partition_point(|&time| time < end) as f64;
    for sixth in 1..=6 {
        let start = f64::from(sixth - 1) / 6.0;
        let count = count_before(f64::from(sixth) / 6.0) - count_before(start);
        writer.push(format_args!("log_count_in_sixth_{sixth}"), count.ln_1p());
    }
    for start in [0.5, 0.75, 0.9, 0.95] {
        let count = times.len() as f64 - count_before(start);
        writer.push(format_args!("log_count_from_{start}"), count.ln_1p());
    }
    for end in [0.02, 0.1, 0.5] {
        let count = count_before(end);
        writer.push(format_args!("log_count_before_{end}"), count.ln_1p());
    }
}

/// Writes estimates of the event rate at the end of the window. `times` is sorted and not empty.
fn write_intensity_features(times: &[f64], writer: &mut FeatureWriter) {
    let [_, fast, slow, _] = [0.03, 0.1, 0.3, 1.0].map(|scale| {
        let log_intensity = log_exponential_intensity(&times[1..], scale);
        writer.push(format_args!("log_intensity_{scale}"), log_intensity);
        log_intensity
    });
    let log_size = (times.len() as f64).ln();
    writer.push("log_intensity_0.1_per_event", fast - log_size);
    writer.push("log_intensity_0.3_per_event", slow - log_size);
    writer.push("log_intensity_0.1_over_0.3", fast - slow);
    // The Hawkes intensity under the kernel `0.05 / (0.05 + lag)`.
    let power_law_intensity: f64 = times.iter().map(|time| 0.05 / (1.05 - time)).sum();
    writer.push("log_power_law_intensity", power_law_intensity.ln());
    for start in [0.001, 0.25] {
        let name = format_args!("log_rate_exponent_from_{start}");
        writer.push(name, estimate_rate_exponent(times, start).ln());
    }
}

/// Writes the moments and quantiles of `times`, which is sorted and not empty.
fn write_distribution_features(times: &[f64], writer: &mut FeatureWriter) {
    let mean_time = mean(times.iter().copied());
    let variance = mean(times.iter().map(|time| (time - mean_time).powi(2)));
    writer.push("time_mean", mean_time);
    writer.push("time_deviation", variance.sqrt());
    for level in [0.25, 0.5, 0.75, 0.9] {
        writer.push(
            format_args!("time_quantile_{level}"),
            quantile(times, level),
        );
    }
}

/// Writes features of the intervals between events. `times` is sorted and not empty.
fn write_gap_features(times: &[f64], writer: &mut FeatureWriter) {
    for count in [1, 3, 8] {
        // From the first of the last `count` events to the end of the window.
        let span = 1.0 - times[times.len().saturating_sub(count)];
        writer.push(format_args!("log_span_of_last_{count}"), log_duration(span));
    }
    let first_reshare_time = *times.get(1).unwrap_or(&times[0]);
    writer.push("log_first_wait", log_duration(first_reshare_time));

    let pairs = times.array_windows();
    let mut gaps: Vec<f64> = pairs.map(|[earlier, later]| later - earlier).collect();
    gaps.push(1.0 - times[times.len() - 1]);
    // Non-negative numbers have the order of their bits, which are faster to compare.
    gaps.sort_unstable_by_key(|gap| gap.to_bits());
    let median_gap = quantile(&gaps, 0.5);
    writer.push("log_longest_gap", log_duration(quantile(&gaps, 1.0)));
    writer.push("log_median_gap", log_duration(median_gap));
    let regularity = 0.1 + times.len() as f64 * median_gap;
    writer.push("log_regularity", regularity.ln());
}

/// The smoothed log intensity at the end of the window, under an exponential kernel of time scale
/// `scale`.
fn log_exponential_intensity(reshare_times: &[f64], scale: f64) -> f64 {
    let mut kernel_values = Vec::from_iter(reshare_times.iter().map(|time| (time - 1.0) / scale));
    exp_in_place(&mut kernel_values);
    (0.3 + kernel_values.iter().sum::<f64>()).ln()
}

/// Estimates the exponent `a` of a rate `t^(a − 1)` after `start`, by maximum likelihood with two
/// pseudo-events.
fn estimate_rate_exponent(times: &[f64], start: f64) -> f64 {
    let later_times = &times[times.partition_point(|&time| time < start)..];
    let log_time_sum = sum_of_logs(later_times);
    let pseudo_log_time_sum = start.ln().max(-2.0);
    (later_times.len() as f64 + 2.0) / (-log_time_sum - pseudo_log_time_sum)
}

/// The logarithm of `duration`, a fraction of the window, with an offset that keeps it finite at 0.
pub fn log_duration(duration: f64) -> f64 {
    (0.01 + duration).ln()
}
