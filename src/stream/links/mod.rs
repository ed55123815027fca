//! Links between topics: likelihood-ratio tests of excitation, with false discovery control.
//!
//! A target topic `b` has the Hawkes intensity `λ_b(t) = μ_b(t) g(t) + Σ_a α_ab Σ_{j ∈ a} φ_ab(t − t_j)`,
//! where `g` is the local rate of the whole stream and each `φ` is an exponential density. In the
//! null model the only source `a` is `b` itself. The test conditions on the stream's timestamps: it
//! asks which topic a document has, and not when documents arrive.

mod estimation;
mod excitation;
mod history;
mod null_model;
mod screening;
mod timeline;
mod topic;
mod tuning;

pub(crate) use history::AssignmentHistory;

use estimation::estimate_links;
use excitation::ExcitationScanner;
use null_model::{NullModel, TestedLink};
use screening::{PairScreen, ScreenedLag};
use smart_default::SmartDefault;
use timeline::Timeline;
use topic::Topic;

use crate::exec::Task;
use crate::significance::{
    DEFAULT_FALSE_DISCOVERY_RATE, compute_min_gain, compute_q_values, validate_false_discovery_rate,
};
use crate::time::{DAY, unix_unit};
use crate::validate::{validate_finite, validate_length, validate_positive};
use crate::{Exec, Result, limits};

/// Minimum number of topics per worker thread.
const TOPICS_PER_THREAD: usize = 8;
/// A link that accounts for fewer documents is not listed.
const MIN_LINK_DOCUMENTS: f64 = 2.0;

/// Options of [`find_links`].
#[derive(Clone, Debug, SmartDefault)]
pub struct LinkOptions {
    /// The expected fraction of false links among those that are listed. Default 0.05.
    #[default(DEFAULT_FALSE_DISCOVERY_RATE)]
    pub false_discovery_rate: f64,
    /// The unit of the times in seconds, for the topics' daily profiles. By default it is inferred
    /// from the magnitude of unix times, and is otherwise 1.
    pub time_unit: Option<f64>,
}

impl LinkOptions {
    /// Fails if an option is out of range.
    pub fn validate(&self) -> Result<()> {
        validate_false_discovery_rate(self.false_discovery_rate)?;
        self.time_unit
            .map_or(Ok(()), |unit| validate_positive("time_unit", unit))
    }
}

/// Significant excitation of a topic by another topic, or by itself.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct TopicLink {
    /// The id of the exciting topic.
    pub source: u64,
    /// The id of the excited topic.
    pub target: u64,
    /// The expected number of documents of `target` that one document of `source` triggers.
    pub strength: f64,
    /// The 95% confidence interval of `strength`.
    pub strength_interval: [f64; 2],
    /// The mean delay of the triggered documents.
    pub lag: f64,
    /// The 95% confidence interval of `lag`.
    pub lag_interval: [f64; 2],
    /// The expected number of documents of `target` that the link accounts for.
    pub documents: f64,
    /// The lowest false discovery rate at which the link is significant.
    pub q_value: f64,
}

/// Returns the links that beat the null model, ordered by target and then by source. Document `i`
/// has the time `times[i]`, in any order, and the topic `topics[i]`.
///
/// Only the 2,000 largest topics with at least 10 documents are tested. Links between different
/// topics and self-excitation are separate families of tests. A hidden common cause of two topics
/// can appear as a link.
///
/// ```
/// use cascadence::Exec;
/// use cascadence::stream::{LinkOptions, find_links};
///
/// // Topics 0 and 2 post independently, and topic 1 responds to topic 0 within 10 seconds.
/// let mut documents = Vec::new();
/// for index in 0..200u32 {
///     let time = f64::from(index * index * 7919 % 100_003);
///     let other_time = f64::from(index * index * 6007 % 99_991);
///     documents.extend([(time, 0), (time + f64::from(1 + index % 9), 1), (other_time, 2)]);
/// }
/// let (times, topics): (Vec<f64>, Vec<u64>) = documents.into_iter().unzip();
/// let links = find_links(&times, &topics, &LinkOptions::default(), Exec::threads(1))?;
///
/// assert!(links.iter().any(|link| (link.source, link.target) == (0, 1) && link.lag < 10.0));
/// # Ok::<(), cascadence::Error>(())
/// ```
pub fn find_links(
    times: &[f64],
    topics: &[u64],
    options: &LinkOptions,
    exec: Exec,
) -> Result<Vec<TopicLink>> {
    options.validate()?;
    validate_length("topics", topics.len(), times.len())?;
    validate_finite("times", times)?;
    limits::validate_count("times", times.len().max(1), limits::EVENTS)?;
    let mut documents: Vec<(f64, u64)> = times.iter().copied().zip(topics.to_vec()).collect();
    documents.sort_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
    let (times, labels): (Vec<f64>, Vec<u64>) = documents.into_iter().unzip();
    let infer_unit = || unix_unit(*times.get(times.len() / 2)?);
    let time_unit = options.time_unit.or_else(infer_unit).unwrap_or(1.0);
    let Some(timeline) = Timeline::new(times, DAY / time_unit) else {
        return Ok(Vec::new());
    };
    let topics = Topic::list_testable(&labels, &timeline);
    exec.run_task(topics.len() / TOPICS_PER_THREAD, |task| {
        test_and_estimate(&timeline, &topics, options.false_discovery_rate, task)
    })
}

