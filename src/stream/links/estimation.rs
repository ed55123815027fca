//! Strengths and lags of the accepted links into one target, by maximum likelihood.
//!
//! The exposure here is the Hawkes compensator. The test's exposure, a sum over the stream's
//! documents, includes the triggered documents themselves, which would bias the estimates downwards.

use faer::Mat;

use super::excitation::{KernelSum, MergedTimes};
use super::null_model::{NullModel, TestedLink};
use super::timeline::Timeline;
use super::topic::Topic;
use super::tuning::TUNING;
use crate::Result;
use crate::linalg::pinv;
use crate::optimize::lbfgs::{Cost, minimize};
use crate::optimize::{Interval, VariableBounds};
use crate::significance::{Component, INTERVAL_Z, PoissonCost};
use crate::simd::dot;

/// Added to the information on the logarithm of each parameter of a link, so that a parameter that
/// the data does not determine gets a wide but finite interval.
const MIN_LOG_INFORMATION: f64 = 0.1;
/// The lower bound of a link's document count and of a source's effective document count.
const MIN_DOCUMENT_COUNT: f64 = 0.1;

pub struct LinkEstimate {
    pub strength: f64,
    pub strength_interval: [f64; 2],
    pub lag: f64,
    pub lag_interval: [f64; 2],
    pub document_count: f64,
}

/// One link's kernel at one lag. Slopes are derivatives of logarithms by the logarithm of the lag.
struct LinkKernel {
    component: Component,
    /// The derivative of each entry of `component` by the logarithm of the lag.
    derivatives: Vec<f64>,
    /// The number of source documents whose kernel mass lies in the target's window.
    source_count: f64,
    /// The slope of `source_count`.
    slope: f64,
}

struct SourceTimes {
    merged: MergedTimes,
    /// The number of source documents from the target's first time to before its last.
    window_count: usize,
}

/// The variables are the baseline's counts, then each link's count, then each link's log lag.
struct EstimationProblem<'a> {
    timeline: &'a Timeline,
    target: &'a Topic,
    baseline: &'a [Component],
    sources: Vec<SourceTimes>,
}

/// Returns one estimate for each of `links`, which must have the target of `null_model`.
pub fn estimate_links(
    timeline: &Timeline,
    topics: &[Topic],
    null_model: &NullModel,
    links: &[TestedLink],
) -> Result<Vec<LinkEstimate>> {
    let target = &topics[links[0].target];
    let link_count = links.len();
    // Self-excitation is fitted even if it is not significant, or the other links would absorb it.
    let mut links = links.to_vec();
    if links.iter().all(|link| link.source != link.target) {
        links.extend(null_model.guess_self_link(timeline));
    }
    let merge_times = |link: &TestedLink| {
        let source = &topics[link.source];
        let count_before = |end: f64| source.times.partition_point(|&time| time < end);
        SourceTimes {
            merged: MergedTimes::new(source, target),
            window_count: count_before(target.times[target.times.len() - 1])
                - count_before(target.times[0]),
        }
    };
    let problem = EstimationProblem {
        timeline,
        target,
        baseline: &null_model.baseline,
        sources: links.iter().map(merge_times).collect(),
    };
    // Every baseline count starts above 0, so that every event has a positive intensity.
    let baseline_counts = &null_model.fit.counts[..problem.baseline.len()];
    let mut start: Vec<f64> = baseline_counts
        .iter()
        .map(|count| count.max(MIN_DOCUMENT_COUNT))
        .collect();
    let mut bounds = vec![PoissonCost::COUNT_BOUNDS; start.len()];
    for link in &links {
        start.push(link.document_count);
        let mut count_bounds = PoissonCost::COUNT_BOUNDS;
        count_bounds.interval.low = MIN_DOCUMENT_COUNT;
        bounds.push(count_bounds);
    }
    for link in &links {
        start.push(link.lag.ln());
        bounds.push(compute_log_lag_bounds(timeline, link.lag));
    }
    let optimum = minimize(
        &mut |variables| Ok(problem.compute_cost(variables)),
        start,
        &bounds,
        PoissonCost::STOPPING_CRITERIA,
    )?;
    let mut estimates = problem.summarise(&optimum.x)?;
    estimates.truncate(link_count);
    Ok(estimates)
}

fn compute_log_lag_bounds(timeline: &Timeline, tested_lag: f64) -> VariableBounds {
    let min_resolved_lag = TUNING.min_resolved_lag * timeline.resolution;
    let low = if tested_lag > timeline.lags[0] {
        min_resolved_lag.max(tested_lag / TUNING.lag_search_factor)
    } else {
        min_resolved_lag
    };
    let high = tested_lag * TUNING.lag_search_factor;
    VariableBounds {
        interval: Interval { low, high }.map(f64::ln),
        max_step: 1.0,
    }
}

