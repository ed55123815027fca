//! Inference of the daylight saving rule that the events' daily seasonality follows.

use super::design::xlogy;
use super::form::DayGrid;
use crate::hawkes::LocalClock;
use crate::hawkes::profile::SeasonalCycle;
use crate::hawkes::record::EventRecord;

/// One time zone for each daylight saving rule. Zones that share a rule differ only by a constant
/// offset, which a profile absorbs.
const REPRESENTATIVE_ZONES: [&str; 5] = [
    "America/New_York",
    "Europe/Berlin",
    "Australia/Sydney",
    "Pacific/Auckland",
    "America/Santiago",
];

/// The clock with daylight saving time on which the histogram of the time of day has the highest
/// likelihood. Returns `None` unless that exceeds the likelihood in UTC by `min_gain`. `unit` is
/// the unit of the unix times, in seconds.
pub fn find_local_clock(
    record: &EventRecord,
    days: DayGrid,
    unit: f64,
    min_gain: f64,
) -> Option<LocalClock> {
    let clocks = REPRESENTATIVE_ZONES.iter();
    let clocks = clocks.filter_map(|name| LocalClock::new(name, unit).ok());
    let changing = clocks.filter(|clock| clock.split_to_local(record.extent()).count() > 1);
    let scored = changing.map(|clock| (score_histogram(record, days, &clock), clock));
    let (score, clock) = scored.max_by(|a, b| a.0.total_cmp(&b.0))?;
    (score > score_histogram(record, days, &LocalClock::UTC) + min_gain).then_some(clock)
}

/// The Poisson log-likelihood of one rate for each cell of the day, up to a constant.
fn score_histogram(record: &EventRecord, days: DayGrid, clock: &LocalClock) -> f64 {
    let day: SeasonalCycle = days.to_cycle(clock);
    let mut durations = vec![0.0; days.cell_count];
    for window in &record.windows {
        day.add_durations(window.start..window.end, &mut durations);
    }
    let mut counts = vec![0.0; days.cell_count];
    for entry in record.scored_entries() {
        counts[day.cell(record.midpoint(entry))] += record.multiplicity(entry);
    }
    let cells = counts.into_iter().zip(durations);
    cells
        .filter(|&(_, duration)| duration > 0.0)
        .map(|(count, duration)| xlogy(count, count / duration))
        .sum()
}
