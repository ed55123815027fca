//! The options of a Houston model.

use smart_default::SmartDefault;

use crate::Result;
use crate::significance::{DEFAULT_FALSE_DISCOVERY_RATE, validate_false_discovery_rate};
use crate::stream::filter::validate_power;
use crate::validate::validate_positive;

/// Options of a [`Houston`](super::Houston) model.
#[derive(Clone, Debug, SmartDefault)]
pub struct HoustonOptions {
    /// The exponent of the hazards. Default 1; at 0, only the text determines the topic.
    #[default(1.0)]
    pub r: f64,
    /// The background hazard of posting. By default it is scaled to the delays in the stream.
    pub lambda0: Option<f64>,
    /// The concentration per word of a symmetric Dirichlet prior over unstemmed words. By default,
    /// text is tokenized and modelled as in the stream clusterer.
    pub theta0: Option<f64>,
    /// The duration for which a post is infectious. By default it is scaled to the delays in the
    /// stream.
    pub window: Option<f64>,
    /// The number of particles. Default 8.
    #[default(8)]
    pub particles: usize,
    /// The random seed. The same seed gives the same topics.
    pub seed: u64,
    /// The expected fraction of false edges among those that are reported. Default 0.05.
    #[default(DEFAULT_FALSE_DISCOVERY_RATE)]
    pub false_discovery_rate: f64,
    /// Whether to report the paper's networks: every edge of [`netrate`](super::netrate()), with no
    /// background hazard and no test.
    pub all_edges: bool,
}

impl HoustonOptions {
    /// Validates the options of the prior. The filter and the text model validate the others.
    pub(super) fn validate(&self) -> Result<()> {
        validate_power(self.r)?;
        if let Some(lambda0) = self.lambda0 {
            validate_positive("lambda0", lambda0)?;
        }
        if let Some(window) = self.window {
            validate_positive("window", window)?;
        }
        validate_false_discovery_rate(self.false_discovery_rate)
    }
}
