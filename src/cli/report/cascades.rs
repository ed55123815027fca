//! The report on a cascade model.

use std::f64::consts::{LN_2, TAU};
use std::path::Path;

use cascadence::Result;
use cascadence::cascade::{Dataset, Epoch, Evaluation, Model};
use cascadence::metrics::LogError;
use maud::{Html, html};
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::chart::{Axis, Chart, Dot, FONT, Line, colour, draw_svg, format_number};
use super::forecasts;
use super::palette::{BLUE, CHART_WIDTH, GREY, ORANGE};
use super::unit::DisplayUnit;

/// Maximum number of cascades in the scatter plot.
const MAX_DOTS: usize = 1500;

/// The set of cascades that the scores were computed on.
#[derive(Clone, Copy, PartialEq)]
pub enum ScoredOn {
    Validation,
    Test,
}

/// Writes the evaluation report to `path`. `data` contains the cascades that were scored.
pub fn write_cascade_report(
    path: &Path,
    model: &Model,
    scores: &Evaluation,
    scored_on: ScoredOn,
    data: &Dataset,
) -> Result<()> {
    let body = html! {
        (render_introduction(model, scores))
        (render_score_table(model, scores, scored_on))
        (forecasts::render_ranking(scores))
        (forecasts::render_fan_charts(model, scores, data)?)
        (render_scatter_plot(scores, scored_on)?)
        (forecasts::render_calibration(scores)?)
        (forecasts::render_largest_errors(scores))
        (render_learning_curves(model)?)
        (render_decay(model)?)
        (render_topics(model)?)
    };
    super::page::save_page(path, "Cascade growth", body)
}

fn render_introduction(model: &Model, scores: &Evaluation) -> Html {
    let summary = model.summary();
    let unit = DisplayUnit::for_model(model);
    html! {
        p {
            "Model " b { (summary.kind.name()) }
            ", trained on " (summary.train) " cascades"
            " with " (summary.validation) " for validation."
            " Forecasts are from age " (format_number(scores.age / unit.seconds))
            " to horizon " (format_number(scores.horizon / unit.seconds)) " " (unit.name) "."
        }
    }
}

fn render_score_table(model: &Model, scores: &Evaluation, scored_on: ScoredOn) -> Html {
    let scored_on = match scored_on {
        ScoredOn::Validation => "validation",
        ScoredOn::Test => "test",
    };
    html! {
        h2 { "Scores on " (scores.outcomes.len()) " " (scored_on) " cascades" }
        table {
            tr { th.text { "Model" } th { "MSLE" } th { "Median SLE" } }
            (render_score_row(model.summary().kind.name(), scores.error))
            @for (kind, error) in scores.baselines {
                (render_score_row(&format!("{} (baseline)", kind.name()), error))
            }
        }
    }
}

fn render_score_row(name: &str, error: LogError) -> Html {
    html! {
        tr {
            td.text { (name) }
            td { (format!("{:.3}", error.msle)) }
            td { (format!("{:.3}", error.median_sle)) }
        }
    }
}

fn render_scatter_plot(scores: &Evaluation, scored_on: ScoredOn) -> Result<Html> {
    let log2_count = |count: f64| count.ln_1p() / LN_2;
    let mut chart = Chart::new(CHART_WIDTH, 520);
    let mut min_prediction = f64::INFINITY;
    let mut max_prediction = f64::NEG_INFINITY;
    let stride = scores.outcomes.len().div_ceil(MAX_DOTS);
    for &(prediction, actual) in scores.outcomes.iter().step_by(stride) {
        let predicted = log2_count(prediction.increment);
        let is_covered = (prediction.low..=prediction.high).contains(&actual);
        chart
            .whiskers
            .push([prediction.low, prediction.high].map(|end| (predicted, log2_count(end))));
        chart.dots.push(Dot {
            position: (predicted, log2_count(actual)),
            colour: if is_covered { BLUE } else { ORANGE },
        });
        min_prediction = min_prediction.min(predicted);
        max_prediction = max_prediction.max(predicted);
    }
    chart.lines.push(Line {
        name: None,
        colour: GREY,
        points: vec![
            (min_prediction, min_prediction),
            (max_prediction, max_prediction),
        ],
    });
    let format_count = |log: f64| format_number(log.exp2() - 1.0);
    let axis = |title| Axis {
        title,
        label: &format_count,
    };
    Ok(html! {
        h2 { "Predicted against actual" }
        p {
            "Grey bars are 80% prediction intervals. They cover " (format!("{:.1}", 100.0 * scores.coverage))
            "% of the cascades; the rest are orange."
            @if scored_on == ScoredOn::Validation {
                " These cascades were used for early stopping and to calibrate the intervals,"
                " so the scores are optimistic. Evaluate the model on a test set."
            }
        }
        (Html::from_already_escaped(chart.to_svg(axis("predicted increment"), axis("actual increment"))?))
    })
}

