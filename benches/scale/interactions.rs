//! The interaction models on some data, and on ten times as much with ten times the entities.

use std::time::Instant;

use cascadence::faer::Mat;
use cascadence::interaction::{
    BlockModel, BlockOptions, EntityType, Exposure, Houston, HoustonOptions, InterRate,
    InterRateOptions, Mixture, MixtureOptions, Post, Record,
};
use cascadence::stream::Document;
use cascadence::{Exec, Result};
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_xoshiro::Xoshiro256PlusPlus;

fn create_rng() -> Xoshiro256PlusPlus {
    Xoshiro256PlusPlus::seed_from_u64(1)
}

fn append_elapsed_time(work: impl FnOnce() -> Result<String>) -> Result<String> {
    let start = Instant::now();
    let summary = work()?;
    Ok(format!(
        "{summary} in {:.3} s",
        start.elapsed().as_secs_f64()
    ))
}

/// Feeds of random entities, which are acted on at random.
pub fn measure_interrate(factor: usize) -> Result<String> {
    const SEQUENCES: usize = 50;
    const STEPS: u32 = 100;
    const ENTITIES: usize = 25;
    let mut rng = create_rng();
    let mut exposure = |step: u32| Exposure {
        entity: rng.random_range(0..ENTITIES * factor).to_string(),
        time: step.into(),
        acted: rng.random_bool(0.1),
    };
    let sequences: Vec<Vec<Exposure>> = (0..SEQUENCES * factor)
        .map(|_| (0..STEPS).map(&mut exposure).collect())
        .collect();
    append_elapsed_time(|| {
        let model = InterRate::fit(&sequences, &InterRateOptions::default(), Exec::threads(1))?;
        Ok(format!("{} pairs", model.profiles().count()))
    })
}

/// Pairs of entities, whose groups decide the group of a third that follows.
pub fn measure_block_model(factor: usize) -> Result<String> {
    const RECORDS: usize = 2000;
    const GROUPS: usize = 4;
    const GROUP_SIZE: usize = 10;
    let mut rng = create_rng();
    let record = |_| {
        let groups = [(); 2].map(|()| rng.random_range(0..GROUPS));
        let mut member =
            |group: usize| format!("{group}-{}", rng.random_range(0..GROUP_SIZE * factor));
        Record {
            entities: vec![groups.map(&mut member).into()],
            outcomes: vec![member(groups[0].max(groups[1]))],
        }
    };
    let records: Vec<Record> = (0..RECORDS * factor).map(record).collect();
    let options = BlockOptions::new(vec![EntityType {
        name: "item".into(),
        groups: GROUPS,
        order: 2,
    }]);
    append_elapsed_time(|| {
        let model = BlockModel::fit(&records, &options, Exec::threads(1))?;
        Ok(format!("{} outcomes", model.outcomes().len()))
    })
}

/// Scores a model of 2,000 outcomes on 50,000 records of three entities.
pub fn measure_block_evaluation() -> Result<String> {
    const ENTITY_COUNT: usize = 2000;
    let mut rng = create_rng();
    let mut sample_names = |count: usize| -> Vec<String> {
        (0..count)
            .map(|_| rng.random_range(0..ENTITY_COUNT).to_string())
            .collect()
    };
    let sample_record = |_| Record {
        entities: vec![sample_names(3)],
        outcomes: sample_names(1),
    };
    let records: Vec<Record> = (0..50_000).map(sample_record).collect();
    let types = vec![EntityType {
        name: "item".into(),
        groups: 5,
        order: 2,
    }];
    let options = BlockOptions {
        max_iterations: 1,
        maximum_likelihood: true,
        ..BlockOptions::new(types)
    };
    let model = BlockModel::fit(&records, &options, Exec::threads(1))?;
    append_elapsed_time(|| Ok(format!("AUC {:.3}", model.evaluate(&records)?.auc)))
}

/// Four spherical Gaussian groups, which differ in every column.
pub fn measure_mixture(point_count: usize, column_count: usize) -> Result<String> {
    let mut rng = create_rng();
    let points = Mat::from_fn(point_count, column_count, |row, column| {
        10.0 * ((row >> (column % 2)) & 1) as f64 + rng.sample::<f64, _>(StandardNormal)
    });
    append_elapsed_time(|| {
        let model = Mixture::fit(
            points.as_ref(),
            &MixtureOptions::default(),
            Exec::threads(1),
        )?;
        Ok(format!("{} clusters of 4", model.clusters().len()))
    })
}

/// Each cascade has one topic, with words of its own among common ones.
fn cluster_posts(posts: usize, cascades: usize, topics: usize) -> Result<String> {
    const USERS: usize = 5000;
    const TOPIC_WORDS: usize = 30;
    const COMMON_WORDS: usize = 100;
    const POST_WORDS: usize = 10;
    const LIVE_CASCADES: usize = 5;
    let mut rng = create_rng();
    let mut model = Houston::new(HoustonOptions::default())?;
    append_elapsed_time(|| {
        for index in 0..posts {
            let cascade =
                (index * cascades / posts + rng.random_range(0..LIVE_CASCADES)) % cascades;
            let word = |word_index: usize| match word_index % 5 {
                0 => format!("common{}", rng.random_range(0..COMMON_WORDS)),
                _ => format!("{}-{}", cascade % topics, rng.random_range(0..TOPIC_WORDS)),
            };
            let words = (0..POST_WORDS).map(word).collect();
            model.push(&Post {
                document: Document {
                    time: index as f64,
                    words,
                },
                user: rng.random_range(0..USERS).to_string(),
                cascade: cascade.to_string(),
            })?;
        }
        Ok(format!("{} topics of {topics}", model.topics(0).len()))
    })
}

pub fn measure_houston(factor: usize) -> Result<String> {
    cluster_posts(5000 * factor, 250 * factor, 50 * factor)
}

pub fn measure_houston_in_five_cascades() -> Result<String> {
    cluster_posts(50_000, 5, 5)
}
