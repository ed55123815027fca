//! JSON and CSV output of a fitted Hawkes process.

use std::path::Path;

use cascadence::Result;
use cascadence::hawkes::{Candidate, Estimate, Fit, Hawkes, Kernel, MarkLaw, Named, Profile};
use serde_json::{Value, json};

use super::history::list_dimension_names;
use crate::output::{self, CsvTable, write_row};

pub fn fit_to_json(fit: &Fit, model: &Named) -> Value {
    let process = &model.process;
    let influence = process.influence();
    let influence_rows = influence
        .row_iter()
        .map(|row| Vec::from_iter(row.iter().copied()));
    json!({
        "dimensions": list_dimension_names(model),
        "baseline": process.baseline(),
        "baseline_shape": process.baseline_shape(),
        "profiles": Vec::from_iter(process.profiles().iter().map(profile_to_json)),
        "latent": process.latent().map(|latent| json!({
            "deviation": latent.deviation,
            "time_scale": latent.time_scale,
            "step": latent.step,
        })),
        "gaps": process.gaps(),
        "weights": process.weights(),
        "influence": Vec::from_iter(influence_rows),
        "kernel": kernel_to_json(process.kernel()),
        "mark_effect": process.mark_effect(),
        "marks": marks_to_json(process),
        "branching_ratio": fit.candidates[0].branching_ratio,
        "estimates": Vec::from_iter(fit.estimates.iter().map(estimate_to_json)),
        "excitation_found": fit.excitation_found,
        "log_likelihood": fit.log_likelihood,
        "parameters": fit.parameters,
        "aic": fit.aic,
        "bic": fit.bic,
        "candidates": Vec::from_iter(fit.candidates.iter().map(candidate_to_json)),
        "power_law_share": fit.power_law_share,
        "cascade_share": fit.cascade_share,
        "converged": fit.converged,
        "ks_statistic": fit.goodness.statistic,
        "ks_p_value": fit.goodness.p_value,
        "events": fit.goodness.events,
        "sequences": fit.sequences,
        "resolution": fit.goodness.resolution,
        "time_unit": process.time_unit(),
        "start": fit.start,
        "end": fit.end,
    })
}

fn candidate_to_json(candidate: &Candidate) -> Value {
    json!({
        "kernel": candidate.kernel,
        "baseline": candidate.baseline,
        "gaps": candidate.gaps,
        "branching_ratio": candidate.branching_ratio,
        "log_likelihood": candidate.log_likelihood,
        "parameters": candidate.parameters,
        "bic": candidate.bic,
        "score": candidate.score,
    })
}

fn kernel_to_json(kernel: &Kernel) -> Value {
    match kernel {
        Kernel::Exponential { decays } => json!({ "decays": decays }),
        Kernel::Gaussian { means, sigmas } => json!({ "means": means, "sigmas": sigmas }),
        Kernel::PowerLaw { offset, exponent } => json!({ "offset": offset, "exponent": exponent }),
        other => json!(format!("{other:?}")),
    }
}

fn profile_to_json(profile: &Profile) -> Value {
    json!({
        "period": profile.period(),
        "time_zone": profile.time_zone(),
        "daily": profile.daily(),
        "weekly": profile.weekly(),
        "weekday_start_hours": profile.weekday_start_hours(),
        "breaks": profile.breaks(),
        "levels": profile.levels(),
    })
}

fn marks_to_json(process: &Hawkes) -> Value {
    let marks = process.marks();
    let mut object = json!({
        "law": marks.law.name(),
        "scale": if marks.power_floor.is_some() { "power" } else { "exponential" },
        "reference": marks.reference,
        "ceiling": marks.ceiling,
    });
    match marks.law {
        MarkLaw::Unknown => return Value::Null,
        MarkLaw::GutenbergRichter { min, b_value, step } => {
            object["min"] = min.into();
            object["b_value"] = b_value.into();
            object["step"] = step.into();
        }
        MarkLaw::Pareto { min, index } => {
            object["min"] = min.into();
            object["tail_index"] = index.into();
        }
        _ => {}
    }
    object
}

fn estimate_to_json(estimate: &Estimate) -> Value {
    json!({
        "name": estimate.name,
        "value": estimate.value,
        "standard_error": estimate.standard_error,
        "low": estimate.low,
        "high": estimate.high,
        "standing": estimate.standing.name(),
    })
}

pub fn write_estimates(path: &Path, estimates: &[Estimate]) -> Result<()> {
    let mut table =
        CsvTable::in_memory(&["name", "value", "standard_error", "low", "high", "standing"])?;
    for Estimate {
        name,
        value,
        standard_error,
        low,
        high,
        standing,
        ..
    } in estimates
    {
        write_row!(
            table,
            name,
            output::format_estimate(*value),
            output::format_estimate(*standard_error),
            output::format_estimate(*low),
            output::format_estimate(*high),
            standing.name()
        )?;
    }
    table.save(path)
}
