//! The report on a clustered stream.

mod links;

use std::cmp::Reverse;
use std::collections::{HashMap, VecDeque};
use std::path::Path;

use cascadence::Result;
use cascadence::stream::{Cluster, Clusterer, Forecast, TopicLink, join_words};
use links::LinkSection;
use maud::{Html, html};
use plotters::style::RGBColor;

use super::calendar::Calendar;
use super::chart::{colour, format_number};
use super::timelines::{AssignedDocument, Timelines};

/// The largest clusters are plotted, and a longer list of them is tabulated.
const MAX_PLOTTED_CLUSTERS: usize = 12;
const MAX_LISTED_CLUSTERS: usize = 40;
const MAX_TRENDING_CLUSTERS: usize = 10;
/// The timelines of trending clusters cover this many of the most recent documents.
const RECENT_DOCUMENT_COUNT: usize = 2000;
const CHART_WIDTH: u32 = 960;

/// The contents of a stream report.
pub struct StreamReport<'a> {
    pub clusterer: &'a Clusterer,
    /// The clusters, sorted by id.
    pub clusters: &'a [&'a Cluster],
    /// The links that are significant at `false_discovery_rate`.
    pub links: &'a [TopicLink],
    pub false_discovery_rate: f64,
    /// Forecasts by cluster id. Empty without `--ahead`.
    pub forecasts: &'a HashMap<u64, Forecast>,
    /// The end time of the forecasts.
    pub forecast_until: Option<f64>,
    /// The recorded documents, in time order.
    pub documents: &'a VecDeque<AssignedDocument>,
    pub calendar: Calendar,
}

pub fn write_stream_report(path: &Path, report: &StreamReport) -> Result<()> {
    let StreamReport {
        clusterer,
        clusters,
        documents,
        calendar,
        ..
    } = *report;
    let mut largest = clusters.to_vec();
    largest.sort_by_key(|cluster| Reverse(cluster.documents));
    largest.truncate(MAX_LISTED_CLUSTERS);
    let plotted = &largest[..largest.len().min(MAX_PLOTTED_CLUSTERS)];
    let mut trending = clusters.to_vec();
    trending.retain(|cluster| cluster.is_trending());
    trending.sort_by(|a, b| b.surge.total_cmp(&a.surge));
    trending.truncate(MAX_TRENDING_CLUSTERS);

    let full_timelines = Timelines::new(documents, 0, &largest);
    let recent_timelines = Timelines::new(
        documents,
        documents.len().saturating_sub(RECENT_DOCUMENT_COUNT),
        &trending,
    );
    let link_section = LinkSection {
        links: report.links,
        false_discovery_rate: report.false_discovery_rate,
        clusters,
        calendar,
    };
    let body = html! {
        p {
            (clusterer.documents()) " documents in " (clusters.len()) " clusters"
            @if let Some(now) = clusterer.now() { ", as of " (calendar.format_time(now)) }
            "."
            @if calendar.seconds_in_a_unit.is_some() { " Times are in UTC." }
        }
        @if let Some(until) = report.forecast_until {
            p { "Forecasts count the new documents until " (calendar.format_time(until)) "." }
        }
        h2 { "Trending" }
        @if trending.is_empty() {
            p { "No topic exceeds its baseline fraction of the stream." }
        } @else {
            p {
                "Topics whose recent document count most exceeds their baseline. An alert is raised at a surge score of 10."
                " Timelines run from " (recent_timelines.format_span(calendar)) "."
            }
            (report.render_table(&trending, &recent_timelines, TableKind::Trending))
        }
        h2 { "Largest topics" }
        p { "From " (full_timelines.format_span(calendar)) ". Each sparkline is scaled to its own peak." }
        (Html::from_already_escaped(full_timelines.render_chart(plotted, calendar, CHART_WIDTH)?))
        (report.render_table(&largest, &full_timelines, TableKind::Largest))
        (link_section.render())
    };
    super::page::save_page(path, "Document stream", body)
}

/// Renders a cluster's id, preceded by its colour if it is plotted. `rank` is its rank by size.
fn render_cluster_label(cluster: &Cluster, rank: usize) -> Html {
    let RGBColor(red, green, blue) = colour(rank);
    html! {
        @if rank < MAX_PLOTTED_CLUSTERS {
            span style=(format!("color:rgb({red},{green},{blue})")) { "■\u{a0}" }
        }
        (cluster.id)
    }
}

#[derive(Clone, Copy, PartialEq)]
enum TableKind {
    Trending,
    Largest,
}

impl StreamReport<'_> {
    fn render_table(
        &self,
        clusters: &[&Cluster],
        timelines: &Timelines,
        table_kind: TableKind,
    ) -> Html {
        let has_forecasts = !self.forecasts.is_empty();
        html! {
            table {
                tr {
                    th { "Cluster" }
                    th { "Documents" }
                    th { @if table_kind == TableKind::Trending { "Surge" } @else { "First, last" } }
                    @if has_forecasts { th { "Expected" br; small { "80% interval" } } }
                    th.text { "Timeline" }
                    th.text { "Top words and an exemplar document" }
                }
                @for (rank, cluster) in clusters.iter().enumerate() {
                    tr {
                        @if table_kind == TableKind::Trending {
                            td { (cluster.id) }
                            td { (cluster.documents) }
                            td { (format_number(cluster.surge)) br; small { (format_number(cluster.trend)) "× baseline" } }
                        } @else {
                            td { (render_cluster_label(cluster, rank)) }
                            td { (cluster.documents) }
                            td { small { (self.calendar.format_time(cluster.birth)) br; (self.calendar.format_time(cluster.last)) } }
                        }
                        @if has_forecasts { (render_forecast_cell(self.forecasts.get(&cluster.id))) }
                        td { (timelines.render_sparkline(cluster.id)) }
                        (render_words_cell(cluster))
                    }
                }
            }
        }
    }
}

fn render_forecast_cell(forecast: Option<&Forecast>) -> Html {
    html! {
        td {
            @if let Some(forecast) = forecast {
                (format!("{:.0}", forecast.expected)) br; small { (forecast.low) " to " (forecast.high) }
            }
        }
    }
}

fn render_words_cell(cluster: &Cluster) -> Html {
    html! {
        td.text {
            div dir="auto" { (join_words(&cluster.words)) }
            div dir="auto" { small { (cluster.typical) } }
            @if let Some(id) = cluster.merged_into { small { "Merged into " (id) "." } }
        }
    }
}
