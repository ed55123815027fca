//! The result of a fit.

use super::{Candidate, Estimate};
use crate::Result;
use crate::hawkes::record::EventRecord;
use crate::hawkes::{Goodness, Hawkes};

/// A fitted process, with its estimates and diagnostics.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Fit {
    /// The fitted process. It cannot be saved unless the fit converged.
    pub process: Hawkes,
    /// The log-likelihood of the events under `process`.
    pub log_likelihood: f64,
    /// Whether the optimisation ended at a maximum.
    pub converged: bool,
    /// Whether the excitation is significant by BIC. If not, the events do not identify a time
    /// scale, and that of the kernel is fixed at their mean gap.
    pub excitation_found: bool,
    /// The estimates of the branching ratio, of each parameter, and of the tail of the marks.
    pub estimates: Vec<Estimate>,
    /// The number of free parameters that `aic` and `bic` count.
    pub parameters: usize,
    /// Akaike's information criterion. Lower is better.
    pub aic: f64,
    /// The Bayesian information criterion, with the number of scored events as the sample size.
    pub bic: f64,
    /// The models that were compared: first the selected one, then the others by ascending score.
    pub candidates: Vec<Candidate>,
    /// 1 if [`Family::Auto`](super::Family::Auto) selected a power-law kernel, and otherwise 0.
    pub power_law_share: f64,
    /// The fraction of the [posterior samples](Hawkes::draws) that are cascades without a baseline,
    /// although one was allowed. It is 1 if the estimates are such a model's. It is between 0 and 1
    /// only for a specified kernel.
    pub cascade_share: f64,
    /// The in-sample goodness-of-fit test of `process`.
    pub goodness: Goodness,
    /// The earliest start of any sequence's observation window.
    pub start: f64,
    /// The latest end of any sequence's observation window.
    pub end: f64,
    /// The number of sequences.
    pub sequences: usize,
}

impl Fit {
    /// Tests `process` on `record`. The result has no estimates and no candidates.
    pub(super) fn new(process: Hawkes, record: &EventRecord, parameters: usize) -> Result<Fit> {
        let goodness = process.test_goodness_of_fit(record)?;
        let extent = record.extent();
        let mut fit = Fit {
            log_likelihood: goodness.log_likelihood,
            converged: !process.is_unfinished,
            process,
            excitation_found: true,
            estimates: Vec::new(),
            parameters,
            aic: 0.0,
            bic: 0.0,
            candidates: Vec::new(),
            power_law_share: 0.0,
            cascade_share: 0.0,
            goodness,
            start: extent.start,
            end: extent.end,
            sequences: record.sequence_count,
        };
        fit.set_parameter_count(parameters);
        Ok(fit)
    }

    /// Sets `parameters`, and the information criteria that depend on it.
    pub(super) fn set_parameter_count(&mut self, parameters: usize) {
        let criterion = |penalty: f64| penalty * parameters as f64 - 2.0 * self.log_likelihood;
        (self.aic, self.bic) = (
            criterion(2.0),
            criterion((self.goodness.events as f64).ln()),
        );
        self.parameters = parameters;
    }
}
