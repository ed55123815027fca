//! Charts of the events under the fitted process: intensity, cumulative residuals and the Q-Q plot.

use std::ops::Range;

use cascadence::Result;
use cascadence::hawkes::Residual;
use maud::{Html, html};

use super::contents::HawkesReport;
use super::plot::{
    CHART_HEIGHT, NARROW_CHART_WIDTH, WIDE_CHART_WIDTH, format_value, logarithmic_axis,
    render_figure,
};
use crate::report::chart::{Axis, Chart, Dot, Line, Point};
use crate::report::palette::{BLUE, GREY, ORANGE};

/// Maximum number of dimensions with a chart. Those with the most events are chosen.
const MAX_CHARTS: usize = 4;
/// Approximate number of steps in a line over time.
const TIME_STEPS: usize = 700;
/// With more events than this, the intensity is evaluated only at the events, and not on a grid.
const MAX_EVENTS_FOR_GRID: usize = 20_000;
/// Maximum range of the intensity axis, in powers of ten.
const MAX_DECADES: f64 = 8.0;
/// Approximate number of evenly spaced quantiles in the Q-Q plot.
const QUANTILE_COUNT: usize = 300;
/// Number of largest residuals that the Q-Q plot shows in full.
const TAIL_DOT_COUNT: usize = 50;

pub fn render_intensity(report: &HawkesReport) -> Result<Html> {
    let HawkesReport {
        process,
        plotted_events,
        ..
    } = report;
    let residuals = process.residuals(plotted_events)?;
    let mut by_dimension = vec![Vec::new(); process.dimensions()];
    for residual in &residuals {
        let dimension = plotted_events
            .dimensions
            .get(residual.event)
            .map_or(0, |&d| d as usize);
        by_dimension[dimension].push(*residual);
    }
    let mut top_dimensions: Vec<usize> = (0..process.dimensions())
        .filter(|&d| !by_dimension[d].is_empty())
        .collect();
    top_dimensions.sort_by_key(|&dimension| std::cmp::Reverse(by_dimension[dimension].len()));
    top_dimensions.truncate(MAX_CHARTS);

    let times = || {
        residuals
            .iter()
            .map(|residual| plotted_events.times[residual.event])
    };
    let span = times().next().unwrap_or(0.0)..times().next_back().unwrap_or(0.0);
    let mut grid = Vec::new();
    // Each evaluation under a latent baseline would run its particle filter.
    if plotted_events.times.len() <= MAX_EVENTS_FOR_GRID && process.latent().is_none() {
        for time in sample_times(&span) {
            grid.push((time, process.intensity(plotted_events, time)?));
        }
    }
    let mut charts = Vec::new();
    for &dimension in &top_dimensions {
        let between_events = grid.iter().map(|(time, rates)| (*time, rates[dimension]));
        charts.push(render_intensity_chart(
            report,
            dimension,
            &by_dimension[dimension],
            between_events.collect(),
            &span,
        )?);
        charts.push(render_cumulative_residuals(
            report,
            dimension,
            &by_dimension[dimension],
            &span,
        )?);
    }
    Ok(html! {
        h2 { "Intensity" }
        @if report.has_multiple_sequences { p { "The charts show the longest sequence." } }
        @for chart in charts { (chart) }
    })
}

fn sample_times(span: &Range<f64>) -> impl Iterator<Item = f64> {
    (0..=TIME_STEPS)
        .map(|step| span.start + (span.end - span.start) * step as f64 / TIME_STEPS as f64)
}

/// Returns the minimum and the maximum of `points` in each time step. `points` must be in time order.
fn compute_envelope(points: &[Point], span: &Range<f64>) -> Vec<Point> {
    let step =
        |time: f64| ((time - span.start) / (span.end - span.start) * TIME_STEPS as f64) as usize;
    let mut extremes: Vec<Point> = Vec::new();
    for step_points in points.chunk_by(|a, b| step(a.0) == step(b.0)) {
        let by_height = |a: &&Point, b: &&Point| a.1.total_cmp(&b.1);
        extremes.extend(step_points.iter().min_by(by_height));
        extremes.extend(step_points.iter().max_by(by_height));
    }
    extremes.sort_by(|a, b| a.0.total_cmp(&b.0));
    extremes
}

fn build_time_chart(
    report: &HawkesReport,
    span: &Range<f64>,
    height: u32,
    lines: Vec<Line>,
) -> Chart {
    Chart {
        lines,
        x_ticks: report.calendar.compute_ticks(span.clone()),
        ..Chart::new(WIDE_CHART_WIDTH, height)
    }
}

