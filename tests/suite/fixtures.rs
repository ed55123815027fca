//! Files saved by released versions, each with the results that its release recorded.
//!
//! Never replace a file in `tests/fixtures`. `NAME-N.bin` has format version N. When a kind's
//! version rises, its test writes the new file and fails once.

use std::path::PathBuf;

use cascadence::cascade::{
    self, ColumnOptions, CovariateValue, Dataset, ForecastOptions, Model, ModelKind, TrainOptions,
    forecast_columns, train,
};
use cascadence::faer::Mat;
use cascadence::hawkes::{self, Events, Hawkes, Kernel, Named};
use cascadence::interaction::*;
use cascadence::io::{Stored, read_cascades, read_posts, write_cascades};
use cascadence::stream::{Clusterer, StreamOptions};
use cascadence::topics::{Graph, Projection, TopicOptions, Topics};
use serde_json::{Value, json};

use crate::common::*;
use crate::hawkes_fits::{DAY, MONDAY, daily_rate, etas_process, simulate_calendar_times};
use crate::interaction::{simulate_blobs, simulate_exposures, simulate_parity_records};
use crate::snapshots::{Process, parse_complete, simulate_polls};

/// The saved streams hold this many of the posts in `posts.csv`. The rest follow a resume.
const SAVED_POSTS: usize = 500;

pub fn fixture_path(name: &str) -> PathBuf {
    let root = std::path::Path::new(env!("CARGO_MANIFEST_DIR"));
    root.join("tests/fixtures").join(name)
}

/// Integers and text must be equal. Floats can vary with the instruction set.
#[track_caller]
fn assert_json_close(actual: &Value, expected: &Value, location: &str) {
    match (actual, expected) {
        (Value::Array(actual), Value::Array(expected)) => {
            assert_eq!(actual.len(), expected.len(), "{location}");
            for (index, (actual, expected)) in actual.iter().zip(expected).enumerate() {
                assert_json_close(actual, expected, &format!("{location}[{index}]"));
            }
        }
        (Value::Object(actual), Value::Object(expected)) => {
            assert!(actual.keys().eq(expected.keys()), "{location}");
            for (key, expected) in expected {
                assert_json_close(&actual[key], expected, &format!("{location}.{key}"));
            }
        }
        _ if actual.is_f64() && expected.is_f64() => {
            let actual = actual.as_f64().unwrap();
            let expected = expected.as_f64().unwrap();
            let is_close = (actual - expected).abs() <= 1e-4 * expected.abs();
            assert!(is_close, "{location}: got {actual}, expected {expected}");
        }
        _ => assert_eq!(actual, expected, "{location}"),
    }
}

/// Checks one file, both as it is opened and after this release has saved it again.
pub fn assert_fixture_results<T: Stored>(name: &str, compute_results: impl Fn(T) -> Value) {
    let file = fixture_path(name);
    let recorded = std::fs::read(file.with_extension("json")).unwrap();
    let expected: Value = serde_json::from_slice(&recorded).unwrap();
    let loaded = T::load(&file).unwrap();
    let saved_again = T::from_bytes(&loaded.to_bytes().unwrap()).unwrap();
    let actual = compute_results(loaded);
    assert_json_close(&actual, &expected, name);
    assert_eq!(compute_results(saved_again), actual, "{name}");
}

/// Checks the file of every format version.
pub fn assert_all_versions_load<T: Stored>(
    name: &str,
    build: impl FnOnce() -> T,
    compute_results: impl Fn(T) -> Value,
) {
    let newest = fixture_path(&list_fixture_files::<T>(name).last().unwrap());
    if !newest.exists() {
        let model = build();
        model.save(&newest).unwrap();
        std::fs::write(
            newest.with_extension("json"),
            compute_results(model).to_string(),
        )
        .unwrap();
        panic!("wrote {}; commit it", newest.display());
    }
    for file in list_fixture_files::<T>(name) {
        assert_fixture_results(&file, &compute_results);
    }
}

