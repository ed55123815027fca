//! A simulated table of citations, which is censored at a known time.

use rand::RngExt;

use crate::common::create_rng;

/// The length of the collection period.
pub const DURATION: f64 = 20.0;

/// The times of each cascade's post and reshares. The posts are uniform from 0 to [`DURATION`], and the reshares
/// continue after it, with a mean delay of 5.
pub fn simulate_times(cascade_count: usize, seed: u64) -> Vec<Vec<f64>> {
    let mut rng = create_rng(seed);
    let simulate_cascade = |_| {
        let start = rng.random_range(0.0..DURATION);
        let delays = (0..rng.random_range(10..50)).map(|_| -5.0 * (1.0 - rng.random::<f64>()).ln());
        [0.0]
            .into_iter()
            .chain(delays)
            .map(|delay| start + delay)
            .collect()
    };
    (0..cascade_count).map(simulate_cascade).collect()
}

/// Formats the events before `end` as a table.
pub fn format_table(
    cascades: &[Vec<f64>],
    end: f64,
    format_time: impl Fn(f64) -> String,
) -> String {
    let mut text = String::from("cascade,user,parent,time\n");
    for (cascade, times) in cascades.iter().enumerate() {
        for (index, &time) in times.iter().enumerate().filter(|(_, time)| **time < end) {
            let parent = if index == 0 {
                String::new()
            } else {
                format!("u{cascade}-0")
            };
            text += &format!(
                "{cascade},u{cascade}-{index},{parent},{}\n",
                format_time(time)
            );
        }
    }
    text
}
