//! Converts a Hawkes process to and from its saved schema.

mod filter;
mod filter_v1;
mod upgrade;
pub mod v1;
mod v2;
mod v3;

use super::properties::Properties;
use super::{Envelope, Format};
use crate::Result;
use crate::error::ensure;
use crate::hawkes::{
    Hawkes, Kernel, LatentBaseline, LocalClock, MarkLaw, Marks, Named, Profile, ProfileParts,
};
use crate::time::TimeScale;

impl Format for Named {
    type Schema = v3::Process;

    fn check_savable(&self) -> Result<()> {
        ensure!(
            !self.process.is_unfinished(),
            Numerical: "{} cannot be saved because its fit did not converge; increase {}",
            parameter("process"),
            setting("max_iterations")
        );
        Ok(())
    }

    fn to_schema(&self) -> v3::Process {
        let process = &self.process;
        let parameter_sets = || std::iter::once(process).chain(process.draws());
        let mut fields = v3::ProcessFields {
            time_zone: process.profile(0).time_zone().map(String::from),
            gaps: process.gaps().to_vec(),
            ..v3::ProcessFields::default()
        };
        if parameter_sets().any(|set| set.latent().is_some()) {
            fields.latent = parameter_sets()
                .map(|set| set.latent().map(save_latent))
                .collect();
        }
        v3::Process {
            parameters: v2::Process {
                estimate: save_parameters(process),
                draws: process.draws().iter().map(save_parameters).collect(),
                marks: save_marks(process.marks()),
                time_unit: process.time_scale().unit,
                has_unix_times: process.time_scale().is_calendar,
                names: self.names.clone(),
            },
            properties: Properties::encode(&fields),
        }
    }

    fn from_schema(saved: v3::Process) -> Result<Named> {
        let fields = saved.properties.decode()?;
        let saved = saved.parameters;
        let marks = load_marks(saved.marks);
        let clock = match &fields.time_zone {
            Some(time_zone) => LocalClock::new(time_zone, saved.time_unit.unwrap_or(1.0))?,
            None => LocalClock::UTC,
        };
        let mut latents = fields.latent.into_iter();
        let mut load = |parameters| {
            load_parameters(parameters, marks.clone(), &clock)?
                .with_latent(latents.next().flatten().map(load_latent))
        };
        let estimate = load(saved.estimate)?.with_gaps(fields.gaps)?;
        let draws = saved.draws.into_iter().map(load).collect::<Result<_>>()?;
        let time_scale = TimeScale {
            unit: saved.time_unit,
            is_calendar: saved.has_unix_times,
        };
        Ok(Named {
            process: estimate.with_fit(time_scale, draws)?,
            names: saved.names,
        })
    }

    fn decode(file: &Envelope) -> Result<v3::Process> {
        match file.version {
            1 => Ok(upgrade::to_v3(upgrade::to_v2(file.decode()?))),
            2 => Ok(upgrade::to_v3(file.decode()?)),
            _ => file.decode(),
        }
    }
}

fn save_latent(latent: LatentBaseline) -> v3::LatentBaseline {
    v3::LatentBaseline {
        deviation: latent.deviation,
        time_scale: latent.time_scale,
        step: latent.step,
    }
}

fn load_latent(saved: v3::LatentBaseline) -> LatentBaseline {
    LatentBaseline {
        deviation: saved.deviation,
        time_scale: saved.time_scale,
        step: saved.step,
    }
}

fn save_parameters(process: &Hawkes) -> v2::Parameters {
    v2::Parameters {
        baseline: process.baseline().to_vec(),
        profiles: process.profiles().iter().map(save_profile).collect(),
        weights: process.weights().to_vec(),
        kernel: save_kernel(process.kernel()),
        mark_effect: process.mark_effect(),
        tail_slope: process.marks().law.tail_slope().unwrap_or(0.0),
    }
}

fn load_parameters(saved: v2::Parameters, mut marks: Marks, clock: &LocalClock) -> Result<Hawkes> {
    let load_profile = |profile| load_profile(profile, clock);
    marks.law = marks.law.with_tail_slope(saved.tail_slope);
    Hawkes::new(saved.baseline, saved.weights, load_kernel(saved.kernel))?
        .with_mark_effect(saved.mark_effect)?
        .with_marks(marks)?
        .with_profiles(saved.profiles.into_iter().map(load_profile).collect())
}

fn save_profile(profile: &Profile) -> v2::Profile {
    v2::Profile {
        day: profile.cycle().day,
        daily: profile.daily().to_vec(),
        weekly: profile.weekly().to_vec(),
        day_start: profile.cycle().day_start as i64,
        breaks: profile.breaks().to_vec(),
        levels: profile.levels().to_vec(),
    }
}

fn load_profile(saved: v2::Profile, clock: &LocalClock) -> ProfileParts {
    ProfileParts {
        clock: clock.clone(),
        day: saved.day,
        day_start: saved.day_start as isize,
        daily: saved.daily,
        weekly: saved.weekly,
        breaks: saved.breaks,
        levels: saved.levels,
    }
}

fn save_marks(marks: &Marks) -> v2::Marks {
    let law = match marks.law {
        MarkLaw::Unknown => v2::MarkLaw::Unknown,
        MarkLaw::GutenbergRichter { min, step, .. } => v2::MarkLaw::GutenbergRichter { min, step },
        MarkLaw::Pareto { min, .. } => v2::MarkLaw::Pareto { min },
        MarkLaw::Empirical(ref marks) => v2::MarkLaw::Empirical {
            marks: marks.to_vec(),
        },
    };
    v2::Marks {
        law,
        reference: marks.reference,
        power_floor: marks.power_floor,
        ceiling: marks.ceiling,
        threshold: marks.threshold,
    }
}

/// Sets the tail slope to 0. [`load_parameters`] then sets that of each parameter set.
fn load_marks(saved: v2::Marks) -> Marks {
    let law = match saved.law {
        v2::MarkLaw::Unknown => MarkLaw::Unknown,
        v2::MarkLaw::GutenbergRichter { min, step } => MarkLaw::GutenbergRichter {
            min,
            step,
            b_value: 0.0,
        },
        v2::MarkLaw::Pareto { min } => MarkLaw::Pareto { min, index: 0.0 },
        v2::MarkLaw::Empirical { marks } => MarkLaw::Empirical(marks.into()),
    };
    Marks {
        law,
        reference: saved.reference,
        power_floor: saved.power_floor,
        ceiling: saved.ceiling,
        threshold: saved.threshold,
    }
}

pub fn save_kernel(kernel: &Kernel) -> v1::Kernel {
    match kernel.clone() {
        Kernel::Exponential { decays } => v1::Kernel::Exponential { decays },
        Kernel::Gaussian { means, sigmas } => v1::Kernel::Gaussian { means, sigmas },
        Kernel::PowerLaw { offset, exponent } => v1::Kernel::PowerLaw { offset, exponent },
    }
}

pub fn load_kernel(saved: v1::Kernel) -> Kernel {
    match saved {
        v1::Kernel::Exponential { decays } => Kernel::Exponential { decays },
        v1::Kernel::Gaussian { means, sigmas } => Kernel::Gaussian { means, sigmas },
        v1::Kernel::PowerLaw { offset, exponent } => Kernel::PowerLaw { offset, exponent },
    }
}
