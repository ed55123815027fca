//! The DeepHawkes format: one line for each cascade, with its id, root, publish time, count and paths
//! separated by tabs.

use super::format::CascadeFormat;
use crate::cascade::{Cascade, Dataset, PathTree};
use crate::error::message;
use crate::io::clocks;
use crate::io::source::{LineSource, split_tab_fields};
use crate::table::{Cell, Dates, format_id, parse_number, strip_zero_fraction, validate_count};
use crate::time::TimeScale;
use crate::{Error, Result};

struct ParsedLine {
    cascade: Cascade,
    /// Whether the publish time was a date.
    has_date: bool,
}

pub fn is_line(line: &str) -> bool {
    let paths = line.split('\t').nth(4);
    paths.is_some_and(|paths| paths.contains(':'))
}

pub fn read_lines(source: &mut LineSource, format: &CascadeFormat) -> Result<Dataset> {
    let mut cascades = Vec::new();
    let mut has_dates = false;
    let dates = source.context.dates.clone();
    let time_unit = format
        .time_unit
        .or(format.convert_to_seconds.then_some(1.0));
    source.for_each_line(|_, line| {
        let parsed = parse_line(line, format.virtual_root.as_deref(), time_unit, &dates)?;
        has_dates |= parsed.has_date;
        cascades.push(parsed.cascade);
        Ok(())
    })?;
    // Publish times are unix seconds regardless of the unit of the paths' times. Other numbers in that
    // column carry no information.
    let publish_times: Vec<f64> = cascades
        .iter()
        .filter_map(|cascade| cascade.published)
        .collect();
    if !has_dates && !clocks::are_unix_times(&publish_times) {
        clocks::set_time_scale(&mut cascades, TimeScale::default());
        for cascade in &mut cascades {
            cascade.published = None;
        }
    }
    if time_unit.is_none() {
        clocks::detect_ages_in_days(&mut cascades);
    }
    Ok(Dataset {
        cascades,
        time_unit,
        observed_until: None,
    })
}

/// Applies the rules for a table's ids: `12.0` is the id `12`, and one that has lost digits is an error.
fn normalize_node_id(id: &str) -> Result<&str> {
    format_id(&Cell::Text(id))?;
    Ok(strip_zero_fraction(id))
}

fn parse_line(
    line: &str,
    virtual_root: Option<&str>,
    time_unit: Option<f64>,
    dates: &Dates,
) -> Result<ParsedLine> {
    let fields = split_tab_fields(line);
    let [id, root, published, final_size, paths] = fields[..] else {
        return Err(Error::Invalid(message!(
            "{} fields where 5 are needed: id, root, publish time, count, paths",
            value(fields.len())
        )));
    };
    format_id(&Cell::Text(id))?;
    let published = dates
        .parse_time(published)
        .map_err(|error| error.with_context("the publish time"))?;
    let final_size = parse_number(final_size)
        .and_then(validate_count)
        .map_err(|error| error.with_context("the count"))?;
    let root = normalize_node_id(root).map_err(|error| error.with_context("the root"))?;
    let mut tree = PathTree::new(root, virtual_root.map(strip_zero_fraction));
    for event in paths.split_ascii_whitespace() {
        let describe_path = || message!("the path {}", quoted_value(event));
        let Some((path, age)) = event.rsplit_once(':') else {
            return Err(Error::Invalid(message!(
                "{} has no :time",
                nested(&describe_path())
            )));
        };
        parse_number(age)
            .and_then(|age| clocks::convert_to_seconds(age, time_unit))
            .and_then(|age| {
                path.split('/')
                    .try_for_each(|node| normalize_node_id(node).map(drop))?;
                tree.push(path.split('/').map(strip_zero_fraction), age)
            })
            .map_err(|error| error.with_context(describe_path()))?;
    }
    Ok(ParsedLine {
        cascade: tree.build(id, Some(published.value), Some(final_size)),
        has_date: published.is_date,
    })
}
