//! `cascadence stream cluster`.

use std::path::PathBuf;

use cascadence::io::{Feed, FeedRow, InputFiles, Loaded, Stored, check_outputs};
use cascadence::stream::{Batch, Clusterer};
use cascadence::{Error, Result};

use super::assignments::{AssignmentRow, AssignmentWriter};
use super::session::OnlineSession;
use super::settings::ClustererArgs;
use super::summaries::{SummaryArgs, SummaryRecorder};
use crate::globals::{
    GlobalOptions, argsort_by_time, list_inputs, report_skipped_lines, report_truncated_files,
};
use crate::resumable::{ReplayCursor, SharedSession, StateArgs, lock_state_file};

#[derive(clap::Args)]
pub struct ClusterArgs {
    /// CSV or JSON with time and text, or lines of a time, a tab and words; - or a pipe is processed
    /// line by line
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Assign each document using only earlier ones, as for a pipe, --save and --resume [default:
    /// refine the assignments using the whole file]
    #[arg(long)]
    online: bool,
    /// Copy this input column to the output, like id; may be repeated
    #[arg(long, value_name = "COLUMN")]
    keep: Vec<String>,
    #[command(flatten)]
    clusterer_args: ClustererArgs,
    #[command(flatten)]
    state: StateArgs,
    #[command(flatten)]
    summaries: SummaryArgs,
}

impl ClusterArgs {
    pub fn run(self, globals: &GlobalOptions) -> Result<()> {
        self.validate_paths()?;
        if self.online || self.state.is_stateful() || self.is_pipe() {
            self.run_online(globals)
        } else {
            self.run_refined(globals)
        }
    }

    fn is_pipe(&self) -> bool {
        InputFiles::new(&self.files).has_pipe()
    }

    fn open_feed(&self, globals: &GlobalOptions) -> Result<Feed> {
        let feed = Feed::open(
            InputFiles::new(&self.files),
            &globals.read_options(),
            &self.keep,
        )?;
        globals.report_detected_platforms(feed.platform().as_slice());
        Ok(feed)
    }

    fn run_refined(&self, globals: &GlobalOptions) -> Result<()> {
        let mut batch = Batch::new(self.clusterer_args.to_options(globals)?)?;
        let feed = self.open_feed(globals)?;
        let passthrough_names = feed.passed().to_vec();
        let mut recorder = SummaryRecorder::new(self.summaries.clone(), globals.time_formatter()?)?;
        let mut times = Vec::new();
        let mut rows = Vec::new();
        let loaded = self.for_each_row(feed, ReplayCursor::new(0), |row| {
            if let Some(document) = &row.document {
                recorder.record_time_unit(&row);
                document.add_to(&mut batch)?;
                times.push(document.time);
            }
            rows.push((row.document.is_some(), row.passed));
            Ok(())
        })?;
        report_skipped_lines(&self.files, loaded, globals);

        let refined = batch.refine();
        let unit = recorder.time_unit();
        let mut assignments = (0..times.len()).map(|index| AssignmentRow {
            time: times[index],
            unit,
            cluster: refined.clusters()[index],
            probability: refined.probabilities()[index],
        });
        let print_result = AssignmentWriter::start(&passthrough_names, globals.time_formatter()?)
            .and_then(|mut writer| {
                for (has_document, passed) in rows {
                    writer.write_row(has_document.then(|| assignments.next()).flatten(), passed)?;
                }
                writer.flush()
            });
        if self.summaries.has_outputs() {
            for index in argsort_by_time(&times, |&time| time) {
                recorder.record_assignment(times[index], refined.clusters()[index]);
            }
            let mut events = Vec::new();
            let clusterer = refined.replay(|event| events.push(event));
            events
                .iter()
                .try_for_each(|event| recorder.record_event(event))?;
            recorder.write_summaries(&clusterer)?;
        }
        print_result
    }

