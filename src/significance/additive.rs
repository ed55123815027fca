//! Maximum likelihood for a point process whose intensity is a non-negative sum of known densities.
//!
//! With `λ_i = Σ_k c_k d_k(i)`, the log-likelihood is `Σ_i ln λ_i − Σ_k c_k`. Each density `d_k`
//! integrates to 1, so `c_k` is the expected number of events that component `k` accounts for.

use crate::Result;
use crate::optimize::lbfgs::{Cost, StoppingCriteria, minimize};
use crate::optimize::{Interval, VariableBounds};
use crate::simd::{lanewise_sum, sum_of_logs};

/// The number of EM iterations that precede L-BFGS when there is no initial estimate.
const EM_ITERATIONS: usize = 4;
/// Bisection steps in the search for the mixing weight of one further component.
const BISECTION_COUNT: usize = 10;
/// Keeps the diagonal Newton step finite for a component that is zero at every event.
const MIN_CURVATURE: f64 = 1e-9;

/// One density of an additive intensity.
#[derive(Clone, Debug, Default)]
pub struct Component {
    /// The index of each event at which the density is not zero, with the density there.
    pub densities: Vec<(u32, f64)>,
}

impl Component {
    /// Divides the positive `values` at the events by their integral, `exposure`.
    pub fn from_values(values: impl IntoIterator<Item = (usize, f64)>, exposure: f64) -> Component {
        let scale = 1.0 / exposure;
        let positive = values
            .into_iter()
            .filter(|&(_, value)| value > 0.0 && exposure > 0.0);
        Component {
            densities: positive
                .map(|(event, value)| (event as u32, value * scale))
                .collect(),
        }
    }
}

/// The negative log-likelihood as a function of the components' counts.
pub struct PoissonCost {
    pub cost: Cost,
    /// `1 / λ_i` for each event.
    pub inverse_intensities: Vec<f64>,
}

impl PoissonCost {
    pub const STOPPING_CRITERIA: StoppingCriteria = StoppingCriteria {
        max_iterations: 300,
        tolerance: 5e-3,
    };
    pub const COUNT_BOUNDS: VariableBounds = VariableBounds {
        interval: Interval::NON_NEGATIVE,
        max_step: f64::INFINITY,
    };

    pub fn evaluate(event_count: usize, components: &[&Component], counts: &[f64]) -> PoissonCost {
        let mut intensities = vec![0.0; event_count];
        for (component, &count) in components.iter().zip(counts) {
            if count > 0.0 {
                for &(event, density) in &component.densities {
                    intensities[event as usize] += count * density;
                }
            }
        }
        let value = counts.iter().sum::<f64>() - sum_of_logs(&intensities);
        let mut inverse_intensities = intensities;
        for entry in &mut inverse_intensities {
            *entry = entry.recip();
        }
        let differentiate = |component: &&Component| {
            let mut gradient = 1.0;
            let mut curvature = MIN_CURVATURE;
            for &(event, density) in &component.densities {
                let score = density * inverse_intensities[event as usize];
                gradient -= score;
                curvature += score * score;
            }
            (gradient, curvature)
        };
        let (gradient, curvature) = components.iter().map(differentiate).unzip();
        PoissonCost {
            cost: Cost {
                value,
                gradient,
                curvature,
            },
            inverse_intensities,
        }
    }
}

#[derive(Clone, Debug)]
pub struct AdditiveFit {
    /// The expected event count of each component.
    pub counts: Vec<f64>,
    /// `1 / λ_i` for each event.
    pub inverse_intensities: Vec<f64>,
    pub log_likelihood: f64,
}

/// The result of mixing one further component into a fit whose proportions stay fixed.
#[derive(Clone, Copy, Default)]
pub struct MarginalGain {
    /// The increase of the log-likelihood. It is a lower bound of the increase from a joint fit.
    pub gain: f64,
    /// The fraction of the events that the component accounts for.
    pub fraction: f64,
}

impl AdditiveFit {
    /// Maximises the likelihood. At every event, at least one component must be positive.
    pub fn fit(event_count: usize, components: &[&Component]) -> Result<AdditiveFit> {
        let mut counts = vec![event_count as f64 / components.len() as f64; components.len()];
        for _ in 0..EM_ITERATIONS {
            let gradient = PoissonCost::evaluate(event_count, components, &counts)
                .cost
                .gradient;
            for (count, gradient) in counts.iter_mut().zip(gradient) {
                *count *= 1.0 - gradient;
            }
        }
        AdditiveFit::fit_from(event_count, components, counts)
    }

    /// Like [`Self::fit`], from `initial_counts` that give every event a positive intensity.
    pub fn fit_from(
        event_count: usize,
        components: &[&Component],
        initial_counts: Vec<f64>,
    ) -> Result<AdditiveFit> {
        let optimum = minimize(
            &mut |counts| Ok(PoissonCost::evaluate(event_count, components, counts).cost),
            initial_counts,
            &vec![PoissonCost::COUNT_BOUNDS; components.len()],
            PoissonCost::STOPPING_CRITERIA,
        )?;
        Ok(AdditiveFit {
            inverse_intensities: PoissonCost::evaluate(event_count, components, &optimum.x)
                .inverse_intensities,
            log_likelihood: -optimum.cost.value,
            counts: optimum.x,
        })
    }

    pub fn event_count(&self) -> usize {
        self.inverse_intensities.len()
    }

    /// Maximises `Σ_i ln(1 − ρ + ρ n d(i) / λ_i)` over the fraction `ρ` of `component`.
    pub fn compute_marginal_gain(&self, component: &Component) -> MarginalGain {
        let event_count = self.event_count() as f64;
        let compute_excess = |&(event, density): &(u32, f64)| {
            event_count * density * self.inverse_intensities[event as usize] - 1.0
        };
        let mut excesses: Vec<f64> = component.densities.iter().map(compute_excess).collect();
        let zero_count = event_count - excesses.len() as f64;
        let is_rising = |fraction: f64| {
            let slope = |excess: f64, _| excess / (1.0 + fraction * excess);
            lanewise_sum(&excesses, &excesses, slope) > zero_count / (1.0 - fraction)
        };
        let (mut low, mut high) = (0.25 / event_count, 1.0);
        if !is_rising(low) {
            return MarginalGain::default();
        }
        for _ in 0..BISECTION_COUNT {
            let middle = f64::sqrt(low * high);
            if is_rising(middle) {
                low = middle;
            } else {
                high = middle;
            }
        }
        for excess in &mut excesses {
            *excess = 1.0 + low * *excess;
        }
        MarginalGain {
            gain: sum_of_logs(&excesses) + zero_count * (-low).ln_1p(),
            fraction: low,
        }
    }
}
