//! A topic's documents, and the baseline of its null model.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;

use super::timeline::{DAY_BIN_COUNT, Timeline};
use super::tuning::TUNING;
use crate::significance::Component;
use crate::simd::dot;

pub struct Topic {
    pub id: u64,
    /// The indices of the topic's documents in the timeline, in ascending order.
    pub documents: Vec<usize>,
    /// The time of each of `documents`.
    pub times: Vec<f64>,
    /// The stream's documents after the topic's first time, up to its last time. The topic is
    /// modelled only there, so its birth and its end are not evidence of a link.
    pub window: Range<usize>,
    /// The number of `documents` that precede `window`.
    pub initial_count: usize,
}

impl Topic {
    /// Returns the topics that are large enough to test, in order of id. `labels` has the topic of
    /// each document of `timeline`.
    pub fn list_testable(labels: &[u64], timeline: &Timeline) -> Vec<Topic> {
        let mut documents_by_id = BTreeMap::<u64, Vec<usize>>::new();
        for (document, &label) in labels.iter().enumerate() {
            documents_by_id.entry(label).or_default().push(document);
        }
        let create_topic = |(id, documents): (u64, Vec<usize>)| {
            let window =
                timeline.tie_ends[documents[0]]..timeline.tie_ends[documents[documents.len() - 1]];
            Topic {
                id,
                times: documents.iter().map(|&i| timeline.times[i]).collect(),
                initial_count: documents.partition_point(|&document| document < window.start),
                window,
                documents,
            }
        };
        let mut topics: Vec<Topic> = documents_by_id
            .into_iter()
            .filter(|(_, documents)| documents.len() >= TUNING.min_topic_size)
            .map(create_topic)
            .filter(|topic| !topic.window.is_empty())
            .collect();
        topics.sort_by_key(|topic| Reverse(topic.documents.len()));
        topics.truncate(TUNING.max_topic_count);
        topics.sort_by_key(|topic| topic.id);
        topics
    }

    /// The topic's documents within `window`, which are the events of its likelihood.
    pub fn events(&self) -> &[usize] {
        &self.documents[self.initial_count..]
    }

    pub fn lifetime(&self) -> f64 {
        self.times[self.times.len() - 1] - self.times[0]
    }

    /// The longest lag of self-excitation.
    pub fn max_self_lag(&self) -> f64 {
        TUNING.max_lifetime_fraction * self.lifetime()
    }

    /// The longest lag at which the topic can excite another.
    pub fn max_cross_lag(&self) -> f64 {
        let mean_gap = self.lifetime() / self.documents.len() as f64;
        self.max_self_lag().min(TUNING.max_source_gaps * mean_gap)
    }

    /// Returns the components of the topic's fraction of the stream in the absence of excitation:
    /// piecewise constant levels, and a piecewise linear daily profile.
    pub fn build_baseline(&self, timeline: &Timeline) -> Vec<Component> {
        let mut components = self.build_levels(timeline);
        if self.lifetime() > timeline.day_length {
            components.extend(self.build_daily_profile(timeline));
        }
        components
    }

    fn build_levels(&self, timeline: &Timeline) -> Vec<Component> {
        let events = self.events();
        let level_count =
            (events.len() / TUNING.documents_per_level).clamp(1, TUNING.max_level_count);
        let mut components = Vec::new();
        let mut start = self.window.start;
        for level in 1..=level_count {
            let end = timeline.tie_ends[events[level * events.len() / level_count - 1]];
            let [first_event, end_event] =
                [start, end].map(|bound| events.partition_point(|&document| document < bound));
            if end > start {
                let values = (first_event..end_event).map(|event| (event, 1.0));
                components.push(Component::from_values(values, (end - start) as f64));
            }
            start = end;
        }
        components
    }

    fn build_daily_profile(&self, timeline: &Timeline) -> Vec<Component> {
        let events = self.events();
        let knot_count = (events.len() / TUNING.documents_per_knot)
            .clamp(TUNING.min_knot_count, TUNING.max_knot_count);
        let document_counts = timeline.count_by_day_bin(&self.window);
        let event_bins: Vec<usize> = events.iter().map(|&i| timeline.get_day_bin(i)).collect();
        let build_component = |knot: usize| {
            let heights: [f64; DAY_BIN_COUNT] = std::array::from_fn(|bin| {
                let position = (bin as f64 + 0.5) * knot_count as f64 / DAY_BIN_COUNT as f64;
                let distance = (position - knot as f64).abs();
                (1.0 - distance.min(knot_count as f64 - distance)).max(0.0)
            });
            let values = event_bins.iter().map(|&bin| heights[bin]).enumerate();
            Component::from_values(values, dot(&heights, &document_counts))
        };
        (0..knot_count).map(build_component).collect()
    }
}
