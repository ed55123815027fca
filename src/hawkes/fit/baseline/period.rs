//! Estimation of the period of a seasonality from the periodogram of the events.

use std::f64::consts::TAU;

use faer::c64;

use crate::hawkes::fit::tuning::TUNING;
use crate::hawkes::record::EventRecord;
use crate::metrics::argmax;

/// Returns the period of the strongest significant spectral line, if there is one.
pub fn find_period(record: &EventRecord) -> Option<f64> {
    let tuning = &TUNING.period;
    let extent = record.extent();
    let length = extent.end - extent.start;
    let powers = compute_periodogram(record);
    // The bins are padded to twice the extent, so index `k` has `k / 2` cycles in the extent.
    let max_cycles = length / (tuning.min_period_in_steps * record.resolution);
    let indices = 2 * tuning.min_cycles..powers.len().min((2.0 * max_cycles) as usize);
    let threshold = (powers.len() as f64).ln() + tuning.significance_margin;
    let mean_power = |neighbours: &[f64]| neighbours.iter().sum::<f64>() / neighbours.len() as f64;
    // Excitation and drift raise the spectrum smoothly, so a line is compared with its neighbours.
    let is_line = |&index: &usize| {
        let reach = tuning.neighbour_count.min(index - 1);
        let below = &powers[index - reach..index - tuning.line_width];
        let above = powers.iter().skip(index + tuning.line_width + 1);
        let above = Vec::from_iter(above.take(below.len()).copied());
        powers[index] > threshold * mean_power(&[below, &above].concat())
    };
    let min_power = threshold * record.scored_count() as f64 / 2.0;
    let peak = indices
        .filter(|&index| powers[index] > min_power)
        .filter(is_line)
        .max_by(|&a, &b| powers[a].total_cmp(&powers[b]))?;
    let cycle_count = refine_cycle_count(record, peak as f64 / 2.0);
    let max_error = tuning.max_rounding_phase / cycle_count;
    Some(round_to_few_digits(length / cycle_count, max_error))
}

/// The squared Fourier amplitudes of the binned event counts, less their mean.
fn compute_periodogram(record: &EventRecord) -> Vec<f64> {
    let extent = record.extent();
    let bin_count = (record.times.len().next_power_of_two()).min(TUNING.period.max_bins);
    let bins_per_time = bin_count as f64 / (extent.end - extent.start);
    let mean_count = record.scored_count() as f64 / bin_count as f64;
    let mut values = vec![c64::new(-mean_count, 0.0); bin_count];
    for entry in record.scored_entries() {
        let bin = ((record.midpoint(entry) - extent.start) * bins_per_time) as usize;
        values[bin.min(bin_count - 1)].re += record.multiplicity(entry);
    }
    values.resize(2 * bin_count, c64::new(0.0, 0.0));
    transform_in_place(&mut values);
    values[..bin_count].iter().map(c64::norm_sqr).collect()
}

/// The radix-2 fast Fourier transform. The length of `values` must be a power of two above 1.
fn transform_in_place(values: &mut [c64]) {
    let size = values.len();
    for index in 0..size {
        let reversed = index.reverse_bits() >> (usize::BITS - size.ilog2());
        if index < reversed {
            values.swap(index, reversed);
        }
    }
    let root = |k: usize| c64::cis(-TAU * k as f64 / size as f64);
    let roots: Vec<c64> = (0..size / 2).map(root).collect();
    for half in (0..size.ilog2()).map(|level| 1 << level) {
        for block in values.chunks_exact_mut(2 * half) {
            let (evens, odds) = block.split_at_mut(half);
            let twiddles = roots.iter().step_by(size / (2 * half));
            for ((even, odd), twiddle) in evens.iter_mut().zip(odds).zip(twiddles) {
                let product = *odd * twiddle;
                (*even, *odd) = (*even + product, *even - product);
            }
        }
    }
}

/// Refines the number of cycles in the extent by successively finer grid searches. The harmonics
/// are included, since sharp edges determine a period best.
fn refine_cycle_count(record: &EventRecord, mut cycle_count: f64) -> f64 {
    let tuning = &TUNING.period;
    let extent = record.extent();
    let sum_harmonic_powers = |cycle_count: f64| {
        let frequency = TAU * cycle_count / (extent.end - extent.start);
        let mut sums = vec![c64::new(0.0, 0.0); tuning.harmonic_count];
        for entry in record.scored_entries() {
            let phase = c64::cis(frequency * (record.midpoint(entry) - extent.start));
            let mut term = c64::new(record.multiplicity(entry), 0.0);
            for sum in &mut sums {
                term *= phase;
                *sum += term;
            }
        }
        sums.iter().map(c64::norm_sqr).sum::<f64>()
    };
    for spacing in tuning.refinement_spacings {
        let grid = [-3.0, -2.0, -1.0, 0.0, 1.0, 2.0, 3.0].map(|step| cycle_count + step * spacing);
        cycle_count = grid[argmax(grid.into_iter().map(sum_harmonic_powers))];
    }
    cycle_count
}

/// The number with the fewest significant digits within the relative error `max_error` of `value`.
fn round_to_few_digits(value: f64, max_error: f64) -> f64 {
    let rounded =
        (0..f64::DIGITS as usize).filter_map(|digits| format!("{value:.digits$e}").parse().ok());
    let mut close = rounded.filter(|rounded: &f64| (rounded / value - 1.0).abs() <= max_error);
    close.next().unwrap_or(value)
}
