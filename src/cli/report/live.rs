//! The ranking of live cascades, with their fan charts and explanations.

use std::path::Path;

use cascadence::Result;
use cascadence::cascade::{
    ColumnOptions, Dataset, Forecast, Growth, Model, RankBy, forecast_columns,
};
use maud::{Html, html};

use super::calendar::Calendar;
use super::chart::format_number;
use super::fan::{FAN_CHART_COUNT, FanChart};
use super::unit::DisplayUnit;

pub const MAX_LISTED_CASCADES: usize = 50;
/// A feature group is named in an explanation if it changes log2(1 + increment) by at least this much.
const MIN_CONTRIBUTION: f64 = 0.1;

pub struct LiveReport<'a> {
    pub model: &'a Model,
    pub data: &'a Dataset,
    /// The forecasts of `data`, grouped by cascade.
    pub forecasts: &'a [Forecast],
    /// The number of cascades that were ranked.
    pub cascade_count: usize,
    /// The forecast origin on the cascades' clock, unless the forecasts start from one age.
    pub time: Option<f64>,
    pub calendar: Calendar,
    pub rank_by: RankBy,
    pub reach: &'a [f64],
    /// The pass-through values of each cascade in `data`, or nothing.
    pub titles: &'a [Vec<String>],
}

pub fn write_forecast_report(path: &Path, report: &LiveReport) -> Result<()> {
    super::page::save_page(path, "Live cascades", report.render()?)
}

pub fn format_percentage(fraction: f64) -> String {
    format!("{:.0}%", 100.0 * fraction)
}

impl LiveReport<'_> {
    pub(super) fn render(&self) -> Result<Html> {
        let ranked = self
            .rank_by
            .rank(self.forecasts, Some(MAX_LISTED_CASCADES))?;
        let by_cascade: Vec<&[Forecast]> = ranked.chunk_by(|a, b| a.cascade == b.cascade).collect();
        let mut figures = Vec::new();
        for (rank, rows) in (1..=FAN_CHART_COUNT).zip(&by_cascade) {
            figures.extend(self.render_fan(rank, rows)?);
        }
        let unit = DisplayUnit::for_model(self.model);
        let criterion = match self.rank_by {
            RankBy::Growth => "forecast growth".into(),
            RankBy::Reach(size) => format!("probability of reaching {size}"),
            _ => "forecast size".into(),
        };
        Ok(html! {
            p {
                @if let Some(time) = self.time { "As of " b { (self.format_time(time)) } ". " }
                "The top " (by_cascade.len()) " of " (self.cascade_count) " cascades by " (criterion) "."
                " Ages and horizons are in " (unit.name) "."
            }
            table.cards {
                tr {
                    th.text { "Cascade" } th { "Age" } th { "Horizon" } th { "Observed" } th { "Growth" }
                    th { "80% interval" }
                    @for size in self.reach { th { "Reach " (size) } }
                }
                @for (rank, rows) in (1..).zip(&by_cascade) {
                    @for row in *rows {
                        @if let Some(growth) = &row.growth { (self.render_row(rank, row, growth, &unit)) }
                    }
                }
            }
            @if !figures.is_empty() {
                h2 { "Fan charts" }
                p { "The observed trajectory is orange. " (super::fan::LEGEND) }
            }
            @for figure in figures { (figure) }
        })
    }

    /// Formats a time on the cascades' clock as a date, or else in the input's unit.
    pub(super) fn format_time(&self, time: f64) -> String {
        match self.calendar.seconds_in_a_unit {
            Some(_) => format!("{} UTC", self.calendar.format_time(time)),
            None => (time / self.data.time_unit.unwrap_or(1.0)).to_string(),
        }
    }

    fn render_name(&self, rank: usize, cascade_index: usize) -> Html {
        let titles = self
            .titles
            .get(cascade_index)
            .map_or(&[][..], Vec::as_slice);
        html! { b { (rank) ". " } (render_titles(&self.data.cascades[cascade_index].id, titles)) }
    }

    fn render_row(&self, rank: usize, row: &Forecast, growth: &Growth, unit: &DisplayUnit) -> Html {
        html! {
            tr {
                td.text { (self.render_name(rank, row.cascade)) }
                td data-label="Age" { (format_number(row.age / unit.seconds)) }
                td data-label="Horizon" { (format_number(row.horizon / unit.seconds)) }
                td data-label="Observed" { (row.observed) }
                td data-label="Growth" { "+" (format_number(growth.increment)) }
                td data-label="80% interval" { (format_number(growth.low)) " to " (format_number(growth.high)) }
                @for &size in self.reach {
                    td data-label=(format!("Reach {size}")) {
                        (row.reach_probability(size).map(format_percentage).unwrap_or_default())
                    }
                }
            }
        }
    }

    /// Renders the chart of one cascade's `rows`, up to the last horizon that has a forecast.
    fn render_fan(&self, rank: usize, rows: &[Forecast]) -> Result<Option<Html>> {
        let supported = rows.iter().filter(|row| row.growth.is_some());
        let Some(row) = supported.max_by(|a, b| a.horizon.total_cmp(&b.horizon)) else {
            return Ok(None);
        };
        // A forecast from a time observes the rows at that time, and one from an age does not.
        let age = if self.time.is_some() {
            row.age.next_up()
        } else {
            row.age
        };
        let fan = FanChart {
            cascade_index: row.cascade,
            age,
            horizon: row.horizon,
            observed_until: age,
        };
        let caption = html! { (self.render_name(rank, row.cascade)) (render_explanation(row)?) };
        fan.render(self.model, self.data, caption)
    }
}

/// Renders the first of `titles` that is not empty, followed in small print by the others and by `id`.
pub(super) fn render_titles(id: &str, titles: &[String]) -> Html {
    let titles = titles
        .iter()
        .map(String::as_str)
        .filter(|title| !title.is_empty());
    let texts: Vec<&str> = titles.chain([id]).collect();
    html! { (texts[0]) @for text in &texts[1..] { " " small { (text) } } }
}

/// Describes the factor by which each feature group changes the forecast, from the largest.
fn render_explanation(row: &Forecast) -> Result<Html> {
    let options = ColumnOptions {
        explain: true,
        ..ColumnOptions::default()
    };
    let columns = forecast_columns(std::slice::from_ref(row), &options)?;
    let contributions = columns
        .iter()
        .filter_map(|column| Some((column.name.strip_prefix("from_")?, column.values[0])));
    let mut contributions: Vec<(&str, f64)> = contributions.collect();
    contributions.retain(|&(group, value)| group != "base" && value.abs() >= MIN_CONTRIBUTION);
    contributions.sort_by(|a, b| b.1.abs().total_cmp(&a.1.abs()));
    let factors = contributions
        .iter()
        .map(|(group, value)| format!("{group} ×{}", format_number(value.exp2())));
    Ok(html! {
        @if !contributions.is_empty() {
            br; "Growth relative to an average cascade of this age: " (Vec::from_iter(factors).join(", "))
        }
    })
}
