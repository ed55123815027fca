//! The steps of a push: advancing the clock, evicting clusters, assigning the document, emitting
//! events and merging clusters.

use super::events::{Event, EventKind};
use super::extraction::TokenizedDocument;
use super::filter::FilterAssignment;
use super::stream_filter::StreamFilter;
use super::summary::{BIRTH_DOCUMENT_COUNT, SUMMARY_WORD_COUNT};
use super::text::{Likelihood, Vocabulary};
use super::time::TimeRegime;
use super::watermark::PendingJump;
use super::{Assignment, Cluster, Clusterer};

/// A document that is being assigned. Its terms are in the clusterer's scratch buffer.
struct Arrival<'a> {
    words: &'a [u32],
    text: Option<&'a str>,
    /// The timestamp that is recorded for the document's cluster.
    time: f64,
    /// How far the document advanced the clock.
    gap: f64,
    is_pending: bool,
    is_late: bool,
}

impl Clusterer {
    /// Assigns a validated document, then prunes the vocabulary if that is due.
    pub(super) fn process_document(
        &mut self,
        time: f64,
        words: &[u32],
        text: Option<&str>,
    ) -> Assignment {
        let assignment = self.assign_cluster(time, words, text);
        if let Some(is_expired) = self
            .extractor
            .prune_vocabulary(&mut self.filter.text, &self.pinned)
        {
            self.summaries.exemplars.remove_words(&is_expired);
        }
        assignment
    }

    /// Assigns a validated document without pruning the vocabulary.
    pub(super) fn assign_cluster(
        &mut self,
        time: f64,
        words: &[u32],
        text: Option<&str>,
    ) -> Assignment {
        let arrival = self.prepare_arrival(time, words, text);
        let mut retired = Vec::new();
        for slot in self.filter.prior.select_evictions(&self.filter.particles) {
            retired.extend(self.summaries.close_slot(&self.filter, slot));
            self.filter.close_slot(slot);
        }

        let tokenized = &self.scratch.tokenized;
        let original = self.find_original_slot(tokenized);
        let assigned = match original {
            Some(slot) => self.filter.assign_duplicate(arrival.time, slot),
            None => {
                let on_close = |filter: &StreamFilter, slot| {
                    retired.extend(self.summaries.close_slot(filter, slot))
                };
                self.filter
                    .assign_document(arrival.time, &tokenized.terms, on_close)
            }
        };
        let mut assignment = self.record_assignment(&arrival, assigned, original.is_some());
        retired.extend(self.merge_if_due(assigned.id));
        let now = self.now().unwrap_or(time);
        assignment.events.extend(
            retired
                .iter()
                .filter_map(|cluster| Event::from_closed_cluster(cluster, now)),
        );
        Assignment {
            retired,
            ..assignment
        }
    }

    /// Assigns a document to `cluster` if that is live, or else to a new cluster.
    pub(super) fn assign_to_cluster(
        &mut self,
        time: f64,
        words: &[u32],
        text: Option<&str>,
        cluster: u64,
    ) -> Assignment {
        let arrival = self.prepare_arrival(time, words, text);
        let tokenized = &self.scratch.tokenized;
        let slot = self.filter.particles.find_slot(cluster);
        let original = self
            .find_original_slot(tokenized)
            .filter(|&original| Some(original) == slot);
        let assigned = match original {
            Some(slot) => self.filter.assign_duplicate(arrival.time, slot),
            None => self
                .filter
                .assign_to_slot(arrival.time, &tokenized.terms, slot),
        };
        self.record_assignment(&arrival, assigned, original.is_some())
    }

