//! `cascadence cascade monitor`.

mod idle;
mod lines;
mod session;
mod settings;
mod status;

pub use status::StatusArgs;

use std::path::PathBuf;

use cascadence::cascade::{Model, Monitor, MonitorOptions};
use cascadence::io::{
    CascadeFeed, CascadeFeedBuilder, CascadeFormat, FeedItem, InputFiles, Loaded, Stored,
    check_outputs,
};
use cascadence::{Error, Result};

use super::input::InputArgs;
use crate::globals::{GlobalOptions, list_inputs, report_truncated_files};
use crate::output::print_note;
use crate::resumable::{ReplayCursor, SharedSession, StateArgs, lock_state_file};
use session::{MonitorSession, Outputs};
use settings::SettingArgs;

#[derive(clap::Args)]
pub struct MonitorArgs {
    /// Model file from cascade train; with --resume, it replaces the model in the state
    model: PathBuf,
    /// Events or count snapshots, as for cascade train; - or a pipe is processed line by line
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    settings: SettingArgs,
    #[command(flatten)]
    state: StateArgs,
    /// Write a self-contained HTML report of the ranking and the scores, at each checkpoint and at the end
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    #[command(flatten)]
    input: InputArgs,
}

impl MonitorArgs {
    pub fn run(self, globals: &GlobalOptions) -> Result<()> {
        self.validate_paths()?;
        let _lock = self
            .state
            .save
            .as_deref()
            .map(lock_state_file)
            .transpose()?;
        let model = Model::load(&self.model)?;
        let format = self.input.to_format(globals);
        let monitor = self.create_monitor(model, &format)?;
        lines::validate_kept_names(&monitor)?;
        let is_pipe = InputFiles::new(&self.files).has_pipe();
        let is_streamed = is_pipe || self.is_sorted_by_time(&monitor, &format)?;
        let replay = self.state.create_replay_cursor(monitor.row_count());
        let outputs = Outputs {
            state_file: self.state.create_state_file(),
            report_path: self.report.clone(),
            time_formatter: globals.time_formatter()?,
        };
        let feed_builder = CascadeFeedBuilder::new(&format, &monitor)?;
        let session = MonitorSession::new(monitor, outputs, globals.thread_count());
        self.state
            .run_session(session, is_pipe, self.report.is_some(), globals, |shared| {
                let feed = feed_builder.open(InputFiles::new(&self.files))?;
                globals.report_detected_platforms(feed.platform().as_slice());
                shared.lock().start()?;
                if is_pipe {
                    idle::spawn_idle_thread(shared, globals.errors.clone());
                }
                let mut consumer = Consumer {
                    globals,
                    refresh_error: None,
                };
                let loaded = match is_streamed {
                    true => consumer.process_in_input_order(feed, replay, shared),
                    false => consumer.process_in_time_order(feed, replay, &mut shared.lock()),
                };
                consumer.refresh_error.map_or(Ok(()), Err)?;
                let loaded = loaded?;
                report_truncated_files(&loaded);
                for name in &loaded.unseen {
                    print_note(format_args!("no record has the field {name:?}"));
                }
                Ok(())
            })
    }

    /// Fails if an output would overwrite an input, except that `--save` may replace `--resume`.
    fn validate_paths(&self) -> Result<()> {
        let inputs = list_inputs(
            &self.files,
            &[Some(&self.model), self.input.covariate_table.as_ref()],
        );
        check_outputs(&inputs, &[self.state.save.as_ref(), self.report.as_ref()])?;
        check_outputs(&[self.state.resume.as_ref()], &[self.report.as_ref()])
    }

    fn create_monitor(&self, model: Model, format: &CascadeFormat) -> Result<Monitor> {
        let Some(path) = &self.state.resume else {
            let options = self
                .settings
                .apply_to(&MonitorOptions::default(), &model, format)?;
            return Monitor::new(model, options);
        };
        let mut monitor = Monitor::load(path)?;
        if model.to_bytes()? != monitor.model().to_bytes()? {
            monitor.replace_model(model)?;
            print_note(format_args!(
                "{} replaces the model in {}, so the scores start again",
                self.model.display(),
                path.display()
            ));
        }
        monitor.set_options(self.settings.apply_to(
            monitor.options(),
            monitor.model(),
            format,
        )?)?;
        Ok(monitor)
    }

    /// Whether the rows of the files that will be processed are in order of time, up to the first error.
    fn is_sorted_by_time(&self, monitor: &Monitor, format: &CascadeFormat) -> Result<bool> {
        let mut replay = self.state.create_replay_cursor(monitor.row_count());
        let mut previous_time = f64::NEG_INFINITY;
        let feed = CascadeFeedBuilder::new(format, monitor)?.open(InputFiles::new(&self.files))?;
        let result = feed.for_each_row(|item| match item {
            _ if replay.skip_row() => Ok(()),
            FeedItem::Row(row) if !row.is_embedded() => {
                let is_in_order = std::mem::replace(&mut previous_time, row.time) <= row.time;
                is_in_order.then_some(()).ok_or(Error::Cancelled)
            }
            _ => Ok(()),
        });
        Ok(!matches!(result, Err(Error::Cancelled)))
    }
}

/// Passes the items of a feed to the session.
struct Consumer<'a> {
    globals: &'a GlobalOptions,
    /// The failure of a refresh, which the reader must neither attribute to a line nor skip.
    refresh_error: Option<Error>,
}

impl Consumer<'_> {
    fn process_in_input_order(
        &mut self,
        feed: CascadeFeed,
        mut replay: ReplayCursor,
        shared: &SharedSession<MonitorSession>,
    ) -> Result<Loaded<()>> {
        let loaded = feed.for_each_row(|item| match replay.skip_row() {
            true => Ok(()),
            false => self.process_item(&item, &mut shared.lock()),
        })?;
        replay.validate_end()?;
        Ok(loaded)
    }

    /// A part of the sorted rows is no prefix of the input, so the state is saved only if all were processed.
    fn process_in_time_order(
        &mut self,
        feed: CascadeFeed,
        mut replay: ReplayCursor,
        session: &mut MonitorSession,
    ) -> Result<Loaded<()>> {
        let result = feed.for_each_row_by_time(
            || replay.skip_row(),
            |item| self.process_item(&item, session),
        );
        let loaded = result.inspect_err(|_| session.mark_inconsistent())?;
        replay.validate_end()?;
        Ok(loaded)
    }

    fn process_item(&mut self, item: &FeedItem, session: &mut MonitorSession) -> Result<()> {
        if let FeedItem::Skipped(Some(reason)) = item {
            self.globals.report_first_skip(reason);
        }
        session.push_item(item)?;
        session.write_due_refreshes().map_err(|error| {
            self.refresh_error = Some(error);
            Error::Cancelled
        })
    }
}
