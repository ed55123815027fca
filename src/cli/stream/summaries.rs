//! The summary files of a clustered stream.

use std::collections::{HashMap, VecDeque};
use std::path::{Path, PathBuf};

use cascadence::io::{FeedRow, Span, unix_unit};
use cascadence::stream::{Cluster, Clusterer, Event, Forecast, LinkOptions, TopicLink, join_words};
use cascadence::{Error, Exec, Result};

use super::events::EventLog;
use crate::output::{CsvTable, TimeFormatter, format_estimate};
use crate::report::{self, AssignedDocument, Calendar, StreamReport};

const TOP_WORD_COUNT: usize = 10;
/// Only the most recent evicted clusters are recorded, so that memory is bounded in a long run.
const MAX_EVICTED_CLUSTERS: usize = 100_000;
/// Only the most recent documents are recorded, for the same reason.
const MAX_RECORDED_DOCUMENTS: usize = 2_000_000;

#[derive(Clone, clap::Args)]
pub struct SummaryArgs {
    /// Append a JSON line whenever a topic is created, surges, merges or is evicted
    #[arg(long, value_name = "FILE.jsonl")]
    events: Option<PathBuf>,
    /// Write each cluster's size, first and last time, intensity, trend, top words and exemplar document
    #[arg(long, value_name = "FILE.csv")]
    clusters: Option<PathBuf>,
    /// Write the significant links between clusters: strength and mean lag with intervals, document
    /// count and q-value
    #[arg(long, value_name = "FILE.csv")]
    influence: Option<PathBuf>,
    /// Expected fraction of false links in --influence and --report
    #[arg(long, value_name = "RATE", default_value_t = LinkOptions::default().false_discovery_rate)]
    false_discovery_rate: f64,
    /// Write a self-contained HTML report of trending topics, with plots
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    /// Forecast each cluster's document count over this horizon, such as 1h, in --clusters and --report
    #[arg(long, value_name = "DURATION")]
    ahead: Option<Span>,
}

impl SummaryArgs {
    pub fn output_paths(&self) -> [Option<&PathBuf>; 4] {
        [&self.events, &self.clusters, &self.influence, &self.report].map(Option::as_ref)
    }

    pub fn has_outputs(&self) -> bool {
        self.output_paths().iter().any(Option::is_some)
    }

    /// Fails if `--ahead` has a unit and the time of `row` does not.
    pub fn validate_ahead(&self, row: &FeedRow) -> Result<()> {
        if self.ahead.is_some_and(|span| span.unit.is_some()) && row.seconds_in_a_unit.is_none() {
            return Err(Error::invalid(
                "the times are plain numbers with no unit, so --ahead must be a plain number too",
            ));
        }
        Ok(())
    }

    fn to_link_options(&self, time_unit: Option<f64>) -> LinkOptions {
        LinkOptions {
            false_discovery_rate: self.false_discovery_rate,
            time_unit,
        }
    }

    fn needs_cluster_list(&self) -> bool {
        self.clusters.is_some() || self.influence.is_some() || self.report.is_some()
    }
}

/// Records the history that the summaries need and the clusterer discards, and writes the summaries.
pub struct SummaryRecorder {
    summaries: SummaryArgs,
    pub time_formatter: TimeFormatter,
    events: Option<EventLog>,
    evicted: VecDeque<Cluster>,
    documents: VecDeque<AssignedDocument>,
    /// The time scale, which is set by the first document.
    calendar: Option<Calendar>,
}

impl SummaryRecorder {
    pub fn new(summaries: SummaryArgs, time_formatter: TimeFormatter) -> Result<SummaryRecorder> {
        if summaries.ahead.is_some() && summaries.clusters.is_none() && summaries.report.is_none() {
            return Err(Error::invalid(
                "--ahead requires --clusters or --report as the output for its forecasts",
            ));
        }
        summaries.to_link_options(None).validate()?;
        Ok(SummaryRecorder {
            events: summaries
                .events
                .as_deref()
                .map(EventLog::open)
                .transpose()?,
            summaries,
            time_formatter,
            evicted: VecDeque::new(),
            documents: VecDeque::new(),
            calendar: None,
        })
    }

    /// Records the stream's time unit from its first document.
    pub fn record_time_unit(&mut self, row: &FeedRow) {
        let seconds_in_a_unit = row.seconds_in_a_unit;
        self.calendar.get_or_insert(Calendar { seconds_in_a_unit });
    }

    /// The time unit in seconds, if the first document had a date or a unix time.
    pub fn time_unit(&self) -> Option<f64> {
        self.calendar?.seconds_in_a_unit
    }

    /// Returns `--ahead` in the stream's time unit. `None` if it is absent or that unit is not yet known.
    fn get_forecast_horizon(&self, calendar: Calendar) -> Option<f64> {
        let span = self.summaries.ahead?;
        let unit = calendar.seconds_in_a_unit;
        (span.unit.is_none() || unit.is_some()).then(|| span.in_unit(unit))
    }

