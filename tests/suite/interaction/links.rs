//! The test of links between topics, on simulated times and labels.

use cascadence::Exec;
use cascadence::io::Stored;
use cascadence::stream::{Clusterer, LinkOptions, TopicLink, find_links};
use rand::RngExt;
use rand_distr::{Exp1, Poisson};

use crate::common::*;
use crate::shell::{assert_script_fails, run_script};

const DAY: f64 = 86_400.0;
const START: f64 = 1.7e9;
const DURATION: f64 = 14.0 * DAY;
const TOPIC_COUNT: u64 = 20;
const SELF_STRENGTH: f64 = 0.4;
const SELF_LAG: f64 = 1800.0;
const DRAW_COUNT: u64 = 30;

/// The source, target, strength and lag of an exponential kernel.
type TrueLink = (u64, u64, f64, f64);

const TRUE_LINKS: [TrueLink; 4] = [
    (0, 1, 0.8, 60.0),
    (2, 3, 0.3, 300.0),
    (4, 5, 0.5, 900.0),
    (6, 7, 0.7, 3600.0),
];

/// Simulates self-exciting topics with about 100 immigrants each. `baseline(topic, time)` is the
/// relative rate of immigrants, from 0 to 1.
fn simulate_topics(
    links: &[TrueLink],
    seed: u64,
    baseline: impl Fn(u64, f64) -> f64,
) -> (Vec<f64>, Vec<u64>) {
    let mut rng = create_rng(seed);
    let mut documents = Vec::new();
    while documents.len() < 100 * TOPIC_COUNT as usize {
        let topic = rng.random_range(0..TOPIC_COUNT);
        let time = rng.random_range(0.0..DURATION);
        if rng.random_bool(baseline(topic, time)) {
            documents.push((time, topic));
        }
    }
    let mut parent = 0;
    while let Some(&(time, topic)) = documents.get(parent) {
        let self_link = (topic, topic, SELF_STRENGTH, SELF_LAG);
        let outgoing = links.iter().filter(|link| link.0 == topic);
        for &(_, target, strength, lag) in outgoing.chain([&self_link]) {
            for _ in 0..rng.sample(Poisson::new(strength).unwrap()) as usize {
                let child_time = time + lag * rng.sample::<f64, _>(Exp1);
                documents.extend((child_time < DURATION).then_some((child_time, target)));
            }
        }
        parent += 1;
    }
    let shift = |(time, topic)| (START + time, topic);
    documents.into_iter().map(shift).unzip()
}

fn find_default_links(times: &[f64], topics: &[u64]) -> Vec<TopicLink> {
    find_links(times, topics, &LinkOptions::default(), single_thread()).unwrap()
}

#[derive(Debug, Default)]
struct LinkCounts {
    recovered: u64,
    /// Recovered links with a strength within 0.3 and a lag within a factor of 2.
    accurate: u64,
    strength_covered: u64,
    lag_covered: u64,
    false_links: u64,
}

/// Counts the links between different topics, over `DRAW_COUNT` simulations.
fn count_links(name: &str, simulate: impl Fn(u64) -> (Vec<f64>, Vec<u64>)) -> LinkCounts {
    let mut counts = LinkCounts::default();
    for seed in 0..DRAW_COUNT {
        let (times, topics) = simulate(seed);
        for link in find_default_links(&times, &topics) {
            let is_match = |truth: &&TrueLink| (truth.0, truth.1) == (link.source, link.target);
            let Some(&(_, _, strength, lag)) = TRUE_LINKS.iter().find(is_match) else {
                counts.false_links += u64::from(link.source != link.target);
                continue;
            };
            let covers = |[low, high]: [f64; 2], value| u64::from((low..=high).contains(&value));
            counts.recovered += 1;
            counts.accurate += covers([strength - 0.3, strength + 0.3], link.strength)
                * covers([lag / 2.0, lag * 2.0], link.lag);
            counts.strength_covered += covers(link.strength_interval, strength);
            counts.lag_covered += covers(link.lag_interval, lag);
        }
    }
    println!("{name}, {DRAW_COUNT} draws: {counts:?}");
    counts
}

#[track_caller]
fn assert_few_links(counts: LinkCounts) {
    assert!(counts.recovered + counts.false_links <= 5, "{counts:?}");
}

#[test]
fn true_links_are_recovered_with_calibrated_intervals() {
    let counts = count_links("linked", |seed| {
        simulate_topics(&TRUE_LINKS, seed, |_, _| 1.0)
    });
    assert!(counts.recovered >= 114 && counts.false_links <= 10);
    assert!(counts.accurate >= 110);
    assert!(counts.strength_covered >= 102 && counts.lag_covered >= 102);
}

