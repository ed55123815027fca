//! Forward selection of the baseline's form by the Bayesian information criterion.
//!
//! Starting from a constant, it tries opening hours, daily seasonality of increasing order, weekly
//! seasonality, and further levels, and accepts each that lowers the criterion. The excitation is
//! refitted for every candidate, since a slowly decaying kernel can mimic any of them.

use super::form::{BaselineForm, DailyBasis, DayGrid};
use super::{BaselineDesign, breaks, period, zones};
use crate::Result;
use crate::error::ensure;
use crate::exec::Task;
use crate::hawkes::LocalClock;
use crate::hawkes::fit::problem::FitProblem;
use crate::hawkes::fit::setup::FitSetup;
use crate::hawkes::fit::tuning::TUNING;
use crate::hawkes::fit::{BaselineShape, FitOptions};
use crate::hawkes::profile::{CONSTANT_PROFILE, WEEKDAYS};
use crate::hawkes::record::EventRecord;
use crate::metrics::argmax;
use crate::optimize::lbfgs::{Iterate, StoppingCriteria};
use crate::time::DAY;

/// A form of baseline, with the optimum of the model that has it.
#[derive(Clone)]
pub struct BaselineFit {
    pub design: BaselineDesign,
    pub point: Iterate,
}

impl BaselineFit {
    fn from_form(
        form: BaselineForm,
        setup: &FitSetup,
        record: &EventRecord,
        task: Task,
    ) -> Result<BaselineFit> {
        let design = BaselineDesign::new(form, record, setup.layout.dimension_count());
        let point = FitProblem {
            setup,
            record,
            design: &design,
        }
        .find_optimum(task)?;
        Ok(BaselineFit { design, point })
    }
}

struct BaselineSelection<'a> {
    setup: &'a FitSetup,
    record: &'a EventRecord<'a>,
    task: Task<'a>,
    best: BaselineFit,
    /// Whether each form is optimised from `best`, rather than from several starting points.
    is_incremental: bool,
    /// The number of consecutive forms that were fitted and rejected.
    rejection_count: usize,
}

/// Selects and fits the form of the baseline for a specified kernel.
pub fn select_baseline(
    setup: &FitSetup,
    record: &EventRecord,
    options: &FitOptions,
    task: Task,
) -> Result<BaselineFit> {
    let time_unit = setup.time_scale.unit;
    let form = simplest_form(setup, record, options)?;
    let best = BaselineFit::from_form(form, setup, record, task)?;
    let mut selection = BaselineSelection::new(setup, record, best, task);
    match options.baseline_shape {
        BaselineShape::Auto if time_unit.is_some() && setup.has_baseline() => {
            selection.try_all_components(options)?;
            if selection.try_per_dimension()? {
                selection.try_all_components(options)?;
            }
        }
        BaselineShape::Daily | BaselineShape::Weekly => {
            selection.try_daily()?;
            if options.baseline_shape == BaselineShape::Weekly {
                selection.adopt_weekly()?;
            }
            selection.try_per_dimension()?;
        }
        BaselineShape::Levels if options.breaks.is_empty() => selection.try_levels(true)?,
        BaselineShape::Latent => {
            selection.try_all_seasonality()?;
            let form = BaselineForm {
                is_latent: true,
                ..selection.best_form()
            };
            return BaselineFit::from_form(form, setup, record, task);
        }
        _ => {}
    }
    Ok(selection.best)
}

/// Selects and fits the seasonality, with its period if the times have no unit, and its daylight
/// saving rule. A shape that `options` specify is fitted as by [`select_baseline`].
pub fn select_seasonality(
    setup: &FitSetup,
    record: &EventRecord,
    options: &FitOptions,
    task: Task,
) -> Result<BaselineFit> {
    let is_free = matches!(
        options.baseline_shape,
        BaselineShape::Auto | BaselineShape::Latent
    );
    if !is_free || !setup.has_baseline() {
        return select_baseline(setup, record, options, task);
    }
    let mut form = simplest_form(setup, record, options)?;
    if setup.time_scale.unit.is_none()
        && let Some(period) = period::find_period(record)
    {
        form.days = DayGrid {
            is_estimated: true,
            ..divide_day(period, record)
        };
    }
    let best = BaselineFit::from_form(form.clone(), setup, record, task)?;
    let mut selection = BaselineSelection::new(setup, record, best.clone(), task);
    selection.try_all_seasonality()?;

    let can_infer_clock = options.time_zone.is_none()
        && can_identify_daily(record, form.days, TUNING.baseline.daily[0]);
    let clock_penalty = selection.compute_penalty(1);
    if let (Some(unit), true) = (setup.time_scale.calendar_unit(), can_infer_clock)
        && let Some(clock) = zones::find_local_clock(record, form.days, unit, clock_penalty)
    {
        let mut local = BaselineSelection::new(setup, record, best, task);
        local.best.design.form.clock = clock;
        local.try_all_seasonality()?;
        if local.score_fit(&local.best) + clock_penalty < selection.score_fit(&selection.best) {
            return Ok(local.best);
        }
    }
    Ok(selection.best)
}

