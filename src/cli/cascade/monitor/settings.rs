//! The flags that set a monitor's options.

use cascadence::Result;
use cascadence::cascade::{Model, MonitorOptions, RankBy};
use cascadence::io::{CascadeFormat, Span};

#[derive(clap::Args)]
pub struct SettingArgs {
    /// Interval of event time between refreshes [default: 1/288 of the model's horizon, or the step of coarse times]
    #[arg(long, value_name = "D")]
    every: Option<Span>,
    /// Print only the K highest-ranked cascades of each refresh
    #[arg(long, value_name = "K")]
    top: Option<usize>,
    /// Rank by the forecast size, the forecast increment, or the probability of the first --reach [default:
    /// growth]
    #[arg(long, value_name = "KEY", value_parser = RankBy::NAMES)]
    rank_by: Option<String>,
    /// Add the probability of a size of at least N by the horizon, and raise alerts for it; may be repeated
    #[arg(long, value_name = "N")]
    reach: Vec<f64>,
    /// Raise an alert when the probability of reaching --reach is at least P [default: 0.5]
    #[arg(long, value_name = "P")]
    alert_probability: Option<f64>,
    /// Add this predictive quantile of the increment, such as 0.99; may be repeated
    #[arg(long = "quantile", value_name = "Q")]
    quantiles: Vec<f64>,
    /// Add each feature group's contribution to log2(1 + increment), and name the leading features and covariates
    #[arg(long)]
    explain: bool,
    /// Copy this input column, such as a title, to the cascade's lines; may be repeated
    #[arg(long, value_name = "COLUMN")]
    keep: Vec<String>,
}

impl SettingArgs {
    /// Overrides `base`, the default or the resumed options, with the flags that were given.
    pub fn apply_to(
        &self,
        base: &MonitorOptions,
        model: &Model,
        format: &CascadeFormat,
    ) -> Result<MonitorOptions> {
        fn select_list<T: Clone>(flags: &[T], base: &[T]) -> Vec<T> {
            if flags.is_empty() { base } else { flags }.to_vec()
        }
        let every = self
            .every
            .map(|span| model.convert_duration(span, format.time_unit))
            .transpose();
        let reach = select_list(&self.reach, &base.reach);
        if self.alert_probability.is_some() && reach.is_empty() {
            return Err(cascadence::Error::invalid(
                "--alert-probability needs a size in --reach",
            ));
        }
        Ok(MonitorOptions {
            every: every
                .map_err(|error| error.with_parameter("every"))?
                .or(base.every),
            top: self.top.or(base.top),
            rank_by: RankBy::from_name(
                self.rank_by.as_deref().unwrap_or(base.rank_by.name()),
                &reach,
            )?,
            reach,
            alert_probability: self.alert_probability.unwrap_or(base.alert_probability),
            quantiles: select_list(&self.quantiles, &base.quantiles),
            explain: self.explain || base.explain,
            keep: select_list(&self.keep, &base.keep),
            virtual_root: format
                .virtual_root
                .clone()
                .or_else(|| base.virtual_root.clone()),
        })
    }
}
