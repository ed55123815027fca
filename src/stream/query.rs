//! Read-only queries of a clusterer.

use super::links::{LinkOptions, TopicLink, find_links};
use super::validation::validate_document;
use super::{Cluster, Clusterer, Forecast, StreamOptions};
use crate::hawkes::Kernel;
use crate::validate::validate_positive;
use crate::{Exec, Result};

impl Clusterer {
    /// The options that the clusterer was created with.
    pub fn options(&self) -> &StreamOptions {
        &self.filter.prior.options
    }

    /// The number of documents pushed so far.
    pub fn documents(&self) -> u64 {
        self.filter.prior.counters.document_count
    }

    /// Returns the significant links between the clusters of the latest 100,000 documents, as
    /// [`find_links`] does. A merged cluster's documents count for its target.
    pub fn links(&self, options: &LinkOptions, exec: Exec) -> Result<Vec<TopicLink>> {
        let (times, clusters) = self.filter.prior.history.resolve_clusters();
        find_links(&times, &clusters, options, exec)
    }

    /// The number of documents plus skipped rows. Replaying an input resumes after this many rows.
    pub fn rows(&self) -> u64 {
        self.row_count
    }

    /// The stream time: the latest accepted timestamp. `None` before the first document.
    pub fn now(&self) -> Option<f64> {
        self.filter.prior.clock.now
    }

    /// The particle estimate of the log-probability of all words so far, given the timestamps. It
    /// is a true log-probability only with `theta0`, because the default likelihood of natural
    /// language is tempered.
    pub fn log_evidence(&self) -> f64 {
        self.filter.log_evidence
    }

    /// The mean concentration per word of the word prior, explicit or learned.
    pub fn theta0(&self) -> f64 {
        self.filter.text.prior().theta0()
    }

    /// The current kernels, in the stream's time unit.
    pub fn kernel(&self) -> Kernel {
        let prior = &self.filter.prior;
        let mut kernel = prior.excitation.kernel().clone();
        if let Kernel::Exponential { decays } = &mut kernel {
            for decay in decays {
                *decay /= prior.time_unit();
            }
        }
        kernel
    }

    /// The id and the intensity at `time` of each live cluster. Fails if `time` is earlier than
    /// [`Self::now`].
    pub fn intensities(&self, time: f64) -> Result<Vec<(u64, f64)>> {
        validate_document(self.now(), time, 0)?;
        let particles = &self.filter.particles;
        let rates = self.filter.prior.rates_at(time, particles);
        Ok(particles
            .slots_in_id_order()
            .into_iter()
            .map(|(id, slot)| (id, rates[slot]))
            .collect())
    }

    /// The id of each live cluster, with the probability that a document of `words` at `time` would
    /// join it. The remaining probability is that of a new cluster.
    pub fn probabilities(&self, time: f64, words: &[impl AsRef<str>]) -> Result<Vec<(u64, f64)>> {
        validate_document(self.now(), time, words.len())?;
        let particles = &self.filter.particles;
        let tokenized = self
            .extractor
            .peek_terms(words, &self.filter.text.vocabulary);
        if let Some(original) = self.find_original_slot(&tokenized) {
            let probability = |(id, slot)| (id, f64::from(slot == original));
            return Ok(particles
                .slots_in_id_order()
                .into_iter()
                .map(probability)
                .collect());
        }
        let prior = self.filter.prior.weights_at(time, particles);
        Ok(self.filter.compute_probabilities(&tokenized.terms, prior))
    }

    /// The live clusters in order of id, each with at most `words` top words.
    pub fn clusters(&self, words: usize) -> Vec<Cluster> {
        let now = self.now().unwrap_or(0.0);
        let particles = &self.filter.particles;
        let rates = self.filter.prior.rates_at(now, particles);
        let describe = |(id, slot): (u64, usize)| Cluster {
            intensity: rates[slot],
            ..self.summaries.summarize(&self.filter, slot, id, words)
        };
        particles
            .slots_in_id_order()
            .into_iter()
            .map(describe)
            .collect()
    }

    /// Up to `count` trending clusters in descending order of [`Cluster::surge`], each with at most
    /// `words` top words.
    pub fn trending(&self, count: usize, words: usize) -> Vec<Cluster> {
        let mut trending = self.clusters(words);
        trending.retain(Cluster::is_trending);
        trending.sort_by(|a, b| b.surge.total_cmp(&a.surge));
        trending.truncate(count);
        trending
    }

    /// Forecasts each live cluster's document count in the interval of length `ahead` after
    /// [`Self::now`], in order of id.
    pub fn forecast(&self, ahead: f64) -> Result<Vec<Forecast>> {
        validate_positive("ahead", ahead)?;
        let forecast = |(id, slot)| self.summaries.activity.forecast(slot, id, ahead);
        Ok(self
            .filter
            .particles
            .slots_in_id_order()
            .into_iter()
            .map(forecast)
            .collect())
    }
}
