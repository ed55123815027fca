//! Builds a clusterer from its saved schema, through constructors that validate it.

use super::{feed, text, v4};
use crate::error::message;
use crate::hawkes::Kernel;
use crate::io::saved::filter::{self, load_table, load_tuning};
use crate::io::saved::hawkes::load_kernel;
use crate::stream::filter::Particles;
use crate::stream::text::SymmetricPrior;
use crate::stream::time::{
    AdaptiveState, Excitation, ExcitationSums, GapWindow, HawkesPrior, IncomingLinks, Influences,
    KernelTerm, Link, PriorCounters, RecentDocuments, SharedWeights, StartingWeights, StepClock,
    TimeRegime, TimestampClock,
};
use crate::stream::{Clusterer, StreamOptions};
use crate::{Error, Result};

pub fn load_stream(saved: v4::Stream) -> Result<Clusterer> {
    let options = StreamOptions {
        granularity: saved.granularity,
        stop_words: saved.stop_words,
        ..load_options(saved.options)
    };
    let symmetric = SymmetricPrior::from_options(options.theta0, options.vocabulary);
    let filter = filter::load_filter(
        saved.filter,
        options.particles,
        symmetric,
        &saved.text.free_ids,
        |particles| load_prior(saved.prior, options, particles),
    )?;
    let mut stream = text::load_text(saved.text, filter)?;
    feed::load_feed(saved.feed, &mut stream)?;
    Ok(stream)
}

fn load_options(saved: v4::Options) -> StreamOptions {
    StreamOptions {
        kernel: saved.kernel.map(load_kernel),
        r: saved.r,
        theta0: saved.theta0,
        vocabulary: saved.vocabulary,
        lambda0: saved.lambda0,
        particles: saved.particles,
        multivariate: saved.multivariate,
        learn_weights: saved.learn_weights,
        max_clusters: saved.max_clusters,
        seed: saved.seed,
        ..StreamOptions::default()
    }
}

fn load_prior(
    saved: v4::Prior,
    options: StreamOptions,
    particles: &Particles,
) -> Result<HawkesPrior> {
    let sums = load_sums(&saved, particles.count())?;
    let excitation = Excitation::restore(load_kernel(saved.kernel), sums, particles)?;
    let regime = match (saved.adaptive, &options.kernel) {
        (Some(state), None) => {
            TimeRegime::Adaptive(load_adaptive_state(state, excitation.kernel())?)
        }
        (None, Some(_)) => TimeRegime::ExplicitKernel,
        (None, None) => TimeRegime::MeanGap,
        (Some(_), Some(_)) => {
            let message = message!(
                "an adaptive prior excludes an explicit {}",
                parameter("kernel")
            );
            return Err(Error::Invalid(message));
        }
    };
    let influences = Influences {
        incoming: saved
            .clusters
            .into_iter()
            .map(|cluster| load_incoming_links(cluster.incoming))
            .collect(),
        starting_weights: StartingWeights {
            weights: saved.starting_weights,
            strength: saved.starting_strength,
        },
        multivariate: options.multivariate,
        previous_slot: saved.previous.map(index_to_slot),
    };
    let clock = TimestampClock {
        now: saved.clock.now,
        tied_count: saved.clock.tied_count,
        log_gap: saved.clock.log_gap,
        gap_count: saved.clock.gap_count,
    };
    let counters = PriorCounters {
        document_count: saved.document_count,
        birth_count: saved.birth_count,
        time_since_sweep: saved.time_since_sweep,
        total_weight_at_sweep: saved.total_weight_at_sweep,
    };
    let prior = HawkesPrior {
        options,
        history: Default::default(),
        tuning: load_tuning(&saved.tuning)?,
        clock,
        counters,
        excitation,
        influences,
        regime,
        recent_slots: saved
            .recent_clusters
            .into_iter()
            .map(index_to_slot)
            .collect(),
    };
    prior.into_validated(particles)
}

fn load_adaptive_state(saved: v4::AdaptiveState, kernel: &Kernel) -> Result<AdaptiveState> {
    let Kernel::Exponential { decays } = kernel else {
        return Err(Error::Invalid(message!(
            "{} of an adaptive prior must be exponential, got {}",
            parameter("kernel"),
            value(format!("{kernel:?}"))
        )));
    };
    let mut shared = SharedWeights::new(decays);
    shared.totals = saved.totals;
    shared.responsibilities = saved.responsibilities;
    let gap_window = |v4::GapWindow {
                          gap_count,
                          duration,
                      }| GapWindow {
        gap_count,
        duration,
    };
    Ok(AdaptiveState {
        tuning: load_tuning(&saved.tuning)?,
        step_clock: StepClock {
            mean_gap: saved.mean_gap,
            gap_count: saved.gap_count,
            earlier: gap_window(saved.earlier),
            latest: gap_window(saved.latest),
        },
        shared,
        birth_fraction: saved.birth_fraction,
    })
}

/// A cluster's index in the saved list becomes its slot.
fn index_to_slot(cluster_index: u32) -> usize {
    cluster_index as usize
}

fn load_sums(saved: &v4::Prior, particle_count: usize) -> Result<ExcitationSums> {
    let rows = saved
        .clusters
        .iter()
        .flat_map(|cluster| &cluster.excitation);
    let recent = |documents: &v4::RecentDocuments| {
        let counts = documents.count.expand(particle_count)?;
        Ok(RecentDocuments {
            age: documents.age,
            slot: index_to_slot(documents.cluster),
            counts: counts.into_iter().map(|count| count as f64).collect(),
        })
    };
    Ok(ExcitationSums {
        now: saved.elapsed,
        updated_at: saved
            .clusters
            .iter()
            .map(|cluster| cluster.updated_at)
            .collect(),
        table: load_table(rows, particle_count, |sum| sum)?,
        recent: saved.recent.iter().map(recent).collect::<Result<_>>()?,
    })
}

fn load_incoming_links(saved: v4::IncomingLinks) -> IncomingLinks {
    let link = |saved: v4::Link| Link {
        source_slot: saved.live_source.map(index_to_slot),
        source_id: saved.source_id,
        terms: saved.terms.into_iter().map(load_kernel_term).collect(),
    };
    IncomingLinks {
        links: saved.links.into_iter().map(link).collect(),
        background_responsibility: saved.background_responsibility,
        background_exposure: saved.background_exposure,
        updated_at: saved.updated_at,
    }
}

fn load_kernel_term(saved: v4::KernelTerm) -> KernelTerm {
    KernelTerm {
        weight: saved.weight,
        responsibility: saved.responsibility,
        exposure: saved.exposure,
        integrated_mass: saved.integrated_mass,
    }
}