/// Extends the seasonality of `fit` while that lowers the criterion.
pub fn extend_seasonality(
    setup: &FitSetup,
    record: &EventRecord,
    fit: BaselineFit,
    task: Task,
) -> Result<BaselineFit> {
    let mut selection = BaselineSelection::new(setup, record, fit, task);
    selection.is_incremental = true;
    selection.try_seasonality()?;
    Ok(selection.best)
}

/// Replaces the latent baseline of `fit` by the best levels. Returns `fit` if no break is possible.
pub fn select_levels(
    setup: &FitSetup,
    record: &EventRecord,
    fit: BaselineFit,
    task: Task,
) -> Result<BaselineFit> {
    let mut selection = BaselineSelection::new(setup, record, fit, task);
    selection.is_incremental = true;
    selection.try_levels(true)?;
    Ok(selection.best)
}

fn divide_day(length: f64, record: &EventRecord) -> DayGrid {
    let timestamps_per_day = (length / record.resolution).round() as usize;
    DayGrid {
        length,
        cell_count: timestamps_per_day.min(TUNING.baseline.cells_per_day),
        is_estimated: false,
    }
}

/// The simplest form that `options` allow. Fails if `record` cannot identify it.
fn simplest_form(
    setup: &FitSetup,
    record: &EventRecord,
    options: &FitOptions,
) -> Result<BaselineForm> {
    let shape = options.baseline_shape;
    let time_unit = setup.time_scale.unit;
    let length = DAY / time_unit.unwrap_or(1.0);
    let mut days = divide_day(length, record);
    if time_unit.is_none() {
        days.cell_count = 0;
    }
    let mut breaks = options.breaks.clone();
    breaks.sort_by(f64::total_cmp);
    breaks.dedup();
    let form = BaselineForm {
        clock: match (&options.time_zone, setup.time_scale.calendar_unit()) {
            (Some(time_zone), Some(unit)) => LocalClock::new(time_zone, unit)?,
            _ => LocalClock::UTC,
        },
        days,
        daily: if shape == BaselineShape::Daily {
            TUNING.baseline.daily[0]
        } else {
            DailyBasis::NONE
        },
        closed: Vec::new(),
        weekly: false,
        day_start: 0,
        breaks,
        are_breaks_estimated: false,
        per_dimension: false,
        is_latent: false,
    };

    let extent = record.extent();
    for (break_index, &time) in options.breaks.iter().enumerate() {
        ensure!(
            extent.start < time && time < extent.end,
            "{} must be inside the observation window from {} to {}, got {} at index {}",
            parameter("breaks"),
            text(extent.start),
            text(extent.end),
            value(time),
            index(break_index)
        );
    }
    let (name, is_identified, requirement) = match shape {
        BaselineShape::Daily => (
            "daily",
            can_identify_daily(record, form.days, form.daily),
            "two days of events with times of day",
        ),
        BaselineShape::Weekly => (
            "weekly",
            can_identify_weekly(record, form.days),
            "two weeks of events at a resolution of a day or finer",
        ),
        _ => return Ok(form),
    };
    ensure!(
        time_unit.is_some(),
        "{} ({}) requires dates, unix times or {}",
        parameter("baseline_shape"),
        value(name),
        setting("time_unit")
    );
    ensure!(
        is_identified,
        "{} ({}) requires {requirement}, but the events span {:.2} days",
        parameter("baseline_shape"),
        value(name),
        text((extent.end - extent.start) / length)
    );
    Ok(form)
}

fn spans_enough_periods(record: &EventRecord, period: f64) -> bool {
    let extent = record.extent();
    extent.end - extent.start >= TUNING.baseline.min_periods * period
}