    pub fn record_event(&mut self, event: &Event) -> Result<()> {
        let date = self
            .time_formatter
            .format_date(event.time, self.time_unit());
        self.events
            .as_mut()
            .map_or(Ok(()), |log| log.write_event(event, date))
    }

    pub fn record_evicted(&mut self, evicted: Vec<Cluster>) {
        if self.summaries.needs_cluster_list() {
            self.evicted.extend(evicted);
            self.evicted
                .drain(..self.evicted.len().saturating_sub(MAX_EVICTED_CLUSTERS));
        }
    }

    /// Records a document's assignment. Documents must be recorded in time order.
    pub fn record_assignment(&mut self, time: f64, cluster: u64) {
        if self.summaries.report.is_some() {
            self.documents.push_back(AssignedDocument { time, cluster });
            self.documents
                .drain(..self.documents.len().saturating_sub(MAX_RECORDED_DOCUMENTS));
        }
    }

    pub fn write_summaries(&self, clusterer: &Clusterer) -> Result<()> {
        if !self.summaries.needs_cluster_list() {
            return Ok(());
        }
        // A resumed run may not have read a row yet.
        let calendar = self.calendar.unwrap_or(Calendar {
            seconds_in_a_unit: clusterer.now().and_then(unix_unit),
        });
        let live = clusterer.clusters(TOP_WORD_COUNT);
        let mut clusters: Vec<&Cluster> = self.evicted.iter().chain(&live).collect();
        clusters.sort_by_key(|cluster| cluster.id);
        let forecasts = self
            .get_forecast_horizon(calendar)
            .map(|ahead| clusterer.forecast(ahead))
            .transpose()?;
        let by_id = |forecast: Forecast| (forecast.cluster, forecast);
        let forecasts: HashMap<u64, Forecast> =
            forecasts.into_iter().flatten().map(by_id).collect();

        if let Some(path) = &self.summaries.clusters {
            let time = |time| {
                self.time_formatter
                    .format_time(time, calendar.seconds_in_a_unit)
            };
            write_clusters(
                path,
                &clusters,
                self.summaries.ahead.map(|_| &forecasts),
                time,
            )?;
        }
        if self.summaries.influence.is_none() && self.summaries.report.is_none() {
            return Ok(());
        }
        let link_options = self.summaries.to_link_options(calendar.seconds_in_a_unit);
        let links = clusterer.links(&link_options, Exec::threads(1))?;
        if let Some(path) = &self.summaries.influence {
            write_links(path, &links)?;
        }
        let Some(path) = &self.summaries.report else {
            return Ok(());
        };
        let contents = StreamReport {
            clusterer,
            clusters: &clusters,
            links: &links,
            false_discovery_rate: link_options.false_discovery_rate,
            forecasts: &forecasts,
            forecast_until: clusterer
                .now()
                .zip(self.get_forecast_horizon(calendar))
                .map(|(now, ahead)| now + ahead),
            documents: &self.documents,
            calendar,
        };
        report::write_stream_report(path, &contents)
    }
}

fn write_clusters(
    path: &Path,
    clusters: &[&Cluster],
    forecasts: Option<&HashMap<u64, Forecast>>,
    time: impl Fn(f64) -> String,
) -> Result<()> {
    let mut header = vec![
        "cluster",
        "documents",
        "birth",
        "last",
        "intensity",
        "trend",
        "words",
        "typical",
        "merged_into",
        "surge",
    ];
    header.extend(
        forecasts
            .into_iter()
            .flat_map(|_| ["expected", "low", "high"]),
    );
    let mut table = CsvTable::in_memory(&header)?;
    for cluster in clusters {
        let mut cells = vec![
            cluster.id.to_string(),
            cluster.documents.to_string(),
            time(cluster.birth),
            time(cluster.last),
            format_estimate(cluster.intensity),
            format_estimate(cluster.trend),
            join_words(&cluster.words),
            cluster.typical.clone(),
            cluster
                .merged_into
                .map_or(String::new(), |id| id.to_string()),
            format_estimate(cluster.surge),
        ];
        if let Some(forecasts) = forecasts {
            let to_cells = |forecast: &Forecast| {
                [forecast.expected, forecast.low, forecast.high].map(format_estimate)
            };
            cells.extend(forecasts.get(&cluster.id).map(to_cells).unwrap_or_default());
        }
        table.write_row(&cells)?;
    }
    table.save(path)
}

fn write_links(path: &Path, links: &[TopicLink]) -> Result<()> {
    let mut table = CsvTable::in_memory(&[
        "source",
        "target",
        "strength",
        "lag",
        "strength_low",
        "strength_high",
        "lag_low",
        "lag_high",
        "documents",
        "q_value",
    ])?;
    for link in links {
        let mut cells = vec![link.source.to_string(), link.target.to_string()];
        let estimates = [
            [link.strength, link.lag],
            link.strength_interval,
            link.lag_interval,
            [link.documents.round(), link.q_value],
        ];
        cells.extend(estimates.into_iter().flatten().map(format_estimate));
        table.write_row(&cells)?;
    }
    table.save(path)
}