/// The file names of fixture `name`: one per released format version that can represent it.
pub fn list_fixture_files<T: Stored>(name: &str) -> impl Iterator<Item = String> {
    let oldest = match name {
        "model-features-deep-large" | "model-deepcas" | "model-cascn" | "model-lis" => 4,
        "model-live" | "state-raw" => 4,
        "hawkes-fitted" => 2,
        "hawkes-selected" => 3,
        "dataset-snapshots" | "interrate-smooth" => 2,
        "mixture-merged" => 3,
        "model-snapshots" => 5,
        _ => 1,
    };
    // Version 5 of a cascade model embeds version 4 unchanged, so it has one fixture for each family.
    let is_embedded =
        name.starts_with("model-") && !["model-size", "model-snapshots"].contains(&name);
    // So does version 5 of a stream's state.
    let is_embedded =
        is_embedded || ["state-default", "state-multivariate", "state-gaussian"].contains(&name);
    T::RELEASED_VERSIONS
        .iter()
        .filter(move |&&version| version >= oldest && !(is_embedded && version == 5))
        .map(move |version| format!("{name}-{version}.bin"))
}

/// Simulated cascades among so few users that most have a history, named as in `cascades.csv`.
fn simulate_training_cascades() -> Dataset {
    let options = cascade::SimulateOptions {
        cascades: 120,
        users: 400,
        seed: 1,
    };
    let mut text = Vec::new();
    write_cascades(&cascade::simulate(&options).unwrap(), &mut text).unwrap();
    parse_cascades(text, &Default::default()).unwrap()
}

fn record_cascade_results(model: Model) -> Value {
    let mut data = read_cascades(fixture_path("cascades.csv"), &Default::default())
        .unwrap()
        .data;
    data.set_observed_until(f64::INFINITY);
    let predictions = model.predict_dataset(&data, single_thread()).unwrap();
    assert_eq!(predictions.len(), 25);
    let predictions = predictions.iter().map(
        |p| json!({"observed": p.observed, "increment": p.increment, "low": p.low, "high": p.high}),
    );
    let scores = model.evaluate(&data, single_thread()).unwrap();
    let summary = model.summary();
    let epochs = summary
        .curves
        .iter()
        .flatten()
        .map(|epoch| [epoch.train, epoch.validation]);
    json!({
        "predictions": predictions.collect::<Vec<_>>(),
        "baselines": scores.baselines.map(|(_, error)| error.msle),
        "kind": summary.kind.name(),
        "window": model.window(),
        "horizon": model.horizon(),
        "time_unit": summary.time_unit,
        "cascades": [summary.train, summary.validation, summary.too_recent],
        "validation_msle": summary.validation_msle,
        "epochs": epochs.collect::<Vec<_>>(),
        "decay": model.decay().unwrap(),
        "anchors": model.topics().map(Topics::anchors),
    })
}

fn assert_cascade_model_loads(name: &str, options: TrainOptions) {
    let build = || {
        train(
            &simulate_training_cascades(),
            None,
            &options,
            single_thread(),
        )
        .unwrap()
    };
    assert_all_versions_load(&format!("model-{name}"), build, record_cascade_results);
}

macro_rules! cascade_fixtures {
    ($($test:ident: $name:literal, $options:expr;)*) => {
        $(#[test]
        fn $test() {
            assert_cascade_model_loads($name, $options);
        })*
    };
}

fn small_train_options(kind: ModelKind) -> TrainOptions {
    TrainOptions {
        topics: Some(4),
        walk_steps: 5,
        bins: 4,
        ..quick_train_options(kind)
    }
}

cascade_fixtures! {
    ensemble_loads: "default", TrainOptions { model: ModelKind::Ensemble, ..TrainOptions::new(3600.0, 86_400.0) };
    stdnn_loads: "stdnn", TrainOptions { non_negative: true, ..small_train_options(ModelKind::Stdnn) };
    deephawkes_loads: "deephawkes", small_train_options(ModelKind::DeepHawkes);
    stdnn_node_loads: "stdnn-node", small_train_options(ModelKind::StdnnNode);
    stdnn_path_loads: "stdnn-path", small_train_options(ModelKind::StdnnPath);
    size_model_loads: "size", small_train_options(ModelKind::Size);
    linear_model_loads: "features-linear", small_train_options(ModelKind::FeaturesLinear);
    deep_model_loads: "features-deep", small_train_options(ModelKind::FeaturesDeep);
    large_deep_model_loads: "features-deep-large", small_train_options(ModelKind::FeaturesDeepLarge);
    deepcas_loads: "deepcas", small_train_options(ModelKind::DeepCas);
    cascn_loads: "cascn", small_train_options(ModelKind::CasCn);
    lis_loads: "lis", small_train_options(ModelKind::Lis);
}

