//! `cascadence cascade evaluate`.

use std::path::{Path, PathBuf};

use cascadence::Result;
use cascadence::cascade::{
    Calibration, Dataset, EvaluateOptions, Evaluation, Model, PeriodScores, RankScores, Scores,
};
use cascadence::io::{Dates, Span, Stored, check_outputs};
use cascadence::metrics::LogError;
use serde_json::{Value, json};

use super::forecast::{build_header, format_row};
use super::input::{
    InputArgs, LabelArgs, get_file_time_unit, report_censored_count, report_missing_roots,
};
use crate::globals::{GlobalOptions, list_inputs};
use crate::output::{self, CsvTable};
use crate::report::{self, ScoredOn};

#[derive(clap::Args)]
pub struct EvaluateArgs {
    /// Model file from cascade train
    model: PathBuf,
    /// Test cascades, in the same format as for cascade train
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Age to forecast from [default: the model's observation window]
    #[arg(long, value_name = "D")]
    age: Option<Span>,
    /// Age to forecast to [default: the model's horizon]
    #[arg(long, value_name = "D")]
    horizon: Option<Span>,
    /// K for the precision at K of the ranking by size [default: a tenth of the cascades]
    #[arg(long, value_name = "K")]
    top: Option<usize>,
    /// Add the scores of the cascades that were published in each period of this length
    #[arg(long, value_name = "D")]
    period: Option<Span>,
    /// Write each cascade's forecast and actual increment
    #[arg(long, value_name = "FILE.csv")]
    outcomes: Option<PathBuf>,
    /// Print JSON instead of a table
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    labels: LabelArgs,
    #[command(flatten)]
    input: InputArgs,
}

impl EvaluateArgs {
    pub fn run(self, globals: &GlobalOptions) -> Result<()> {
        let inputs = list_inputs(
            &self.files,
            &[Some(&self.model), self.input.covariate_table.as_ref()],
        );
        check_outputs(
            &inputs,
            &[self.labels.report.as_ref(), self.outcomes.as_ref()],
        )?;
        let mut model = Model::load(&self.model)?;
        if self.labels.label_from_count {
            model.label_from_count();
        }
        let data = self.labels.end.apply_censoring(
            self.input.read_for_model(&model, &self.files, globals)?,
            globals,
        )?;
        let duration = |span: Option<Span>| span.map(|span| data.duration(span)).transpose();
        let options = EvaluateOptions {
            age: duration(self.age)?,
            horizon: duration(self.horizon)?,
            top: self.top,
        };
        let scores = globals.with_progress(|exec| model.evaluate_at(&data, &options, exec))?;
        report_missing_roots(&model, &data);
        let periods = duration(self.period)?
            .map(|period| scores.score_by_period(&data, period))
            .transpose()?;
        let periods = periods
            .map(|periods| label_periods(&periods, &data, globals))
            .transpose()?;
        report_censored_count(scores.too_recent);
        if scores.unobserved_count > 0 {
            output::print_note(format_args!(
                "excluded {} cascades that have no snapshot before --age",
                scores.unobserved_count
            ));
        }
        if let Some(path) = &self.outcomes {
            save_outcomes(path, &scores, get_file_time_unit(&data))?;
        }
        if let Some(path) = &self.labels.report {
            report::write_cascade_report(path, &model, &scores, ScoredOn::Test, &data)?;
        }
        if self.json {
            print_json(&scores, periods.as_deref())
        } else {
            print_errors(&model, &scores)?;
            print_ranking(&model, &scores)?;
            periods.as_deref().map_or(Ok(()), print_periods)
        }
    }
}

fn save_outcomes(path: &Path, scores: &Evaluation, unit: f64) -> Result<()> {
    let columns = scores.columns()?;
    let mut table = CsvTable::in_memory(&build_header(&columns))?;
    for (row_index, outcome) in scores.details.iter().enumerate() {
        table.write_row(&format_row(&outcome.id, &columns, row_index, unit))?;
    }
    table.save(path)
}

/// Pairs the scores of each period with its start: a date if the times are dates or unix times, and otherwise
/// a number in the file's unit.
fn label_periods(
    periods: &[PeriodScores],
    data: &Dataset,
    globals: &GlobalOptions,
) -> Result<Vec<(Value, Scores)>> {
    let dates = Dates::new(&globals.read_options())?;
    let label_period = |period: &PeriodScores| {
        let date = data
            .calendar_unit()
            .and_then(|unit| dates.write(period.start * unit));
        (
            date.map_or(
                json!(period.start / get_file_time_unit(data)),
                Value::String,
            ),
            period.scores,
        )
    };
    Ok(periods.iter().map(label_period).collect())
}

fn print_periods(periods: &[(Value, Scores)]) -> Result<()> {
    output::print_line(format_args!(
        "\n{:<28}{:>9}{:>8}{:>8}{:>10}{:>10}",
        "period", "cascades", "MSLE", "bias", "coverage", "adjusted"
    ))?;
    for (start, scores) in periods {
        output::print_line(format_args!(
            "{:<28}{:>9}{:>8.3}{:>+8.3}{:>9.1}%{:>9.1}%",
            start
                .as_str()
                .map_or_else(|| start.to_string(), String::from),
            scores.cascade_count,
            scores.msle,
            scores.bias,
            100.0 * scores.coverage,
            100.0 * scores.adjusted_coverage
        ))?;
    }
    Ok(())
}

fn print_json(scores: &Evaluation, periods: Option<&[(Value, Scores)]>) -> Result<()> {
    let distribution = scores.distribution.as_ref();
    let point = |point: &Calibration| json!({"level": point.level, "share": point.share});
    let calibration =
        distribution.map(|distribution| Vec::from_iter(distribution.calibration.iter().map(point)));
    let ranking = scores.ranking;
    let mut object = json!({
        "msle": scores.error.msle,
        "median_sle": scores.error.median_sle,
        "bias": scores.bias,
        "coverage": scores.coverage,
        "crps": distribution.map(|distribution| distribution.crps),
        "mean_ratio": distribution.map(|distribution| distribution.mean_ratio),
        "calibration": calibration,
        "rank_correlation": ranking.model.correlation,
        "rank_correlation_by_size": ranking.by_size.correlation,
        "top": ranking.top,
        "top_precision": ranking.model.precision,
        "top_precision_by_size": ranking.by_size.precision,
        "cascades": scores.outcomes.len(),
        "too_recent": scores.too_recent,
    });
    let to_object = |(start, scores): &(Value, Scores)| {
        let mut object = Value::from_iter(scores.list_columns());
        object["start"] = start.clone();
        object["cascades"] = scores.cascade_count.into();
        object
    };
    if let Some(periods) = periods {
        object["periods"] = periods.iter().map(to_object).collect();
    }
    output::print_json(object)
}

fn print_errors(model: &Model, scores: &Evaluation) -> Result<()> {
    let print_row = |name: &str, error: LogError| {
        output::print_line(format_args!(
            "{name:<28}{:>8.3}{:>12.3}",
            error.msle, error.median_sle
        ))
    };
    output::print_line(format_args!(
        "{:<28}{:>8}{:>12}",
        "model", "MSLE", "median SLE"
    ))?;
    print_row(model.summary().kind.name(), scores.error)?;
    for (kind, error) in scores.baselines {
        print_row(&format!("{} (baseline)", kind.name()), error)?;
    }
    output::print_line(format_args!(
        "\n80% intervals cover {:.1}% of {} cascades",
        100.0 * scores.coverage,
        scores.outcomes.len()
    ))?;
    output::print_line(format_args!("bias {:+.3} in log2", scores.bias))?;
    let Some(distribution) = &scores.distribution else {
        return Ok(());
    };
    output::print_line(format_args!("CRPS {:.3}", distribution.crps))?;
    let percent = 100.0 * distribution.mean_ratio;
    if percent.is_finite() {
        output::print_line(format_args!(
            "the mean forecasts sum to {percent:.0}% of the actual growth"
        ))?;
    }
    let format_percentages = |value: fn(&Calibration) -> f64| -> String {
        let points = distribution.calibration.iter();
        points
            .map(|point| format!("{:>5.0}", 100.0 * value(point)))
            .collect()
    };
    output::print_line(format_args!(
        "\n{:<16}{}",
        "quantile, %",
        format_percentages(|point| point.level)
    ))?;
    output::print_line(format_args!(
        "{:<16}{}",
        "actual below, %",
        format_percentages(|point| point.share)
    ))
}

fn print_ranking(model: &Model, scores: &Evaluation) -> Result<()> {
    let ranking = scores.ranking;
    let print_row = |name: &str, scores: RankScores| {
        output::print_line(format_args!(
            "{name:<28}{:>12.3}{:>22.3}",
            scores.correlation, scores.precision
        ))
    };
    let precision = format!("top {} precision", ranking.top);
    output::print_line(format_args!(
        "\n{:<28}{:>12}{precision:>22}",
        "ranking", "correlation"
    ))?;
    print_row(model.summary().kind.name(), ranking.model)?;
    print_row("sort by current size", ranking.by_size)
}
