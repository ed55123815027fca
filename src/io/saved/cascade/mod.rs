//! Conversion between a cascade model and its schema.

mod input_profile;
mod load;
mod load_live;
mod load_members;
mod save;
mod save_live;
mod save_members;
mod upgrade;
mod v1;
mod v4;
mod v5;

use super::Format;
use super::envelope::Envelope;
use super::properties::Properties;
use crate::Result;
use crate::cascade::Model;
use crate::cascade::forecast::Engine;

impl Format for Model {
    type Schema = v5::Model;

    fn to_schema(&self) -> v5::Model {
        let parameters = v4::Model {
            input_schema: save::save_input_schema(self.summary().input_schema),
            family: match &self.engine {
                Engine::Window(window_model) => {
                    v4::Family::Window(save::save_window_model(self, window_model).into())
                }
                Engine::Live(live) => {
                    v4::Family::Live(save_live::save_live_model(self, live).into())
                }
            },
        };
        let mut properties = v5::ModelProperties {
            has_snapshots: self.reads_snapshots(),
            input: input_profile::InputProperties::from_summary(self.summary()),
            ..Default::default()
        };
        if let Engine::Live(live) = &self.engine {
            save_live::save_live_properties(live, &mut properties);
        }
        v5::Model {
            parameters,
            properties: Properties::encode(&properties),
        }
    }

    fn from_schema(schema: v5::Model) -> Result<Model> {
        let saved = schema.parameters;
        let mut input_schema = load::load_input_schema(saved.input_schema);
        let properties = schema.properties.decode()?;
        input_schema.has_snapshots = properties.has_snapshots;
        input_schema.grid = properties.input.load_grid()?;
        let model = match saved.family {
            v4::Family::Window(saved) => load::load_window_model(*saved, input_schema),
            v4::Family::Live(saved) => {
                load_live::load_live_model(*saved, input_schema, &properties)
            }
        };
        Ok(model?.with_input_profile(properties.input.into_profile()))
    }

    fn decode(file: &Envelope) -> Result<v5::Model> {
        match file.version {
            1 => upgrade::upgrade_v1_to_v4(file.decode()?).map(Into::into),
            4 => file.decode::<v4::Model>().map(Into::into),
            _ => file.decode(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Exec;
    use crate::cascade::{Dataset, ModelKind, SimulateOptions, TrainOptions, simulate, train};

    fn train_linear_model() -> (Model, Dataset) {
        let data = simulate(&SimulateOptions {
            cascades: 40,
            ..Default::default()
        })
        .unwrap();
        let options = TrainOptions {
            model: ModelKind::FeaturesLinear,
            ..TrainOptions::new(3600.0, 86_400.0)
        };
        (
            train(&data, None, &options, Exec::threads(1)).unwrap(),
            data,
        )
    }

    fn get_window_model(saved: &mut v5::Model) -> &mut v4::window::Model {
        let v4::Family::Window(model) = &mut saved.parameters.family else {
            panic!("expected a single-window model")
        };
        model
    }

    #[test]
    fn predictions_are_invariant_to_the_saved_feature_order() {
        let (model, data) = train_linear_model();
        let mut schema = model.to_schema();
        let saved = get_window_model(&mut schema);
        saved.features.reverse();
        let last_index = saved.features.len() - 1;
        let v4::window::Member::Linear(member) = &mut saved.members[0] else {
            panic!("expected a linear member")
        };
        for regression in [
            member,
            &mut saved.linear,
            &mut saved.size_baseline,
            &mut saved.interval.scale_regression,
        ] {
            for term in &mut regression.terms {
                term.feature_index = last_index - term.feature_index;
            }
        }
        let reordered = Model::from_schema(schema).unwrap();
        let predict = |model: &Model| model.predict(&data.cascades, Exec::threads(1)).unwrap();
        assert_eq!(predict(&reordered), predict(&model));
    }

    #[test]
    fn unknown_feature_is_named_in_the_error() {
        let (model, _) = train_linear_model();
        let mut schema = model.to_schema();
        let saved = get_window_model(&mut schema);
        saved.features[3].name = "phase_of_moon".into();
        let message = Model::from_schema(schema).unwrap_err().to_string();
        assert!(
            message.contains("phase_of_moon") && message.contains("upgrade"),
            "{message}"
        );
    }
}
