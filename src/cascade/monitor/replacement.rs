//! Replacement of a monitor's model.

use super::live_cascade::ScoringState;
use super::scorer::Scorer;
use super::state::{Monitor, validate_model};
use crate::cascade::forecast::{ForecastOptions, Model};
use crate::error::ensure;
use crate::{Exec, Result};

impl Monitor {
    /// Replaces the model, as after retraining. The live cascades and their alerts are retained. The scores,
    /// the recalibration and the drift test start again. A new covariate is missing in the earlier rows.
    pub fn replace_model(&mut self, model: Model) -> Result<()> {
        validate_model(&model)?;
        self.options.validate(&model)?;
        ensure!(
            model.reads_snapshots() == self.model.reads_snapshots(),
            "{} must be trained on {}, like the monitor's previous model",
            parameter("model"),
            text(if self.model.reads_snapshots() {
                "count snapshots"
            } else {
                "events"
            })
        );
        let (previous_unit, unit) = (
            self.model.seconds_per_age_unit(),
            model.seconds_per_age_unit(),
        );
        ensure!(
            self.row_count == 0 || previous_unit == unit,
            "{} must count ages in the same unit as the monitor's previous model",
            parameter("model")
        );
        let mut replaced = Monitor {
            model,
            scorer: Scorer::default(),
            ..self.clone()
        };
        replaced
            .store
            .remap_covariates(&self.model.covariates(), &replaced.model.covariates());
        replaced.scorer.start_time = self.time();
        for cascade in replaced.store.cascades.values_mut() {
            if matches!(cascade.scoring, ScoringState::Issued(_)) {
                cascade.scoring = ScoringState::Excluded;
            }
        }
        replaced
            .forecast(
                &ForecastOptions {
                    top: Some(1),
                    ..Default::default()
                },
                Exec::threads(1),
            )
            .map_err(|error| error.with_context("the new model cannot read the live cascades"))?;
        *self = replaced;
        Ok(())
    }
}
