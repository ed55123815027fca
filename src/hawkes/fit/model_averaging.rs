//! Bayesian model averaging for a kernel that the caller specified. A cascade without a baseline
//! replaces a fraction of the fit's posterior samples, equal to its BIC weight. That changes the
//! forecasts. The estimates change only if many sequences are better explained as cascades.

use super::cascade::{allows_cascade, build_cascade_record, ignore_failure};
use super::single_model::fit_record;
use super::tuning::TUNING;
use super::{Fit, FitOptions};
use crate::Result;
use crate::exec::Task;
use crate::hawkes::record::EventRecord;
use crate::hawkes::{Events, Hawkes};

/// Averages `fit` with a model without a baseline. In the first days of aftershocks, or the first
/// minutes of reshares, a baseline is poorly identified, yet it dominates any forecast.
pub fn average_with_cascade(
    fit: &mut Fit,
    events: &Events,
    record: &EventRecord,
    options: &FitOptions,
    task: Task,
) -> Result<()> {
    if !allows_cascade(record, fit.process.dimensions(), options) || !can_affect_result(fit, record)
    {
        return Ok(());
    }
    let marks = &fit.process.marks;
    let Some(cascades) = ignore_failure(build_cascade_record(events, record, marks))? else {
        return Ok(());
    };
    let options = FitOptions {
        baseline: false,
        ..options.clone()
    };
    let Some(cascade) = ignore_failure(fit_record(&cascades, 1, marks.clone(), &options, task))?
    else {
        return Ok(());
    };

    // The cascade model conditions on its first event, so the primary fit is rescored without it.
    let log_likelihood = if cascades.windows.len() > 1 {
        fit.log_likelihood
    } else {
        fit.process.evaluate_likelihood(&cascades, false).value
    };
    let early_end_count = record.count_early_ends();
    // A cascade also explains the end of each sequence, for which a baseline model needs a
    // parameter.
    let extra_parameter_count = (fit.parameters + early_end_count)
        .saturating_sub(cascade.parameters)
        .max(1);
    let penalty = extra_parameter_count as f64 * (cascades.scored_count() as f64).ln();
    let weight = bic_weight(2.0 * (log_likelihood - cascade.log_likelihood) - penalty);
    if early_end_count > 0 && weight > 0.5 {
        // Windows that end at the extinction of their sequences bias every estimate of the primary
        // fit.
        *fit = Fit {
            cascade_share: 1.0,
            ..cascade
        };
    } else if !fit.process.draws.is_empty() {
        fit.cascade_share = weight;
        interleave(&mut fit.process.draws, &cascade.process.draws, weight);
    }
    Ok(())
}

/// Whether some sequences end early, or `fit` has posterior samples and few events or immigrants.
fn can_affect_result(fit: &Fit, record: &EventRecord) -> bool {
    let immigrant_count = fit.process.baseline[0] * record.duration();
    let is_weak = immigrant_count <= TUNING.averaging.cascade_max_immigrants
        || fit.goodness.events <= TUNING.averaging.cascade_max_events;
    record.count_early_ends() > 0 || (is_weak && !fit.process.draws.is_empty())
}

/// The posterior probability of one of two models, whose BIC exceeds the other's by
/// `bic_difference`.
fn bic_weight(bic_difference: f64) -> f64 {
    1.0 / (1.0 + (bic_difference / 2.0).exp())
}

/// Replaces the fraction `weight` of `draws`, at evenly spaced indices, with `replacements`.
fn interleave(draws: &mut [Hawkes], replacements: &[Hawkes], weight: f64) {
    let replaced_before = |index: usize| (weight * index as f64).round();
    let indices =
        (0..draws.len()).filter(|&index| replaced_before(index + 1) > replaced_before(index));
    for (index, replacement) in indices.zip(replacements.iter().cycle()) {
        draws[index] = replacement.clone();
    }
}