/// Adds a covariate of each type, derived from each cascade's first ten minutes.
pub fn with_covariates(mut data: Dataset) -> Dataset {
    let mut values: [Vec<CovariateValue>; 3] = Default::default();
    for cascade in &data.cascades {
        let early = cascade.reshares_before(600.0);
        let text = format!("Post {early} of #{} 新闻 http://x.org?", cascade.id);
        let root_values = [early.to_string(), ["odd", "even"][early % 2].into(), text];
        for (values, value) in values.iter_mut().zip(root_values) {
            let cascade_value = CovariateValue {
                cascade: cascade.id.clone(),
                value,
                ..Default::default()
            };
            let time = cascade.published.map(|start| start + (60 * early) as f64);
            values.extend([
                CovariateValue {
                    time,
                    ..cascade_value.clone()
                },
                cascade_value,
            ]);
        }
    }
    for (name, values) in ["number", "category", "text"].into_iter().zip(values) {
        data.add_covariate(name, &values).unwrap();
    }
    data
}

fn record_live_results(model: Model) -> Value {
    let new_data = read_cascades(fixture_path("cascades.csv"), &Default::default());
    let new_data = with_covariates(new_data.unwrap().data);
    let column_options = ColumnOptions {
        reach: vec![100.0],
        ..Default::default()
    };
    let mut results = serde_json::Map::new();
    for age in [90.0, 3600.0, 40_000.0] {
        let options = ForecastOptions {
            age: Some(age),
            horizons: vec![86_400.0],
            ahead: vec![age / 2.0],
            ..Default::default()
        };
        let forecasts = model
            .forecast(&new_data, &options, single_thread())
            .unwrap();
        for column in forecast_columns(&forecasts, &column_options).unwrap() {
            // Rounded bounds can differ by 1 between instruction sets. Adding 1 gives values near 0 an
            // absolute tolerance.
            if !["low", "high"].contains(&column.name.as_str()) {
                let shifted = column.values.iter().map(|value| value + 1.0);
                results.insert(format!("{} at {age}", column.name), shifted.collect());
            }
        }
    }
    results.into()
}

#[test]
fn live_model_loads() {
    let build = || {
        let mut past = with_covariates(simulate_training_cascades());
        past.cascades.truncate(40);
        train(
            &past,
            None,
            &quick_train_options(ModelKind::Live),
            single_thread(),
        )
        .unwrap()
    };
    assert_all_versions_load("model-live", build, record_live_results);
}

fn simulate_snapshots(cascade_count: usize, seed: u64) -> Dataset {
    parse_complete(
        &simulate_polls(Process::Independent, cascade_count, seed),
        &["signal"],
    )
}

/// Series that grow only just before the horizon. The boosted trees find nothing to learn, so the model is small.
fn simulate_final_jumps() -> Dataset {
    let mut text = String::from("cascade,time,count,signal\n");
    for index in 1..=24 {
        let count = index * 29 % 53;
        for poll_index in 1..=20 {
            text += &format!(
                "{index},{},{count},{}\n",
                poll_index * (600 + 100 * index),
                poll_index * index % 17
            );
        }
        text += &format!(
            "{index},{},{},1\n",
            86_400_f64.next_down(),
            count + 20 + index % 2
        );
    }
    parse_complete(&text, &["signal"])
}

#[test]
fn snapshot_model_loads() {
    let build = || {
        train(
            &simulate_final_jumps(),
            None,
            &quick_train_options(ModelKind::Live),
            single_thread(),
        )
        .unwrap()
    };
    assert_all_versions_load("model-snapshots", build, |model: Model| {
        let data = simulate_final_jumps().select(&[0, 7, 20]).unwrap();
        let results = [3600.0, 20_000.0, 50_000.0].map(|age| {
            let options = ForecastOptions {
                age: Some(age),
                ..Default::default()
            };
            let forecasts = model.forecast(&data, &options, single_thread()).unwrap();
            let growths = forecasts
                .into_iter()
                .map(|forecast| forecast.growth.unwrap());
            // Adding 1 gives values near 0 an absolute tolerance.
            Vec::from_iter(growths.map(|growth| {
                [
                    growth.increment + 1.0,
                    growth.distribution.unwrap().mean() + 1.0,
                ]
            }))
        });
        json!(results)
    });
}

#[test]
fn set_of_snapshots_loads() {
    assert_all_versions_load(
        "dataset-snapshots",
        || simulate_snapshots(3, 2),
        |data: Dataset| {
            let cascades = data
                .cascades
                .iter()
                .map(|cascade| json!([cascade.published, Vec::from_iter(cascade.snapshots())]));
            json!({"cascades": Vec::from_iter(cascades), "covariates": data.covariates()})
        },
    );
}

