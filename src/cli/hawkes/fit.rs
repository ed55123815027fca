//! `cascadence hawkes fit`.

use std::path::PathBuf;

use cascadence::hawkes::{
    self, BaselineShape, Bound, Estimate, Family, FitOptions, MarkFamily, Named, Standing,
};
use cascadence::io::{Span, Stored, check_outputs, read_kernel};
use cascadence::{Error, Result};

use super::check::DiagnosticArgs;
use super::describe;
use super::history::{EventHistory, WindowArgs};
use crate::globals::{GlobalOptions, list_inputs};
use crate::output::{self, print_note};

/// A goodness-of-fit p-value below this causes a warning.
const POOR_FIT_P_VALUE: f64 = 0.001;
/// A branching ratio above this causes a warning, if a seasonal baseline could not be fitted.
const NEAR_CRITICAL_RATIO: f64 = 0.95;

#[derive(clap::Args)]
pub struct FitArgs {
    /// Table with the column time, and optionally dimension, mark and sequence; or one time per line
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Excitation kernel: exponential, power-law, or a file of Gaussian kernels [default: selected
    /// by BIC, together with the baseline]
    #[arg(long)]
    kernel: Option<String>,
    /// Number of exponential kernels [default: 1 with --kernel exponential]
    #[arg(long)]
    kernels: Option<usize>,
    #[command(flatten)]
    window: WindowArgs,
    /// Unit of numeric times, such as ms or d [default: detected for unix times]
    #[arg(long, value_name = "UNIT")]
    time_unit: Option<Span>,
    /// Fit a cascade with no background rate: every event after the initial ones is triggered by another
    #[arg(long)]
    no_baseline: bool,
    /// Form of the background rate: constant, seasonal (daily, weekly), piecewise constant (levels) or
    /// drifting (latent)
    #[arg(long, value_name = "SHAPE", default_value = "auto")]
    baseline_shape: BaselineShapeArg,
    /// Comma-separated change points of a piecewise constant background rate
    #[arg(
        long,
        value_name = "TIMES",
        value_delimiter = ',',
        allow_hyphen_values = true
    )]
    breaks: Vec<String>,
    /// Distribution of the marks
    #[arg(long, value_name = "LAW", default_value = "auto")]
    mark_law: MarkFamilyArg,
    /// Mark threshold: exclude events with a smaller mark, here and wherever the process is used
    #[arg(long, value_name = "MARK")]
    min_mark: Option<f64>,
    /// Reference mark, at which the fitted weights apply [default: the smallest mark]
    #[arg(long, value_name = "MARK")]
    mark_reference: Option<f64>,
    /// Cap on the mark that determines a simulated event's productivity [default: the largest mark]
    #[arg(long, value_name = "MARK")]
    mark_ceiling: Option<f64>,
    /// Fix or bound a parameter, as in exponent=1.1, decay=0.5..4 or 'weight[a,b]=0'; may be repeated
    #[arg(long = "bound", visible_alias = "fix", value_name = "NAME=RANGE")]
    bounds: Vec<Bound>,
    /// L1 (lasso) penalty on the influence matrix, in log-likelihood per unit, to make it sparse
    #[arg(long, value_name = "PENALTY", default_value_t)]
    l1: f64,
    /// Confidence level of each estimate's interval
    #[arg(long, default_value_t = FitOptions::default().level)]
    level: f64,
    /// Maximum number of posterior samples to store for forecasts; with 0, forecasts use the point estimates
    #[arg(long, default_value_t = FitOptions::default().draws)]
    draws: usize,
    /// Maximum number of optimiser iterations
    #[arg(long, default_value_t = FitOptions::default().max_iterations)]
    max_iterations: usize,
    /// File to save the process to
    #[arg(short, long, value_name = "MODEL")]
    output: Option<PathBuf>,
    /// Write each estimate with its standard error and confidence interval, as CSV
    #[arg(long, value_name = "FILE")]
    estimates: Option<PathBuf>,
    #[command(flatten)]
    diagnostics: DiagnosticArgs,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum BaselineShapeArg {
    Auto,
    Constant,
    Daily,
    Weekly,
    Levels,
    Latent,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum MarkFamilyArg {
    Auto,
    GutenbergRichter,
    Pareto,
    Empirical,
}

impl FitArgs {
    pub fn run(self, globals: &GlobalOptions) -> Result<()> {
        let kernel_file = self.kernel.as_ref().map(PathBuf::from);
        let DiagnosticArgs { residuals, report } = &self.diagnostics;
        let outputs = [&self.output, &self.estimates, residuals, report];
        check_outputs(
            &list_inputs(&self.files, &[kernel_file.as_ref()]),
            &outputs.map(Option::as_ref),
        )?;
        let family = self.load_kernel_family()?;
        let stated_unit = self.time_unit.map(|unit| unit.seconds(None));
        let history = EventHistory::read(&self.files, &self.window, stated_unit, globals)?;
        if history.log.has_dates && stated_unit.is_some_and(|unit| unit != 1.0) {
            let message = "--time-unit must be s or omitted, because the file has dates, \
                           which are read as seconds";
            return Err(Error::invalid(message));
        }
        let parse_break =
            |text: &String| globals.parse_time_on_scale(history.scale, "--breaks", text);
        let breaks = self.breaks.iter().map(parse_break).collect::<Result<_>>()?;
        let options = FitOptions {
            family,
            time_unit: history.log.has_dates.then_some(1.0).or(stated_unit),
            time_zone: globals.read_options().time_zone,
            ..self.to_options(&history, breaks)
        };
        let fit = globals.with_progress(|exec| hawkes::fit(&history.events(), &options, exec))?;
        let model = Named {
            process: fit.process.clone(),
            names: options.names,
        };

        if let Some(path) = &self.estimates {
            describe::write_estimates(path, &fit.estimates)?;
        }
        self.diagnostics
            .write_outputs(&model, &history, fit.goodness, Some(&fit), globals)?;
        // Both steps run before either error is returned: a fit that cannot be saved is still
        // printed, and a closed output pipe does not prevent the save.
        let save_result = self.output.as_ref().map_or(Ok(()), |path| model.save(path));
        let print_result = output::print_json(describe::fit_to_json(&fit, &model));
        print_fit_warnings(&fit);
        save_result.and(print_result)
    }

    fn load_kernel_family(&self) -> Result<Family> {
        match self.kernel.as_deref() {
            None => Ok(self.kernels.map_or(Family::Auto, Family::Exponentials)),
            Some("exponential") => Ok(Family::Exponentials(self.kernels.unwrap_or(1))),
            Some("power-law") => Ok(Family::PowerLaw),
            Some(path) => {
                let (_, kernel) = read_kernel(path)?;
                Ok(Family::Fixed(kernel))
            }
        }
    }

    fn to_options(&self, history: &EventHistory, breaks: Vec<f64>) -> FitOptions {
        FitOptions {
            baseline: !self.no_baseline,
            max_iterations: self.max_iterations,
            baseline_shape: match self.baseline_shape {
                BaselineShapeArg::Auto => BaselineShape::Auto,
                BaselineShapeArg::Constant => BaselineShape::Constant,
                BaselineShapeArg::Daily => BaselineShape::Daily,
                BaselineShapeArg::Weekly => BaselineShape::Weekly,
                BaselineShapeArg::Levels => BaselineShape::Levels,
                BaselineShapeArg::Latent => BaselineShape::Latent,
            },
            breaks,
            mark_law: match self.mark_law {
                MarkFamilyArg::Auto => MarkFamily::Auto,
                MarkFamilyArg::GutenbergRichter => MarkFamily::GutenbergRichter,
                MarkFamilyArg::Pareto => MarkFamily::Pareto,
                MarkFamilyArg::Empirical => MarkFamily::Empirical,
            },
            mark_reference: self.mark_reference,
            min_mark: self.min_mark,
            mark_ceiling: self.mark_ceiling,
            bounds: self.bounds.clone(),
            names: history.log.dimensions.names.clone(),
            l1: self.l1,
            level: self.level,
            draws: self.draws,
            ..FitOptions::default()
        }
    }
}

/// Prints warnings about the fit that are easy to overlook in the JSON output.
fn print_fit_warnings(fit: &hawkes::Fit) {
    if !fit.converged {
        print_note("the fit did not converge");
    }
    if !fit.excitation_found {
        print_note("the events show no significant excitation");
    }
    for estimate in &fit.estimates {
        if estimate.standing == Standing::AtBound && estimate.value != 0.0 {
            print_note(format_args!(
                "{} is at a bound, so it has no confidence interval",
                estimate.name
            ));
        }
    }
    let is_zero_weight = |estimate: &&Estimate| {
        estimate.standing == Standing::AtBound && estimate.name.starts_with("weight")
    };
    if fit.estimates.iter().filter(is_zero_weight).count() > fit.process.dimensions()
        && fit.excitation_found
        && fit.candidates.len() == 1
    {
        print_note(
            "many weights are 0, and noise in the others inflates the branching ratio; --l1 sets them to 0",
        );
    }
    if fit.candidates[0].gaps > 0 {
        print_note(format_args!(
            "{} interval(s) without events are treated as gaps in observation; \"gaps\" lists them",
            fit.candidates[0].gaps
        ));
    }
    if fit.cascade_share > 0.5 && fit.process.baseline()[0] > 0.0 {
        print_note(
            "a single cascade with no baseline fits as well, so forecasts give it the most weight; \
             --no-baseline shows its estimates",
        );
    }
    if fit.process.time_unit().is_none()
        && fit.candidates.len() == 1
        && fit.candidates[0].branching_ratio > NEAR_CRITICAL_RATIO
        && fit.process.baseline()[0] > 0.0
    {
        print_note(
            "seasonality and inactive hours can inflate the branching ratio towards 1; to model them, \
             pass --time-unit, or use a separate sequence for each session",
        );
    }
    if fit.goodness.p_value < POOR_FIT_P_VALUE {
        print_note(
            "the goodness-of-fit test rejects the model, and the intervals assume that it is correct",
        );
    }
}