fn render_learning_curves(model: &Model) -> Result<Html> {
    let mut chart = Chart::new(CHART_WIDTH, 340);
    for (network, curve) in model.summary().curves.iter().enumerate() {
        let line = |name: &str, colour, loss: fn(&Epoch) -> f64| Line {
            name: (network == 0).then(|| name.into()),
            colour,
            points: (1..).map(f64::from).zip(curve.iter().map(loss)).collect(),
        };
        chart
            .lines
            .push(line("training", BLUE, |epoch| epoch.train));
        chart
            .lines
            .push(line("validation", ORANGE, |epoch| epoch.validation));
    }
    Ok(html! {
        @if !chart.lines.is_empty() {
            h2 { "Learning curves" }
            p { "One pair of lines for each network. Each network uses the epoch with the lowest validation loss." }
            (Html::from_already_escaped(chart.to_svg(Axis::numeric("epoch"), Axis::numeric("MSLE"))?))
        }
    })
}

fn render_decay(model: &Model) -> Result<Html> {
    let unit = DisplayUnit::for_model(model);
    let mut chart = Chart::new(CHART_WIDTH, 300);
    // An invisible whisker at the origin makes the axes start at zero.
    chart.whiskers.push([(0.0, 0.0); 2]);
    for weights in model.decay()? {
        let age = |edge: usize| model.window() / unit.seconds * edge as f64 / weights.len() as f64;
        let step = |(bin, &weight)| [(age(bin), weight), (age(bin + 1), weight)];
        chart.lines.push(Line {
            name: None,
            colour: BLUE,
            points: weights.iter().enumerate().flat_map(step).collect(),
        });
    }
    let age_title = format!("age in {}", unit.name);
    Ok(html! {
        @if !chart.lines.is_empty() {
            h2 { "Learned decay" }
            p {
                "The mean magnitude of an event's weight, by its age at the end of the observation window."
                " One line for each network."
            }
            (Html::from_already_escaped(chart.to_svg(Axis::numeric(&age_title), Axis::numeric("weight"))?))
        }
    })
}

fn render_topics(model: &Model) -> Result<Html> {
    Ok(html! {
        @if let Some(topics) = model.topics() {
            h2 { "Structural topics" }
            p {
                "Each topic's anchor walk starts at node 0,"
                " and nodes are numbered in order of first visit."
            }
            @for (topic, walk) in topics.anchors().iter().enumerate() {
                figure {
                    (Html::from_already_escaped(draw_walk(walk)?))
                    figcaption { "Topic " (topic) ":" @for node in walk { " " (node) } }
                }
            }
        }
    })
}

/// Draws `walk` as an SVG graph, with its nodes on a circle.
fn draw_walk(walk: &[u8]) -> Result<String> {
    const WIDTH: i32 = 160;
    const HEIGHT: i32 = 120;
    const RADIUS: f64 = 45.0;
    let node_count = walk.iter().max().map_or(1, |last| last + 1);
    let cascade_index = |node: u8| {
        let angle = TAU * f64::from(node) / f64::from(node_count);
        let x = WIDTH / 2 + (RADIUS * angle.sin()) as i32;
        let y = HEIGHT / 2 - (RADIUS * angle.cos()) as i32;
        (x, y)
    };
    let centre = Pos::new(HPos::Center, VPos::Center);
    let label_style = TextStyle::from(FONT).color(&WHITE).pos(centre);
    draw_svg(WIDTH as u32, HEIGHT as u32, |area| {
        for &[from, to] in walk.array_windows() {
            area.draw(&PathElement::new(
                [cascade_index(from), cascade_index(to)],
                colour(GREY).stroke_width(2),
            ))?;
        }
        for node in 0..node_count {
            let fill = colour(if node == 0 { ORANGE } else { BLUE }).filled();
            area.draw(&Circle::new(cascade_index(node), 11, fill))?;
            area.draw_text(&node.to_string(), &label_style, cascade_index(node))?;
        }
        Ok(())
    })
}