#[test]
fn independent_topics_have_no_links() {
    assert_few_links(count_links("independent", |seed| {
        simulate_topics(&[], seed, |_, _| 1.0)
    }));
}

#[test]
fn self_excitation_has_its_true_strength_and_lag() {
    let (times, topics) = simulate_topics(&[], 0, |_, _| 1.0);
    let mut links = find_default_links(&times, &topics);
    links.retain(|link| link.source == link.target);
    assert!(links.len() >= 19);
    let mean = |get: fn(&TopicLink) -> f64| links.iter().map(get).sum::<f64>() / links.len() as f64;
    assert_close(mean(|link| link.strength), SELF_STRENGTH, 0.06);
    assert_close(mean(|link| link.lag), SELF_LAG, 400.0);
}

#[test]
fn shuffled_topics_have_no_links_and_no_self_excitation() {
    let count_shuffled_links = |seed| {
        let (times, mut topics) = simulate_topics(&TRUE_LINKS, seed, |_, _| 1.0);
        rand::seq::SliceRandom::shuffle(&mut topics[..], &mut create_rng(seed));
        find_default_links(&times, &topics).len()
    };
    assert!((0..10).map(count_shuffled_links).sum::<usize>() <= 2);
}

/// The whole stream is 20 times as active for 20 minutes in every 7 hours.
fn get_burst_rate(_: u64, time: f64) -> f64 {
    if time % 25_200.0 < 1200.0 { 1.0 } else { 0.05 }
}

#[test]
fn stream_wide_bursts_are_not_links() {
    assert_few_links(count_links("bursts", |seed| {
        simulate_topics(&[], seed, get_burst_rate)
    }));
    let counts = count_links("linked, with bursts", |seed| {
        simulate_topics(&TRUE_LINKS, seed, get_burst_rate)
    });
    assert!(counts.recovered >= 90 && counts.false_links < DRAW_COUNT);
}

#[test]
fn polled_timestamps_are_not_links() {
    let simulate_polled = |links: &[TrueLink], seed| {
        let (times, topics) = simulate_topics(links, seed, |_, _| 1.0);
        let round_up = |time: &f64| (time / 900.0).ceil() * 900.0;
        (times.iter().map(round_up).collect(), topics)
    };
    assert_few_links(count_links("polled", |seed| simulate_polled(&[], seed)));
    // The two links with lags of at least the polling interval remain identifiable.
    let counts = count_links("linked, polled", |seed| {
        simulate_polled(&TRUE_LINKS[2..], seed)
    });
    assert!(counts.accurate >= 50 && counts.false_links < DRAW_COUNT);
}

#[test]
fn time_zones_are_not_links() {
    let get_office_rate = |topic: u64, time: f64| {
        let local_time = (time + (topic % 3) as f64 * DAY / 3.0) % DAY;
        if local_time < DAY / 3.0 { 1.0 } else { 0.05 }
    };
    assert_few_links(count_links("time zones", |seed| {
        simulate_topics(&[], seed, get_office_rate)
    }));
}

#[test]
fn overlapping_lifetimes_are_not_links() {
    let get_lifetime_rate = |topic: u64, time: f64| {
        let age = time / DAY - (topic / 2) as f64;
        if age < 0.0 { 0.0 } else { (-age).exp() }
    };
    assert_few_links(count_links("lifetimes", |seed| {
        simulate_topics(&[], seed, get_lifetime_rate)
    }));
}

#[test]
fn every_part_of_a_split_source_is_linked_to_the_target() {
    let parts = [0, TOPIC_COUNT, TOPIC_COUNT + 1];
    for seed in 0..5 {
        let (times, mut topics) = simulate_topics(&TRUE_LINKS[..1], seed, |_, _| 1.0);
        let mut rng = create_rng(seed);
        for topic in topics.iter_mut().filter(|topic| **topic == 0) {
            *topic = parts[rng.random_range(0..parts.len())];
        }
        let mut links = find_default_links(&times, &topics);
        links.retain(|link| link.source != link.target && !parts.contains(&link.target));
        let is_true = |link: &&TopicLink| link.target == 1 && parts.contains(&link.source);
        let true_links: Vec<_> = links.iter().filter(is_true).collect();
        assert!(true_links.len() == 3 && links.len() <= 4, "{links:?}");
        let total_strength: f64 = true_links.iter().map(|link| link.strength).sum();
        assert_close(total_strength / 3.0, 0.8, 0.3);
    }
}

#[test]
fn links_do_not_depend_on_thread_count_or_time_unit() {
    let (times, topics) = simulate_topics(&TRUE_LINKS, 1, |_, _| 1.0);
    let links = find_default_links(&times, &topics);
    let options = LinkOptions::default();
    let parallel = find_links(&times, &topics, &options, Exec::threads(2)).unwrap();
    assert_eq!(parallel, links);
    let milliseconds: Vec<f64> = times.iter().map(|time| time * 1000.0).collect();
    let rescaled = find_default_links(&milliseconds, &topics);
    assert_eq!(rescaled.len(), links.len());
    for (rescaled, link) in rescaled.iter().zip(&links) {
        assert_close(rescaled.lag / link.lag, 1000.0, 50.0);
    }
}

