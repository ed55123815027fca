//! Output of cascades as a table of events.

use std::io::{self, Write};

use crate::cascade::data::ANONYMOUS;
use crate::cascade::{Cascade, Dataset};
use crate::table::Dates;
use crate::time::TimeScale;

/// Writes cascades as a CSV table of events. Times are absolute if the publish time is known. Users are
/// written as the hashes of their ids. Count snapshots are written with the columns `start`, `time` and `count`.
/// The column `end` is added if some cascade has its own end of observation.
pub fn write_cascades(dataset: &Dataset, output: impl Write) -> io::Result<()> {
    write_cascades_with(dataset, None, output)
}

/// Like [`write_cascades`], but formats unix seconds with `dates`.
pub fn write_cascades_with(
    dataset: &Dataset,
    dates: Option<&Dates>,
    mut output: impl Write,
) -> io::Result<()> {
    let schema = dataset.input_schema();
    let dates = dates
        .filter(|_| schema.time_scale == TimeScale::UNIX_SECONDS && !schema.has_ages_in_days());
    let format_time = |time: f64| {
        dates
            .and_then(|dates| dates.write(time))
            .unwrap_or_else(|| time.to_string())
    };
    let has_ends = dataset
        .cascades
        .iter()
        .any(|cascade| cascade.end_age.is_some());
    let end_header = if has_ends { ",end" } else { "" };
    let format_end = |cascade: &Cascade| match cascade.end_age {
        Some(age) => format!(",{}", format_time(cascade.published.unwrap_or(0.0) + age)),
        None if has_ends => ",".into(),
        None => String::new(),
    };
    if schema.has_snapshots {
        writeln!(output, "cascade,start,time,count{end_header}")?;
        for (index, cascade) in dataset.cascades.iter().enumerate() {
            let start = cascade.published.unwrap_or(0.0);
            let (start_cell, end_cell) = (format_time(start), format_end(cascade));
            for (age, count) in cascade.snapshots() {
                writeln!(
                    output,
                    "{index},{start_cell},{},{count}{end_cell}",
                    format_time(start + age)
                )?;
            }
        }
        return Ok(());
    }
    writeln!(output, "cascade,user,parent,time{end_header}")?;
    for (index, cascade) in dataset.cascades.iter().enumerate() {
        let start = cascade.published.unwrap_or(0.0);
        let end_cell = format_end(cascade);
        let has_root_row = !cascade.has_virtual_root() && !cascade.lacks_root;
        let post = has_root_row.then_some((cascade.root_user(), None, 0.0));
        for (user, parent, age) in post.into_iter().chain(cascade.reshares()) {
            let [user, parent] = [Some(user), parent].map(format_user);
            writeln!(
                output,
                "{index},{user},{parent},{}{end_cell}",
                format_time(start + age)
            )?;
        }
    }
    Ok(())
}

/// Formats the hash of a user. An absent or anonymous user is an empty cell.
fn format_user(user: Option<u64>) -> String {
    let user = user.filter(|&user| user != ANONYMOUS);
    user.map(|user| format!("u{user:x}")).unwrap_or_default()
}
