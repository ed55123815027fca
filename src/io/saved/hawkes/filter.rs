//! Converts a Hawkes filter to and from its saved schema.

use super::filter_v1;
use crate::Result;
use crate::hawkes::{Filter, Named, ParticleState, SavedFilter};
use crate::io::saved::Format;
use crate::io::saved::properties::Properties;

impl Format for Filter {
    type Schema = filter_v1::Filter;

    fn check_savable(&self) -> Result<()> {
        self.model().check_savable()
    }

    fn to_schema(&self) -> filter_v1::Filter {
        filter_v1::Filter {
            process: self.model().to_schema(),
            state: self.to_saved_state().map(|state| filter_v1::State {
                time: state.time,
                excitations: state.excitations,
                jumps: state.jumps,
                particles: state.particles.map(|particles| filter_v1::Particles {
                    log_factors: particles.log_factors,
                    weights: particles.weights,
                    step_end: particles.step_end,
                    step_count: particles.step_count,
                }),
            }),
            properties: Properties::encode(&filter_v1::FilterFields::default()),
        }
    }

    fn from_schema(saved: filter_v1::Filter) -> Result<Filter> {
        saved.properties.decode()?;
        let filter = Filter::new(&Named::from_schema(saved.process)?)?;
        let Some(state) = saved.state else {
            return Ok(filter);
        };
        filter.with_saved_state(SavedFilter {
            time: state.time,
            excitations: state.excitations,
            jumps: state.jumps,
            particles: state.particles.map(|particles| ParticleState {
                log_factors: particles.log_factors,
                weights: particles.weights,
                step_end: particles.step_end,
                step_count: particles.step_count,
            }),
        })
    }
}