fn format_caption(report: &HawkesReport, dimension: usize, caption: &str) -> String {
    match report.names {
        [_] => caption.into(),
        names => format!("{}: {caption}", names[dimension]),
    }
}

fn render_intensity_chart(
    report: &HawkesReport,
    dimension: usize,
    residuals: &[Residual],
    mut rates: Vec<Point>,
    span: &Range<f64>,
) -> Result<Html> {
    let process = report.process;
    let at_event = |residual: &Residual| {
        (
            report.plotted_events.times[residual.event],
            residual.intensity,
        )
    };
    rates.extend(residuals.iter().map(at_event));
    rates.sort_by(|a, b| a.0.total_cmp(&b.0));
    let baseline = |time: f64| {
        (
            time,
            process.baseline()[dimension] * process.profile(dimension).at(time),
        )
    };

    let floor = rates
        .iter()
        .map(|&(_, rate)| rate)
        .fold(0.0, f64::max)
        .log10()
        - MAX_DECADES;
    let line = |name: &str, colour: usize, points: Vec<Point>| {
        let positive = points.into_iter().filter(|&(_, rate)| rate > 0.0);
        let points = positive
            .map(|(time, rate)| (time, rate.log10().max(floor)))
            .collect();
        Line {
            name: Some(name.into()),
            colour,
            points,
        }
    };
    let mut lines = vec![line("intensity", BLUE, compute_envelope(&rates, span))];
    if process.latent().is_some() {
        let filtered = |residual: &Residual| (at_event(residual).0, residual.baseline);
        let points = Vec::from_iter(residuals.iter().map(filtered));
        lines.push(line(
            "latent baseline",
            ORANGE,
            compute_envelope(&points, span),
        ));
    } else if process.baseline()[dimension] > 0.0 {
        lines.push(line(
            "baseline",
            ORANGE,
            sample_times(span).map(baseline).collect(),
        ));
    }
    let caption = format_caption(report, dimension, "Events per unit of time");
    render_figure(
        &build_time_chart(report, span, CHART_HEIGHT, lines),
        Axis::numeric("time"),
        logarithmic_axis(""),
        &caption,
    )
}

fn render_cumulative_residuals(
    report: &HawkesReport,
    dimension: usize,
    residuals: &[Residual],
    span: &Range<f64>,
) -> Result<Html> {
    let mut excess = 0.0;
    let mut points = Vec::with_capacity(residuals.len());
    for residual in residuals {
        excess += 1.0 - residual.gap;
        points.push((report.plotted_events.times[residual.event], excess));
    }
    let lines = vec![Line {
        name: None,
        colour: GREY,
        points: compute_envelope(&points, span),
    }];
    let standard_deviation = format_value((residuals.len() as f64).sqrt());
    let caption = format!(
        "Observed minus expected event count. Under the model, its final standard deviation is about {standard_deviation}."
    );
    let chart = build_time_chart(report, span, CHART_HEIGHT * 2 / 3, lines);
    render_figure(
        &chart,
        Axis::numeric("time"),
        Axis::numeric(""),
        &format_caption(report, dimension, &caption),
    )
}

pub fn render_qq_plot(report: &HawkesReport) -> Result<Html> {
    let mut gaps: Vec<f64> = report
        .residuals
        .iter()
        .map(|residual| residual.gap)
        .collect();
    gaps.sort_by(f64::total_cmp);
    let count = gaps.len();
    let expected = |rank: usize| -(-(rank as f64 + 0.5) / count as f64).ln_1p();
    let is_drawn = |rank: &usize| {
        rank.is_multiple_of(count.div_ceil(QUANTILE_COUNT)) || rank + TAIL_DOT_COUNT >= count
    };
    let dot = |rank: usize| Dot {
        position: (expected(rank), gaps[rank]),
        colour: BLUE,
    };
    let max_quantile = expected(count - 1);
    let chart = Chart {
        dots: (0..count).filter(is_drawn).map(dot).collect(),
        lines: vec![Line {
            name: None,
            colour: GREY,
            points: vec![(0.0, 0.0), (max_quantile, max_quantile)],
        }],
        ..Chart::new(NARROW_CHART_WIDTH, NARROW_CHART_WIDTH)
    };
    let plot = render_figure(
        &chart,
        Axis::numeric("unit exponential"),
        Axis::numeric("rescaled gap"),
        "If the model is correct, the dots follow the line.",
    )?;
    Ok(html! {
        h2 { "Q-Q plot" }
        p {
            "The Kolmogorov-Smirnov statistic is " (format_value(report.goodness.statistic))
            ", with a p-value of " (format_value(report.goodness.p_value)) "."
            @if report.fit.is_some() { " The p-value is conservative, because the process was fitted to these events." }
        }
        (plot)
    })
}
