//! Time-varying baselines: their forms, their design over a record, and the selection among them.

mod breaks;
mod design;
mod form;
mod latent;
mod period;
mod selection;
mod zones;

pub(super) use design::{BaselineDesign, xlogy};
pub(super) use form::{BaselineForm, DailyBasis};
pub(super) use latent::LatentDesign;
pub(super) use selection::{
    BaselineFit, extend_seasonality, select_baseline, select_levels, select_seasonality,
};
