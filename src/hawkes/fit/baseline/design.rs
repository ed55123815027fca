//! The design matrix of a baseline form on a record.
//!
//! A *slot* is a combination of a profile, a level and a cell of the seasonal cycle. A profile is
//! constant within a slot, log-linear in the coefficients, and normalised to mean 1 over the
//! windows. A weak normal prior keeps the coefficient of a slot without events finite.

use std::ops::Range;

use super::form::BaselineForm;
use super::latent::LatentDesign;
use crate::hawkes::fit::tuning::TUNING;
use crate::hawkes::levels::{level_at, split_by_level};
use crate::hawkes::profile::{Profile, ProfileParts, SeasonalCycle, WEEKDAYS};
use crate::hawkes::record::EventRecord;
use crate::metrics::mean;
use crate::optimize::lbfgs::{Cost, StoppingCriteria, minimize};
use crate::optimize::{Interval, VariableBounds};
use crate::simd::dot;

#[derive(Clone)]
pub struct BaselineDesign {
    pub form: BaselineForm,
    pub latent: Option<LatentDesign>,
    cycle: SeasonalCycle,
    /// See [`BaselineForm::daily_basis`].
    basis: Vec<Vec<f64>>,
    profile_count: usize,
    /// The observed time in each slot of one profile.
    durations: Vec<f64>,
    /// The slot of each entry. Empty for a constant baseline.
    slots: Vec<u32>,
    counts_by_dimension: Vec<f64>,
    /// The coefficients of the inhomogeneous Poisson fit, which has no excitation.
    poisson_coefficients: Vec<f64>,
    poisson_cost: f64,
}

/// Sums of a per-slot quantity over each cell of the day, each weekday and each level.
struct MarginalSums {
    by_time_of_day: Vec<f64>,
    by_weekday: Vec<f64>,
    by_level: Vec<f64>,
}

impl BaselineDesign {
    pub fn new(form: BaselineForm, record: &EventRecord, dimension_count: usize) -> BaselineDesign {
        let cycle = form.cycle();
        let mut durations = vec![0.0; (form.breaks.len() + 1) * cycle.cell_count()];
        let add_durations = |span: Range<f64>, durations: &mut [f64]| {
            for (level, span) in split_by_level(&form.breaks, span) {
                cycle.add_durations(
                    span,
                    &mut durations[level * cycle.cell_count()..][..cycle.cell_count()],
                );
            }
        };
        for window in &record.windows {
            add_durations(window.start..window.end, &mut durations);
        }
        let slot = |entry: usize| {
            let time = record.midpoint(entry);
            let profile = if form.per_dimension {
                record.dimension(entry)
            } else {
                0
            };
            let level = level_at(&form.breaks, time);
            (profile * durations.len() + level * cycle.cell_count() + cycle.cell(time)) as u32
        };
        let slot_count = if form.is_constant() {
            0
        } else {
            record.times.len()
        };
        let mut design = BaselineDesign {
            latent: (form.is_latent)
                .then(|| LatentDesign::new(record, durations.len(), add_durations)),
            slots: (0..slot_count).map(slot).collect(),
            basis: form.daily_basis(),
            profile_count: form.profile_count(dimension_count),
            form,
            cycle,
            durations,
            counts_by_dimension: vec![0.0; dimension_count],
            poisson_coefficients: Vec::new(),
            poisson_cost: 0.0,
        };
        design.fit_poisson(record);
        design
    }

    /// Fits the model without excitation. It depends only on the count in each slot, so it is
    /// always fast.
    fn fit_poisson(&mut self, record: &EventRecord) {
        let mut counts = vec![0.0; self.profile_count * self.durations.len()];
        for entry in record.scored_entries() {
            self.counts_by_dimension[record.dimension(entry)] += record.multiplicity(entry);
            if let Some(&slot) = self.slots.get(entry) {
                counts[slot as usize] += record.multiplicity(entry);
            }
        }
        let mut cost_function = |coefficients: &[f64]| {
            let table = self.tabulate_profiles(coefficients);
            let mut cost = self.evaluate_cost(coefficients, &table, &counts);
            cost.value -= counts
                .iter()
                .zip(&table)
                .map(|(&count, &factor)| xlogy(count, factor))
                .sum::<f64>();
            Ok(cost)
        };
        let criteria = StoppingCriteria {
            max_iterations: TUNING.baseline.poisson_iterations,
            tolerance: TUNING.search.trial_tolerance,
        };
        let bounds: Vec<VariableBounds> = self.variable_bounds().collect();
        // `cost_function` never returns an error.
        if let Ok(point) = minimize(&mut cost_function, vec![0.0; self.len()], &bounds, criteria) {
            self.poisson_cost = point.cost.value;
            self.poisson_coefficients = point.x;
        }
        for &count in &self.counts_by_dimension {
            self.poisson_cost += count - xlogy(count, count / record.duration());
        }
    }

