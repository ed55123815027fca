//! The report on a comparison of cascade models, and its table, which is also printed to the terminal.

use std::path::Path;

use cascadence::Result;
use cascadence::cascade::{CompareOptions, Compared, Comparison, Estimate, Sizes};
use maud::{Html, html};
use plotters::chart::SeriesLabelPosition;

use super::chart::{Axis, Chart, Line, Point, Tick, format_number};
use super::palette::CHART_WIDTH;
use super::unit::DisplayUnit;
use crate::errors::ErrorRenderer;

const HEADER: [&str; 6] = ["model", "MSLE", "change", "median SLE", "change", "seconds"];

type TableRow = [String; HEADER.len()];

pub struct ComparisonText {
    pub header: TableRow,
    pub rows: Vec<TableRow>,
    pub legend: Vec<String>,
}

impl ComparisonText {
    pub fn new(comparison: &Comparison, seeds: usize) -> ComparisonText {
        let cascade_count = comparison.sizes.test.len();
        let mut legend = vec![format!(
            "Parentheses contain 95% paired bootstrap intervals over {cascade_count} test cascades."
        )];
        let first = &comparison.models[0];
        if first.failure.is_none() && comparison.models.len() > 1 {
            legend.push(format!("Changes are relative to {}.", first.model.name()));
        }
        if seeds > 1 {
            legend.push(format!("Each score is a mean over {seeds} seeds."));
        }
        if comparison
            .models
            .iter()
            .any(|row| row.model.learns_from_validation())
        {
            legend.push("* is also trained on the validation cascades.".into());
        }
        let rows = comparison.models.iter().enumerate();
        ComparisonText {
            header: HEADER.map(String::from),
            rows: rows
                .map(|(index, row)| format_row(row, index == 0))
                .collect(),
            legend,
        }
    }

    pub fn collect_warnings(comparison: &Comparison, errors: &ErrorRenderer) -> Vec<String> {
        let mut warnings = Vec::new();
        for row in &comparison.models {
            if let Some(failure) = &row.failure_message {
                warnings.push(format!(
                    "{} failed: {}",
                    row.model.name(),
                    errors.render_message(failure)
                ));
            }
        }
        if comparison.too_early > 0 {
            warnings.push(format!(
                "{} test cascades started before the latest cascade of the other sets, so future data \
                 may have leaked into training; split by time to score them as forecasts",
                comparison.too_early
            ));
        }
        warnings
    }
}

fn format_row(row: &Compared, is_first: bool) -> TableRow {
    let refit_marker = if row.model.learns_from_validation() {
        "*"
    } else {
        ""
    };
    let name = format!("{}{refit_marker}", row.model.name());
    if row.failure.is_some() {
        return [&name, "failed", "", "", "", ""].map(String::from);
    }
    let format_error = |Estimate {
                            value, low, high, ..
                        }| format!("{value:.3} ({low:.3} to {high:.3})");
    let format_change = |Estimate {
                             value, low, high, ..
                         }| match is_first || value.is_nan() {
        true => String::new(),
        false => format!("{value:+.3} ({low:+.3} to {high:+.3})"),
    };
    [
        name,
        format_error(row.msle.error),
        format_change(row.msle.change),
        format_error(row.median_sle.error),
        format_change(row.median_sle.change),
        format!("{:.1}", row.seconds),
    ]
}

/// Writes the comparison report to `path`. `time_unit` is that of the training set, in seconds.
pub fn write_comparison_report(
    path: &Path,
    comparison: &Comparison,
    options: &CompareOptions,
    warnings: &[String],
    time_unit: Option<f64>,
) -> Result<()> {
    let training = &options.training;
    let unit = DisplayUnit::for_horizon(training.horizon, time_unit);
    let text = ComparisonText::new(comparison, options.seeds);
    let body = html! {
        p {
            "Forecasts are from age " (format_number(training.window / unit.seconds))
            " to horizon " (format_number(training.horizon / unit.seconds)) " " (unit.name) "."
            " Errors are squared differences in log2(1 + increment). Seconds are for one training run."
        }
        (render_score_table(&text))
        p { small { (text.legend.join(" ")) } }
        @for warning in warnings {
            p { "Note: " (warning) "." }
        }
        (render_size_distribution(&comparison.sizes)?)
    };
    super::page::save_page(path, "Cascade models compared", body)
}

fn render_score_table(text: &ComparisonText) -> Html {
    html! {
        table.wide {
            tr { th.text { (text.header[0]) } @for title in &text.header[1..] { th { (title) } } }
            @for cells in &text.rows {
                tr { td.name { (cells[0]) } @for cell in &cells[1..] { td { (cell) } } }
            }
        }
    }
}

fn render_size_distribution(sizes: &Sizes) -> Result<Html> {
    let mut chart = Chart::new(CHART_WIDTH, 420);
    chart.legend = SeriesLabelPosition::LowerLeft;
    let mut max_size: f64 = 1.0;
    for (colour, (name, sizes)) in sizes.by_set().into_iter().enumerate() {
        max_size = sizes.iter().copied().fold(max_size, f64::max);
        chart.lines.push(Line {
            name: Some(format!("{name}, {}", sizes.len())),
            colour,
            points: compute_log_survival(sizes),
        });
    }
    let tick = |power: u32| Tick {
        position: power.into(),
        label: 10u64.pow(power).to_string(),
    };
    chart.x_span = Some(0.0..(1.0 + max_size).log10());
    chart.x_ticks = Some((0..=(1.0 + max_size).log10() as u32).map(tick).collect());
    let percent = |log: f64| format!("{}%", format_number(100.0 * 10f64.powf(log)));
    let fraction_axis = Axis {
        title: "fraction of at least this size",
        label: &percent,
    };
    Ok(html! {
        h2 { "Cascade sizes" }
        p {
            "The survival function of the size at the horizon, on logarithmic axes, for uncensored cascades."
            " A difference between the lines indicates distribution shift between training and test."
        }
        (Html::from_already_escaped(chart.to_svg(Axis::numeric("1 + events"), fraction_axis)?))
    })
}

/// Returns the steps of the empirical survival function of `sizes`, with log10 on both axes.
fn compute_log_survival(sizes: &[f64]) -> Vec<Point> {
    let mut sizes = sizes.to_vec();
    sizes.sort_by(f64::total_cmp);
    let mut points = Vec::new();
    let mut remaining_count = sizes.len();
    let mut previous_log_size = 0.0;
    for ties in sizes.chunk_by(|a, b| a == b) {
        let log_fraction = (remaining_count as f64 / sizes.len() as f64).log10();
        let log_size = (1.0 + ties[0]).log10();
        points.extend([(previous_log_size, log_fraction), (log_size, log_fraction)]);
        previous_log_size = log_size;
        remaining_count -= ties.len();
    }
    points
}