    fn run_online(&self, globals: &GlobalOptions) -> Result<()> {
        let _lock = self
            .state
            .save
            .as_deref()
            .map(lock_state_file)
            .transpose()?;
        let clusterer = self.create_clusterer(globals)?;
        let replay = self.state.create_replay_cursor(clusterer.rows());
        let recorder = SummaryRecorder::new(self.summaries.clone(), globals.time_formatter()?)?;
        let session = OnlineSession::new(clusterer, recorder, self.state.create_state_file());
        let (is_pipe, has_summaries) = (self.is_pipe(), self.summaries.has_outputs());
        self.state
            .run_session(session, is_pipe, has_summaries, globals, |shared| {
                let feed = self.open_feed(globals)?;
                if is_pipe {
                    self.assign_streaming(feed, replay, shared, globals)
                } else {
                    self.assign_file(feed, replay, shared, globals)
                }
            })
    }

    fn assign_streaming(
        &self,
        feed: Feed,
        replay: ReplayCursor,
        shared: &SharedSession<OnlineSession>,
        globals: &GlobalOptions,
    ) -> Result<()> {
        shared.lock().start(feed.passed())?;
        let loaded = self.for_each_row(feed, replay, |row| {
            row.skip_reason
                .iter()
                .for_each(|reason| globals.report_first_skip(reason));
            let mut session = shared.lock();
            session.process_row(row)?;
            session.flush()
        })?;
        report_truncated_files(&loaded);
        Ok(())
    }

    /// Assigns the rows in time order, and prints them in file order. If those orders differ, the
    /// session stays locked throughout, so that no partial state is saved.
    fn assign_file(
        &self,
        feed: Feed,
        replay: ReplayCursor,
        shared: &SharedSession<OnlineSession>,
        globals: &GlobalOptions,
    ) -> Result<()> {
        let passthrough_names = feed.passed().to_vec();
        let mut rows = Vec::new();
        let loaded = self.for_each_row(feed, replay, |row| {
            row.skip_reason
                .iter()
                .for_each(|reason| globals.report_first_skip(reason));
            rows.push(row.into_owned());
            Ok(())
        })?;
        report_truncated_files(&loaded);
        shared.lock().start(&passthrough_names)?;

        let get_time = |row: &FeedRow| row.document.as_ref().map(|document| document.time);
        if rows.iter().filter_map(get_time).is_sorted() {
            return rows
                .into_iter()
                .try_for_each(|row| shared.lock().process_row(row));
        }
        let mut session = shared.lock();
        let mut assignments = vec![None; rows.len()];
        for index in argsort_by_time(&rows, |row| get_time(row).unwrap_or(0.0)) {
            assignments[index] = session.assign_row(&rows[index])?;
        }
        session.write_rows(
            assignments
                .into_iter()
                .zip(rows.into_iter().map(|row| row.passed)),
        )
    }

    /// Fails if an output would overwrite an input, except that `--save` may replace `--resume`.
    fn validate_paths(&self) -> Result<()> {
        let inputs = list_inputs(&self.files, &self.clusterer_args.input_paths());
        let mut outputs = self.summaries.output_paths().to_vec();
        outputs.push(self.state.save.as_ref());
        check_outputs(&inputs, &outputs)?;
        check_outputs(
            &[self.state.resume.as_ref()],
            &self.summaries.output_paths(),
        )
    }

    fn create_clusterer(&self, globals: &GlobalOptions) -> Result<Clusterer> {
        let Some(path) = &self.state.resume else {
            return Clusterer::new(self.clusterer_args.to_options(globals)?);
        };
        let clusterer = Clusterer::load(path)?;
        self.clusterer_args
            .validate_resumed(clusterer.options(), globals)?;
        Ok(clusterer)
    }

    /// Calls `on_row` for each row that `replay` does not skip.
    /// Fails at the first document if its time does not suit `--ahead`.
    fn for_each_row(
        &self,
        feed: Feed,
        mut replay: ReplayCursor,
        mut on_row: impl FnMut(FeedRow) -> Result<()>,
    ) -> Result<Loaded<bool>> {
        let mut ahead_result = None;
        let loaded = feed.each_row(|row| {
            if replay.skip_row() {
                return Ok(());
            }
            if row.document.is_some() {
                let result =
                    ahead_result.get_or_insert_with(|| self.summaries.validate_ahead(&row));
                // The flag is at fault, so the reader must neither report nor skip this line.
                if result.is_err() {
                    return Err(Error::Cancelled);
                }
            }
            on_row(row)
        });
        ahead_result.transpose()?;
        let loaded = loaded?;
        replay.validate_end()?;
        Ok(loaded)
    }
}
