//! Charts of the process's parameters: kernels, baseline and influence matrix.

use cascadence::Result;
use cascadence::hawkes::{Hawkes, Profile};
use maud::{Html, html};

use super::contents::HawkesReport;
use super::plot::{
    CHART_HEIGHT, NARROW_CHART_WIDTH, WIDE_CHART_WIDTH, format_value, logarithmic_axis,
    render_figure,
};
use crate::report::chart::{Axis, Chart, Line, Point, Tick};
use crate::report::palette::BLUE;

/// Number of posterior samples that are drawn as faint lines.
const PLOTTED_SAMPLE_COUNT: usize = 12;
const KERNEL_POINTS: usize = 120;
/// The lag axis omits this fraction of the kernels' mass within the window, at each end.
const KERNEL_TAIL: f64 = 0.002;
/// The search for the ends of the lag axis multiplies the lag by this factor, up to `LAG_STEPS` times.
const LAG_FACTOR: f64 = 0.9;
const LAG_STEPS: i32 = 400;
const MAX_PROFILES: usize = 4;
/// Maximum number of dimensions in the matrix. Those with the most influence are chosen.
const MAX_MATRIX_SIZE: usize = 100;
/// Maximum number of dimensions for which the cells of the matrix show their values.
const MAX_LABELLED_MATRIX_SIZE: usize = 12;
const WEEKDAYS: [&str; 7] = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"];

/// Plots `curve` for `process`, over the same curve for some of its posterior samples.
fn build_chart_with_samples(
    process: &Hawkes,
    width: u32,
    curve: impl Fn(&Hawkes) -> Vec<Point>,
) -> Chart {
    let mut chart = Chart::new(width, CHART_HEIGHT);
    for draw in process.draws().iter().take(PLOTTED_SAMPLE_COUNT) {
        chart.whiskers.extend(curve(draw).array_windows::<2>());
    }
    chart.lines.push(Line {
        name: None,
        colour: BLUE,
        points: curve(process),
    });
    chart
}

/// Sums `kernel_value` over the kernels, each weighted by its total weight averaged over sources.
fn sum_over_kernels(process: &Hawkes, kernel_value: impl Fn(usize) -> f64) -> f64 {
    let kernel_count = process.kernel().count();
    let weight = |kernel_index: usize| {
        process
            .weights()
            .iter()
            .skip(kernel_index)
            .step_by(kernel_count)
            .sum::<f64>()
    };
    (0..kernel_count)
        .map(|kernel_index| weight(kernel_index) * kernel_value(kernel_index))
        .sum::<f64>()
        / process.dimensions() as f64
}

pub fn render_kernels(report: &HawkesReport) -> Result<Html> {
    let process = report.process;
    let times = report.plotted_events.times;
    let window = times
        .last()
        .zip(times.first())
        .map_or(0.0, |(last, first)| last - first);
    let cumulative_mass = |lag: f64| {
        sum_over_kernels(process, |kernel_index| {
            process.kernel().mass(kernel_index, 0.0, lag)
        })
    };
    let total = cumulative_mass(window);
    if total <= 0.0 {
        return Ok(html! {});
    }
    let find_lag_quantile = |fraction: f64| {
        let lags = (0..LAG_STEPS).map(|step| window * LAG_FACTOR.powi(step));
        lags.take_while(|&lag| cumulative_mass(lag) >= fraction * total)
            .last()
            .unwrap_or(window)
    };
    let min_log_lag = find_lag_quantile(KERNEL_TAIL).log10();
    let max_log_lag = find_lag_quantile(1.0 - KERNEL_TAIL).log10();
    let log_lags = || {
        (0..=KERNEL_POINTS).map(|step| {
            min_log_lag + (max_log_lag - min_log_lag) * step as f64 / KERNEL_POINTS as f64
        })
    };
    let log_rate = |process: &Hawkes, log_lag: f64| {
        sum_over_kernels(process, |kernel_index| {
            process.kernel().density(kernel_index, 10f64.powf(log_lag))
        })
        .log10()
    };
    let floor = log_rate(process, min_log_lag).min(log_rate(process, max_log_lag)) - 1.0;
    let curve = |process: &Hawkes| {
        log_lags()
            .map(|log_lag| (log_lag, log_rate(process, log_lag).max(floor)))
            .collect()
    };
    let caption = "The total intensity that an event with the reference mark adds to all dimensions, averaged \
                   over its source dimension. Faint lines are posterior samples.";
    let plot = render_figure(
        &build_chart_with_samples(process, WIDE_CHART_WIDTH, curve),
        logarithmic_axis("lag"),
        logarithmic_axis(""),
        caption,
    )?;
    Ok(html! { h2 { "Kernels" } (plot) })
}