fn can_identify_daily(record: &EventRecord, days: DayGrid, daily: DailyBasis) -> bool {
    spans_enough_periods(record, days.length) && daily.parameter_count() < days.cell_count
}

fn can_identify_weekly(record: &EventRecord, days: DayGrid) -> bool {
    spans_enough_periods(record, WEEKDAYS as f64 * days.length)
        && record.resolution < 2.0 * days.length
        && days.cell_count > 0
}

impl<'a> BaselineSelection<'a> {
    fn new(
        setup: &'a FitSetup,
        record: &'a EventRecord<'a>,
        best: BaselineFit,
        task: Task<'a>,
    ) -> Self {
        BaselineSelection {
            setup,
            record,
            task,
            best,
            is_incremental: false,
            rejection_count: 0,
        }
    }

    fn best_form(&self) -> BaselineForm {
        self.best.design.form.clone()
    }

    fn try_seasonality(&mut self) -> Result<()> {
        self.try_daily()?;
        if !self.best.design.form.weekly && can_identify_weekly(self.record, self.best_form().days)
        {
            self.try_form(self.form_with_weekly())?;
        }
        Ok(())
    }

    /// Tries seasonality that the dimensions share, and then a separate one for each.
    fn try_all_seasonality(&mut self) -> Result<()> {
        self.try_seasonality()?;
        if self.try_per_dimension()? {
            self.try_seasonality()?;
        }
        Ok(())
    }

    /// Whether an incremental search should skip the remaining, more complex forms of a series.
    fn is_exhausted(&self) -> bool {
        self.is_incremental && self.rejection_count >= TUNING.baseline.max_rejections
    }

    fn try_all_components(&mut self, options: &FitOptions) -> Result<()> {
        self.try_seasonality()?;
        if options.breaks.is_empty() {
            self.try_levels(false)?;
        }
        Ok(())
    }

    /// Tries opening hours, such as a market's. A smooth seasonality would leave their sharp edges
    /// to the excitation.
    fn try_opening_hours(&mut self) -> Result<()> {
        let form = self.best_form();
        if !form.closed.is_empty()
            || !can_identify_daily(self.record, form.days, TUNING.baseline.daily[0])
        {
            return Ok(());
        }
        let cells = form.days.cell_count;
        let day = form.days.to_cycle(&form.clock);
        let mut is_empty = vec![true; cells];
        for entry in self.record.scored_entries() {
            is_empty[day.cell(self.record.midpoint(entry))] = false;
        }
        let has_empty_neighbour =
            |cell: usize| is_empty[(cell + 1) % cells] || is_empty[(cell + cells - 1) % cells];
        let closed: Vec<bool> = (0..cells)
            .map(|cell| is_empty[cell] && has_empty_neighbour(cell))
            .collect();
        if closed.contains(&true) {
            self.try_form(BaselineForm { closed, ..form })?;
        }
        Ok(())
    }

    fn try_daily(&mut self) -> Result<()> {
        self.try_opening_hours()?;
        for daily in TUNING.baseline.daily {
            let form = self.best_form();
            if daily.parameter_count() > form.daily.parameter_count()
                && can_identify_daily(self.record, form.days, daily)
                && !self.is_exhausted()
            {
                self.try_form(BaselineForm { daily, ..form })?;
            }
        }
        Ok(())
    }

    /// The current form with weekly seasonality. The time zone can be unknown, so each weekday starts
    /// at the time of day with the lowest rate.
    fn form_with_weekly(&self) -> BaselineForm {
        let process = self
            .build_problem(&self.best.design)
            .build_process(&self.best.point.x);
        let daily = process.profile(0).daily();
        let min_rate_cell = argmax(daily.iter().map(|factor| -factor)) as isize;
        let cells = daily.len() as isize;
        BaselineForm {
            weekly: true,
            day_start: if 2 * min_rate_cell > cells {
                min_rate_cell - cells
            } else {
                min_rate_cell
            },
            ..self.best_form()
        }
    }

    fn adopt_weekly(&mut self) -> Result<()> {
        self.best = self.fit_design(self.build_design(self.form_with_weekly()))?;
        Ok(())
    }

