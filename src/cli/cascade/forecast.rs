//! `cascadence cascade forecast` and `predict`.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::{SystemTime, UNIX_EPOCH};

use cascadence::cascade::{
    Column, ColumnOptions, Dataset, ForecastOptions, ForecastStatus, Model, RankBy,
    forecast_columns, forecast_text_columns,
};
use cascadence::io::{Dates, Span, Stored, Time, check_outputs};
use cascadence::{Error, Result};

use super::input::{InputArgs, ObservationEndArgs, get_file_time_unit};
use crate::globals::{GlobalOptions, list_inputs};
use crate::output::{CsvTable, format_estimate, print_note};
use crate::report::{Calendar, LiveReport, write_forecast_report};

#[derive(clap::Args)]
pub struct ForecastArgs {
    /// Model file from cascade train
    model: PathBuf,
    /// Cascades to forecast, in the same format as for cascade train
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Forecast origin: a time, or now for the system clock [default: the file's last event]
    #[arg(long, value_name = "TIME", allow_hyphen_values = true)]
    now: Option<String>,
    /// Forecast every cascade from this age, as in a backtest
    #[arg(long, value_name = "D", conflicts_with = "now")]
    age: Option<Span>,
    /// Age to forecast to; may be repeated [default: the model's horizon]
    #[arg(long = "horizon", value_name = "D")]
    horizons: Vec<Span>,
    /// Lead time to forecast to, counted from the forecast origin; may be repeated
    #[arg(long, value_name = "D")]
    ahead: Vec<Span>,
    /// Add the probability of a size of at least N by the horizon; may be repeated
    #[arg(long, value_name = "N")]
    reach: Vec<f64>,
    /// Add this predictive quantile of the increment, such as 0.99; may be repeated
    #[arg(long = "quantile", value_name = "Q")]
    quantiles: Vec<f64>,
    /// Print only the K highest-ranked cascades, in descending order
    #[arg(long, value_name = "K")]
    top: Option<usize>,
    /// Sort by the forecast size, the forecast increment, or the probability of the first --reach [default:
    /// size, with --top]
    #[arg(long, value_name = "KEY", value_parser = RankBy::NAMES)]
    rank_by: Option<String>,
    /// Add each feature group's contribution to log2(1 + increment), and name the leading features and covariates
    #[arg(long)]
    explain: bool,
    /// Write a self-contained HTML report of the highest-ranked cascades and their forecasts
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    #[command(flatten)]
    input: InputArgs,
}

impl ForecastArgs {
    pub fn run(self, globals: &GlobalOptions) -> Result<()> {
        let column_options = ColumnOptions {
            reach: self.reach.clone(),
            quantiles: self.quantiles.clone(),
            explain: self.explain,
        };
        column_options.check()?;
        let rank_by = self.rank_by.as_deref().map_or(Ok(RankBy::Size), |name| {
            RankBy::from_name(name, &self.reach)
        })?;
        let inputs = list_inputs(
            &self.files,
            &[Some(&self.model), self.input.covariate_table.as_ref()],
        );
        check_outputs(&inputs, &[self.report.as_ref()])?;
        let model = Model::load(&self.model)?;
        let data = self.input.read_for_model(&model, &self.files, globals)?;
        let options = self.to_options(&data, globals)?;
        let mut forecasts = globals.with_progress(|exec| model.forecast(&data, &options, exec))?;
        let statuses: Vec<ForecastStatus> = forecasts.iter().map(|row| row.status).collect();
        if self.top.is_some() || self.rank_by.is_some() {
            forecasts = rank_by.rank(&forecasts, self.top)?;
            if self.explain && !options.explain {
                forecasts = globals
                    .with_progress(|exec| model.explain(&data, &forecasts, &options, exec))?;
            }
        }
        if let Some(path) = &self.report {
            let report = LiveReport {
                model: &model,
                data: &data,
                forecasts: &forecasts,
                cascade_count: data.cascades.len(),
                time: options
                    .now
                    .or_else(|| data.find_end_time())
                    .filter(|_| options.age.is_none()),
                calendar: Calendar {
                    seconds_in_a_unit: data.calendar_unit(),
                },
                rank_by,
                reach: &self.reach,
                titles: &[],
            };
            write_forecast_report(path, &report)?;
        }

        let columns = forecast_columns(&forecasts, &column_options)?;
        let mut header = build_header(&columns);
        let text_columns = forecast_text_columns(&forecasts, &column_options);
        header.extend(text_columns.iter().map(|column| column.name));
        let mut table = CsvTable::to_stdout(&header)?;
        for (row_index, row) in forecasts.iter().enumerate() {
            let id = &data.cascades[row.cascade].id;
            let mut cells = format_row(id, &columns, row_index, get_file_time_unit(&data));
            cells.extend(
                text_columns
                    .iter()
                    .map(|column| column.values[row_index].clone()),
            );
            table.write_row(&cells)?;
        }
        table.flush()?;
        report_statuses(&statuses, &model, &data);
        report_origin(&options, &data, globals)?;
        let younger_count = options
            .age
            .map_or(Ok(0), |age| model.count_younger_cascades(&data, age))?;
        if younger_count > 0 && !data.has_snapshots() {
            print_note(format_args!(
                "{younger_count} cascades are younger than --age at the end of the data, \
                 and are assumed to have no later events"
            ));
        }
        Ok(())
    }

