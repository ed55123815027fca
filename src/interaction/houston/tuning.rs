//! The tuned constants of Houston. A saved state stores the values that created it.

use crate::tuning::saved_tuning;

saved_tuning! {
    /// Constants of the network prior. The unit of time is the geometric mean delay within a
    /// cascade.
    struct NetworkTuning {
        /// The number of most recent posts of a cascade that can cause a new post.
        max_causes as "max_causes" = 256.0,
        /// Only this many of the latest causes in a post's topic can create a link. More would fill
        /// memory with links of negligible weight.
        max_new_links as "max_new_links" = 16.0,
        /// With more topics than this, the candidates of a post are only the topics of its words,
        /// of its possible causes, and of the last `recent_post_count` posts.
        max_exhaustive_count as "all_listed" = 64.0,
        recent_post_count as "latest_posts" = 8.0,
        /// The weight of a new topic, relative to an existing topic with no hazard. At the paper's
        /// value of 1, duplicate topics proliferate.
        new_topic_weight as "new_topic_weight" = 0.1,
        /// The default λ0.
        background_rate as "unprompted_rate" = 0.001,
        /// The exposure to a post that the target did not respond to.
        censored_exposure as "missed_exposure" = 10.0,
        /// The default window of the reported networks.
        report_window as "report_window" = 100.0,
        /// A link is reported if its approximate probability of infection within that window
        /// exceeds this value.
        min_reported_probability as "min_reported_chance" = 1e-4,
    }
}

/// Terms of the prior that make duplicates of a topic lose their posts. The default, all zeros, is the
/// paper's prior, in which every topic without a hazard has the same weight.
#[derive(Clone, Copy, Debug, Default)]
pub struct TopicAffinity {
    /// The exponent of a topic's post count in its weight: for a closed vocabulary, and for natural
    /// language.
    pub size_exponents: [f64; 2],
    /// The weight that each earlier post of the cascade adds to its topic.
    pub cascade_weight: f64,
}

impl TopicAffinity {
    /// The terms of a new model with the learned word prior.
    pub const TUNED: TopicAffinity = TopicAffinity {
        size_exponents: [0.3, 0.3],
        cascade_weight: 6.0,
    };
}