pub fn posts() -> Vec<Post> {
    read_posts(fixture_path("posts.csv"), &Default::default())
        .unwrap()
        .data
}

fn record_stream_results(mut stream: Clusterer) -> Value {
    let describe = |cluster: &cascadence::stream::Cluster| {
        let influences = cluster
            .influences
            .iter()
            .map(|link| json!({"source": link.source, "strength": link.strength, "lag": link.lag}));
        json!({
            "id": cluster.id,
            "documents": cluster.documents,
            "life": [cluster.birth.to_string(), cluster.last.to_string()],
            "words": cluster.words,
            "intensity": cluster.intensity,
            "influences": influences.collect::<Vec<_>>(),
        })
    };
    let clusters: Vec<Value> = stream.clusters(usize::MAX).iter().map(describe).collect();
    let documents = stream.documents();
    let resumed: Vec<u64> = posts()[SAVED_POSTS..]
        .iter()
        .map(|post| {
            stream
                .push(post.document.time, &post.document.words)
                .unwrap()
                .cluster
        })
        .collect();
    json!({
        "documents": documents,
        "clusters": clusters,
        "resumed": resumed,
        "log_evidence_after": stream.log_evidence(),
        "theta0_after": stream.theta0(),
    })
}

fn assert_stream_loads(name: &str, options: StreamOptions) {
    let build = || {
        let mut stream = Clusterer::new(options).unwrap();
        for post in &posts()[..SAVED_POSTS] {
            stream
                .push(post.document.time, &post.document.words)
                .unwrap();
        }
        stream
    };
    assert_all_versions_load(&format!("state-{name}"), build, record_stream_results);
}

#[test]
fn default_stream_loads() {
    assert_stream_loads("default", StreamOptions::default());
}

#[test]
fn multivariate_stream_loads() {
    assert_stream_loads(
        "multivariate",
        StreamOptions {
            multivariate: true,
            ..Default::default()
        },
    );
}

#[test]
fn stream_with_every_option_set_loads() {
    let options = StreamOptions {
        kernel: Some(Kernel::Gaussian {
            means: vec![5.0, 30.0],
            sigmas: vec![4.0, 15.0],
        }),
        r: 0.8,
        theta0: Some(0.05),
        vocabulary: 150,
        lambda0: Some(0.02),
        particles: 11,
        multivariate: true,
        learn_weights: true,
        max_clusters: 6,
        seed: 3,
        granularity: 2.0,
        stop_words: vec!["via".into()],
    };
    assert_stream_loads("gaussian", options);
}

/// Natural text, with stems, duplicates and exemplar documents.
#[test]
fn raw_stream_loads() {
    let posts = crate::synthetic_news::NewsGenerator::new(12, 1).generate_posts(500);
    let (saved, later) = posts.split_at(400);
    let build = || {
        let mut stream = Clusterer::new(StreamOptions::default()).unwrap();
        crate::synthetic_news::push_posts(&mut stream, saved);
        stream
    };
    assert_all_versions_load("state-raw", build, |mut stream: Clusterer| {
        let describe =
            |c: cascadence::stream::Cluster| json!([c.id, c.documents, c.words, c.typical]);
        let clusters: Vec<Value> = stream.clusters(10).into_iter().map(describe).collect();
        let copies = crate::synthetic_news::push_posts(
            &mut stream.clone(),
            &crate::synthetic_news::make_retweets(&saved[..20], later[0].time),
        );
        json!({"clusters": clusters, "copies": copies, "resumed": crate::synthetic_news::push_posts(&mut stream, later)})
    });
}

fn record_houston_results(mut model: Houston) -> Value {
    let topics = model.topics(usize::MAX);
    let edges = model.edges().unwrap();
    let edges = edges
        .iter()
        .map(|edge| json!([edge.topic, edge.source, edge.target, edge.rate]));
    let resumed: Vec<u64> = posts()[SAVED_POSTS..]
        .iter()
        .map(|post| model.push(post).unwrap())
        .collect();
    json!({"topics": topics, "edges": edges.collect::<Vec<_>>(), "resumed": resumed})
}

#[test]
fn houston_state_loads() {
    let build = || {
        let mut model = Houston::new(HoustonOptions {
            particles: 10,
            ..Default::default()
        })
        .unwrap();
        for post in &posts()[..SAVED_POSTS] {
            model.push(post).unwrap();
        }
        model
    };
    assert_all_versions_load("state-houston", build, record_houston_results);
}

