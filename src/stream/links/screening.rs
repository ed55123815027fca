//! A cheap approximation of the likelihood gain of every pair of topics, at every lag.

use super::excitation::{ExcitationScanner, combine_lanes};
use super::timeline::{LagLanes, Timeline};
use super::topic::Topic;
use super::tuning::{LAG_COUNT, TUNING};
use crate::metrics::argmax;
use crate::significance::AdditiveFit;

/// A source and a lag that are worth an exact test on a target.
pub struct ScreenedLag {
    pub source: usize,
    pub target: usize,
    pub lag: f64,
    /// The source's excitation, summed over the target's window.
    pub exposure: f64,
}

#[derive(Clone, Copy, Default)]
struct NullEvent {
    /// The index of the document's topic.
    target: u32,
    /// The reciprocal of the null intensity, or 0 if the document is not an event of a tested topic.
    inverse_intensity: f32,
}

/// Sums over a target's events of the ratio of excitation to null intensity.
#[derive(Clone, Copy, Default)]
struct RatioMoments {
    sums: LagLanes,
    squared_sums: LagLanes,
}

pub struct PairScreen<'a> {
    timeline: &'a Timeline,
    topics: &'a [Topic],
    /// One element for each document of the stream.
    events: Vec<NullEvent>,
}

impl<'a> PairScreen<'a> {
    pub fn new<'f>(
        timeline: &'a Timeline,
        topics: &'a [Topic],
        null_fits: impl Iterator<Item = &'f AdditiveFit>,
    ) -> Self {
        let mut events = vec![NullEvent::default(); timeline.times.len()];
        for (target, (topic, fit)) in topics.iter().zip(null_fits).enumerate() {
            for (&document, &inverse) in topic.events().iter().zip(&fit.inverse_intensities) {
                events[document] = NullEvent {
                    target: target as u32,
                    inverse_intensity: inverse as f32,
                };
            }
        }
        PairScreen {
            timeline,
            topics,
            events,
        }
    }

    /// For each target on which `source` may gain `min_gain`, returns the best lag and its neighbours.
    pub fn screen_source(
        &self,
        scanner: &ExcitationScanner,
        source: usize,
        min_gain: f64,
    ) -> Vec<ScreenedLag> {
        let source_topic = &self.topics[source];
        let lag_count = self.timeline.count_lags_up_to(source_topic.max_cross_lag());
        let mut moments = vec![RatioMoments::default(); self.topics.len()];
        let exposure = scanner.scan(
            source_topic,
            lag_count,
            #[inline(always)]
            |document, excitation| {
                let event = self.events[document];
                let moments = &mut moments[event.target as usize];
                let inverses = [event.inverse_intensity; LAG_COUNT];
                let ratios = combine_lanes(excitation, &inverses, |a, b| a * b);
                moments.sums = combine_lanes(&moments.sums, &ratios, |a, b| a + b);
                moments.squared_sums =
                    combine_lanes(&moments.squared_sums, &ratios, |a, b| a + b * b);
            },
        );
        let mut screened = Vec::new();
        for (target, (topic, moments)) in self.topics.iter().zip(&moments).enumerate() {
            if target == source || moments.sums == [0.0; LAG_COUNT] {
                continue;
            }
            let exposures = exposure.sum_over(&topic.window);
            let gain = |lane| moments.approximate_gain(lane, exposures[lane], topic.events().len());
            let best = argmax((0..lag_count).map(gain));
            if gain(best) >= TUNING.screening_fraction * min_gain {
                let lanes = best.saturating_sub(1)..(best + 2).min(lag_count);
                screened.extend(lanes.map(|lane| ScreenedLag {
                    source,
                    target,
                    lag: self.timeline.lags[lane],
                    exposure: exposures[lane],
                }));
            }
        }
        screened
    }
}

impl RatioMoments {
    /// Returns the larger of two approximations: the Poisson deviance, which suits a few large
    /// ratios, and half the score statistic, which suits many similar ones.
    fn approximate_gain(&self, lane: usize, exposure: f64, event_count: usize) -> f64 {
        let sum = f64::from(self.sums[lane]);
        let squared_sum = f64::from(self.squared_sums[lane]);
        if sum <= exposure || exposure <= 0.0 || squared_sum <= 0.0 {
            return 0.0;
        }
        let lift = sum / exposure;
        let deviance = sum * sum / squared_sum * (lift.ln() - 1.0 + lift.recip());
        let variance = squared_sum - sum * sum / event_count as f64;
        deviance.max((sum - exposure).powi(2) / (2.0 * variance))
    }
}
