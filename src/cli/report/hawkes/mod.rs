//! The report on a Hawkes process and the events that it was fitted to or tested on.

mod contents;
mod events;
mod plot;
mod process;

use std::path::Path;

use cascadence::Result;
use cascadence::hawkes::{Estimate, Fit, MarkLaw};
use maud::{Html, html};

pub use contents::HawkesReport;
use plot::format_value;

/// With more estimates than this, the table omits the baselines and the weights.
const MAX_ESTIMATES: usize = 40;

pub fn write_hawkes_report(path: &Path, report: &HawkesReport) -> Result<()> {
    let body = html! {
        (render_introduction(report))
        @if let Some(fit) = report.fit { (render_estimates(fit)) (render_candidates(fit)) }
        (events::render_intensity(report)?)
        (events::render_qq_plot(report)?)
        (process::render_kernels(report)?)
        (process::render_baseline(report)?)
        (process::render_influence(report))
    };
    super::page::save_page(path, "Hawkes process", body)
}

fn render_introduction(report: &HawkesReport) -> Html {
    let HawkesReport {
        process, goodness, ..
    } = report;
    let marks = process.marks();
    html! {
        p {
            (goodness.events) " events. The baseline is " b { (process.baseline_shape()) }
            ", and the branching ratio is " b { (format_value(process.branching_ratio())) } ". "
            @if goodness.resolution > 0.0 {
                "Times are treated as rounded to steps of " (format_value(goodness.resolution)) ". "
            }
            @if let Some(seconds) = process.time_unit() {
                "The unit of time, for rates and lags, is " (format_value(seconds)) " s. "
            }
            @if marks.law != MarkLaw::Unknown {
                "Marks follow the " (marks.law.name()) " distribution, and the reference mark of the weights is "
                (format_value(marks.reference)) ". "
            }
            "The log-likelihood is " (format!("{:.2}", goodness.log_likelihood))
            @if let Some(fit) = report.fit {
                ", the AIC " (format!("{:.2}", fit.aic)) " and the BIC " (format!("{:.2}", fit.bic))
            }
            "."
        }
        @if report.fit.is_some_and(|fit| !fit.converged) { p { b { "The fit did not converge." } } }
        @if report.fit.is_some_and(|fit| !fit.excitation_found) {
            p { "The events show no significant excitation." }
        }
        @if !process.gaps().is_empty() {
            p { (process.gaps().len()) " interval(s) without events are treated as gaps in observation." }
        }
    }
}

fn render_estimates(fit: &Fit) -> Html {
    let is_listed = |estimate: &&Estimate| {
        let is_per_dimension = ["baseline[", "weight["]
            .iter()
            .any(|prefix| estimate.name.starts_with(prefix));
        fit.estimates.len() <= MAX_ESTIMATES || !is_per_dimension
    };
    html! {
        h2 { "Estimates" }
        table {
            tr { th .text { "Name" } th { "Value" } th { "Standard error" } th { "Low" } th { "High" } th {} }
            @for estimate in fit.estimates.iter().filter(is_listed) {
                tr {
                    td .text { (estimate.name) }
                    @for value in [estimate.value, estimate.standard_error, estimate.low, estimate.high] {
                        td { (format_value(value)) }
                    }
                    td .text { small { (estimate.standing.name()) } }
                }
            }
        }
    }
}

fn render_candidates(fit: &Fit) -> Html {
    html! {
        @if fit.candidates.len() > 1 {
            h2 { "Candidates" }
            p { "The first model was selected. A lower score is better, but a supercritical power law is not eligible." }
            table {
                tr {
                    th .text { "Kernel" } th .text { "Baseline" } th { "Gaps" } th { "Branching ratio" }
                    th { "Parameters" } th { "Score difference" }
                }
                @for candidate in &fit.candidates {
                    tr {
                        td .text { (candidate.kernel) }
                        td .text { (candidate.baseline) }
                        td { (candidate.gaps) }
                        td { (format_value(candidate.branching_ratio)) }
                        td { (candidate.parameters) }
                        td { (format!("{:.1}", candidate.score - fit.candidates[0].score)) }
                    }
                }
            }
        }
    }
}
