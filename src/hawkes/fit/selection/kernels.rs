//! Starting points for the kernels that neighbour a fitted sum of exponentials.

use super::model::{CandidateModel, ExcitationStart, SelectionContext};
use crate::Result;
use crate::hawkes::Kernel;
use crate::hawkes::fit::tuning::TUNING;

/// One exponential kernel, with its influence for each pair of dimensions.
#[derive(Clone)]
pub struct Component {
    decay: f64,
    influences: Vec<f64>,
}

/// The exponentials of `model`, from the fastest decay to the slowest. Empty if it has none.
pub fn list_components(model: &CandidateModel) -> Vec<Component> {
    let ExcitationStart { kernel, influences } = model.to_excitation_start();
    let (Kernel::Exponential { decays }, true) = (kernel, model.has_excitation()) else {
        return Vec::new();
    };
    let component = |(l, &decay): (usize, &f64)| Component {
        decay,
        influences: Vec::from_iter(influences[l..].iter().step_by(decays.len()).copied()),
    };
    let mut components: Vec<Component> = decays.iter().enumerate().map(component).collect();
    components.sort_by(|a, b| b.decay.total_cmp(&a.decay));
    components
}

/// The sum of `components`, or a model without excitation if there are none.
pub fn start_from_components(components: &[Component]) -> ExcitationStart {
    let mut components = components.to_vec();
    components.sort_by(|a, b| b.decay.total_cmp(&a.decay));
    let mut decays: Vec<f64> = components.iter().map(|component| component.decay).collect();
    decays.resize(decays.len().max(1), 1.0);
    let pair_count = components.first().map_or(0, |first| first.influences.len());
    let of_pair = |pair: usize| {
        components
            .iter()
            .map(move |component| component.influences[pair])
    };
    ExcitationStart {
        kernel: Kernel::Exponential { decays },
        influences: (0..pair_count).flat_map(of_pair).collect(),
    }
}

/// A power law with the total influence and the shortest time scale of `components`.
pub fn start_power_law(components: &[Component]) -> ExcitationStart {
    let total = |pair: usize| {
        components
            .iter()
            .map(|component| component.influences[pair])
            .sum()
    };
    ExcitationStart {
        kernel: Kernel::PowerLaw {
            offset: 1.0 / components[0].decay,
            exponent: TUNING.selection.power_law_exponent,
        },
        influences: (0..components[0].influences.len()).map(total).collect(),
    }
}

/// Starting points with one more exponential than `model`, at the decays with the highest score
/// statistic. A slow kernel is nearly collinear with the baseline, which lowers its statistic, so
/// the best one that is slower than all the others is also returned.
pub fn propose_extensions(
    context: &SelectionContext,
    model: &CandidateModel,
) -> Result<Vec<ExcitationStart>> {
    let tuning = &TUNING.selection;
    let components = list_components(model);
    let scales = &model.setup.scales;
    let shortest = (scales.short_gap / tuning.decay_ratio).max(scales.min_lag / 2.0);
    let log_range = (scales.longest_lag / tuning.decay_ratio / shortest).ln();
    let step_count = ((log_range / tuning.decay_ratio.ln()) as usize).clamp(1, tuning.max_decays);
    let extend = |step: usize| Component {
        decay: (-log_range * step as f64 / step_count as f64).exp() / shortest,
        influences: vec![0.0; context.dimension_count.pow(2)],
    };
    let is_distinct = |new: &Component| {
        let mut ratios = components
            .iter()
            .map(|old| (old.decay / new.decay).ln().abs());
        ratios.all(|log_ratio| log_ratio > tuning.min_decay_ratio.ln())
    };
    let additions: Vec<Component> = (0..=step_count).map(extend).filter(is_distinct).collect();

    let bank = start_from_components(&[&components[..], &additions].concat());
    let (setup, mut x) = context.build_start(model, &bank, &model.design)?;
    let layout = &setup.layout;
    x[layout.baseline.clone()].copy_from_slice(&model.process.baseline);
    let cost = context
        .build_problem(&setup, &model.design)
        .evaluate_cost(&x);
    let score = |addition: &Component| {
        let all = components.iter().chain(&additions);
        let l = all.filter(|other| other.decay > addition.decay).count();
        let indices = layout.weights.clone().skip(l).step_by(layout.kernel_count);
        let gain = |index: usize| cost.gradient[index].min(0.0).powi(2) / cost.curvature[index];
        indices.map(gain).sum::<f64>()
    };
    let mut ranked: Vec<&Component> = additions.iter().filter(|new| score(new) > 0.0).collect();
    ranked.sort_by(|a, b| score(b).total_cmp(&score(a)));
    let is_slowest = |new: &Component| components.iter().all(|old| new.decay < old.decay);
    let slow_rank = ranked.iter().position(|new| is_slowest(new));
    let ranks = (0..ranked.len()).filter(|&rank| rank == 0 || Some(rank) == slow_rank);
    let start =
        |rank: usize| start_from_components(&[&components[..], &[ranked[rank].clone()]].concat());
    Ok(ranks.map(start).collect())
}
