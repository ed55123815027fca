//! The options that every subcommand accepts, and the helpers that depend on them.

use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use cascadence::io::{
    Dates, EventType, InputFiles, Loaded, Platform, ReadOptions, ThreadGaps, Time, TimeScale,
};
use cascadence::{Exec, Message, Result};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::errors::ErrorRenderer;
use crate::output::{TimeFormatter, print_note};

const PROGRESS_STEPS: u64 = 1000;

#[derive(clap::Args)]
#[command(next_help_heading = "General options")]
pub struct GlobalOptions {
    /// Number of worker threads; results do not depend on it [default: one per core]
    #[arg(long, global = true, value_name = "N")]
    threads: Option<usize>,
    /// Map a column role to a column name, as in time=created or user=author.id; in a|b, b is the
    /// fallback where a is empty; records=hits.hits names the records of a JSON page; may be repeated
    #[arg(long = "column", global = true, value_name = "ROLE=NAME", value_parser = parse_column_mapping)]
    columns: Vec<(String, String)>,
    /// Service that the JSON records come from, or none to read them by their field names [default:
    /// detected from the first records]
    #[arg(long, global = true, value_name = "NAME", value_parser = create_platform_parser())]
    platform: Option<Platform>,
    /// Types of a platform's events to read, separated by commas [default: post,reshare,reply]
    #[arg(long, global = true, value_name = "TYPES", value_delimiter = ',', value_parser = create_event_type_parser())]
    event_types: Vec<EventType>,
    /// Skip and count malformed lines, instead of failing at the first
    #[arg(long, global = true)]
    skip_bad_lines: bool,
    /// strftime format of the dates, such as '%m/%d/%Y %H:%M' [default: ISO 8601 and other
    /// unambiguous formats]
    #[arg(long, global = true, value_name = "FORM")]
    date_format: Option<String>,
    /// Time zone of dates without an offset, such as Europe/Paris or +01:00 [default: UTC]
    #[arg(long, global = true, value_name = "ZONE", allow_hyphen_values = true)]
    time_zone: Option<String>,
    /// Character encoding of the input files, such as windows-1252 [default: UTF-8]
    #[arg(long, global = true, value_name = "LABEL")]
    encoding: Option<String>,
    /// Allow a quoted CSV field to span lines that look like data rows
    #[arg(long, global = true)]
    trust_quotes: bool,
    /// In CSV output and event logs, write dates and unix times as ISO 8601 dates in --time-zone
    #[arg(long, global = true)]
    write_dates: bool,
    /// Renders errors with the flags of the running subcommand. Set after parsing.
    #[arg(skip)]
    pub errors: ErrorRenderer,
    #[arg(skip)]
    reported_platforms: Mutex<Vec<Platform>>,
}

fn parse_column_mapping(text: &str) -> Result<(String, String), &'static str> {
    let (role, name) = text.split_once('=').ok_or("expected ROLE=NAME")?;
    Ok((role.trim().into(), name.into()))
}

fn create_platform_parser() -> impl TypedValueParser<Value = Platform> {
    let names = Platform::ALL.iter().map(|platform| platform.name());
    PossibleValuesParser::new(names).try_map(|name| name.parse::<Platform>())
}

fn create_event_type_parser() -> impl TypedValueParser<Value = EventType> {
    let names = EventType::ALL.iter().map(|event_type| event_type.name());
    PossibleValuesParser::new(names).try_map(|name| name.parse::<EventType>())
}

impl GlobalOptions {
    pub fn read_options(&self) -> ReadOptions {
        ReadOptions {
            columns: self.columns.clone(),
            skip_bad_lines: self.skip_bad_lines,
            date_format: self.date_format.clone(),
            time_zone: self.time_zone.clone(),
            encoding: self.encoding.clone(),
            trust_quotes: self.trust_quotes,
            platform: self.platform,
            event_types: self.event_types.clone(),
        }
    }

    /// Parses `text`, the value of `flag`, with the date format and time zone of the input files.
    pub fn parse_time(&self, flag: &str, text: &str) -> Result<Time> {
        let time = Dates::new(&self.read_options())?.parse_time(text);
        time.map_err(|error| error.with_context(flag))
    }

    /// Parses the value of an optional `flag` like [`Self::parse_time`].
    pub fn parse_optional_time(&self, flag: &str, text: &Option<String>) -> Result<Option<Time>> {
        text.as_ref()
            .map(|text| self.parse_time(flag, text))
            .transpose()
    }

    /// Parses the value of `flag` and converts it to `scale`, the time scale of an input file.
    pub fn parse_time_on_scale(&self, scale: TimeScale, flag: &str, text: &str) -> Result<f64> {
        let converted = scale.convert(self.parse_time(flag, text)?);
        converted.map_err(|error| error.with_context(flag))
    }