    /// Extracts the terms of a document, and advances the clock as far as the watermark accepts
    /// `time`.
    fn prepare_arrival<'a>(
        &mut self,
        time: f64,
        words: &'a [u32],
        text: Option<&'a str>,
    ) -> Arrival<'a> {
        let filter = &mut self.filter;
        self.row_count = self.row_count.saturating_add(1);
        self.extractor.extract_terms(
            words,
            &mut filter.text.vocabulary,
            &mut self.scratch.tokenized,
        );

        let now = filter.prior.clock.now.unwrap_or(time);
        let status = self
            .watermark
            .classify_timestamp(now, time, filter.prior.max_trusted_gap());
        if let Some(cluster) = status.outlier_cluster {
            filter.particles.clamp_times(cluster, status.clock);
        }
        if status.clock < now {
            filter.prior.clock.now = Some(status.clock);
            for (cluster, _) in filter.particles.slots_in_id_order() {
                filter.particles.clamp_times(cluster, status.clock);
            }
        }
        filter.prior.advance_to(status.clock, &filter.particles);
        Arrival {
            words,
            text,
            time: if status.is_pending {
                time
            } else {
                status.clock
            },
            gap: (status.clock - now).max(0.0),
            is_pending: status.is_pending,
            is_late: status.is_late,
        }
    }

    /// The slot of the live cluster that contains the document that `tokenized` duplicates.
    pub(super) fn find_original_slot(&self, tokenized: &TokenizedDocument) -> Option<usize> {
        self.duplicates
            .find_slot(tokenized.fingerprint, &self.filter.particles)
    }

    /// Records an assignment in the watermark, the duplicate index and the cluster summaries.
    fn record_assignment(
        &mut self,
        arrival: &Arrival,
        assigned: FilterAssignment,
        is_duplicate: bool,
    ) -> Assignment {
        let cluster = assigned.id;
        let tokenized = &self.scratch.tokenized;
        self.watermark.pending_jump = arrival.is_pending.then_some(PendingJump {
            time: arrival.time,
            cluster,
        });
        if let Some(fingerprint) = tokenized.fingerprint {
            self.duplicates.insert(fingerprint, cluster);
        }
        // Resampling may already have closed the cluster.
        let slot = self.filter.particles.find_slot(cluster);
        if let Some(slot) = slot.filter(|_| !is_duplicate) {
            let join_words = || join_word_ids(arrival.words, &self.filter.text.vocabulary);
            let text = || arrival.text.map_or_else(join_words, String::from);
            self.summaries
                .exemplars
                .update_exemplar(slot, &tokenized.terms, text, &self.filter);
        }
        let has_surged = self.summaries.activity.observe_document(slot, arrival.gap);
        Assignment {
            cluster,
            probability: assigned.probability,
            is_late: arrival.is_late,
            retired: Vec::new(),
            events: slot.map_or(Vec::new(), |slot| {
                self.collect_events(slot, cluster, has_surged)
            }),
        }
    }

    fn collect_events(&self, slot: usize, id: u64, has_surged: bool) -> Vec<Event> {
        let is_born = self.filter.particles.record(slot).document_count == BIRTH_DOCUMENT_COUNT;
        let kinds = [
            is_born.then_some(EventKind::Born),
            has_surged.then_some(EventKind::Surged),
        ];
        let create_event = |kind| Event {
            kind,
            time: self.now().unwrap_or(0.0),
            cluster: self
                .summaries
                .summarize(&self.filter, slot, id, SUMMARY_WORD_COUNT),
        };
        kinds.into_iter().flatten().map(create_event).collect()
    }

    /// If a merge check is due for `cluster`, merges it into a larger cluster on the same topic, if
    /// any. Returns the final summary of `cluster` if it was merged.
    fn merge_if_due(&mut self, cluster: u64) -> Option<Cluster> {
        let filter = &self.filter;
        // With per-cluster kernel weights, one of two duplicate clusters soon stops receiving
        // documents. Merging them earlier would also absorb a new topic that differs only slightly.
        if let Likelihood::DirichletMultinomial = filter.text.likelihood()
            && let TimeRegime::ExplicitKernel | TimeRegime::MeanGap = filter.prior.regime
        {
            return None;
        }
        let (slot, target) = filter.find_due_merge(cluster)?;
        let target_id = filter.particles.record(target).id?;

        let mut merged = self
            .summaries
            .summarize(filter, slot, cluster, SUMMARY_WORD_COUNT);
        merged.merged_into = Some(target_id);
        merged.trend = 0.0;
        self.summaries.activity.merge_slots(slot, target);
        self.summaries.exemplars.close_slot(slot);
        self.filter.merge_slots(slot, target);
        self.duplicates.record_merge(cluster, target_id);
        Some(merged)
    }
}

fn join_word_ids(words: &[u32], vocabulary: &Vocabulary) -> String {
    let words: Vec<&str> = words.iter().filter_map(|&id| vocabulary.word(id)).collect();
    words.join(" ")
}
