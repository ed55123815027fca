//! Many cascades, and single cascades of extreme shape.

use std::time::Instant;

use cascadence::cascade::{
    Cascade, Clock, CovariateValue, Dataset, EventTable, ForecastOptions, Model, ModelKind,
    SimulateOptions, TrainOptions, forecast_columns, simulate, train,
};
use cascadence::io::{CascadeFormat, read_cascades};
use cascadence::{Exec, Result};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use tempfile::NamedTempFile;

const CED_DIRECTORY: &str = "../shared/data/cascades/ced";
const WINDOW_SECONDS: f64 = 3600.0;
const HORIZON_SECONDS: f64 = 86_400.0;
const EPOCHS: usize = 3;

// The size of the published Weibo data set.
const WEIBO_CASCADES: usize = 42_000;
const WEIBO_USERS: usize = 1_400_000;

const HUB_RESHARES: usize = 1_000_000;
const CHAIN_RESHARES: usize = 100_000;
/// How many ordinary cascades an extreme one is trained with.
const ORDINARY_CASCADES: usize = 300;

/// How many cascades are forecast at once, and the ages that they are taken at.
const LIVE_CASCADES: usize = 100_000;
/// The copies of real cascades are forecast in this many batches for each age, to limit their memory.
const LIVE_BATCHES: usize = 10;
const LIVE_AGES: [f64; 4] = [300.0, 3600.0, 10_800.0, 36_000.0];

const SNAPSHOT_COUNT: usize = 1_000_000;
const POLLS_PER_CASCADE: usize = 20;
const EXPLAINED_CASCADES: usize = 20;
/// The number of cascades that a model of snapshots or of covariates is trained on.
const TRAINING_CASCADES: usize = 2000;

fn read_ced(file: &str) -> Result<Dataset> {
    let path = format!("{CED_DIRECTORY}/{file}");
    Ok(read_cascades(path, &CascadeFormat::default())?.data)
}

fn train_on_ced() -> Result<Model> {
    let options = TrainOptions::new(WINDOW_SECONDS, HORIZON_SECONDS);
    let validation = read_ced("val.txt")?;
    train(
        &read_ced("train.txt")?,
        Some(&validation),
        &options,
        Exec::threads(1),
    )
}

/// Default training on real cascades, to the end.
pub fn measure_ced_training() -> Result<String> {
    let cascades = train_on_ced()?.summary().train;
    Ok(format!("default training on {cascades} cascades"))
}

/// Copies of real cascades, from five minutes to ten hours old, at two horizons.
pub fn measure_forecasts() -> Result<String> {
    let model = train_on_ced()?;
    let mut data = read_ced("test.txt")?;
    let copies = data.cascades.iter().cycle().cloned();
    data.cascades = copies
        .take(LIVE_CASCADES / LIVE_AGES.len() / LIVE_BATCHES)
        .collect();
    let start = Instant::now();
    let mut row_count = 0;
    for age in LIVE_AGES.repeat(LIVE_BATCHES) {
        let options = ForecastOptions {
            age: Some(age),
            horizons: vec![HORIZON_SECONDS / 2.0, HORIZON_SECONDS],
            ..Default::default()
        };
        let forecasts = model.forecast(&data, &options, Exec::threads(1))?;
        row_count += forecast_columns(&forecasts, &Default::default())?[0]
            .values
            .len();
    }
    let seconds = start.elapsed().as_secs_f64();
    Ok(format!(
        "{row_count} forecasts of {LIVE_CASCADES} cascades in {seconds:.2} s"
    ))
}

/// Forecasts of simulated cascades at an age of three hours, without and with explanations of the largest.
pub fn measure_simulated_forecasts() -> Result<String> {
    let options = TrainOptions::new(WINDOW_SECONDS, HORIZON_SECONDS);
    let model = train(
        &simulate_cascades(TRAINING_CASCADES, 0)?,
        None,
        &options,
        Exec::threads(1),
    )?;
    let data = simulate_cascades(LIVE_CASCADES, 1)?;
    let measure_seconds = |explain| -> Result<f64> {
        let options = ForecastOptions {
            age: Some(3.0 * WINDOW_SECONDS),
            top: Some(EXPLAINED_CASCADES),
            explain,
            ..Default::default()
        };
        let start = Instant::now();
        model.forecast(&data, &options, Exec::threads(1))?;
        Ok(start.elapsed().as_secs_f64())
    };
    let (seconds, explained_seconds) = (measure_seconds(false)?, measure_seconds(true)?);
    Ok(format!(
        "{LIVE_CASCADES} cascades in {seconds:.2} s, or {explained_seconds:.2} s with {EXPLAINED_CASCADES} explanations"
    ))
}

fn simulate_cascades(cascades: usize, seed: u64) -> Result<Dataset> {
    simulate(&SimulateOptions {
        cascades,
        seed,
        ..Default::default()
    })
}

/// Writes a table of the counts of simulated cascades at evenly spaced ages.
fn write_snapshots(cascade_count: usize, seed: u64) -> Result<NamedTempFile> {
    let mut text = String::from("cascade,start,time,count\n");
    for cascade in simulate_cascades(cascade_count, seed)?.cascades {
        for poll_index in 1..=POLLS_PER_CASCADE {
            let age = poll_index as f64 * WINDOW_SECONDS;
            text += &format!("{},0,{age},{}\n", cascade.id, cascade.reshares_before(age));
        }
    }
    let file = NamedTempFile::new().expect("a temporary file can be created");
    std::fs::write(&file, text).expect("a temporary file is writable");
    Ok(file)
}

