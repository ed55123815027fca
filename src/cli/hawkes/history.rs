//! The events of an input file, with their observation window and time scale.

use std::path::PathBuf;

use cascadence::hawkes::{Events, Named};
use cascadence::io::{EventLog, InputFiles, Span, TimeScale, read_events};
use cascadence::{Error, Result};

use crate::globals::{GlobalOptions, report_skipped_lines};

/// Parses a positive duration, or 0.
fn parse_resolution(text: &str) -> Result<Span> {
    match text.parse::<f64>() {
        Ok(0.0) => Ok(Span {
            amount: 0.0,
            unit: None,
        }),
        _ => text.parse(),
    }
}

/// The observation window and the time resolution of the events.
#[derive(clap::Args, Default)]
pub struct WindowArgs {
    /// Start of the observation window; earlier events only excite later ones [default: the first event]
    #[arg(long, value_name = "TIME", allow_hyphen_values = true)]
    pub start: Option<String>,
    /// End of the observation window; later events are excluded [default: the last event]
    #[arg(long, value_name = "TIME", allow_hyphen_values = true)]
    pub end: Option<String>,
    /// Step that the times were rounded to, or 0 for exact times [default: detected]
    #[arg(long, value_name = "STEP", value_parser = parse_resolution)]
    pub resolution: Option<Span>,
    /// Comma-separated intervals in which events were not observed, each as START..END [default: detected
    /// by a fit that selects its kernel]
    #[arg(
        long,
        value_name = "INTERVALS",
        value_delimiter = ',',
        allow_hyphen_values = true
    )]
    pub gaps: Vec<String>,
}

/// The events of a file, up to the end of the observation window.
pub struct EventHistory {
    pub log: EventLog,
    pub scale: TimeScale,
    start: f64,
    end: f64,
    resolution: Option<f64>,
    gaps: Vec<[f64; 2]>,
}

/// Returns the name of each dimension of `model`. An unnamed dimension is named by its index.
pub fn list_dimension_names(model: &Named) -> Vec<String> {
    let name = |dimension: usize| {
        let stored_name = model.names.get(dimension).cloned();
        stored_name.unwrap_or_else(|| dimension.to_string())
    };
    (0..model.process.dimensions()).map(name).collect()
}

impl EventHistory {
    /// Reads the events in `paths`. `unit` is the unit of numeric times, in seconds.
    pub fn read(
        paths: &[PathBuf],
        window: &WindowArgs,
        unit: Option<f64>,
        globals: &GlobalOptions,
    ) -> Result<EventHistory> {
        let mut loaded = read_events(InputFiles::new(paths), &globals.read_options())?;
        let log = std::mem::take(&mut loaded.data);
        let scale = log.time_scale(unit);
        let parse_bound = |flag: &str, text: &Option<String>, unbounded: f64| {
            text.as_ref().map_or(Ok(unbounded), |text| {
                globals.parse_time_on_scale(scale, flag, text)
            })
        };
        let resolution = window
            .resolution
            .map(|step| step.in_unit_of_times(scale.unit, log.times.iter().copied()));
        let parse_gap = |text: &String| {
            let (start, end) = text.split_once("..").ok_or_else(|| {
                Error::invalid(format!(
                    "--gaps must have the form START..END, got {text:?}"
                ))
            })?;
            let parse = |time: &str| globals.parse_time_on_scale(scale, "--gaps", time);
            Ok([parse(start)?, parse(end)?])
        };
        let mut history = EventHistory {
            log,
            scale,
            start: parse_bound("--start", &window.start, f64::NEG_INFINITY)?,
            end: parse_bound("--end", &window.end, f64::INFINITY)?,
            resolution: resolution.transpose()?,
            gaps: window.gaps.iter().map(parse_gap).collect::<Result<_>>()?,
        };
        let retained_count = history
            .log
            .times
            .partition_point(|&time| time <= history.end);
        if retained_count < history.log.times.len() {
            history
                .log
                .retain_events(&Vec::from_iter(0..retained_count));
        }
        loaded.skipped += history.remove_outliers(globals.read_options().skip_bad_lines)?;
        report_skipped_lines(paths, loaded, globals);
        Ok(history)
    }

    /// Removes the events with outlier timestamps and returns their count. Unless `may_remove` is set,
    /// the first outlier is an error.
    fn remove_outliers(&mut self, may_remove: bool) -> Result<u64> {
        let outliers = self.events().outlier_indices();
        let Some(&first_outlier) = outliers.first() else {
            return Ok(0);
        };
        if !may_remove {
            let message = format!(
                "the time {} is an outlier, far from all other times; correct it, or pass --start and --end",
                self.log.times[first_outlier]
            );
            return Err(self.log.error_at(first_outlier, message));
        }
        let is_retained = |event: &usize| outliers.binary_search(event).is_err();
        self.log.retain_events(&Vec::from_iter(
            (0..self.log.times.len()).filter(is_retained),
        ));
        Ok(outliers.len() as u64)
    }

    /// Reads events, and validates them against the columns, time unit and dimensions of `model`.
    pub fn read_for_model(
        model: &Named,
        paths: &[PathBuf],
        window: &WindowArgs,
        globals: &GlobalOptions,
    ) -> Result<EventHistory> {
        let process = &model.process;
        let mut history = EventHistory::read(paths, window, process.time_unit(), globals)?;
        let log = &mut history.log;
        if log.has_dates {
            process.check_time_unit(1.0)?;
        }
        let missing_column_error = |column: &str| {
            let file = &log.file;
            Err(Error::invalid(format!(
                "{file} needs the column {column:?}, which the process was fitted with"
            )))
        };
        if process.dimensions() > 1 && log.dimensions.codes.len() < log.times.len() {
            return missing_column_error("dimension");
        }
        let needs_marks = process.mark_effect() != 0.0 || process.marks().threshold.is_some();
        if needs_marks && log.marks.len() < log.times.len() {
            return missing_column_error("mark");
        }
        log.number_dimensions_as(&list_dimension_names(model))?;
        Ok(history)
    }

    pub fn events(&self) -> Events<'_> {
        Events {
            resolution: self.resolution,
            gaps: &self.gaps,
            ..self.log.events(self.start, self.end)
        }
    }

    /// The history of a sequence without events.
    pub fn to_empty_events(&self) -> Events<'_> {
        Events {
            gaps: &self.gaps,
            ..Events::new(&[], self.start, self.end)
        }
    }

    /// Returns one history for each sequence with events, in the order of the sequence names.
    pub fn split_sequences(&self) -> Result<Vec<EventHistory>> {
        let sequences = &self.log.sequences;
        let mut event_indices = vec![Vec::new(); sequences.names.len().max(1)];
        for event in 0..self.log.times.len() {
            event_indices[sequences.codes.get(event).map_or(0, |&code| code as usize)].push(event);
        }
        let select_sequence = |events: &Vec<usize>| {
            let mut log = self.log.select(events);
            log.number_dimensions_as(&self.log.dimensions.names)?;
            Ok(EventHistory {
                log,
                gaps: self.gaps.clone(),
                ..*self
            })
        };
        event_indices.iter().map(select_sequence).collect()
    }
}
