//! Sums of exponential kernels over the documents of one source topic.

use std::array;
use std::ops::Range;

use super::timeline::{FLUSH_THRESHOLD, LagLanes, Timeline};
use super::topic::Topic;
use super::tuning::LAG_COUNT;
use crate::simd::{dispatch_simd, exp_in_place};

/// A scan skips to the source's next document once its slowest kernel has decayed to this value.
const MIN_EXCITATION: f32 = 1e-4;

/// The excitation of a source, accumulated over the stream's documents.
///
/// This sum replaces the integral over time in the likelihood. Stream-wide bursts and polling then
/// affect the events and the exposure alike, and cancel.
#[derive(Default)]
pub struct CumulativeExposure {
    /// Document indices in ascending order, each with the sum over the documents before it.
    checkpoints: Vec<(usize, [f64; LAG_COUNT])>,
}

impl CumulativeExposure {
    #[inline(always)]
    fn push_checkpoint(&mut self, document: usize, increments: LagLanes) {
        let previous = self.sum_before(usize::MAX);
        let sums = array::from_fn(|lane| previous[lane] + f64::from(increments[lane]));
        self.checkpoints.push((document, sums));
    }

    #[inline(always)]
    fn sum_before(&self, document: usize) -> [f64; LAG_COUNT] {
        let checkpoints = &self.checkpoints;
        let count = match checkpoints.last() {
            Some(&(last, _)) if last > document => {
                checkpoints.partition_point(|&(index, _)| index <= document)
            }
            _ => checkpoints.len(),
        };
        checkpoints[..count]
            .last()
            .map_or([0.0; LAG_COUNT], |&(_, sums)| sums)
    }

    /// Returns the exposure at each lag over `window`, whose ends must be boundaries of the scan.
    pub fn sum_over(&self, window: &Range<usize>) -> [f64; LAG_COUNT] {
        let [before, through] = [window.start, window.end].map(|end| self.sum_before(end));
        array::from_fn(|lane| through[lane] - before[lane])
    }
}

pub struct ExcitationScanner<'a> {
    timeline: &'a Timeline,
    /// For each document, whether the window of some topic starts or ends at it.
    is_boundary: Vec<bool>,
}

impl<'a> ExcitationScanner<'a> {
    pub fn new(timeline: &'a Timeline, topics: &[Topic]) -> Self {
        let mut is_boundary = vec![false; timeline.times.len() + 1];
        for topic in topics {
            is_boundary[topic.window.start] = true;
            is_boundary[topic.window.end] = true;
        }
        ExcitationScanner {
            timeline,
            is_boundary,
        }
    }

    /// Calls `visit` with each document that `source` excites, and with the excitation there at the
    /// first `lag_count` lags, divided by the stream's local rate. `visit` must be `#[inline(always)]`.
    #[inline(always)]
    pub fn scan(
        &self,
        source: &Topic,
        lag_count: usize,
        mut visit: impl FnMut(usize, &LagLanes),
    ) -> CumulativeExposure {
        let mut exposure = CumulativeExposure::default();
        if lag_count == 0 {
            return exposure;
        }
        let timeline = self.timeline;
        let impulse: LagLanes = array::from_fn(|lane| f32::from(lane < lag_count));
        dispatch_simd(
            #[inline(always)]
            || {
                let mut state = [0.0; LAG_COUNT];
                let mut increments = [0.0; LAG_COUNT];
                for (position, &cause) in source.documents.iter().enumerate() {
                    let next_cause = source.documents.get(position + 1);
                    let end = next_cause.map_or(timeline.times.len(), |&i| timeline.tie_ends[i]);
                    state = combine_lanes(&state, &impulse, |a, b| a + b);
                    // The slowest kernel is tracked separately, so that `state` stays in registers.
                    let mut slowest = { state }[lag_count - 1];
                    for document in timeline.tie_ends[cause]..end {
                        if self.is_boundary[document] || slowest < MIN_EXCITATION {
                            exposure.push_checkpoint(document, std::mem::take(&mut increments));
                        }
                        if slowest < MIN_EXCITATION {
                            state = [0.0; LAG_COUNT];
                            break;
                        }
                        let factors = &timeline.decay_factors[document];
                        slowest *= factors[lag_count - 1];
                        state = combine_lanes(&state, factors, |a, b| {
                            if a < FLUSH_THRESHOLD { 0.0 } else { a * b }
                        });
                        let local_gaps = [timeline.local_gaps[document]; LAG_COUNT];
                        let excitation = combine_lanes(&state, &local_gaps, |a, b| a * b);
                        increments = combine_lanes(&increments, &excitation, |a, b| a + b);
                        visit(document, &excitation);
                    }
                }
                exposure.push_checkpoint(timeline.times.len(), increments);
            },
        );
        exposure
    }
}

#[inline(always)]
pub fn combine_lanes(a: &LagLanes, b: &LagLanes, combine: impl Fn(f32, f32) -> f32) -> LagLanes {
    let mut result = [0.0; LAG_COUNT];
    for lane in 0..LAG_COUNT {
        result[lane] = combine(a[lane], b[lane]);
    }
    result
}

/// `Σ exp(−Δ / lag)` over the strictly earlier documents of a source.
#[derive(Clone, Copy, Default)]
pub struct KernelSum {
    pub value: f64,
    /// The derivative of `value` with respect to the logarithm of the lag.
    pub derivative: f64,
}

/// The documents of a source and a target in time order, for evaluating a kernel at any lag.
pub struct MergedTimes {
    /// The time from the previous document to each document.
    gaps: Vec<f64>,
    is_source: Vec<bool>,
}

impl MergedTimes {
    pub fn new(source: &Topic, target: &Topic) -> MergedTimes {
        let capacity = source.times.len() + target.times.len();
        let mut merged = MergedTimes {
            gaps: Vec::with_capacity(capacity),
            is_source: Vec::with_capacity(capacity),
        };
        let mut previous_time = source.times[0].min(target.times[0]);
        let mut push = |time: f64, is_source| {
            merged.gaps.push(time - previous_time);
            merged.is_source.push(is_source);
            previous_time = time;
        };
        let mut source_times = source.times.iter().peekable();
        for &time in &target.times {
            while let Some(&earlier) = source_times.next_if(|&&earlier| earlier < time) {
                push(earlier, true);
            }
            push(time, false);
        }
        merged
    }

    /// Returns the kernel sum at each of the target's documents.
    pub fn sum_kernels(&self, lag: f64) -> Vec<KernelSum> {
        let decay = lag.recip();
        let mut factors: Vec<f64> = self.gaps.iter().map(|gap| -gap * decay).collect();
        exp_in_place(&mut factors);
        let mut sums = Vec::with_capacity(self.gaps.len());
        let mut sum = KernelSum::default();
        for ((gap, factor), &is_source) in self.gaps.iter().zip(factors).zip(&self.is_source) {
            sum.derivative = (sum.derivative + sum.value * gap * decay) * factor;
            sum.value *= factor;
            if sum.value < FLUSH_THRESHOLD.into() {
                sum = KernelSum::default();
            }
            if is_source {
                sum.value += 1.0;
            } else {
                sums.push(sum);
            }
        }
        sums
    }
}
