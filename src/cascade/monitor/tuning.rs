//! The constants of the monitor.

/// The default refresh interval is the horizon divided by this: 5 minutes for a day.
pub const DEFAULT_REFRESHES_PER_HORIZON: f64 = 288.0;
/// Limits the number of refreshes that one gap in the feed can cause.
pub const MAX_REFRESHES_PER_HORIZON: f64 = 1e6;
/// The number of cascades that one job builds and forecasts.
pub const BLOCK_SIZE: usize = 480;

/// The clock starts at the earliest of this many rows.
pub const INITIAL_ROW_COUNT: usize = 3;
/// A gap of up to this multiple of the mean gap needs no confirmation.
pub const TRUSTED_GAP_FACTOR: f64 = 16.0;
/// A gap of more than this fraction of the horizon always needs confirmation.
pub const MAX_TRUSTED_GAP_FRACTION: f64 = 1.0 / 24.0;
/// The weight of the latest gap in the exponential moving average of the gaps.
pub const GAP_SMOOTHING: f64 = 1.0 / 32.0;
/// This many consecutive rows of unknown cascades from before the horizon reset the clock.
pub const MAX_STALE_ROW_COUNT: u64 = 1000;

/// A generation of tombstones holds at least this many ids.
pub const MIN_TOMBSTONE_COUNT: usize = 100_000;
/// A generation of tombstones holds this many ids for each live cascade.
pub const TOMBSTONES_PER_LIVE_CASCADE: usize = 2;

/// With more live cascades than this, a random sample of about this size is scored.
pub const MAX_SCORED_COUNT: usize = 5000;
/// The number of recent outcomes in the rolling scores and in each stage of the recalibration.
pub const ROLLING_WINDOW: usize = 500;
/// Scores are reported once this many outcomes are known.
pub const MIN_OUTCOME_COUNT: usize = 100;
/// An early outcome is the growth from this fraction of the model's window to the window.
pub const EARLY_AGE_FRACTION: f64 = 0.25;
/// A correction from `n` outcomes is multiplied by `n / (n + CORRECTION_PSEUDO_COUNT)`.
pub const CORRECTION_PSEUDO_COUNT: f64 = 20.0;

/// The mean shift, in standard deviations, that a CUSUM tolerates. It exceeds the miscalibration of a
/// model that was trained on a few hundred cascades.
pub const DRIFT_ALLOWANCE: f64 = 0.35;
/// The CUSUM value that signals drift. A shift of one standard deviation reaches it in 46 outcomes.
pub const DRIFT_THRESHOLD: f64 = 30.0;
