//! Our side of `benches/compare.py`. Each command prints JSON.
//!
//! - `driver work NAME DIRECTORY` times a workload and writes its arrays there as raw `f64`.
//! - `driver nmf-f32 ERROR DIRECTORY` and `nmf-f64` do the same for NMF, down to a relative error.
//! - `driver stdnn DIRECTORY`, `driver stream FILE` and `driver block FILE` time real data.
//! - `driver stream-text FILE` times a stream from the raw text of a CSV file.
//! - `driver read-events FILE` and `read-posts FILE` time the reading of a CSV or JSON Lines file.
//! - `driver links FILE` times the test of links between topics.
//! - `driver peak` measures the processor's rate of multiply-adds.

mod block;
mod cascades;
mod links;
mod peak;
mod reading;
mod streams;
mod timing;
#[path = "../workloads/mod.rs"]
mod workloads;

use std::path::Path;

use cascadence::Result;
use serde_json::json;

use timing::measure_median_seconds;
use workloads::Work;

fn find_work(name: &str) -> Box<dyn Work> {
    let all = workloads::all();
    let workload = all.iter().find(|workload| workload.name == name);
    workload.expect("a known workload").set_up()
}

/// Writes the arrays for the peer to `directory`, a file for each, and returns the seconds of a run.
fn export_and_time(mut work: Box<dyn Work>, directory: &str) -> f64 {
    for array in work.run_for_peer() {
        let path = Path::new(directory).join(array.name);
        let bytes: &[u8] = bytemuck::cast_slice(&array.values);
        std::fs::write(path, bytes).expect("a directory to write to");
    }
    measure_median_seconds(|| work.run())
}

fn main() -> Result<()> {
    // `cargo bench` adds the argument `--bench`.
    let arguments: Vec<String> = std::env::args()
        .skip(1)
        .filter(|argument| argument != "--bench")
        .collect();
    let arguments: Vec<&str> = arguments.iter().map(String::as_str).collect();
    let result = match arguments[..] {
        ["work", name, directory] => json!(export_and_time(find_work(name), directory)),
        [kind @ ("nmf-f32" | "nmf-f64"), target_error, directory] => {
            let target_error = target_error.parse().expect("a relative error");
            let work = match kind {
                "nmf-f32" => workloads::linalg::square_nmf::<f32>(target_error),
                _ => workloads::linalg::square_nmf::<f64>(target_error),
            };
            json!(export_and_time(work, directory))
        }
        ["stdnn", directory] => json!(cascades::measure(directory)?),
        ["stream", path] => json!(streams::rate_from_word_ids(path)?),
        ["stream-text", path] => streams::rates_from_raw_text(path)?,
        ["block", path] => json!(block::seconds_per_start(path)?),
        ["read-events", path] => reading::measure_events(path)?,
        ["read-posts", path] => reading::measure_posts(path)?,
        ["links", path] => links::measure_links(path)?,
        ["peak"] => json!(peak::operations_per_second()),
        _ => json!("run benches/run to compare with the peers"),
    };
    println!("{result}");
    Ok(())
}