/// Returns the points of a step function that takes `values` on equal intervals from 0 to `end`.
fn build_step_points(values: &[f64], end: f64) -> Vec<Point> {
    let edge = |index: usize| end * index as f64 / values.len() as f64;
    let step = |(index, &value): (usize, &f64)| [(edge(index), value), (edge(index + 1), value)];
    values.iter().enumerate().flat_map(step).collect()
}

pub fn render_baseline(report: &HawkesReport) -> Result<Html> {
    let profiles = report.process.profiles();
    let mut sections = Vec::new();
    for (index, profile) in profiles.iter().enumerate().take(MAX_PROFILES) {
        sections.push(html! {
            @if profiles.len() > 1 { h3 { (report.names[index]) } }
            (render_seasonality(report.process, index)?)
            (render_levels(report, profile))
        });
    }
    Ok(html! {
        @if !sections.is_empty() { h2 { "Baseline" } }
        @for section in sections { (section) }
    })
}

fn render_seasonality(process: &Hawkes, dimension: usize) -> Result<Html> {
    let profile = process.profile(dimension);
    let factor = || Axis::numeric("factor");
    let time_zone = profile.time_zone().unwrap_or("UTC");
    let (axis_title, caption) = match process.time_unit() {
        Some(_) => (format!("hour in {time_zone}"), "Daily seasonality".into()),
        None => (
            "24ths of the period".into(),
            format!(
                "Seasonality with a period of {}",
                format_value(profile.period())
            ),
        ),
    };
    let mut plots = Vec::new();
    if !profile.daily().is_empty() {
        let mut chart = build_chart_with_samples(process, NARROW_CHART_WIDTH, |process| {
            build_step_points(process.profile(dimension).daily(), 24.0)
        });
        let tick = |hour: u8| Tick {
            position: hour.into(),
            label: hour.to_string(),
        };
        chart.x_ticks = Some((0..=24).step_by(6).map(tick).collect());
        plots.push(render_figure(
            &chart,
            Axis::numeric(&axis_title),
            factor(),
            &caption,
        )?);
    }
    if !profile.weekly().is_empty() {
        let mut chart = build_chart_with_samples(process, NARROW_CHART_WIDTH, |process| {
            build_step_points(process.profile(dimension).weekly(), 7.0)
        });
        let tick = |(day, name): (usize, &str)| Tick {
            position: day as f64 + 0.5,
            label: name.into(),
        };
        chart.x_ticks = Some(WEEKDAYS.into_iter().enumerate().map(tick).collect());
        let caption = format!(
            "Weekly seasonality, with days starting at {:+} hours in {time_zone}",
            profile.weekday_start_hours()
        );
        plots.push(render_figure(
            &chart,
            Axis::numeric(""),
            factor(),
            &caption,
        )?);
    }
    Ok(html! { @for plot in plots { (plot) } })
}

fn render_levels(report: &HawkesReport, profile: &Profile) -> Html {
    let starts = profile
        .breaks()
        .iter()
        .map(|&time| report.calendar.format_time(time));
    let starts = ["the start".to_string()].into_iter().chain(starts);
    html! {
        @if !profile.breaks().is_empty() {
            table {
                tr { th .text { "From" } th { "Level" } }
                @for (start, &level) in starts.zip(profile.levels()) {
                    tr { td .text { (start) } td { (format_value(level)) } }
                }
            }
        }
    }
}

pub fn render_influence(report: &HawkesReport) -> Html {
    let names = report.names;
    let matrix = report.process.influence();
    let total_influence = |d: usize| matrix.row(d).sum() + matrix.col(d).sum();
    let mut dimensions: Vec<usize> = (0..names.len()).collect();
    dimensions.sort_by(|&a, &b| total_influence(b).total_cmp(&total_influence(a)));
    dimensions.truncate(MAX_MATRIX_SIZE);
    dimensions.sort_unstable();
    let has_labels = dimensions.len() <= MAX_LABELLED_MATRIX_SIZE;
    let max_influence = matrix.norm_max().clamp(f64::MIN_POSITIVE, f64::MAX);
    let max_opacity = if has_labels { 0.5 } else { 1.0 };
    let shade = |value: f64| {
        format!(
            "background:rgba(0,114,178,{:.2})",
            max_opacity * (value / max_influence).min(1.0)
        )
    };
    html! {
        h2 { "Influence" }
        p { "The mean number of offspring in the row's dimension of one event in the column's dimension." }
        table .matrix[!has_labels] {
            @if has_labels { tr { th {} @for &source in &dimensions { th { (names[source]) } } } }
            @for &target in &dimensions {
                tr {
                    th .text { (names[target]) }
                    @for &source in &dimensions {
                        @let value = matrix[(target, source)];
                        @if has_labels {
                            td style=(shade(value)) { (format_value(value)) }
                        } @else if value > 0.0 {
                            td style=(shade(value)) title={ (names[source]) " → " (names[target]) ": " (format_value(value)) } {}
                        } @else {
                            td {}
                        }
                    }
                }
            }
        }
    }
}
