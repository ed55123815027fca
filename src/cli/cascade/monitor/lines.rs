//! The JSON Lines on standard output.

use std::io::Write;

use cascadence::cascade::{Monitor, MonitorForecast, Refresh};
use cascadence::{Error, Result};

use crate::output::{TimeFormatter, format_estimate, stdout_error};

/// The number of forecasts that are formatted and written at once.
const CHUNK_SIZE: usize = 1024;
/// The keys that forecast and alert lines have besides their columns.
const FIXED_KEYS: [&str; 5] = ["event", "time", "id", "reach", "probability"];

/// Fails if a kept column has the name of another key.
pub fn validate_kept_names(monitor: &Monitor) -> Result<()> {
    let options = monitor.options();
    let (columns, text_columns) = MonitorForecast::to_columns(&[], &options.to_column_options())?;
    let mut keys: Vec<&str> = columns
        .iter()
        .map(|column| column.name.as_str())
        .chain(text_columns.iter().map(|column| column.name))
        .chain(FIXED_KEYS)
        .collect();
    for name in &options.keep {
        if keys.contains(&name.as_str()) {
            return Err(Error::invalid(format!(
                "--keep: cannot keep {name:?}, because the output already has a key of that name"
            )));
        }
        keys.push(name);
    }
    Ok(())
}

/// Writes the lines of `refresh` and flushes them. Alerts come first, since they are the most urgent.
pub fn write_refresh(
    refresh: &Refresh,
    monitor: &Monitor,
    time_formatter: &TimeFormatter,
) -> Result<()> {
    let unit = monitor.time_unit().unwrap_or(1.0);
    let date = time_formatter.format_date(refresh.time, monitor.calendar_unit());
    let mut writer = LineWriter {
        monitor,
        time: date.map_or_else(
            || (refresh.time / unit).to_string(),
            |date| format!("\"{date}\""),
        ),
        unit,
        buffer: Vec::new(),
    };
    for alert in &refresh.alerts {
        let extra_numbers = [("reach", alert.reach), ("probability", alert.probability)];
        writer.write_forecasts(
            "alert",
            std::slice::from_ref(&alert.cascade),
            &extra_numbers,
        )?;
    }
    for rows in refresh.forecasts.chunks(CHUNK_SIZE) {
        writer.write_forecasts("forecast", rows, &[])?;
    }
    let score_columns = refresh
        .scores
        .map(|scores| scores.list_columns())
        .unwrap_or_default();
    if refresh.scores.is_some() {
        writer.start_line("score");
        writer.push_numbers(&score_columns);
        writer.end_line();
    }
    if let Some(drift) = refresh.drift {
        writer.start_line("drift");
        writer.push_text("reason", drift.name());
        writer.push_numbers(&score_columns);
        writer.end_line();
    }
    writer.flush()
}

/// Builds objects whose keys are in a fixed order, and writes only complete lines.
struct LineWriter<'a> {
    monitor: &'a Monitor,
    /// The JSON value of `time`.
    time: String,
    /// The input's time unit, in the unit of the model's ages.
    unit: f64,
    buffer: Vec<u8>,
}

impl LineWriter<'_> {
    fn write_forecasts(
        &mut self,
        event: &str,
        rows: &[MonitorForecast],
        extra_numbers: &[(&str, f64)],
    ) -> Result<()> {
        let options = self.monitor.options();
        let (columns, text_columns) =
            MonitorForecast::to_columns(rows, &options.to_column_options())?;
        for (row_index, row) in rows.iter().enumerate() {
            self.start_line(event);
            self.push_text("id", &row.id);
            self.push_numbers(extra_numbers);
            for column in &columns {
                let value = column.values[row_index];
                match column.name.as_str() {
                    "age" | "horizon" => {
                        self.push_json(&column.name, &(value / self.unit).to_string())
                    }
                    name => self.push_numbers(&[(name, value)]),
                }
            }
            for column in &text_columns {
                self.push_text(column.name, &column.values[row_index]);
            }
            for (name, text) in options.keep.iter().zip(&row.kept) {
                self.push_text(name, text);
            }
            self.end_line();
        }
        self.flush()
    }

    fn start_line(&mut self, event: &str) {
        for text in ["{\"event\":\"", event, "\",\"time\":", &self.time] {
            self.buffer.extend(text.as_bytes());
        }
    }

    fn end_line(&mut self) {
        self.buffer.extend(b"}\n");
    }

    fn push_string(&mut self, text: &str) {
        serde_json::to_writer(&mut self.buffer, text).expect("writing to a vector cannot fail");
    }

    fn push_json(&mut self, key: &str, json: &str) {
        self.buffer.push(b',');
        self.push_string(key);
        self.buffer.push(b':');
        self.buffer.extend(json.as_bytes());
    }

    /// Empty text is `null`.
    fn push_text(&mut self, key: &str, text: &str) {
        if text.is_empty() {
            return self.push_json(key, "null");
        }
        self.push_json(key, "");
        self.push_string(text);
    }

    /// A number that is not finite is `null`.
    fn push_numbers(&mut self, numbers: &[(&str, f64)]) {
        for &(key, number) in numbers {
            match number.is_finite() {
                true => self.push_json(key, &format_estimate(number)),
                false => self.push_json(key, "null"),
            }
        }
    }

    fn flush(&mut self) -> Result<()> {
        let mut stdout = std::io::stdout().lock();
        stdout
            .write_all(&self.buffer)
            .and_then(|()| stdout.flush())
            .map_err(stdout_error)?;
        self.buffer.clear();
        Ok(())
    }
}
