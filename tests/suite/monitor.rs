//! The monitor of live cascades. This file has the models and the feeds that its tests share.

mod batch_equality;
mod process;
mod saved;
mod scoring;
mod state;

use std::sync::LazyLock;

use cascadence::cascade::{
    Dataset, Model, Monitor, MonitorOptions, MonitorRow, Refresh, TrainOptions, train,
};
use cascadence::io::{CascadeFeedBuilder, CascadeFormat, FeedItem, Stored};
use rand::RngExt;

use crate::common::*;
use crate::fixtures::fixture_path;
use crate::forecasts::{DAY, HOUR};

/// A multiple of a day.
const START: f64 = 1_700_006_400.0;
const HEADER: &str = "cascade,user,parent,time,id,parent_event,title\n";

/// A post or a response. `parent_index` is an index into the events of its cascade.
#[derive(Clone)]
struct Event {
    cascade: usize,
    index: usize,
    parent_index: Option<usize>,
    time: f64,
}

impl Event {
    fn format_id(&self, index: usize) -> String {
        (self.cascade * 10_000 + index + 1).to_string()
    }

    fn format_line(&self) -> String {
        let (id, time) = (self.format_id(self.index), self.time);
        let parent_id = self.parent_index.map(|index| self.format_id(index));
        let parent = parent_id
            .as_ref()
            .map_or(String::new(), |id| format!("u{id}"));
        let title = if self.index == 0 { "<b>Post" } else { "Reply" };
        format!(
            "c{},u{id},{parent},{time},{id},{},{title} {id}\n",
            self.cascade,
            parent_id.unwrap_or_default()
        )
    }
}

/// Simulates a post every `spacing` seconds, and returns the events in order of time. `get_scale` is the factor
/// on each cascade's growth after its first hour.
fn simulate_events(
    cascade_count: usize,
    spacing: f64,
    seed: u64,
    get_scale: impl Fn(usize) -> f64,
) -> Vec<Event> {
    let mut rng = create_rng(seed);
    let mut events = Vec::new();
    for cascade in 0..cascade_count {
        let start = START + spacing * cascade as f64;
        let appeal = rng.random_range(0.0..4.0_f64).exp2();
        let late_count = appeal
            * get_scale(cascade)
            * (rng.random_range(-1.0..1.0) + rng.random_range(-1.0..1.0_f64)).exp2();
        let mut ages = Vec::from_iter((0..appeal as usize).map(|_| rng.random_range(1.0..HOUR)));
        ages.extend((0..late_count as usize).map(|_| rng.random_range(HOUR..DAY)));
        ages.push(0.0);
        ages.sort_by(f64::total_cmp);
        for (index, age) in ages.into_iter().enumerate() {
            let parent_index = (index > 0).then(|| rng.random_range(0..index));
            events.push(Event {
                cascade,
                index,
                parent_index,
                time: start + age.floor(),
            });
        }
    }
    events.sort_by(|a, b| a.time.total_cmp(&b.time));
    events
}

fn format_table(events: &[Event]) -> String {
    events.iter().fold(HEADER.to_string(), |text, event| {
        text + &event.format_line()
    })
}

fn parse_complete_events(events: &[Event]) -> Dataset {
    let mut data = parse_cascades(format_table(events), &CascadeFormat::default()).unwrap();
    data.set_observed_until(f64::INFINITY);
    data
}

/// A model of [`simulate_events`] with a scale of 1.
static EVENT_MODEL: LazyLock<Model> = LazyLock::new(|| {
    let data = parse_complete_events(&simulate_events(200, 1234.0, 1, |_| 1.0));
    let options = TrainOptions {
        epochs: 8,
        ..TrainOptions::new(HOUR, DAY)
    };
    train(&data, None, &options, single_thread()).unwrap()
});

/// A model of count snapshots with the covariate `signal`.
fn load_snapshot_model() -> Model {
    Model::load(fixture_path("model-snapshots-5.bin")).unwrap()
}

fn create_monitor(every: f64, options: MonitorOptions) -> Monitor {
    Monitor::new(
        EVENT_MODEL.clone(),
        MonitorOptions {
            every: Some(every),
            ..options
        },
    )
    .unwrap()
}

fn poll_all(monitor: &mut Monitor) -> Vec<Refresh> {
    std::iter::from_fn(|| monitor.poll(single_thread()).unwrap()).collect()
}

/// Pushes the rows of a file with the contents `text` in its order, and returns the refreshes.
fn feed_text(monitor: &mut Monitor, text: &str, format: &CascadeFormat) -> Vec<Refresh> {
    let directory = TestDirectory::new();
    let feed = CascadeFeedBuilder::new(format, monitor)
        .unwrap()
        .open(directory.write_file("feed", text));
    let mut refreshes = Vec::new();
    let push_item = |item: FeedItem| {
        let FeedItem::Row(row) = item else {
            panic!("unexpected {item:?}")
        };
        monitor.push(row)?;
        refreshes.extend(poll_all(monitor));
        Ok(())
    };
    feed.unwrap().for_each_row(push_item).unwrap();
    refreshes
}

fn feed_events(monitor: &mut Monitor, events: &[Event]) -> Vec<Refresh> {
    feed_text(monitor, &format_table(events), &CascadeFormat::default())
}

fn push_post(monitor: &mut Monitor, cascade: &str, time: f64) {
    monitor
        .push(&MonitorRow::event(cascade, "ann", None, time))
        .unwrap();
}