/// Reading a million count snapshots, and forecasting their cascades from after the last.
pub fn measure_snapshot_forecasts() -> Result<String> {
    let read = |file: &NamedTempFile| read_cascades(file.path(), &CascadeFormat::default());
    let training_data = read(&write_snapshots(TRAINING_CASCADES, 0)?)?.data;
    let options = TrainOptions::new(2.0 * WINDOW_SECONDS, 20.5 * WINDOW_SECONDS);
    let model = train(&training_data, None, &options, Exec::threads(1))?;
    let file = write_snapshots(SNAPSHOT_COUNT / POLLS_PER_CASCADE, 1)?;
    let options = ForecastOptions {
        age: Some(20.25 * WINDOW_SECONDS),
        ..Default::default()
    };
    let start = Instant::now();
    let forecasts = model.forecast(&read(&file)?.data, &options, Exec::threads(1))?;
    let seconds = start.elapsed().as_secs_f64();
    Ok(format!(
        "{SNAPSHOT_COUNT} snapshots of {} cascades in {seconds:.2} s",
        forecasts.len()
    ))
}

/// Default training with `column_count` numeric covariates of the root, which are noise.
pub fn measure_covariate_training(column_count: usize) -> Result<String> {
    let mut data = simulate_cascades(TRAINING_CASCADES, 0)?;
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
    let start = Instant::now();
    for column_index in 0..column_count {
        let sample_value = |cascade: &Cascade| CovariateValue {
            cascade: cascade.id.clone(),
            value: format!("{:.4}", rng.random::<f64>()),
            ..Default::default()
        };
        let values = Vec::from_iter(data.cascades.iter().map(sample_value));
        data.add_covariate(&format!("x{column_index}"), &values)?;
    }
    let options = TrainOptions::new(WINDOW_SECONDS, HORIZON_SECONDS);
    let model = train(&data, None, &options, Exec::threads(1))?;
    let seconds = start.elapsed().as_secs_f64();
    let msle = model.summary().validation_msle;
    Ok(format!(
        "{column_count} covariates in {seconds:.1} s, validation MSLE {msle:.3}"
    ))
}

/// Training on one thread, at a multiple of the published Weibo size.
pub fn measure_weibo_training(kind: ModelKind, multiple: usize) -> Result<String> {
    let data = simulate(&SimulateOptions {
        cascades: WEIBO_CASCADES * multiple,
        users: WEIBO_USERS * multiple,
        seed: 1,
    })?;
    // The live model's epochs have a fixed length, so it runs to the end.
    let options = match kind {
        ModelKind::Live => TrainOptions::new(WINDOW_SECONDS, HORIZON_SECONDS),
        _ => short_train_options(kind),
    };
    let model = train(&data, None, &options, Exec::threads(1))?;
    let epochs = model.summary().curves.first().expect("a network");
    let seconds = epochs.last().expect("an epoch").seconds;
    let reshares = data.cascades.iter().flat_map(Cascade::reshares).count();
    Ok(format!("{reshares} reshares, {seconds:.2} s an epoch"))
}

/// Everyone reshares from the root.
pub fn measure_hub() -> Result<String> {
    train_and_predict(build_single_cascade(HUB_RESHARES, |_| 0)?)
}

/// Everyone reshares from the user before.
pub fn measure_chain() -> Result<String> {
    train_and_predict(build_single_cascade(CHAIN_RESHARES, |user| user - 1)?)
}

fn short_train_options(model: ModelKind) -> TrainOptions {
    TrainOptions {
        model,
        epochs: EPOCHS,
        ..TrainOptions::new(WINDOW_SECONDS, HORIZON_SECONDS)
    }
}

/// A cascade from user 0, whose reshares are spread evenly over the window.
fn build_single_cascade(reshares: usize, parent_of: fn(usize) -> usize) -> Result<Cascade> {
    let last_time = WINDOW_SECONDS - 1.0;
    let mut table = EventTable::new(None);
    for user in 1..=reshares {
        let parent = parent_of(user).to_string();
        let time = last_time * user as f64 / reshares as f64;
        table.push("extreme", &user.to_string(), Some(&parent), time)?;
    }
    let mut data = table.finish(Clock::Relative);
    Ok(data.cascades.pop().expect("one cascade"))
}

/// Trains the default model with one extreme cascade among ordinary ones, then predicts for it.
fn train_and_predict(extreme: Cascade) -> Result<String> {
    let mut data = simulate(&SimulateOptions {
        cascades: ORDINARY_CASCADES,
        ..Default::default()
    })?;
    data.cascades.insert(0, extreme);
    let options = short_train_options(ModelKind::Live);
    let model = train(&data, None, &options, Exec::threads(1))?;

    let only_extreme = &data.cascades[..1];
    let start = Instant::now();
    let predictions = model.predict(only_extreme, Exec::threads(1))?;
    let seconds = start.elapsed().as_secs_f64();
    let reshares = predictions.first().expect("a prediction").observed;
    Ok(format!("{reshares} reshares, {seconds:.2} s a prediction"))
}
