//! Self-contained HTML reports. User text is always escaped by the template engine and never drawn
//! in a plot, and each page's content security policy forbids scripts and external resources.

mod calendar;
mod cascades;
mod chart;
mod comparison;
mod fan;
mod forecasts;
mod hawkes;
mod live;
mod monitor;
mod page;
mod palette;
mod stream;
mod timelines;
mod unit;

pub use calendar::Calendar;
pub use cascades::{ScoredOn, write_cascade_report};
pub use comparison::{ComparisonText, write_comparison_report};
pub use hawkes::{HawkesReport, write_hawkes_report};
pub use live::{LiveReport, write_forecast_report};
pub use monitor::{MonitorHistory, write_monitor_report};
pub use stream::{StreamReport, write_stream_report};
pub use timelines::AssignedDocument;