    pub fn counts_by_dimension(&self) -> &[f64] {
        &self.counts_by_dimension
    }

    pub fn poisson_coefficients(&self) -> &[f64] {
        &self.poisson_coefficients
    }

    /// The minimum cost without excitation.
    pub fn poisson_cost(&self) -> f64 {
        self.poisson_cost
    }

    /// The total number of coefficients.
    pub fn len(&self) -> usize {
        self.profile_count * self.coefficients_per_profile()
    }

    fn coefficients_per_profile(&self) -> usize {
        self.basis.len() + self.weekly_count() + self.level_count()
    }

    fn weekly_count(&self) -> usize {
        if self.form.weekly { WEEKDAYS } else { 0 }
    }

    fn level_count(&self) -> usize {
        match self.form.breaks.len() {
            0 => 0,
            breaks => breaks + 1,
        }
    }

    /// The dimension that `coefficient` belongs to, or `None` if all dimensions share it.
    pub fn owning_dimension(&self, coefficient: usize) -> Option<usize> {
        self.form
            .per_dimension
            .then(|| coefficient / self.coefficients_per_profile())
    }

    pub fn variable_bounds(&self) -> impl Iterator<Item = VariableBounds> {
        let bounds = VariableBounds {
            interval: Interval::symmetric(TUNING.baseline.max_coefficient),
            max_step: TUNING.lbfgs.max_step,
        };
        std::iter::repeat_n(bounds, self.len())
    }

    #[inline]
    pub fn slot(&self, entry: usize) -> usize {
        self.slots[entry] as usize
    }

    pub fn build_profiles(&self, coefficients: &[f64]) -> Vec<Profile> {
        let chunks = coefficients.chunks(self.coefficients_per_profile().max(1));
        chunks
            .map(|coefficients| self.build_profile(coefficients))
            .collect()
    }

    fn build_profile(&self, coefficients: &[f64]) -> Profile {
        let (daily, rest) = coefficients.split_at(self.basis.len());
        let (weekly, levels) = rest.split_at(self.weekly_count());
        let daily_cells = if daily.is_empty() {
            0
        } else {
            self.cycle.cells_per_day
        };
        let log_daily = |cell: usize| {
            self.basis
                .iter()
                .zip(daily)
                .map(|(term, coefficient)| coefficient * term[cell])
                .sum()
        };
        let parts = |levels: Vec<f64>| ProfileParts {
            clock: self.cycle.clock.clone(),
            day: self.cycle.day,
            day_start: self.cycle.day_start,
            daily: normalised_factors(&Vec::from_iter((0..daily_cells).map(log_daily))),
            weekly: normalised_factors(weekly),
            breaks: self.form.breaks.clone(),
            levels,
        };
        let levels = normalised_factors(if levels.is_empty() { &[0.0] } else { levels });
        let unscaled = Vec::from_iter(self.values_in_slots(&Profile::new(parts(levels.clone()))));
        let scale = self.durations.iter().sum::<f64>() / dot(&unscaled, &self.durations);
        Profile::new(parts(levels.iter().map(|level| scale * level).collect()))
    }

    fn values_in_slots(&self, profile: &Profile) -> impl Iterator<Item = f64> {
        let cells = self.cycle.cell_count();
        (0..self.durations.len()).map(move |slot| profile.value_in_slot(slot / cells, slot % cells))
    }

    /// The value of the profiles in each slot.
    pub fn tabulate_profiles(&self, coefficients: &[f64]) -> Vec<f64> {
        let profiles = self.build_profiles(coefficients);
        profiles
            .iter()
            .flat_map(|profile| self.values_in_slots(profile))
            .collect()
    }

    /// The value of `table` in the slot of each entry.
    pub fn entry_factors(&self, table: &[f64]) -> Vec<f64> {
        self.slots
            .iter()
            .map(|&slot| table[slot as usize])
            .collect()
    }