fn build_kite_graph() -> Graph {
    Graph::new(7, &[[0, 1], [1, 2], [2, 0], [2, 3], [3, 4], [4, 5], [4, 6]]).unwrap()
}

fn record_topics_results(topics: Topics) -> Value {
    json!({
        "walk_types": topics.walk_types(),
        "anchors": topics.anchors(),
        "embedding": topics.embed(&build_kite_graph()).unwrap(),
    })
}

#[test]
fn structural_topics_load() {
    let options = TopicOptions {
        topics: 3,
        steps: 5,
        walks: 50,
        projection: Projection::NonNegative,
        seed: 4,
    };
    let build = || Topics::fit(&[build_kite_graph()], &options, single_thread()).unwrap();
    assert_all_versions_load("topics-non-negative", build, record_topics_results);
}

fn record_hawkes_results(saved: Named) -> Value {
    let events = Events {
        dimensions: &[0, 1, 1, 0],
        marks: &[0.5, -1.0, 0.0, 2.0],
        ..Events::new(&[1.0, 1.5, 2.0, 4.0], 0.0, 5.0)
    };
    json!({"names": saved.names, "log_likelihood": saved.process.log_likelihood(&events).unwrap()})
}

fn assert_marked_process_loads(name: &str, kernel: Kernel) {
    let build = || Named {
        process: Hawkes::new(vec![0.2, 0.3], vec![0.1, 0.4, 0.2, 0.3], kernel)
            .and_then(|process| process.with_mark_effect(0.7))
            .unwrap(),
        names: vec!["north".into(), "süd".into()],
    };
    assert_all_versions_load(name, build, record_hawkes_results);
}

#[test]
fn power_law_process_loads() {
    assert_marked_process_loads(
        "hawkes-power-law",
        Kernel::PowerLaw {
            offset: 0.5,
            exponent: 1.8,
        },
    );
}

#[test]
fn gaussian_process_loads() {
    let kernel = Kernel::Gaussian {
        means: vec![1.0],
        sigmas: vec![0.6],
    };
    assert_marked_process_loads("hawkes-gaussian", kernel);
}

/// The process has seasonality, levels, a mark distribution, a unit of time and posterior samples.
#[test]
fn fitted_process_loads() {
    let build = || {
        let times = simulate_calendar_times(20.0, 0.4, 1, |day| {
            daily_rate(day) * if day < 8.0 { 0.5 } else { 1.5 }
        });
        let marks = etas_process(Kernel::Exponential { decays: vec![1.0] }, 0.0)
            .simulate(20_000.0, 1)
            .unwrap()
            .marks;
        let events = Events {
            marks: &marks[..times.len()],
            ..Events::at(&times)
        };
        let options = hawkes::FitOptions {
            family: hawkes::Family::Exponentials(1),
            draws: 4,
            min_mark: Some(3.1),
            ..Default::default()
        };
        let process = hawkes::fit(&events, &options, single_thread())
            .unwrap()
            .process;
        Named {
            process,
            names: Vec::new(),
        }
    };
    assert_all_versions_load("hawkes-fitted", build, |Named { process, .. }| {
        let times = [1.0, 1.01, 9.5, 9.51].map(|day| MONDAY + day * DAY);
        let events = Events {
            marks: &[3.0, 4.5, 3.2, 5.0],
            ..Events::at(&times)
        };
        let score = |process: &Hawkes| process.log_likelihood(&events).unwrap();
        json!({
            "shape": process.baseline_shape(),
            "time_unit": process.time_unit(),
            "branching_ratio": process.branching_ratio(),
            "above_5": process.marks().law.share_above(5.0),
            "log_likelihood": score(&process),
            "draws": Vec::from_iter(process.draws().iter().map(score)),
        })
    });
}

fn record_block_results(model: BlockModel) -> Value {
    let record = Record {
        entities: vec![vec!["1".into(), "4".into()], vec!["unseen".into()]],
        outcomes: vec![],
    };
    json!({
        "outcomes": model.outcomes().collect::<Vec<_>>(),
        "prediction": model.predict(&record).unwrap(),
        "memberships": model.memberships(1).unwrap().collect::<Vec<_>>(),
        "blocks": model.blocks(),
        "log_likelihood": model.log_likelihood(),
    })
}