impl EstimationProblem<'_> {
    fn build_kernel(&self, source: &SourceTimes, log_lag: f64) -> LinkKernel {
        let lag = log_lag.exp();
        let sums = source.merged.sum_kernels(lag);
        let (first, last): (KernelSum, KernelSum) = (sums[0], sums[sums.len() - 1]);
        let source_count =
            (source.window_count as f64 + first.value - last.value).max(MIN_DOCUMENT_COUNT);
        let source_slope = (first.derivative - last.derivative) / source_count;
        // Documents arrive only at polls, so the kernel is summed over polls instead of integrated.
        let poll_ratio = self.timeline.resolution / lag;
        let poll_slope = poll_ratio / -(-poll_ratio).exp_m1();
        let exposure = source_count * self.timeline.resolution / poll_ratio.exp_m1();
        let exposure_slope = source_slope + poll_slope;

        let mut component = Component::default();
        let mut derivatives = Vec::with_capacity(sums.len());
        component.densities.reserve(sums.len());
        let event_sums = &sums[self.target.initial_count..];
        let gap_scale = self.timeline.typical_gap / exposure;
        for (event, (sum, &document)) in event_sums.iter().zip(self.target.events()).enumerate() {
            if sum.value > 0.0 {
                let scale = gap_scale * f64::from(self.timeline.local_gaps[document]);
                component.densities.push((event as u32, scale * sum.value));
                derivatives.push(scale * (sum.derivative - sum.value * exposure_slope));
            }
        }
        LinkKernel {
            component,
            derivatives,
            source_count,
            slope: source_slope,
        }
    }

    fn evaluate(&self, variables: &[f64]) -> (Vec<LinkKernel>, PoissonCost) {
        let (counts, log_lags) = variables.split_at(variables.len() - self.sources.len());
        let kernels: Vec<LinkKernel> = (self.sources.iter().zip(log_lags))
            .map(|(source, &log_lag)| self.build_kernel(source, log_lag))
            .collect();
        let link_components = kernels.iter().map(|kernel| &kernel.component);
        let components: Vec<&Component> = self.baseline.iter().chain(link_components).collect();
        let cost = PoissonCost::evaluate(self.target.events().len(), &components, counts);
        (kernels, cost)
    }

    fn compute_cost(&self, variables: &[f64]) -> Cost {
        let (kernels, poisson) = self.evaluate(variables);
        let mut cost = poisson.cost;
        for (kernel, &count) in kernels.iter().zip(&variables[self.baseline.len()..]) {
            let mut gradient = 0.0;
            let mut curvature = MIN_LOG_INFORMATION;
            for (event, derivative) in kernel.iter_derivatives() {
                let score = count * derivative * poisson.inverse_intensities[event as usize];
                gradient -= score;
                curvature += score * score;
            }
            cost.gradient.push(gradient);
            cost.curvature.push(curvature);
        }
        cost
    }

    /// Returns the estimates at the `optimum`, with Wald intervals on the logarithmic scale.
    fn summarise(&self, optimum: &[f64]) -> Result<Vec<LinkEstimate>> {
        let (kernels, poisson) = self.evaluate(optimum);
        let (baseline_counts, link_variables) = optimum.split_at(self.baseline.len());
        let (counts, log_lags) = link_variables.split_at(kernels.len());
        let covariance = self.compute_covariance(&kernels, counts, baseline_counts, &poisson)?;
        let compute_interval = |estimate: f64, log_variance: f64| {
            let factor = (INTERVAL_Z * log_variance.max(0.0).sqrt()).exp();
            [estimate / factor, estimate * factor]
        };
        let estimate_link = |(link, kernel): (usize, &LinkKernel)| {
            let (count_index, lag_index) = (2 * link, 2 * link + 1);
            let lag_variance = covariance[(lag_index, lag_index)];
            let strength_variance = covariance[(count_index, count_index)]
                - 2.0 * kernel.slope * covariance[(count_index, lag_index)]
                + kernel.slope.powi(2) * lag_variance;
            let document_count = counts[link];
            let strength = document_count / kernel.source_count;
            let lag = log_lags[link].exp();
            LinkEstimate {
                strength,
                strength_interval: compute_interval(strength, strength_variance),
                lag,
                lag_interval: compute_interval(lag, lag_variance),
                document_count,
            }
        };
        Ok(kernels.iter().enumerate().map(estimate_link).collect())
    }

    /// Inverts the outer product of the events' scores. The variables are each link's log count and
    /// log lag in turn, then the logarithms of the positive baseline counts.
    fn compute_covariance(
        &self,
        kernels: &[LinkKernel],
        link_counts: &[f64],
        baseline_counts: &[f64],
        poisson: &PoissonCost,
    ) -> Result<Mat<f64>> {
        let inverses = &poisson.inverse_intensities;
        let mut scores = Vec::new();
        let mut push_scores = |count: f64, entries: &mut dyn Iterator<Item = (u32, f64)>| {
            let mut row = vec![0.0; inverses.len()];
            for (event, entry) in entries {
                row[event as usize] = count * entry * inverses[event as usize];
            }
            scores.push(row);
        };
        for (kernel, &count) in kernels.iter().zip(link_counts) {
            push_scores(count, &mut kernel.component.densities.iter().copied());
            push_scores(count, &mut kernel.iter_derivatives());
        }
        for (component, &count) in self.baseline.iter().zip(baseline_counts) {
            if count > 0.0 {
                push_scores(count, &mut component.densities.iter().copied());
            }
        }
        let information = Mat::from_fn(scores.len(), scores.len(), |i, j| {
            dot(&scores[i], &scores[j]) + MIN_LOG_INFORMATION * f64::from(i == j)
        });
        Ok(pinv(information.as_ref(), None)?.inverse)
    }
}

impl LinkKernel {
    fn iter_derivatives(&self) -> impl Iterator<Item = (u32, f64)> {
        let events = self.component.densities.iter().map(|&(event, _)| event);
        events.zip(self.derivatives.iter().copied())
    }
}