fn test_and_estimate(
    timeline: &Timeline,
    topics: &[Topic],
    false_discovery_rate: f64,
    task: Task,
) -> Result<Vec<TopicLink>> {
    let topic_count = topics.len();
    let get_stage = |index| task.nth_subtask(index, 4);
    let scanner = ExcitationScanner::new(timeline, topics);
    let null_models = get_stage(0).map_subtasks(topic_count, |target, _| {
        NullModel::fit(timeline, &scanner, topics, target)
    })?;

    let min_cross_gain = compute_min_gain(false_discovery_rate, topic_count.saturating_sub(1));
    let screen = PairScreen::new(timeline, topics, null_models.iter().map(|model| &model.fit));
    let screened_by_source = get_stage(1).map_subtasks(topic_count, |source, _| {
        Ok(screen.screen_source(&scanner, source, min_cross_gain))
    })?;
    let mut screened: Vec<Vec<ScreenedLag>> = topics.iter().map(|_| Vec::new()).collect();
    for screened_lag in screened_by_source.into_iter().flatten() {
        screened[screened_lag.target].push(screened_lag);
    }

    let min_self_gain = compute_min_gain(false_discovery_rate, 1);
    let tested = get_stage(2).map_subtasks(topic_count, |target, _| {
        let screened = &screened[target];
        null_models[target].test_sources(timeline, topics, screened, min_cross_gain, min_self_gain)
    })?;
    let accepted = accept_links(tested.concat(), topic_count, false_discovery_rate);

    let by_target: Vec<_> = accepted.chunk_by(|a, b| a.0.target == b.0.target).collect();
    let links = get_stage(3).map_subtasks(by_target.len(), |index, _| {
        let (tested, q_values): (Vec<_>, Vec<_>) = by_target[index].iter().copied().unzip();
        let estimates = estimate_links(timeline, topics, &null_models[tested[0].target], &tested)?;
        let links =
            (tested.iter().zip(estimates).zip(q_values)).map(|((link, estimate), q_value)| {
                TopicLink {
                    source: topics[link.source].id,
                    target: topics[link.target].id,
                    strength: estimate.strength,
                    strength_interval: estimate.strength_interval,
                    lag: estimate.lag,
                    lag_interval: estimate.lag_interval,
                    documents: estimate.document_count,
                    q_value,
                }
            });
        Ok(links.collect::<Vec<_>>())
    })?;
    // Among few topics, a target's fraction of the stream also rises when the others fall silent.
    // The test cannot distinguish that from excitation, but the estimate is then close to 0.
    let mut links = links.concat();
    links.retain(|link| link.documents >= MIN_LINK_DOCUMENTS);
    Ok(links)
}

/// Returns the discoveries with their q-values, ordered by target and then by source.
///
/// Most topics excite themselves. In one family with the other links, those discoveries would lower
/// the threshold for all pairs.
fn accept_links(
    tested: Vec<TestedLink>,
    topic_count: usize,
    false_discovery_rate: f64,
) -> Vec<(TestedLink, f64)> {
    let (self_links, cross_links): (Vec<_>, Vec<_>) = tested
        .into_iter()
        .partition(|link| link.source == link.target);
    let pair_count = topic_count * topic_count.saturating_sub(1);
    let mut accepted = Vec::new();
    for (family, test_count) in [(self_links, topic_count), (cross_links, pair_count)] {
        let p_values: Vec<f64> = family.iter().map(|link| link.p_value).collect();
        let q_values = compute_q_values(&p_values, test_count as f64);
        accepted.extend(family.into_iter().zip(q_values));
    }
    accepted.retain(|&(_, q_value)| q_value <= false_discovery_rate);
    accepted.sort_by_key(|(link, _)| (link.target, link.source));
    accepted
}