    /// Tries increasing numbers of breaks. If `is_required`, the first is accepted regardless of
    /// the criterion.
    fn try_levels(&mut self, is_required: bool) -> Result<()> {
        let seasonal_design = self.build_design(BaselineForm {
            breaks: Vec::new(),
            per_dimension: false,
            is_latent: false,
            ..self.best_form()
        });
        let seasonal_profiles =
            seasonal_design.build_profiles(seasonal_design.poisson_coefficients());
        for breaks in breaks::find_candidates(
            self.record,
            seasonal_profiles.first().unwrap_or(&CONSTANT_PROFILE),
        ) {
            let break_count = self.best.design.form.breaks.len();
            if breaks.len() <= break_count || self.is_exhausted() {
                continue;
            }
            let form = BaselineForm {
                breaks,
                are_breaks_estimated: true,
                is_latent: false,
                ..self.best_form()
            };
            if is_required && break_count == 0 {
                self.best = self.fit_design(self.build_design(form))?;
            } else {
                self.try_form(form)?;
            }
        }
        Ok(())
    }

    /// Tries a separate profile per dimension, and returns whether the best form now has them.
    /// Opposite patterns cancel in a shared profile, so daily seasonality is tried even if none was
    /// selected.
    fn try_per_dimension(&mut self) -> Result<bool> {
        let dimension_count = self.setup.layout.dimension_count();
        if !(2..=TUNING.baseline.max_profiled_dimensions).contains(&dimension_count) {
            return Ok(false);
        }
        let per_dimension_form = BaselineForm {
            per_dimension: true,
            ..self.best_form()
        };
        let daily = TUNING.baseline.daily[0];
        if !per_dimension_form.is_constant() {
            self.try_form(per_dimension_form.clone())?;
        }
        if !per_dimension_form.has_daily()
            && can_identify_daily(self.record, per_dimension_form.days, daily)
        {
            self.try_form(BaselineForm {
                daily,
                ..per_dimension_form
            })?;
        }
        Ok(self.best.design.form.per_dimension)
    }

    /// Half the BIC penalty of `parameter_count` parameters.
    fn compute_penalty(&self, parameter_count: usize) -> f64 {
        let log_count = self.setup.scales.event_count.ln();
        parameter_count as f64 * log_count.max(TUNING.baseline.min_penalty) / 2.0
    }

    fn compute_form_penalty(&self, form: &BaselineForm) -> f64 {
        self.compute_penalty(form.parameter_count(self.setup.layout.dimension_count()))
    }

    /// Half the criterion of `fit`, up to a constant.
    fn score_fit(&self, fit: &BaselineFit) -> f64 {
        fit.point.cost.value + self.compute_form_penalty(&fit.design.form)
    }

    /// Accepts `form` if it lowers the criterion.
    fn try_form(&mut self, form: BaselineForm) -> Result<()> {
        let penalty =
            self.compute_form_penalty(&form) - self.compute_form_penalty(&self.best.design.form);
        let design = self.build_design(form);
        // Excitation explains part of any variation, so the gain without it bounds the gain with
        // it.
        if self.best.design.poisson_cost() - design.poisson_cost() <= penalty {
            return Ok(());
        }
        let candidate = self.fit_design(design)?;
        self.rejection_count += 1;
        if self.score_fit(&candidate) < self.score_fit(&self.best) {
            (self.best, self.rejection_count) = (candidate, 0);
        }
        Ok(())
    }

    fn build_design(&self, form: BaselineForm) -> BaselineDesign {
        BaselineDesign::new(form, self.record, self.setup.layout.dimension_count())
    }

    fn build_problem<'b>(&'b self, design: &'b BaselineDesign) -> FitProblem<'b> {
        FitProblem {
            setup: self.setup,
            record: self.record,
            design,
        }
    }

    fn fit_design(&self, design: BaselineDesign) -> Result<BaselineFit> {
        let problem = self.build_problem(&design);
        let point = if self.is_incremental {
            let (parent, parent_x) = (self.build_problem(&self.best.design), &self.best.point.x);
            let mut x = problem.initial_point(&self.setup.starts[0]);
            let shared_count = self.setup.layout.len();
            x[..shared_count].copy_from_slice(&parent_x[..shared_count]);
            problem.inherit_baseline_variables(&mut x, &parent, parent_x);
            let criteria = StoppingCriteria {
                max_iterations: TUNING
                    .baseline
                    .incremental_iterations
                    .min(self.setup.max_iterations),
                tolerance: TUNING.selection.tolerance,
            };
            problem.minimize_from(x, &problem.variable_bounds(), criteria, self.task)?
        } else {
            problem.find_optimum(self.task)?
        };
        Ok(BaselineFit { design, point })
    }
}
