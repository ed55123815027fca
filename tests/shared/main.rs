//! Checks against real data and published values in `../shared/data`, which cannot be shipped.
//! `cargo test --test shared -- --ignored --nocapture` runs them and prints the figures in the
//! manual.

mod accuracy;
mod coarse_times;
mod hawkes;
mod monitor;
mod reference;
mod snapshots;
mod stream_accuracy;
mod stream_alerts;

fn data(name: &str) -> std::path::PathBuf {
    std::path::Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../shared/data")
        .join(name)
}

fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let values: Vec<f64> = values.into_iter().collect();
    values.iter().sum::<f64>() / values.len() as f64
}
