//! The report of a monitor: its ranking, its latest alerts and its rolling scores.

use std::collections::VecDeque;
use std::path::Path;

use cascadence::cascade::{Alert, Forecast, ForecastOptions, Monitor, Refresh, RollingScores};
use cascadence::{Exec, Result};
use maud::{Html, html};

use super::calendar::Calendar;
use super::chart::{Axis, Chart, Line, format_number};
use super::live::{LiveReport, MAX_LISTED_CASCADES, format_percentage, render_titles};
use super::palette::{BLUE, GREY, ORANGE};
use super::unit::DisplayUnit;

const MAX_ALERT_COUNT: usize = 10;
const MAX_SCORE_COUNT: usize = 2000;

/// The latest alerts and scores of a run, with their times.
#[derive(Default)]
pub struct MonitorHistory {
    alerts: VecDeque<(f64, Alert)>,
    scores: VecDeque<(f64, RollingScores)>,
}

impl MonitorHistory {
    pub fn record_refresh(&mut self, refresh: Refresh) {
        self.alerts.extend(
            refresh
                .alerts
                .into_iter()
                .map(|alert| (refresh.time, alert)),
        );
        self.alerts
            .drain(..self.alerts.len().saturating_sub(MAX_ALERT_COUNT));
        self.scores
            .extend(refresh.scores.map(|scores| (refresh.time, scores)));
        self.scores
            .drain(..self.scores.len().saturating_sub(MAX_SCORE_COUNT));
    }
}

pub fn write_monitor_report(
    path: &Path,
    monitor: &Monitor,
    history: &MonitorHistory,
    exec: Exec,
) -> Result<()> {
    let options = monitor.options();
    let forecast_options = ForecastOptions {
        top: Some(options.top.unwrap_or(usize::MAX).min(MAX_LISTED_CASCADES)),
        rank_by: Some(options.rank_by),
        explain: true,
        ..ForecastOptions::default()
    };
    let rows = monitor.forecast(&forecast_options, exec)?;
    let data = monitor.to_dataset(&Vec::from_iter(rows.iter().map(|row| row.id.as_str())))?;
    let (mut forecasts, titles): (Vec<Forecast>, Vec<_>) =
        rows.into_iter().map(|row| (row.forecast, row.kept)).unzip();
    for (index, forecast) in forecasts.iter_mut().enumerate() {
        forecast.cascade = index;
    }
    let ranking = LiveReport {
        model: monitor.model(),
        data: &data,
        forecasts: &forecasts,
        cascade_count: monitor.live_count(),
        time: monitor.latest_time(),
        calendar: Calendar {
            seconds_in_a_unit: monitor.calendar_unit(),
        },
        rank_by: options.rank_by,
        reach: &options.reach,
        titles: &titles,
    };
    let body = html! {
        @if let Some(drift) = monitor.drift() {
            p.warning { "Drift: " (drift.name()) ". Retrain the model on recent data." }
        }
        (ranking.render()?)
        (render_alerts(history, &ranking))
        (render_scores(monitor))
        (render_score_charts(monitor, history)?)
    };
    super::page::save_page(path, "Live cascades", body)
}

fn render_alerts(history: &MonitorHistory, ranking: &LiveReport) -> Html {
    html! {
        @if !history.alerts.is_empty() {
            h2 { "Latest alerts" }
            table.cards {
                tr { th.text { "Cascade" } th { "Time" } th { "Observed" } th { "Reach" } th { "Probability" } }
                @for (time, alert) in history.alerts.iter().rev() {
                    tr {
                        td.text { (render_titles(&alert.cascade.id, &alert.cascade.kept)) }
                        td data-label="Time" { (ranking.format_time(*time)) }
                        td data-label="Observed" { (alert.cascade.forecast.observed) }
                        td data-label="Reach" { (alert.reach) }
                        td data-label="Probability" { (format_percentage(alert.probability)) }
                    }
                }
            }
        }
    }
}

fn render_scores(monitor: &Monitor) -> Html {
    let model = monitor.model();
    let unit = DisplayUnit::for_model(model);
    html! {
        h2 { "Rolling scores" }
        @if let Some(RollingScores { model: scores, calibrated, .. }) = monitor.scores() {
            p {
                "Forecasts from age " (format_number(model.window() / unit.seconds))
                " to " (format_number(model.horizon() / unit.seconds)) " " (unit.name) ", for the latest "
                (scores.cascade_count) " cascades that reached the horizon. MSLE is "
                b { (format!("{:.3}", scores.msle)) } " and bias is " b { (format!("{:+.3}", scores.bias)) } " in log2."
            }
            table {
                tr { th.text { "80% interval" } th { "Coverage" } th { "Less ties at zero" } }
                @for (name, row) in [("Model", scores), ("Recalibrated", calibrated)] {
                    tr {
                        td.text { (name) }
                        td { (format_percentage(row.coverage)) }
                        td { (format_percentage(row.adjusted_coverage)) }
                    }
                }
            }
        } @else {
            p { "Too few cascades have reached the horizon." }
        }
    }
}

fn render_score_charts(monitor: &Monitor, history: &MonitorHistory) -> Result<Html> {
    let (Some((end, _)), 2..) = (history.scores.back(), history.scores.len()) else {
        return Ok(html! {});
    };
    let end = monitor.latest_time().unwrap_or(*end);
    let unit = DisplayUnit::for_model(monitor.model());
    let build_line = |colour, value: fn(&RollingScores) -> f64| Line {
        name: None,
        colour,
        points: history
            .scores
            .iter()
            .map(|(time, scores)| ((time - end) / unit.seconds, value(scores)))
            .collect(),
    };
    let time_title = format!("{} from now", unit.name);
    let render_chart = |lines, y_title: &str, caption: &str| -> Result<Html> {
        let chart = Chart {
            lines,
            ..Chart::new(460, 260)
        };
        let svg = chart.to_svg(Axis::numeric(&time_title), Axis::numeric(y_title))?;
        Ok(html! { figure { (Html::from_already_escaped(svg)) figcaption { (caption) } } })
    };
    let error_lines = vec![
        build_line(BLUE, |scores| scores.model.msle),
        build_line(ORANGE, |scores| scores.model.bias),
    ];
    let coverage_lines = vec![
        build_line(GREY, |_| 80.0),
        build_line(ORANGE, |scores| 100.0 * scores.model.adjusted_coverage),
        build_line(BLUE, |scores| 100.0 * scores.calibrated.adjusted_coverage),
    ];
    Ok(html! {
        (render_chart(error_lines, "error in log2", "MSLE is blue, and bias orange.")?)
        (render_chart(
            coverage_lines,
            "coverage, %",
            "Coverage less ties at zero. The model's is orange, the recalibrated blue, and the nominal grey.",
        )?)
    })
}
