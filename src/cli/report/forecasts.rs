//! The sections of a cascade report on individual forecasts: ranking, fan charts, calibration and the
//! largest errors.

use std::f64::consts::LN_2;

use cascadence::Result;
use cascadence::cascade::{Cascade, Dataset, Evaluation, Model, Outcome};
use maud::{Html, html};

use super::chart::{Axis, Chart, Line, format_number};
use super::fan::{FAN_CHART_COUNT, FanChart, LEGEND};
use super::palette::{BLUE, GREY};

const TABLE_ROW_COUNT: usize = 20;

/// Returns the `TABLE_ROW_COUNT` outcomes with the highest `value`, in descending order.
fn top_outcomes_by(scores: &Evaluation, value: impl Fn(&Outcome) -> f64) -> Vec<&Outcome> {
    let mut outcomes: Vec<&Outcome> = scores.details.iter().collect();
    outcomes.sort_by(|a, b| value(b).total_cmp(&value(a)));
    outcomes.truncate(TABLE_ROW_COUNT);
    outcomes
}

fn top_outcomes_by_forecast(scores: &Evaluation) -> Vec<&Outcome> {
    top_outcomes_by(scores, |outcome| outcome.forecast.expected_size())
}

fn render_outcome_table(outcomes: &[&Outcome], scores: &Evaluation) -> Html {
    let size = |outcome: &Outcome| outcome.forecast.observed as f64 + outcome.actual;
    let true_rank = |outcome| {
        let larger = scores
            .details
            .iter()
            .filter(|other| size(other) > size(outcome));
        1 + larger.count()
    };
    html! {
        table {
            tr {
                th.text { "Cascade" } th { "Observed" } th { "Increment" } th { "80% interval" }
                th { "Actual" } th { "True rank" }
            }
            @for outcome in outcomes {
                @if let Some(growth) = &outcome.forecast.growth {
                    tr {
                        td.text { (outcome.id) }
                        td { (outcome.forecast.observed) }
                        td { (format_number(growth.increment)) }
                        td { (format_number(growth.low)) " to " (format_number(growth.high)) }
                        td { (outcome.actual) }
                        td { (true_rank(outcome)) }
                    }
                }
            }
        }
    }
}

pub fn render_ranking(scores: &Evaluation) -> Html {
    let ranking = scores.ranking;
    let rankings = [
        ("Forecast size", ranking.model),
        ("Current size", ranking.by_size),
    ];
    html! {
        h2 { "Ranking" }
        table {
            tr {
                th.text { "Sorted by" } th { "Rank correlation" }
                th { "Top " (ranking.top) " precision" }
            }
            @for (name, rank_scores) in rankings {
                tr {
                    td.text { (name) }
                    td { (format!("{:.3}", rank_scores.correlation)) }
                    td { (format!("{:.3}", rank_scores.precision)) }
                }
            }
        }
        p { "The cascades with the largest forecast size at the horizon:" }
        (render_outcome_table(&top_outcomes_by_forecast(scores), scores))
    }
}

pub fn render_largest_errors(scores: &Evaluation) -> Html {
    let absolute_error = |outcome: &Outcome| {
        let increment = outcome.forecast.expected_size() - outcome.forecast.observed as f64;
        (increment.ln_1p() - outcome.actual.ln_1p()).abs() / LN_2
    };
    html! {
        h2 { "Largest errors" }
        p { "Sorted by the absolute error in log2(1 + increment)." }
        (render_outcome_table(&top_outcomes_by(scores, absolute_error), scores))
    }
}

pub fn render_calibration(scores: &Evaluation) -> Result<Html> {
    let Some(distribution) = &scores.distribution else {
        return Ok(html! {});
    };
    let mut chart = Chart::new(460, 400);
    let points = distribution.calibration.iter();
    chart.lines.push(Line {
        name: None,
        colour: GREY,
        points: vec![(0.0, 0.0), (1.0, 1.0)],
    });
    chart.lines.push(Line {
        name: None,
        colour: BLUE,
        points: points.map(|point| (point.level, point.share)).collect(),
    });
    Ok(html! {
        h2 { "Calibration" }
        p {
            "A calibrated model follows the grey line. CRPS is "
            (format!("{:.3}", distribution.crps)) ", and the mean forecasts sum to "
            (format!("{:.0}", 100.0 * distribution.mean_ratio)) "% of the actual growth."
        }
        (Html::from_already_escaped(chart.to_svg(Axis::numeric("nominal quantile"), Axis::numeric("observed fraction below it"))?))
    })
}

/// Renders fan charts for the cascades with the largest forecasts. `data` contains the cascades that
/// were scored.
pub fn render_fan_charts(model: &Model, scores: &Evaluation, data: &Dataset) -> Result<Html> {
    let mut figures = Vec::new();
    for outcome in top_outcomes_by_forecast(scores)
        .into_iter()
        .take(FAN_CHART_COUNT)
    {
        let is_scored = |cascade: &Cascade| cascade.id == outcome.id;
        let Some(cascade_index) = data.cascades.iter().position(is_scored) else {
            continue;
        };
        let fan = FanChart {
            cascade_index,
            age: scores.age,
            horizon: scores.horizon,
            observed_until: scores.horizon,
        };
        figures.extend(fan.render(model, data, html! { (outcome.id) })?);
    }
    Ok(html! {
        @if !figures.is_empty() {
            h2 { "Fan charts" }
            p {
                "For the top cascades of the ranking, the actual trajectory is orange. " (LEGEND)
            }
        }
        @for figure in figures { (figure) }
    })
}
