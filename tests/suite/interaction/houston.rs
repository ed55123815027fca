//! Houston's selection of edges, its merging of topics, and its state file.

use std::collections::HashSet;

use cascadence::interaction::{Edge, Houston, HoustonOptions, Planted, Post};
use cascadence::io::{Stored, read_labels, read_posts};
use cascadence::metrics::agreement;
use cascadence::stream::Document;
use rand::RngExt;
use rand_distr::Exp1;

use crate::common::*;
use crate::shell::{assert_script_fails, run_script};

/// Simulates 200 cascades on one topic, in which no user affects another. `sample_delay` receives
/// the user and the cascade's popularity from 0 to 1, and returns `None` if the user does not post.
fn simulate_independent_users(
    seed: u64,
    sample_delay: impl Fn(&mut Rng, u32, f64) -> Option<f64>,
) -> Vec<Post> {
    let mut rng = create_rng(seed);
    let mut posts = Vec::new();
    for cascade in 0..200 {
        let popularity = rng.random();
        for user in 0..80 {
            posts.extend(sample_delay(&mut rng, user, popularity).map(|delay| Post {
                document: Document {
                    time: 100.0 * f64::from(cascade) + delay,
                    words: vec!["storm".into()],
                },
                user: user.to_string(),
                cascade: cascade.to_string(),
            }));
        }
    }
    posts.sort_by(|a, b| a.document.time.total_cmp(&b.document.time));
    posts
}

fn fit_edges(posts: &[Post], options: HoustonOptions) -> Vec<Edge> {
    let mut model = Houston::new(options).unwrap();
    for post in posts {
        model.push(post).unwrap();
    }
    model.edges().unwrap()
}

fn count_null_edges(name: &str, sample_delay: impl Fn(&mut Rng, u32, f64) -> Option<f64>) -> usize {
    let count_edges = |seed| {
        fit_edges(
            &simulate_independent_users(seed, &sample_delay),
            Default::default(),
        )
        .len()
    };
    let edge_count = (0..10).map(count_edges).sum();
    println!("Houston, {name}, 10 draws: {edge_count} edges");
    edge_count
}

#[test]
fn independent_users_have_no_edges() {
    let sample_delay = |rng: &mut Rng, _, _| rng.random_bool(0.12).then(|| rng.sample(Exp1));
    assert!(count_null_edges("independent", sample_delay) <= 2);
    let all_edges = HoustonOptions {
        all_edges: true,
        ..Default::default()
    };
    assert!(fit_edges(&simulate_independent_users(0, sample_delay), all_edges).len() > 100);
}

#[test]
fn popular_cascades_and_habitually_late_users_give_no_edges() {
    let sample_delay = |rng: &mut Rng, user: u32, popularity: f64| {
        let activity = 0.2 + 0.2 * f64::from(user % 4);
        let mean_delay = if user.is_multiple_of(3) { 3.0 } else { 1.0 };
        rng.random_bool(activity * popularity.powi(3))
            .then(|| mean_delay * rng.sample::<f64, _>(Exp1))
    };
    assert!(count_null_edges("heterogeneous", sample_delay) <= 5);
}

#[test]
fn selected_edges_are_true_edges() {
    let list_pairs = |edges: &[Edge]| -> HashSet<(String, String)> {
        edges
            .iter()
            .map(|edge| (edge.source.clone(), edge.target.clone()))
            .collect()
    };
    for seed in 0..3 {
        let synthetic = Planted::simulate(300, 300, seed).unwrap();
        let edges = fit_edges(&synthetic.posts, Default::default());
        assert!(
            edges
                .iter()
                .all(|edge| edge.rate > 0.0 && edge.q_value <= Some(0.05))
        );
        let [selected, expected] = [&edges, &synthetic.edges].map(|edges| list_pairs(edges));
        let true_count = selected.intersection(&expected).count() as f64;
        let [precision, recall] = [selected, expected].map(|pairs| true_count / pairs.len() as f64);
        println!("Houston, seed {seed}: edge precision {precision:.3}, recall {recall:.3}");
        assert!(precision >= 0.9 && recall >= 0.4);
    }
}

/// Simulates cascades of 8 posts on three topics, each with 1,000 equally frequent words.
fn simulate_broad_topics(seed: u64) -> (Vec<Post>, Vec<u64>) {
    let mut rng = create_rng(seed);
    let cascade_topics: Vec<u64> = (0..400).map(|_| rng.random_range(0..3)).collect();
    let simulate_post = |index: usize| {
        let topic = cascade_topics[index / 8];
        let sample_word = |_| format!("t{topic}w{}", rng.random_range(0..1000));
        let post = Post {
            document: Document {
                time: index as f64,
                words: (0..8).map(sample_word).collect(),
            },
            user: rng.random_range(0..2000).to_string(),
            cascade: (index / 8).to_string(),
        };
        (post, topic)
    };
    (0..3200).map(simulate_post).unzip()
}

#[test]
fn broad_topics_are_recovered() {
    let path = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/tests/faults/interactions/houston-broad.csv"
    );
    let mut model = Houston::new(Default::default()).unwrap();
    for post in read_posts(path, &Default::default()).unwrap().data {
        model.push(&post).unwrap();
    }
    let true_labels = read_labels(path, "label", &Default::default()).unwrap();
    let labels: Vec<u64> = model.assignments().collect();
    assert!(agreement(&labels, &true_labels).unwrap().ari > 0.96);
    assert_eq!(model.topics(0).len(), 3);
}

#[test]
fn topics_merge_identically_after_a_resume() {
    let (posts, true_labels) = simulate_broad_topics(0);
    let mut model = Houston::new(Default::default()).unwrap();
    let mut resumed = model.clone();
    for (index, post) in posts.iter().enumerate() {
        assert_eq!(model.push(post).unwrap(), resumed.push(post).unwrap());
        if index == 500 {
            resumed = Houston::from_bytes(&resumed.to_bytes().unwrap()).unwrap();
        }
    }
    assert!(model.assignments().eq(resumed.assignments()));
    let labels: Vec<u64> = model.assignments().collect();
    assert!(agreement(&labels, &true_labels).unwrap().ari > 0.96);
}

#[test]
fn state_file_is_locked_and_backed_up() {
    let directory = TestDirectory::new();
    let save_command = "cascadence houston cluster posts.csv --save state";
    let script = format!(
        "cascadence houston simulate --users 20 --cascades 5 > posts.csv; {save_command}; \
         cp state first; {save_command} --seed 1; cmp first state.1"
    );
    run_script(&directory, &script);
    let lock = std::fs::File::create(directory.path(".state.lock")).unwrap();
    lock.lock().unwrap();
    assert_script_fails(&directory, save_command, "another run is saving to state");
}
