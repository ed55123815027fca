//! The edges of one topic's network that beat a background hazard.
//!
//! The test conditions on each cascade's timestamps, and asks which user wrote a post. A large or
//! fast cascade is then no evidence of transmission. The background has one level for each octave of
//! the rank within a cascade, because some users post habitually early or late.

use std::collections::BTreeMap;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::netrate::{FirstTimes, Infection, compute_overlap, group_first_times};
use crate::Result;
use crate::significance::{AdditiveFit, Candidate, Component, compute_min_gain, select_sources};

/// A source must precede at least this many of the target's posts to be tested.
const MIN_COINCIDENCE_COUNT: usize = 2;
const OCTAVE_COUNT: usize = usize::BITS as usize;

/// An edge that passed the test, before the correction for multiple tests.
pub struct TestedEdge {
    pub source: u32,
    pub target: u32,
    pub rate: f64,
    pub p_value: f64,
}

/// The first post of each user in one cascade, in time order.
struct RankedCascade {
    first_times: FirstTimes,
    /// For each post, the range of the posts with the same time. Its start is the post's rank.
    ties: Vec<Range<usize>>,
    /// For each post, the range of the posts that it could have caused.
    infectious_ranges: Vec<Range<usize>>,
    /// The sum of [`compute_weight`] over the posts before each index.
    cumulative_weights: Vec<f64>,
    /// The index of the first post of each octave, followed by the post count.
    octave_starts: Vec<usize>,
}

fn get_octave(rank: usize) -> usize {
    (rank + 1).ilog2() as usize
}

/// One source's share of the hazard falls as more users become infectious.
fn compute_weight(rank: usize) -> f64 {
    1.0 / (rank + 1) as f64
}

impl RankedCascade {
    fn new(first_times: FirstTimes, window: f64) -> RankedCascade {
        let times: Vec<f64> = first_times.values().copied().collect();
        let mut ties = Vec::with_capacity(times.len());
        for tied in times.chunk_by(|a, b| a == b) {
            let range = ties.len()..ties.len() + tied.len();
            ties.resize(range.end, range);
        }
        let find_infectious_range = |(time, tied): (&f64, &Range<usize>)| {
            tied.end..times.partition_point(|later| later - time < window)
        };
        let mut cumulative_weights = vec![0.0];
        for (index, tied) in ties.iter().enumerate() {
            cumulative_weights.push(cumulative_weights[index] + compute_weight(tied.start));
        }
        let find_start = |octave| ties.partition_point(|tied| get_octave(tied.start) < octave);
        RankedCascade {
            infectious_ranges: times.iter().zip(&ties).map(find_infectious_range).collect(),
            octave_starts: (0..get_octave(times.len()) + 2).map(find_start).collect(),
            first_times,
            ties,
            cumulative_weights,
        }
    }

    /// Sums the weights of the posts that the post at `cause` could have caused, from index `start`.
    fn sum_weights_from(&self, cause: usize, start: usize) -> f64 {
        let range = &self.infectious_ranges[cause];
        self.cumulative_weights[range.end]
            - self.cumulative_weights[start.clamp(range.start, range.end)]
    }

    /// Counts the posts of each octave, from index `start`.
    fn count_by_octave_from(&self, start: usize) -> impl Iterator<Item = f64> {
        let octaves = self.octave_starts.windows(2);
        octaves.map(move |bounds| bounds[1].saturating_sub(bounds[0].max(start)) as f64)
    }
}

#[derive(Default)]
struct UserPosts {
    /// The index of each cascade that the user posted in, with the index of the post in it.
    positions: Vec<(usize, usize)>,
    /// The weight of all the posts that the user could have caused.
    infectious_weight: f64,
    infectious_time: f64,
}

/// The cascades of one topic.
pub struct TopicCascades {
    cascades: Vec<RankedCascade>,
    users: BTreeMap<u32, UserPosts>,
    post_counts_by_octave: [f64; OCTAVE_COUNT],
    end: f64,
    window: f64,
}

