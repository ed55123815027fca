//! The null model of one target topic, and the likelihood-ratio tests against it.

use super::excitation::{ExcitationScanner, MergedTimes};
use super::screening::ScreenedLag;
use super::timeline::Timeline;
use super::topic::Topic;
use crate::Result;
use crate::metrics::argmax;
use crate::significance::{AdditiveFit, Candidate, Component, SelectedSource, select_sources};

/// A source that passed the test on a target, before the correction for multiple tests.
#[derive(Clone, Copy)]
pub struct TestedLink {
    pub source: usize,
    pub target: usize,
    /// The best lag of the grid.
    pub lag: f64,
    /// The expected number of the target's documents that the source accounts for.
    pub document_count: f64,
    pub p_value: f64,
}

/// A target's baseline, with self-excitation at every lag.
pub struct NullModel {
    target: usize,
    pub baseline: Vec<Component>,
    /// One candidate for each of the first lags of the grid.
    self_excitation: Vec<Candidate>,
    pub fit: AdditiveFit,
}

impl NullModel {
    pub fn fit(
        timeline: &Timeline,
        scanner: &ExcitationScanner,
        topics: &[Topic],
        target: usize,
    ) -> Result<NullModel> {
        let topic = &topics[target];
        let events = topic.events();
        let lag_count = timeline.count_lags_up_to(topic.max_self_lag());
        let mut excitations = Vec::with_capacity(events.len());
        let mut next_event = 0;
        let exposure = scanner.scan(
            topic,
            lag_count,
            #[inline(always)]
            |document, excitation| {
                while events.get(next_event).is_some_and(|&i| i <= document) {
                    if events[next_event] == document {
                        excitations.push((next_event, *excitation));
                    }
                    next_event += 1;
                }
            },
        );
        let exposures = exposure.sum_over(&topic.window);
        let build_candidate = |lane: usize| {
            let values = excitations
                .iter()
                .map(|(event, excitation)| (*event, excitation[lane].into()));
            Candidate {
                source: target,
                component: Component::from_values(values, exposures[lane]),
            }
        };
        let baseline = topic.build_baseline(timeline);
        let self_excitation: Vec<Candidate> = (0..lag_count).map(build_candidate).collect();
        Ok(NullModel {
            fit: AdditiveFit::fit(events.len(), &list_components(&baseline, &self_excitation))?,
            target,
            baseline,
            self_excitation,
        })
    }

    /// Tests the `screened` sources against the null model, then self-excitation against the baseline
    /// and the selected sources. A link must gain `min_cross_gain` or `min_self_gain`.
    pub fn test_sources(
        &self,
        timeline: &Timeline,
        topics: &[Topic],
        screened: &[ScreenedLag],
        min_cross_gain: f64,
        min_self_gain: f64,
    ) -> Result<Vec<TestedLink>> {
        let candidates = self.build_candidates(timeline, topics, screened);
        let null_components = list_components(&self.baseline, &self.self_excitation);
        let mut links = Vec::new();
        let mut components: Vec<&Component> = self.baseline.iter().collect();
        for selected in select_sources(&null_components, &self.fit, &candidates, min_cross_gain)? {
            let ScreenedLag { source, lag, .. } = screened[selected.candidate_index];
            links.push(self.create_link(source, lag, selected));
            components.push(&candidates[selected.candidate_index].component);
        }
        let fit = AdditiveFit::fit(self.fit.event_count(), &components)?;
        for selected in select_sources(&components, &fit, &self.self_excitation, min_self_gain)? {
            let lag = timeline.lags[selected.candidate_index];
            links.push(self.create_link(self.target, lag, selected));
        }
        Ok(links)
    }

    /// Returns the strongest lag of self-excitation in the null model, as an untested link.
    pub fn guess_self_link(&self, timeline: &Timeline) -> Option<TestedLink> {
        let counts = &self.fit.counts[self.baseline.len()..];
        let lane = argmax(counts.iter().copied());
        (*counts.get(lane)? > 0.0).then(|| TestedLink {
            source: self.target,
            target: self.target,
            lag: timeline.lags[lane],
            document_count: counts[lane],
            p_value: 1.0,
        })
    }

    fn build_candidates(
        &self,
        timeline: &Timeline,
        topics: &[Topic],
        screened: &[ScreenedLag],
    ) -> Vec<Candidate> {
        let target = &topics[self.target];
        let mut candidates = Vec::with_capacity(screened.len());
        for source_lags in screened.chunk_by(|a, b| a.source == b.source) {
            let source = source_lags[0].source;
            let merged = MergedTimes::new(&topics[source], target);
            for screened_lag in source_lags {
                let sums = merged.sum_kernels(screened_lag.lag);
                let values = sums[target.initial_count..]
                    .iter()
                    .zip(target.events())
                    .map(|(sum, &document)| sum.value * f64::from(timeline.local_gaps[document]));
                let component = Component::from_values(values.enumerate(), screened_lag.exposure);
                candidates.push(Candidate { source, component });
            }
        }
        candidates
    }

    fn create_link(&self, source: usize, lag: f64, selected: SelectedSource) -> TestedLink {
        TestedLink {
            source,
            target: self.target,
            lag,
            document_count: selected.event_count,
            p_value: selected.p_value(),
        }
    }
}

fn list_components<'a>(baseline: &'a [Component], others: &'a [Candidate]) -> Vec<&'a Component> {
    let others = others.iter().map(|candidate| &candidate.component);
    baseline.iter().chain(others).collect()
}
