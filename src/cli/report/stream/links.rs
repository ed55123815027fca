//! The links between topics in a stream report: a graph, and tables with intervals.

use cascadence::stream::{Cluster, TopicLink, join_words};
use indexmap::IndexSet;
use maud::{Html, html};

use crate::report::calendar::Calendar;
use crate::report::chart::format_number;

/// The links that account for the most documents are drawn, and a longer list of them is tabulated.
const MAX_DRAWN_LINKS: usize = 16;
const MAX_LISTED_LINKS: usize = 40;
const LABEL_WORD_COUNT: usize = 5;
const GRAPH_WIDTH: f64 = 960.0;
const NODE_WIDTH: f64 = 310.0;
const NODE_HEIGHT: f64 = 30.0;
const ROW_HEIGHT: f64 = 46.0;
const EDGE_COLOUR: &str = "#0072b2";
const NODE_STYLE: &str = concat!(
    "box-sizing:border-box;height:30px;padding:0 8px;border:1px solid #999;border-radius:5px;",
    "font:13px/28px system-ui,sans-serif;white-space:nowrap;overflow:hidden;text-overflow:ellipsis",
);

pub struct LinkSection<'a> {
    pub links: &'a [TopicLink],
    pub false_discovery_rate: f64,
    /// The clusters, sorted by id.
    pub clusters: &'a [&'a Cluster],
    pub calendar: Calendar,
}

impl LinkSection<'_> {
    pub fn render(&self) -> Html {
        let mut links: Vec<&TopicLink> = self.links.iter().collect();
        links.sort_by(|a, b| b.documents.total_cmp(&a.documents));
        let (self_links, cross_links): (Vec<_>, Vec<_>) = links
            .into_iter()
            .partition(|link| link.source == link.target);
        let percentage = format_number(100.0 * self.false_discovery_rate);
        html! {
            h2 { "Influence" }
            @if cross_links.is_empty() {
                p { "No link between topics is significant at a false discovery rate of " (percentage) "%." }
            } @else {
                p {
                    "Significant links between topics, at a false discovery rate of " (percentage) "%: "
                    (cross_links.len()) ". A document of the source triggers, on average, "
                    em { "strength" } " documents of the target, after the mean lag on the arrow."
                    " A hidden common cause can also appear as a link."
                }
                (self.render_graph(&cross_links[..cross_links.len().min(MAX_DRAWN_LINKS)]))
                (self.render_table(&cross_links))
            }
            h2 { "Self-excitation" }
            @if self_links.is_empty() {
                p { "No topic excites itself significantly." }
            } @else {
                p { "Topics whose documents trigger further documents of the same topic: " (self_links.len()) "." }
                (self.render_table(&self_links))
            }
        }
    }

    fn render_topic(&self, id: u64) -> Html {
        let index = self
            .clusters
            .binary_search_by_key(&id, |cluster| cluster.id);
        let words = index.map_or(&[][..], |index| &self.clusters[index].words);
        html! { b { (id) } " " bdi { (join_words(&words[..words.len().min(LABEL_WORD_COUNT)])) } }
    }

    /// Formats `lag` in the longest unit of which it is at least 1.5, if the unit of the times is known.
    fn format_lag(&self, lag: f64) -> String {
        let Some(seconds) = self.calendar.seconds_in_a_unit.map(|unit| unit * lag) else {
            return format_number(lag);
        };
        let units = [(86_400.0, "d"), (3600.0, "h"), (60.0, "min")];
        let is_suitable = |(length, _): &(f64, &str)| seconds >= 1.5 * length;
        let (length, name) = units.into_iter().find(is_suitable).unwrap_or((1.0, "s"));
        format!("{} {name}", format_number(seconds / length))
    }

    /// Draws sources on the left and targets on the right. A topic can be on both sides.
    fn render_graph(&self, links: &[&TopicLink]) -> Html {
        let sources: IndexSet<u64> = links.iter().map(|link| link.source).collect();
        let mut links = links.to_vec();
        links.sort_by_key(|link| sources.get_index_of(&link.source));
        let targets: IndexSet<u64> = links.iter().map(|link| link.target).collect();
        let height = ROW_HEIGHT * sources.len().max(targets.len()) as f64;
        let get_y = |column: &IndexSet<u64>, id: u64| {
            let row = column.get_index_of(&id).unwrap_or(0);
            height * (row as f64 + 0.5) / column.len() as f64
        };
        let target_x = GRAPH_WIDTH - NODE_WIDTH;
        html! {
            svg width=(GRAPH_WIDTH) height=(height) viewBox=(format!("0 0 {GRAPH_WIDTH} {height}"))
                role="img" aria-label="Graph of the links between topics" {
                marker id="arrow" viewBox="0 0 10 10" refX="0" refY="5" orient="auto"
                    markerUnits="userSpaceOnUse" markerWidth="12" markerHeight="12" {
                    path d="M0 0L10 5L0 10z" fill=(EDGE_COLOUR) {}
                }
                @for link in &links {
                    line x1=(NODE_WIDTH) y1=(get_y(&sources, link.source))
                        x2=(target_x - 13.0) y2=(get_y(&targets, link.target))
                        stroke=(EDGE_COLOUR) stroke-width=(format!("{:.1}", 1.0 + 4.0 * link.strength.min(1.0)))
                        marker-end="url(#arrow)" {}
                }
                @for (index, link) in links.iter().enumerate() {
                    // Adjacent labels are staggered, so that they do not overlap.
                    @let fraction = [0.5, 0.3, 0.7][index % 3];
                    @let y = (1.0 - fraction) * get_y(&sources, link.source) + fraction * get_y(&targets, link.target);
                    text x=(NODE_WIDTH + fraction * (target_x - NODE_WIDTH)) y=(y + 4.0) text-anchor="middle"
                        font-size="13" stroke="#fff" stroke-width="10" stroke-linejoin="round" paint-order="stroke" {
                        (self.format_lag(link.lag))
                    }
                }
                @for (column, x) in [(&sources, 0.0), (&targets, target_x)] {
                    @for &id in column {
                        foreignObject x=(x) y=(get_y(column, id) - NODE_HEIGHT / 2.0)
                            width=(NODE_WIDTH) height=(NODE_HEIGHT) {
                            div style=(NODE_STYLE) { (self.render_topic(id)) }
                        }
                    }
                }
            }
        }
    }

    fn render_table(&self, links: &[&TopicLink]) -> Html {
        let has_sources = links[0].source != links[0].target;
        html! {
            table {
                tr {
                    @if has_sources { th.text { "Source" } th.text { "Target" } } @else { th.text { "Topic" } }
                    th { "Strength" br; small { "95% interval" } }
                    th { "Lag" br; small { "95% interval" } }
                    th { "Documents" }
                    th { "q-value" }
                }
                @for link in links.iter().take(MAX_LISTED_LINKS) {
                    @let [low_strength, high_strength] = link.strength_interval.map(format_number);
                    @let [low_lag, high_lag] = link.lag_interval.map(|lag| self.format_lag(lag));
                    tr {
                        @if has_sources { td.text { (self.render_topic(link.source)) } }
                        td.text { (self.render_topic(link.target)) }
                        td { (format_number(link.strength)) br; small { (low_strength) " to " (high_strength) } }
                        td { (self.format_lag(link.lag)) br; small { (low_lag) " to " (high_lag) } }
                        td { (format!("{:.0}", link.documents)) }
                        td { @if link.q_value < 0.001 { "< 0.001" } @else { (format!("{:.3}", link.q_value)) } }
                    }
                }
            }
        }
    }
}
