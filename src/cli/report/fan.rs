//! Fan charts: a cascade's observed trajectory, with its forecast interval from one age onwards.

use cascadence::cascade::{Dataset, Distribution, Forecast, ForecastOptions, Growth, Model};
use cascadence::{Exec, Result};
use maud::{Html, html};

use super::chart::{Axis, Band, Chart, Line, Point};
use super::palette::{BLUE, ORANGE};
use super::unit::DisplayUnit;

/// Maximum number of fan charts in a report.
pub const FAN_CHART_COUNT: usize = 6;
/// The description of a chart's forecast.
pub const LEGEND: &str = "The point forecast is blue, within its 50% and 80% prediction intervals.";
/// Number of forecast horizons in a chart.
const HORIZON_STEPS: u32 = 40;
/// Number of segments in the observed trajectory.
const TRAJECTORY_STEPS: u32 = 120;

pub struct FanChart {
    /// The cascade's index in its dataset.
    pub cascade_index: usize,
    pub age: f64,
    pub horizon: f64,
    /// The age up to which the observed trajectory is drawn.
    pub observed_until: f64,
}

impl FanChart {
    /// Renders the chart. Returns `None` if `model` does not support the intermediate horizons.
    pub fn render(&self, model: &Model, data: &Dataset, caption: Html) -> Result<Option<Html>> {
        let span = self.horizon - self.age;
        let horizon = |step: u32| self.age + span * f64::from(step) / f64::from(HORIZON_STEPS);
        if self.age <= 0.0 || !model.covers(self.age, horizon(1)) {
            return Ok(None);
        }
        let options = ForecastOptions {
            age: Some(self.age),
            horizons: (1..=HORIZON_STEPS).map(horizon).collect(),
            ..ForecastOptions::default()
        };
        let forecasts = model.forecast(
            &data.select(&[self.cascade_index])?,
            &options,
            Exec::threads(1),
        )?;

        let cascade = &data.cascades[self.cascade_index];
        let unit = DisplayUnit::for_model(model);
        let trajectory = (0..=TRAJECTORY_STEPS).map(|step| {
            let age = self.observed_until * f64::from(step) / f64::from(TRAJECTORY_STEPS);
            (age / unit.seconds, cascade.reshares_before(age) as f64)
        });
        let mut chart = Chart::new(460, 300);
        let trace = |increment| trace_forecasts(&forecasts, &unit, increment);
        let build_band = |lower, upper| Band {
            colour: BLUE,
            lower: trace(lower),
            upper: trace(upper),
        };
        chart.bands = vec![
            build_band(|growth| growth.low, |growth| growth.high),
            build_band(
                |growth| compute_quantile(growth, 0.25),
                |growth| compute_quantile(growth, 0.75),
            ),
        ];
        chart.lines = vec![
            Line {
                name: None,
                colour: BLUE,
                points: trace(|growth| growth.increment),
            },
            Line {
                name: None,
                colour: ORANGE,
                points: trajectory.collect(),
            },
        ];
        let age_title = format!("age in {}", unit.name);
        let size_title = if model.reads_snapshots() {
            "count"
        } else {
            "events"
        };
        let svg = chart.to_svg(Axis::numeric(&age_title), Axis::numeric(size_title))?;
        Ok(Some(
            html! { figure { (Html::from_already_escaped(svg)) figcaption { (caption) } } },
        ))
    }
}

fn compute_quantile(growth: &Growth, level: f64) -> f64 {
    let quantile = |distribution: &Distribution| distribution.quantile(level);
    growth
        .distribution
        .as_ref()
        .map_or(growth.increment, quantile)
}

/// Returns the points of one forecast statistic. `forecasts` are for one cascade from one age.
fn trace_forecasts(
    forecasts: &[Forecast],
    unit: &DisplayUnit,
    increment: fn(&Growth) -> f64,
) -> Vec<Point> {
    let observed = forecasts[0].observed as f64;
    let mut points = vec![(forecasts[0].age / unit.seconds, observed)];
    for forecast in forecasts {
        let size = forecast
            .growth
            .as_ref()
            .map(|growth| observed + increment(growth));
        points.extend(size.map(|size| (forecast.horizon / unit.seconds, size)));
    }
    points
}
