//! Sampling of the immigrants within a span of time.

use rand::RngExt;

use super::alias::AliasSampler;
use crate::hawkes::Hawkes;
use crate::hawkes::latent::ParticleFilter;
use crate::random::Rng;

/// A latent path is sampled at most this many times per time scale.
const STEPS_PER_TIME_SCALE: f64 = 16.0;
/// Maximum number of segments of a latent path, times the number of dimensions.
const MAX_SEGMENT_VALUES: usize = 1 << 20;

/// Samples immigrants. Times are relative to `origin`.
pub struct ImmigrantSampler<'a> {
    process: &'a Hawkes,
    origin: f64,
    /// The length of the segments in which the latent factor is constant. Without a latent
    /// baseline, there is one segment.
    segment_length: f64,
    /// For each segment, the sampler of an immigrant's dimension.
    segments: Vec<AliasSampler>,
    /// For each dimension, an upper bound on its baseline profile over the span.
    profile_bounds: Vec<f64>,
    /// The distribution of the latent factor at `origin`.
    filter: Option<ParticleFilter>,
}

impl<'a> ImmigrantSampler<'a> {
    pub fn new(
        process: &'a Hawkes,
        origin: f64,
        span: f64,
        filter: Option<ParticleFilter>,
    ) -> Self {
        let dimensions = 0..process.dimensions();
        let segment_count = process.latent.map_or(1, |latent| {
            let step = latent.step.max(latent.time_scale / STEPS_PER_TIME_SCALE);
            ((span / step).ceil() as usize).clamp(1, MAX_SEGMENT_VALUES / dimensions.len())
        });
        let segment_length = span / segment_count as f64;
        let build_segment = |index: usize| {
            let start = origin + index as f64 * segment_length;
            let mean_count = |dimension: usize| match process.baseline[dimension] {
                0.0 => 0.0,
                rate => rate * (process.profile(dimension)).integral(start, start + segment_length),
            };
            AliasSampler::new(&Vec::from_iter(dimensions.clone().map(mean_count)))
        };
        let profile_bound =
            |dimension: usize| (process.profile(dimension)).upper_bound(origin..origin + span);
        ImmigrantSampler {
            process,
            origin,
            segment_length,
            segments: (0..segment_count).map(build_segment).collect(),
            profile_bounds: dimensions.clone().map(profile_bound).collect(),
            filter,
        }
    }

    /// Samples a latent path, and calls `visit` with each segment's index and expected number of
    /// immigrants.
    pub fn for_each_segment<E>(
        &self,
        rng: &mut Rng,
        mut visit: impl FnMut(usize, f64, &mut Rng) -> Result<(), E>,
    ) -> Result<(), E> {
        let Some((latent, filter)) = self.process.latent.zip(self.filter.as_ref()) else {
            return visit(0, self.segments[0].total, rng);
        };
        // Each segment has the factor at its midpoint.
        let mut log_factor = latent
            .compute_transition(self.segment_length / 2.0)
            .sample_next(filter.sample_log_factor(rng), rng);
        let transition = latent.compute_transition(self.segment_length);
        for (index, segment) in self.segments.iter().enumerate() {
            visit(index, log_factor.exp() * segment.total, rng)?;
            log_factor = transition.sample_next(log_factor, rng);
        }
        Ok(())
    }

    /// Samples the time and the dimension of one immigrant in `segment`. Under a time-varying
    /// baseline, the time is sampled by thinning.
    pub fn sample_immigrant(&self, segment: usize, rng: &mut Rng) -> (f64, usize) {
        let sample_time =
            |rng: &mut Rng| (segment as f64 + rng.random::<f64>()) * self.segment_length;
        let mut time = sample_time(rng);
        let dimension = self.segments[segment].sample(rng);
        if let Some(profile) = self.process.varying_profile(dimension) {
            while rng.random::<f64>() * self.profile_bounds[dimension]
                > profile.at(self.origin + time)
            {
                time = sample_time(rng);
            }
        }
        (time, dimension)
    }
}
