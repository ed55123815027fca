//! The test of links between topics, on a clustered stream.

use cascadence::io::{ReadOptions, read_points};
use cascadence::stream::{LinkOptions, find_links};
use cascadence::{Exec, Result};
use serde_json::{Value, json};

use crate::timing::measure_median_seconds;

/// Returns the seconds on one thread and the links between different topics, for a table with the
/// columns `time` and `cluster`.
pub fn measure_links(path: &str) -> Result<Value> {
    let columns = ["time", "cluster"].map(String::from);
    let (_, values) = read_points(path, &columns, &ReadOptions::default())?.data;
    let rows = values.as_chunks().0.iter();
    let (times, topics): (Vec<f64>, Vec<u64>) =
        rows.map(|&[time, topic]| (time, topic as u64)).unzip();
    let run_test = || find_links(&times, &topics, &LinkOptions::default(), Exec::threads(1));
    let mut pairs: Vec<_> = run_test()?
        .iter()
        .map(|link| [link.source, link.target])
        .collect();
    pairs.retain(|[source, target]| source != target);
    Ok(json!({"seconds": measure_median_seconds(run_test), "links": pairs}))
}