#[test]
fn degenerate_input_gives_no_links_and_invalid_input_is_rejected() {
    assert_eq!(find_default_links(&[], &[]), []);
    assert_eq!(find_default_links(&[5.0; 40], &[1; 40]), []);
    let two_times: Vec<f64> = (0..400).map(|index| f64::from(index / 200)).collect();
    assert_eq!(find_default_links(&two_times, &[0, 1].repeat(200)), []);
    let find = |times: &[f64], false_discovery_rate| {
        let options = LinkOptions {
            false_discovery_rate,
            ..Default::default()
        };
        find_links(times, &[0], &options, single_thread())
    };
    assert_error_contains(find(&[f64::NAN], 0.05), "`times` must be finite");
    assert_error_contains(find(&[1.0, 2.0], 0.05), "`topics` must have length 2");
    assert_error_contains(find(&[1.0], 1.0), "`false_discovery_rate` must be");
}

/// Simulates documents in time order, each with 8 of its topic's 30 words.
fn simulate_documents(links: &[TrueLink]) -> Vec<(f64, String)> {
    let (times, topics) = simulate_topics(links, 0, |_, _| 1.0);
    let mut rng = create_rng(0);
    let mut sample_text = |topic: u64| {
        let sample_word = |_| format!("t{topic}w{}", rng.random_range(0..30));
        Vec::from_iter((0..8).map(sample_word)).join(" ")
    };
    let mut documents: Vec<_> = times
        .into_iter()
        .zip(topics.into_iter().map(&mut sample_text))
        .collect();
    documents.sort_by(|a, b| a.0.total_cmp(&b.0));
    documents
}

#[test]
fn online_clusterer_lists_the_true_links() {
    let mut clusterer = Clusterer::new(Default::default()).unwrap();
    for (time, text) in simulate_documents(&TRUE_LINKS) {
        clusterer.push_text(time, &text).unwrap();
    }
    let mut links = clusterer
        .links(&Default::default(), single_thread())
        .unwrap();
    links.retain(|link| link.source != link.target);
    assert_eq!(links.len(), TRUE_LINKS.len());
}

#[test]
fn command_writes_and_draws_only_significant_links() {
    let directory = TestDirectory::new();
    let command = "cascadence stream cluster posts.csv --influence links.csv --report report.html";
    for (links, flags) in [
        (&TRUE_LINKS[..], ""),
        (&TRUE_LINKS, "--online --multivariate"),
        (&[], ""),
    ] {
        let format_row = |(time, text)| format!("{time},{text}\n");
        let rows: String = simulate_documents(links)
            .into_iter()
            .map(format_row)
            .collect();
        directory.write_file("posts.csv", format!("time,text\n{rows}"));
        let script = format!(
            "{command} {flags} > /dev/null; awk -F, 'NR > 1 && $1 != $2 {{ print $4 }}' links.csv | sort -g"
        );
        let lags: Vec<f64> = run_script(&directory, &script)
            .lines()
            .map(|lag| lag.parse().unwrap())
            .collect();
        assert_eq!(lags.len(), links.len(), "{flags}");
        for (lag, link) in lags.iter().zip(links) {
            assert_close((lag / link.3).log2(), 0.0, 1.0);
        }
        let report = std::fs::read_to_string(directory.path("report.html")).unwrap();
        assert_eq!(report.matches("url(#arrow)").count(), links.len());
        assert_eq!(report.contains("No link between topics"), links.is_empty());
    }
    assert_script_fails(
        &directory,
        &format!("{command} --false-discovery-rate 2"),
        "--false-discovery-rate must be",
    );
}

#[test]
fn resumed_clusterer_gives_the_same_links() {
    let mut clusterer = Clusterer::new(Default::default()).unwrap();
    let mut resumed = clusterer.clone();
    for (index, (time, text)) in simulate_documents(&TRUE_LINKS).into_iter().enumerate() {
        clusterer.push_text(time, &text).unwrap();
        resumed.push_text(time, &text).unwrap();
        if index == 2000 {
            resumed = Clusterer::from_bytes(&resumed.to_bytes().unwrap()).unwrap();
        }
    }
    let [links, resumed_links] = [clusterer, resumed]
        .map(|stream| stream.links(&Default::default(), single_thread()).unwrap());
    assert_eq!(links, resumed_links);
    assert_eq!(
        links
            .iter()
            .filter(|link| link.source != link.target)
            .count(),
        4
    );
}
