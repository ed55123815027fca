//! Stepwise selection of the sources that raise the likelihood of an additive intensity.

use super::additive::{AdditiveFit, Component};
use crate::Result;
use crate::metrics::argmax;

/// A candidate is fitted jointly with the model only if its marginal gain is at least this fraction
/// of the required gain.
const MIN_MARGINAL_FRACTION: f64 = 0.5;
/// The mean number of sources per target beyond which the selection becomes conservative.
const EXPECTED_SOURCE_COUNT: f64 = 2.0;

/// One way in which a source can add to the intensity. At most one is selected for each source.
pub struct Candidate {
    pub source: usize,
    pub component: Component,
}

#[derive(Clone, Copy)]
pub struct SelectedSource {
    pub candidate_index: usize,
    /// The expected number of events that the source accounts for.
    pub event_count: f64,
    /// The decrease of the maximum log-likelihood when only this source is removed.
    pub gain: f64,
}

impl SelectedSource {
    /// Compares twice the gain with the chi-squared distribution on 2 degrees of freedom. That allows
    /// for the source's weight, and for the choice among its candidates.
    pub fn p_value(&self) -> f64 {
        (-self.gain).exp()
    }
}

/// Returns the gain that a source needs to be a discovery at `false_discovery_rate`, if each target
/// has `source_count` possible sources, of which `EXPECTED_SOURCE_COUNT` are discovered.
pub fn compute_min_gain(false_discovery_rate: f64, source_count: usize) -> f64 {
    let discovered_fraction = (EXPECTED_SOURCE_COUNT / source_count as f64).min(1.0);
    -(false_discovery_rate * discovered_fraction).ln()
}

/// Adds the best of `candidates` to `null_components` while that gains at least `min_gain`, then
/// removes the sources that later ones made redundant. `null_fit` is the fit of `null_components`.
pub fn select_sources(
    null_components: &[&Component],
    null_fit: &AdditiveFit,
    candidates: &[Candidate],
    min_gain: f64,
) -> Result<Vec<SelectedSource>> {
    let mut model = SelectionState {
        components: null_components.to_vec(),
        candidate_indices: Vec::new(),
        fit: null_fit.clone(),
    };
    let mut remaining: Vec<usize> = (0..candidates.len()).collect();
    while model.try_add_source(candidates, &mut remaining, min_gain)? {}
    loop {
        let selected = model.score_sources(null_fit)?;
        let weakest = argmax(selected.iter().map(|source| -source.gain));
        if selected.is_empty() || selected[weakest].gain >= min_gain {
            return Ok(selected);
        }
        model = model.without_source(weakest, null_fit)?;
    }
}

struct SelectionState<'a> {
    /// The null components, followed by one for each of `candidate_indices`.
    components: Vec<&'a Component>,
    candidate_indices: Vec<usize>,
    fit: AdditiveFit,
}

impl<'a> SelectionState<'a> {
    /// Tries the `remaining` candidates in descending order of marginal gain, and removes the
    /// sources that it has tried from that list. Returns whether one was added.
    fn try_add_source(
        &mut self,
        candidates: &'a [Candidate],
        remaining: &mut Vec<usize>,
        min_gain: f64,
    ) -> Result<bool> {
        let score = |&index: &usize| {
            let component = &candidates[index].component;
            (index, self.fit.compute_marginal_gain(component))
        };
        let mut ranked: Vec<_> = remaining.iter().map(score).collect();
        ranked.retain(|(_, marginal)| marginal.gain >= MIN_MARGINAL_FRACTION * min_gain);
        ranked.sort_by(|(_, a), (_, b)| b.gain.total_cmp(&a.gain));
        let event_count = self.fit.event_count();
        for (index, marginal) in ranked {
            if !remaining.contains(&index) {
                continue;
            }
            remaining.retain(|&other| candidates[other].source != candidates[index].source);
            let components = [&self.components[..], &[&candidates[index].component]].concat();
            let scale = |count: &f64| count * (1.0 - marginal.fraction);
            let mut counts: Vec<f64> = self.fit.counts.iter().map(scale).collect();
            counts.push(marginal.fraction * event_count as f64);
            let fit = AdditiveFit::fit_from(event_count, &components, counts)?;
            if fit.log_likelihood - self.fit.log_likelihood >= min_gain {
                self.components = components;
                self.candidate_indices.push(index);
                self.fit = fit;
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn without_source(&self, position: usize, null_fit: &AdditiveFit) -> Result<Self> {
        let mut candidate_indices = self.candidate_indices.clone();
        candidate_indices.remove(position);
        let null_count = null_fit.counts.len();
        let mut components = self.components.clone();
        components.remove(null_count + position);
        let fit = if candidate_indices.is_empty() {
            null_fit.clone()
        } else {
            // The null fit takes over the source's events, so every intensity stays positive.
            let mut counts = self.fit.counts.clone();
            let fraction = counts.remove(null_count + position) / self.fit.event_count() as f64;
            for (count, null_count) in counts.iter_mut().zip(&null_fit.counts) {
                *count += fraction * null_count;
            }
            AdditiveFit::fit_from(self.fit.event_count(), &components, counts)?
        };
        Ok(SelectionState {
            components,
            candidate_indices,
            fit,
        })
    }

    fn score_sources(&self, null_fit: &AdditiveFit) -> Result<Vec<SelectedSource>> {
        let score = |(position, &candidate_index): (usize, &usize)| {
            let reduced = self.without_source(position, null_fit)?;
            Ok(SelectedSource {
                candidate_index,
                event_count: self.fit.counts[null_fit.counts.len() + position],
                gain: self.fit.log_likelihood - reduced.fit.log_likelihood,
            })
        };
        self.candidate_indices
            .iter()
            .enumerate()
            .map(score)
            .collect()
    }
}
