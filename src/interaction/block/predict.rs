//! Prediction with a block model.

use super::BlockModel;
use super::cells::{encode_entities, enumerate_contexts};
use super::chain::ContractionChain;
use super::record::Record;
use crate::Result;
use crate::metrics::mean;

impl BlockModel {
    /// Returns the outcome probabilities in each context of `record`.
    fn predict_contexts(&self, record: &Record) -> Result<Vec<Vec<f64>>> {
        let mut chain = ContractionChain::new(&self.shape, self.shape.outcomes.len());
        let mut rows = Vec::new();
        for context in enumerate_contexts(&encode_entities(record, &self.shape)?, &self.shape)? {
            let mut means = vec![0.0; self.shape.outcomes.len()];
            for run in &self.runs {
                for (mean, probability) in
                    means
                        .iter_mut()
                        .zip(chain.contract(&run.memberships, &run.blocks, &context, 0))
                {
                    *mean += probability / self.runs.len() as f64;
                }
            }
            rows.push(means);
        }
        Ok(rows)
    }

    /// Returns the probability of each outcome, averaged over the contexts of `record`.
    pub fn predict(&self, record: &Record) -> Result<Vec<f64>> {
        let rows = self.predict_contexts(record)?;
        let average = |outcome: usize| mean(rows.iter().map(|row| row[outcome]));
        Ok((0..self.shape.outcomes.len()).map(average).collect())
    }
}
