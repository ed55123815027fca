//! The likelihood of a process on a record, with any latent baseline integrated out.

use super::evaluate::evaluate;
use super::latent::{LatentFactors, evaluate_latent};
use super::sums::Gradient;
use crate::Result;
use crate::hawkes::latent::{LatentBaseline, LatentCells, LatentPosterior};
use crate::hawkes::record::EventRecord;
use crate::hawkes::scan::ScanInput;
use crate::hawkes::{Events, Hawkes};

impl Hawkes {
    /// The log-likelihood of `events`. It is `−∞` if an event occurs where the intensity is 0. With
    /// a [latent baseline](Self::latent), it is the variational lower bound of the marginal
    /// log-likelihood.
    pub fn log_likelihood(&self, events: &Events) -> Result<f64> {
        Ok(self
            .evaluate_likelihood(&self.build_record(&events.with_exact_default())?, false)
            .value)
    }

    /// The log-likelihood of `events` with its gradient.
    pub fn gradient(&self, events: &Events) -> Result<Gradient> {
        Ok(self.evaluate_likelihood(&self.build_record(&events.with_exact_default())?, true))
    }

    pub(in crate::hawkes) fn evaluate_likelihood(
        &self,
        record: &EventRecord,
        with_derivatives: bool,
    ) -> Gradient {
        let input = ScanInput {
            process: self,
            record,
            productivities: &record.productivities(self.mark_effect),
            with_derivatives,
        };
        match self.latent {
            None => evaluate(input, &self.baseline_factors(record), &mut |_| {}).gradient,
            Some(latent) => smooth_latent(input, latent).gradient,
        }
    }

    /// The cells of `record`, with the posterior mean of the latent factor in each given all its
    /// events. Returns `None` without a latent baseline.
    pub(in crate::hawkes) fn compute_latent_means(
        &self,
        record: &EventRecord,
    ) -> Option<(LatentCells, Vec<f64>)> {
        let input = ScanInput {
            process: self,
            record,
            productivities: &record.productivities(self.mark_effect),
            with_derivatives: false,
        };
        let smoothed = smooth_latent(input, self.latent?);
        Some((smoothed.cells, smoothed.posterior.mean_factors()))
    }
}

struct SmoothedLatent {
    gradient: Gradient,
    cells: LatentCells,
    posterior: LatentPosterior,
}

fn smooth_latent(input: ScanInput, latent: LatentBaseline) -> SmoothedLatent {
    let ScanInput {
        process, record, ..
    } = input;
    let cells = LatentCells::new(record, latent.step);
    let integrate_cells = |index: usize| {
        let spans = cells.cells.iter().map(|cell| &cell.span);
        Vec::from_iter(spans.map(|span| process.profile(index).integral(span.start, span.end)))
    };
    let baseline = LatentFactors {
        latent,
        cells: &cells,
        profile_factors: &process.baseline_factors(record).factors,
        cell_durations: &Vec::from_iter((0..process.profiles.len().max(1)).map(integrate_cells)),
    };
    let mut posterior = LatentPosterior::default();
    let result = evaluate_latent(input, &baseline, &mut posterior, &mut |_, _| {});
    SmoothedLatent {
        gradient: result.evaluation.gradient,
        cells,
        posterior,
    }
}