impl TopicCascades {
    /// Observation ended at `end`, and a user is infectious for `window`.
    pub fn new(infections: &[Infection], end: f64, window: f64) -> TopicCascades {
        let cascades: Vec<RankedCascade> = group_first_times(infections)
            .into_iter()
            .map(|first_times| RankedCascade::new(first_times, window))
            .collect();
        let mut users = BTreeMap::<u32, UserPosts>::new();
        let mut post_counts_by_octave = [0.0; OCTAVE_COUNT];
        for (cascade_index, cascade) in cascades.iter().enumerate() {
            for (octave, count) in cascade.count_by_octave_from(0).enumerate() {
                post_counts_by_octave[octave] += count;
            }
            for (position, (&user, &time)) in cascade.first_times.iter().enumerate() {
                let posts = users.entry(user).or_default();
                posts.positions.push((cascade_index, position));
                posts.infectious_weight += cascade.sum_weights_from(position, 0);
                posts.infectious_time += (end - time).min(window);
            }
        }
        TopicCascades {
            cascades,
            users,
            post_counts_by_octave,
            end,
            window,
        }
    }

    /// The number of ordered pairs of users.
    pub fn pair_count(&self) -> f64 {
        self.users.len() as f64 * (self.users.len() as f64 - 1.0)
    }

    /// Returns the edges that could be discoveries at `false_discovery_rate`.
    pub fn test_edges(&self, false_discovery_rate: f64) -> Result<Vec<TestedEdge>> {
        let min_gain = compute_min_gain(false_discovery_rate, self.users.len() - 1);
        let mut edges = Vec::new();
        for (&target, posts) in &self.users {
            let (candidates, exposure_times) = self.build_candidates(posts);
            if candidates.is_empty() {
                continue;
            }
            let background = self.build_background(posts);
            let background: Vec<&Component> = background.iter().collect();
            let null_fit = AdditiveFit::fit(posts.positions.len(), &background)?;
            for selected in select_sources(&background, &null_fit, &candidates, min_gain)? {
                edges.push(TestedEdge {
                    source: candidates[selected.candidate_index].source as u32,
                    target,
                    rate: selected.event_count / exposure_times[selected.candidate_index],
                    p_value: selected.p_value(),
                });
            }
        }
        Ok(edges)
    }

    /// Returns one component for each octave in which the target posted. Its exposure is the number
    /// of posts of that octave at which the target had not yet posted.
    fn build_background(&self, target: &UserPosts) -> Vec<Component> {
        let mut exposures = self.post_counts_by_octave;
        let mut events_by_octave = BTreeMap::<usize, Vec<(usize, f64)>>::new();
        for (event, &(cascade_index, position)) in target.positions.iter().enumerate() {
            let cascade = &self.cascades[cascade_index];
            let tied = &cascade.ties[position];
            let events = events_by_octave.entry(get_octave(tied.start));
            events.or_default().push((event, 1.0));
            for (octave, count) in cascade.count_by_octave_from(tied.end).enumerate() {
                exposures[octave] -= count;
            }
        }
        let build = |(octave, events)| Component::from_values(events, exposures[octave]);
        events_by_octave.into_iter().map(build).collect()
    }

    /// Returns the target's possible sources in order of user, and for each the time during which it
    /// was infectious and the target was not yet infected.
    fn build_candidates(&self, target: &UserPosts) -> (Vec<Candidate>, Vec<f64>) {
        let mut coincidences = FxHashMap::<u32, Vec<(usize, f64)>>::default();
        for (event, &(cascade_index, position)) in target.positions.iter().enumerate() {
            let cascade = &self.cascades[cascade_index];
            let rank = cascade.ties[position].start;
            let first_cause =
                cascade.infectious_ranges[..rank].partition_point(|range| range.end <= position);
            for &source in cascade.first_times[first_cause..rank].keys() {
                let events = coincidences.entry(source).or_default();
                events.push((event, compute_weight(rank)));
            }
        }
        let mut sources: Vec<_> = coincidences.into_iter().collect();
        sources.retain(|(_, events)| events.len() >= MIN_COINCIDENCE_COUNT);
        sources.sort_unstable_by_key(|&(source, _)| source);
        let build_candidate = |(source, events): (u32, Vec<(usize, f64)>)| {
            let mut exposure = self.users[&source].infectious_weight;
            let mut exposure_time = self.users[&source].infectious_time;
            for &(cascade_index, position) in &target.positions {
                let cascade = &self.cascades[cascade_index];
                if let Some((cause, _, &source_time)) = cascade.first_times.get_full(&source) {
                    exposure -= cascade.sum_weights_from(cause, cascade.ties[position].end);
                    let span = (self.end - source_time).min(self.window);
                    let target_time = cascade.first_times[position];
                    exposure_time -= compute_overlap(source_time, span, target_time);
                }
            }
            let candidate = Candidate {
                source: source as usize,
                component: Component::from_values(events, exposure),
            };
            (candidate, exposure_time)
        };
        sources.into_iter().map(build_candidate).unzip()
    }
}
