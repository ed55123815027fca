//! Conversion between InterRate profiles and their saved schema.

mod v1;
mod v2;

use super::Format;
use super::envelope::Envelope;
use super::properties::Properties;
use crate::error::message;
use crate::interaction::interrate::{EntityPair, InteractionProfile, ProfileUncertainty};
use crate::interaction::{Basis, InterRate, InterRateOptions, names};
use crate::validate::validate_length;
use crate::{Error, Result};

impl Format for InterRate {
    type Schema = v2::InterRate;

    fn to_schema(&self) -> v2::InterRate {
        let options = &self.options;
        let model = v1::InterRate {
            basis: match options.basis {
                Basis::Smooth | Basis::Bumps => v1::Basis::Bumps,
                Basis::Exponential => v1::Basis::Exponential,
            },
            max_gap: options.max_gap,
            burn_in: options.burn_in,
            entities: names::to_list(&self.entities),
            rates: self.rates.clone(),
            profiles: self.profiles.iter().map(encode_profile).collect(),
        };
        let encode_uncertainty = |profile: &InteractionProfile| {
            let ProfileUncertainty { intervals, q_value } = profile.uncertainty.clone()?;
            Some(v2::Uncertainty { intervals, q_value })
        };
        let is_smooth = options.basis == Basis::Smooth;
        v2::InterRate {
            model,
            uncertainties: self.profiles.values().map(encode_uncertainty).collect(),
            properties: Properties::encode(&v2::InterRateProperties {
                false_discovery_rate: is_smooth.then_some(options.false_discovery_rate),
            }),
        }
    }

    fn from_schema(saved: v2::InterRate) -> Result<InterRate> {
        let model = saved.model;
        let mut options = InterRateOptions {
            basis: match model.basis {
                v1::Basis::Bumps => Basis::Bumps,
                v1::Basis::Exponential => Basis::Exponential,
            },
            max_gap: model.max_gap,
            burn_in: model.burn_in,
            ..InterRateOptions::default()
        };
        if let Some(false_discovery_rate) = saved.properties.decode()?.false_discovery_rate {
            options.basis = Basis::Smooth;
            options.false_discovery_rate = false_discovery_rate;
        }
        validate_length(
            "uncertainties",
            saved.uncertainties.len(),
            model.profiles.len(),
        )?;
        let profiles = (model.profiles.into_iter().zip(saved.uncertainties))
            .map(|(profile, uncertainty)| decode_profile(profile, uncertainty))
            .collect::<Result<_>>()?;
        InterRate::new(
            options,
            names::from_list(model.entities)?,
            model.rates,
            profiles,
        )
    }

    fn decode(file: &Envelope) -> Result<v2::InterRate> {
        match file.version {
            1 => Ok(file.decode::<v1::InterRate>()?.into()),
            _ => file.decode(),
        }
    }
}

fn encode_profile((pair, profile): (&EntityPair, &InteractionProfile)) -> v1::Profile {
    v1::Profile {
        entity: pair.entity,
        earlier: pair.earlier,
        probabilities_and_level: [&profile.probabilities[..], &[profile.level]].concat(),
    }
}

fn decode_profile(
    saved: v1::Profile,
    uncertainty: Option<v2::Uncertainty>,
) -> Result<(EntityPair, InteractionProfile)> {
    let pair = EntityPair {
        entity: saved.entity,
        earlier: saved.earlier,
    };
    let mut probabilities = saved.probabilities_and_level;
    let level = probabilities.pop().ok_or_else(|| {
        Error::invalid(message!(
            "{} must not be empty, got length {}",
            parameter("probabilities_and_level"),
            value(0)
        ))
    })?;
    Ok((
        pair,
        InteractionProfile {
            probabilities,
            level,
            uncertainty: uncertainty.map(|v2::Uncertainty { intervals, q_value }| {
                ProfileUncertainty { intervals, q_value }
            }),
        },
    ))
}
