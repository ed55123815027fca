//! `cascadence cascade train`.

use std::path::PathBuf;

use cascadence::Result;
use cascadence::cascade::{Dataset, ModelKind, TrainOptions, train_and_validate};
use cascadence::io::{CascadeFormat, Span, Stored, check_outputs};

use super::input::{self, InputArgs, LabelArgs, report_censored_count, report_missing_columns};
use super::settings::{TrainingArgs, model_parser};
use crate::globals::{GlobalOptions, list_inputs};
use crate::output::print_note;
use crate::report::{self, ScoredOn};

#[derive(clap::Args)]
pub struct TrainArgs {
    /// Training cascades: DeepHawkes lines, or a table with the columns cascade and time, and optionally
    /// user and parent for events, or count for snapshots of a counter
    #[arg(required = true)]
    train: Vec<PathBuf>,
    /// Later cascades for early stopping and validation [default: the latest 15% of TRAIN]
    #[arg(long, value_name = "VAL")]
    validation: Option<PathBuf>,
    /// Observation window: the age that predict and evaluate forecast from, in the file's unit or with
    /// a unit such as 1h [default: horizon / 24 for the live model; required for other models]
    #[arg(long, value_name = "W")]
    window: Option<Span>,
    /// Forecast horizon: the maximum age to which growth is forecast
    #[arg(long, value_name = "H")]
    horizon: Span,
    /// File to save the model to
    #[arg(short, long, value_name = "MODEL")]
    output: PathBuf,
    /// A numeric, categorical or text column to use as a covariate; may be repeated
    #[arg(long = "covariate", value_name = "NAME")]
    covariates: Vec<String>,
    /// Model to train
    #[arg(long, value_name = "NAME", value_parser = model_parser())]
    #[arg(default_value = ModelKind::default().name())]
    model: ModelKind,
    #[command(flatten)]
    training: TrainingArgs,
    #[command(flatten)]
    labels: LabelArgs,
    #[command(flatten)]
    input: InputArgs,
}

impl TrainArgs {
    pub fn run(self, globals: &GlobalOptions) -> Result<()> {
        let inputs = list_inputs(
            &self.train,
            &[
                self.validation.as_ref(),
                self.input.covariate_table.as_ref(),
            ],
        );
        check_outputs(&inputs, &[Some(&self.output), self.labels.report.as_ref()])?;
        let data = self.load_dataset(&self.train, globals)?;
        report_missing_columns(&data);
        let validation = self
            .validation
            .as_ref()
            .map(|path| self.load_dataset(std::slice::from_ref(path), globals))
            .transpose()?;
        let options = self.to_options(self.input.unit_seconds().or(data.time_unit));
        let (model, scores) = globals
            .with_progress(|exec| train_and_validate(&data, validation.as_ref(), &options, exec))?;
        model.save(&self.output)?;

        for (name, kind) in model.covariates().iter().zip(model.covariate_kinds()) {
            print_note(format_args!("treating the covariate {name:?} as {kind}"));
        }
        if let Some(step) = model.time_step() {
            print_note(format_args!(
                "treating each time as an interval of length {}, the resolution of the data",
                step / input::get_file_time_unit(&data)
            ));
        }
        input::report_missing_roots(&model, &data);
        let summary = model.summary();
        if self.model != ModelKind::Live {
            report_censored_count(summary.too_recent);
        } else if summary.too_recent > 0 {
            print_note(format_args!(
                "{} cascades are censored before the horizon, and each is used up to its censoring \
                 time; see --observed-until",
                summary.too_recent
            ));
        }
        print_note(format_args!(
            "trained {} on {} cascades; MSLE {:.3} on {} held out",
            self.model.name(),
            summary.train,
            scores.error.msle,
            summary.validation
        ));
        if let Some(path) = &self.labels.report {
            let validation_data = validation.as_ref().unwrap_or(&data);
            report::write_cascade_report(
                path,
                &model,
                &scores,
                ScoredOn::Validation,
                validation_data,
            )?;
        }
        Ok(())
    }

    fn load_dataset(&self, paths: &[PathBuf], globals: &GlobalOptions) -> Result<Dataset> {
        let mut spans = self.window.iter().chain([&self.horizon]);
        let format = CascadeFormat {
            convert_to_seconds: spans.any(|span| span.unit.is_some()),
            covariates: self.covariates.clone(),
            ..self.input.to_format(globals)
        };
        self.labels
            .end
            .apply_censoring(input::read_dataset(paths, &format, globals)?, globals)
    }

    fn to_options(&self, unit: Option<f64>) -> TrainOptions {
        TrainOptions {
            window: self.window.map_or(0.0, |window| window.seconds(unit)),
            horizon: self.horizon.seconds(unit),
            label_from_count: self.labels.label_from_count,
            model: self.model,
            ..self.training.to_options()
        }
    }
}