    /// The value of the prior's cost, with the derivatives of the total cost. The derivatives
    /// depend on the data only through `background_counts`, the expected number of immigrants in
    /// each slot.
    pub fn evaluate_cost(
        &self,
        coefficients: &[f64],
        table: &[f64],
        background_counts: &[f64],
    ) -> Cost {
        let slot_count = self.durations.len();
        let duration: f64 = self.durations.iter().sum();
        let mut gradient = Vec::with_capacity(self.len());
        let mut curvature = Vec::with_capacity(self.len());
        for (values, counts) in table
            .chunks(slot_count)
            .zip(background_counts.chunks(slot_count))
        {
            let rate = counts.iter().sum::<f64>() / duration;
            let expected = |slot: usize| rate * values[slot] * self.durations[slot];
            let excess = self.marginal_sums(|slot| expected(slot) - counts[slot]);
            gradient.extend(self.project_onto_basis(excess, 1));
            curvature.extend(self.project_onto_basis(self.marginal_sums(expected), 2));
        }
        let precision = TUNING.baseline.prior_deviation.powi(-2);
        for (k, coefficient) in coefficients.iter().enumerate() {
            gradient[k] += precision * coefficient;
            curvature[k] += precision;
        }
        Cost {
            value: self.compute_prior_cost(coefficients),
            gradient,
            curvature,
        }
    }

    pub fn compute_prior_cost(&self, coefficients: &[f64]) -> f64 {
        TUNING.baseline.prior_deviation.powi(-2) * dot(coefficients, coefficients) / 2.0
    }

    /// Subtracts from `background_counts` the part that a latent baseline explains, so that
    /// [`Self::evaluate_cost`] applies. `latent_durations` has the integral of the latent factor
    /// over each slot, and `rates` the mean baseline of each dimension.
    pub fn remove_latent_effect(
        &self,
        background_counts: &mut [f64],
        table: &[f64],
        rates: &[f64],
        latent_durations: &[f64],
    ) {
        let slot_count = self.durations.len();
        let profiles = background_counts
            .chunks_mut(slot_count)
            .zip(table.chunks(slot_count));
        for (profile, (counts, values)) in profiles.enumerate() {
            let rate = if self.form.per_dimension {
                rates[profile]
            } else {
                rates.iter().sum()
            };
            let mean_factor = dot(values, latent_durations) / dot(values, &self.durations);
            for (slot, count) in counts.iter_mut().enumerate() {
                let excess = latent_durations[slot] - mean_factor * self.durations[slot];
                *count -= rate * values[slot] * excess;
            }
        }
    }

    fn marginal_sums(&self, slot_value: impl Fn(usize) -> f64) -> MarginalSums {
        let mut marginal_sums = MarginalSums {
            by_time_of_day: vec![0.0; self.cycle.cells_per_day],
            by_weekday: vec![0.0; self.cycle.days],
            by_level: vec![0.0; self.form.breaks.len() + 1],
        };
        for cell in 0..self.cycle.cell_count() {
            let weekday = self.cycle.weekday(cell);
            for (level, sum) in marginal_sums.by_level.iter_mut().enumerate() {
                let value = slot_value(level * self.cycle.cell_count() + cell);
                marginal_sums.by_time_of_day[cell % self.cycle.cells_per_day] += value;
                marginal_sums.by_weekday[weekday] += value;
                *sum += value;
            }
        }
        marginal_sums
    }

    /// For each coefficient of one profile, the sum over slots weighted by its basis function to
    /// the `power`.
    fn project_onto_basis(&self, marginal_sums: MarginalSums, power: i32) -> Vec<f64> {
        let daily = |term: &Vec<f64>| {
            let cells = term.iter().zip(&marginal_sums.by_time_of_day);
            cells.map(|(term, sum)| term.powi(power) * sum).sum()
        };
        let mut sums: Vec<f64> = self.basis.iter().map(daily).collect();
        sums.extend(&marginal_sums.by_weekday[..self.weekly_count()]);
        sums.extend(&marginal_sums.by_level[..self.level_count()]);
        sums
    }
}

fn normalised_factors(logarithms: &[f64]) -> Vec<f64> {
    let scale = mean(logarithms.iter().map(|logarithm| logarithm.exp()));
    logarithms
        .iter()
        .map(|logarithm| logarithm.exp() / scale)
        .collect()
}

/// `count × ln(rate)`, which is 0 for a count of 0.
pub fn xlogy(count: f64, rate: f64) -> f64 {
    if count > 0.0 { count * rate.ln() } else { 0.0 }
}