#[test]
fn block_model_of_two_types_loads() {
    let build = || {
        let mut records = simulate_parity_records(80);
        for (index, record) in records.iter_mut().enumerate() {
            record.entities.push(vec![format!("day{}", index % 3)]);
        }
        let types = vec![
            EntityType {
                name: "item".into(),
                groups: 2,
                order: 2,
            },
            EntityType {
                name: "day".into(),
                groups: 3,
                order: 1,
            },
        ];
        let options = BlockOptions {
            self_pairs: true,
            restarts: 3,
            ..BlockOptions::new(types)
        };
        BlockModel::fit(&records, &options, single_thread()).unwrap()
    };
    assert_all_versions_load("block-two-types", build, record_block_results);
}

fn record_interrate_results(model: InterRate) -> Value {
    let unseen = [
        model.probability("x", "unseen", 1),
        model.probability("unseen", "y", 1),
    ];
    json!({"profiles": model.profiles().collect::<Vec<_>>(), "unseen": unseen.map(Result::unwrap)})
}

#[test]
fn exponential_profiles_load() {
    let options = InterRateOptions {
        basis: Basis::Exponential,
        max_gap: 6,
        burn_in: 11.0,
        ..Default::default()
    };
    let build = || {
        InterRate::fit(
            &simulate_exposures(50, |gap| 0.5 / gap as f64),
            &options,
            single_thread(),
        )
        .unwrap()
    };
    assert_all_versions_load("interrate-exponential", build, record_interrate_results);
}

#[test]
fn smooth_profiles_load_with_their_intervals() {
    let build = || {
        let sequences = simulate_exposures(200, |gap| 0.5 / gap as f64);
        InterRate::fit(&sequences, &Default::default(), single_thread()).unwrap()
    };
    assert_all_versions_load("interrate-smooth", build, |model: InterRate| {
        let describe = |row: GapEstimate| json!([row.probability, row.interval, row.q_value]);
        json!(Vec::from_iter(model.estimates().map(describe)))
    });
}

#[test]
fn mixture_with_merged_components_loads() {
    let build = || {
        let blobs = simulate_blobs().0;
        // Each blob is scaled about its centre by a heavy-tailed factor.
        let points = Mat::from_fn(270, 3, |i, j| {
            let centre = if i % 3 == j { 8.0 } else { 0.0 };
            centre + (blobs[(i % 90, j)] - centre) * [0.05, 0.3, 2.0][i / 90]
        });
        Mixture::fit(points.as_ref(), &Default::default(), single_thread()).unwrap()
    };
    assert_all_versions_load("mixture-merged", build, record_mixture_results);
}

fn record_mixture_results(model: Mixture) -> Value {
    // A line from one cluster to another, whose border shows the clusters' shapes.
    let line = Mat::from_fn(200, 3, |i, j| {
        [0.04 * i as f64, 8.0 - 0.04 * i as f64, 1.0][j]
    });
    json!({
        "columns": model.columns,
        "labels": model.labels(),
        "clusters": model.clusters().collect::<Vec<_>>(),
        "predictions": model.predict(line.as_ref()).unwrap(),
    })
}

#[test]
fn mixture_with_named_columns_loads() {
    let build = || {
        let options = MixtureOptions {
            r: 0.7,
            ..Default::default()
        };
        let mut model =
            Mixture::fit(simulate_blobs().0.subrows(0, 80), &options, single_thread()).unwrap();
        model.columns = vec!["x".into(), "y".into(), "z".into()];
        model
    };
    assert_all_versions_load("mixture-named", build, record_mixture_results);
}

#[test]
fn network_checkpoint_loads() {
    assert_all_versions_load("checkpoint", crate::networks::create_checkpoint, |loaded| {
        json!(crate::networks::compute_checkpoint_outputs(&loaded).unwrap())
    });
}

#[test]
fn set_of_cascades_loads() {
    let build = || {
        with_covariates(simulate_dataset(6, 1))
            .select(&[4, 0, 2])
            .unwrap()
    };
    assert_all_versions_load("dataset", build, |data: Dataset| {
        let cascades = data.cascades.iter().map(|cascade| {
            json!({
                "id": cascade.id,
                "published": cascade.published,
                "final_size": cascade.final_size,
                "first_reshares": Vec::from_iter(cascade.reshares().take(20)),
                "reshares": cascade.reshares().count(),
            })
        });
        json!({
            "cascades": Vec::from_iter(cascades),
            "covariates": data.covariates(),
            "time_unit": data.time_unit,
            "observed_until": data.observed_until,
        })
    });
}
