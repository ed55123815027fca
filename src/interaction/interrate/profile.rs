//! The fitted profile of one ordered pair of entities.

#[derive(Clone, Debug)]
pub struct InteractionProfile {
    /// The probability of acting at each gap from 1.
    pub probabilities: Vec<f64>,
    /// The baseline probability without interaction.
    pub level: f64,
    /// `None` for the paper's estimators.
    pub uncertainty: Option<ProfileUncertainty>,
}

#[derive(Clone, Debug)]
pub struct ProfileUncertainty {
    /// The 95% interval of each probability.
    pub intervals: Vec<[f64; 2]>,
    pub q_value: f64,
}

impl InteractionProfile {
    pub(super) fn constant(level: f64, gap_count: usize) -> InteractionProfile {
        InteractionProfile {
            probabilities: vec![level; gap_count],
            level,
            uncertainty: None,
        }
    }
}