    pub fn report_first_skip(&self, reason: &Message) {
        print_note(format_args!(
            "skipping {}",
            self.errors.render_message(reason)
        ));
    }

    /// Reports the `platforms` that were detected, unless the user has named one or has been told.
    pub fn report_detected_platforms(&self, platforms: &[Platform]) {
        let mut reported = self
            .reported_platforms
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        for platform in platforms {
            if self.platform.is_none() && !reported.contains(platform) {
                reported.push(*platform);
                print_note(format_args!(
                    "detected --platform {platform}; pass --platform none to read plain JSON"
                ));
            }
        }
    }

    pub fn time_formatter(&self) -> Result<TimeFormatter> {
        let dates = Dates::new(&self.read_options())?;
        Ok(TimeFormatter {
            dates: self.write_dates.then_some(dates),
        })
    }

    /// The value of `--threads`, or 0 for one thread per core.
    pub fn thread_count(&self) -> usize {
        self.threads.unwrap_or(0)
    }

    /// Runs `operation`, with a progress bar if standard error is a terminal.
    pub fn with_progress<T>(&self, operation: impl FnOnce(Exec) -> Result<T>) -> Result<T> {
        let threads = self.thread_count();
        let style = ProgressStyle::with_template("{wide_bar} {percent:>3}% {elapsed}")
            .unwrap_or_else(|_| ProgressStyle::default_bar());
        let bar = ProgressBar::new(PROGRESS_STEPS)
            .with_style(style)
            .with_finish(ProgressFinish::AndClear);
        if bar.is_hidden() {
            return operation(Exec::threads(threads));
        }
        let mut update_bar = |fraction: f64| {
            bar.set_position((fraction * PROGRESS_STEPS as f64) as u64);
            true
        };
        operation(Exec {
            threads,
            progress: Some(&mut update_bar),
        })
    }
}

/// Reports the detected platforms, skipped lines, missing JSON fields and incomplete threads of `loaded`, and returns its data.
pub fn report_skipped_lines<T>(paths: &[PathBuf], loaded: Loaded<T>, globals: &GlobalOptions) -> T {
    let path = InputFiles::new(paths);
    globals.report_detected_platforms(&loaded.platforms);
    if let Some(reason) = &loaded.first_skip_reason {
        globals.report_first_skip(reason);
    }
    report_truncated_files(&loaded);
    match loaded.skipped {
        0 => {}
        1 => print_note(format_args!("{path}: skipped 1 bad line")),
        count => print_note(format_args!("{path}: skipped {count} bad lines")),
    }
    for name in &loaded.unseen {
        print_note(format_args!("{path}: no record has the field {name:?}"));
    }
    if let Some(description) = describe_gaps(loaded.gaps) {
        print_note(format_args!("{path}: {description}"));
    }
    loaded.data
}

/// Describes the nonzero counts of `gaps`, if there are any.
fn describe_gaps(gaps: ThreadGaps) -> Option<String> {
    let format_count = |(count, singular, plural): (u64, &str, &str)| match count {
        0 => None,
        1 => Some(format!("1 {singular}")),
        _ => Some(format!("{count} {plural}")),
    };
    let causes = [
        (
            gaps.missing_root_count,
            "root is missing",
            "roots are missing",
        ),
        (
            gaps.missing_parent_count,
            "event's parent is missing",
            "events' parents are missing",
        ),
        (
            gaps.missing_reply_count,
            "reply is missing",
            "replies are missing",
        ),
    ];
    let causes = Vec::from_iter(causes.into_iter().filter_map(format_count)).join(", ");
    match format_count((
        gaps.incomplete_thread_count,
        "incomplete thread",
        "incomplete threads",
    )) {
        Some(threads) => Some(format!("{threads}: {causes}")),
        None => (!causes.is_empty()).then_some(causes),
    }
}

pub fn report_truncated_files<T>(loaded: &Loaded<T>) {
    for name in &loaded.truncated_files {
        print_note(format_args!(
            "warning: {name} is truncated, so only the rows before that point were read"
        ));
    }
}

/// The `files` of a table followed by a command's `other_inputs`, for `check_outputs`.
pub fn list_inputs<'a>(
    files: &'a [PathBuf],
    other_inputs: &[Option<&'a PathBuf>],
) -> Vec<Option<&'a PathBuf>> {
    files
        .iter()
        .map(Some)
        .chain(other_inputs.iter().copied())
        .collect()
}

/// Returns the indices of `items` in a stable sort by `time`.
pub fn argsort_by_time<T>(items: &[T], time: impl Fn(&T) -> f64) -> Vec<usize> {
    let mut order: Vec<usize> = (0..items.len()).collect();
    order.sort_by(|&a, &b| time(&items[a]).total_cmp(&time(&items[b])));
    order
}