    fn to_options(&self, data: &Dataset, globals: &GlobalOptions) -> Result<ForecastOptions> {
        let durations = |spans: &[Span]| -> Result<Vec<f64>> {
            spans.iter().map(|&span| data.duration(span)).collect()
        };
        Ok(ForecastOptions {
            now: self
                .now
                .as_deref()
                .map(|text| parse_origin(text, data, globals))
                .transpose()?,
            age: self.age.map(|span| data.duration(span)).transpose()?,
            horizons: durations(&self.horizons)?,
            ahead: durations(&self.ahead)?,
            top: None,
            rank_by: None,
            explain: self.explain && self.top.is_none(),
        })
    }
}

pub fn build_header(columns: &[Column]) -> Vec<&str> {
    let names = columns.iter().map(|column| column.name.as_str());
    ["id"].into_iter().chain(names).collect()
}

/// Returns `id` and the cells of `columns` at `row_index`. Ages and horizons are divided by `unit`.
pub fn format_row(id: &str, columns: &[Column], row_index: usize, unit: f64) -> Vec<String> {
    let format_cell = |column: &Column| {
        let is_duration = ["age", "horizon"].contains(&column.name.as_str());
        let value = column.values[row_index];
        if is_duration && !value.is_nan() {
            (value / unit).to_string()
        } else {
            format_estimate(value)
        }
    };
    let cells = columns.iter().map(format_cell);
    [id.to_string()].into_iter().chain(cells).collect()
}

/// Converts `text`, the value of `--now`, to the clock of `data`.
fn parse_origin(text: &str, data: &Dataset, globals: &GlobalOptions) -> Result<f64> {
    let time = if text == "now" {
        let elapsed = SystemTime::now().duration_since(UNIX_EPOCH);
        let elapsed = elapsed.map_err(|_| Error::invalid("the system clock is before 1970"))?;
        Time::date(elapsed.as_secs() as f64)
    } else {
        globals.parse_time("--now", text)?
    };
    data.clock_time(time)
        .map_err(|error| error.with_parameter("now"))
}

/// Prints the time that the forecasts start from, unless they start from an age.
fn report_origin(options: &ForecastOptions, data: &Dataset, globals: &GlobalOptions) -> Result<()> {
    if options.age.is_some() {
        return Ok(());
    }
    let Some(origin) = options.now.or_else(|| data.find_end_time()) else {
        return Ok(());
    };
    let dates = Dates::new(&globals.read_options())?;
    let date = data
        .calendar_unit()
        .and_then(|unit| dates.write(origin * unit));
    let time = date.unwrap_or_else(|| (origin / get_file_time_unit(data)).to_string());
    let source = if options.now.is_some() {
        ""
    } else {
        ", the end of the data; see --now"
    };
    print_note(format_args!("forecast from {time}{source}"));
    Ok(())
}

/// Prints the number of rows without a forecast for each reason, and the number that extrapolate.
fn report_statuses(statuses: &[ForecastStatus], model: &Model, data: &Dataset) {
    let mut counts = BTreeMap::<ForecastStatus, usize>::new();
    for &status in statuses {
        *counts.entry(status).or_default() += 1;
    }
    let extrapolated_count = counts.get(&ForecastStatus::Extrapolated).copied();
    counts.retain(|status, _| !status.has_forecast());
    let missing_count: usize = counts.values().sum();
    if missing_count > 0 {
        let rows = if missing_count == 1 {
            "row has"
        } else {
            "rows have"
        };
        let reasons = counts
            .iter()
            .map(|(status, count)| format!("{count} {}", status.name()));
        print_note(format_args!(
            "{missing_count} {rows} no forecast ({}): training covered {}",
            Vec::from_iter(reasons).join(", "),
            describe_supported_range(model, data)
        ));
    }
    if let Some(count) = extrapolated_count {
        print_note(format_args!(
            "{count} of {} rows are extrapolated: their features are far outside the training range",
            statuses.len()
        ));
    }
}

fn describe_supported_range(model: &Model, data: &Dataset) -> String {
    let unit = get_file_time_unit(data);
    let min_age = model.ages().start() / unit;
    let max_age = model.ages().end() / unit;
    let horizon = model.horizon() / unit;
    let ages = if min_age == max_age {
        format!("only the age {max_age}")
    } else {
        format!("ages from {min_age} to {max_age}")
    };
    let horizons = if model.covers(model.window(), model.window().midpoint(model.horizon())) {
        format!("later horizons up to {horizon}")
    } else {
        format!("only the horizon {horizon}")
    };
    format!("{ages}, and {horizons}")
}

#[derive(clap::Args)]
pub struct PredictArgs {
    /// Model file from cascade train
    model: PathBuf,
    /// Cascades to predict, in the same format as for cascade train
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    end: ObservationEndArgs,
    #[command(flatten)]
    input: InputArgs,
}

impl PredictArgs {
    pub fn run(self, globals: &GlobalOptions) -> Result<()> {
        let model = Model::load(&self.model)?;
        let data = self.end.apply_censoring(
            self.input.read_for_model(&model, &self.files, globals)?,
            globals,
        )?;
        let predictions = globals.with_progress(|exec| model.predict_dataset(&data, exec))?;
        let mut table = CsvTable::to_stdout(&["id", "observed", "increment", "low", "high"])?;
        for (cascade, prediction) in data.cascades.iter().zip(&predictions) {
            table.write_row(&[
                cascade.id.clone(),
                prediction.observed.to_string(),
                format_estimate(prediction.increment),
                format_estimate(prediction.low),
                format_estimate(prediction.high),
            ])?;
        }
        table.flush()?;
        let statuses: Vec<ForecastStatus> = predictions.iter().map(|row| row.status).collect();
        report_statuses(&statuses, &model, &data);
        Ok(())
    }
}
