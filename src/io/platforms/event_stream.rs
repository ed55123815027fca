//! The frames of Mastodon's streaming API: server-sent events, and WebSocket messages.

use serde::Deserialize;
use serde_json::value::RawValue;

use super::scalars::Scalar;
use crate::Result;
use crate::io::json::framing::{ValueVisitor, parse_value};
use crate::io::source::LineSource;

/// The events whose payload is a new status or a notification. The others are edits, deletions without a
/// time, and changes of settings.
const RECORD_EVENTS: [&str; 2] = ["update", "notification"];

/// Whether `line` can only be the start of Mastodon's server-sent events.
pub fn is_event_stream_line(line: &str) -> bool {
    match line.trim_end().split_once(':') {
        Some(("", comment)) => matches!(comment, ")" | "thump"),
        Some(("event", name)) => matches!(
            name.trim_start(),
            "update" | "delete" | "notification" | "status.update"
        ),
        Some(("data", payload)) => payload.trim_start().starts_with("{\""),
        _ => false,
    }
}

/// Passes the payload of each server-sent event that has a record to `visit`, as soon as its line has
/// arrived. Mastodon writes each payload on one line.
pub fn for_each_payload(source: &mut LineSource, visit: &mut ValueVisitor) -> Result<()> {
    // A capture that starts midway through an event has a payload without a name.
    let mut has_record = true;
    while let Some(line) = source.next_line()? {
        let line_number = source.line_number;
        match line.to_text().map(|text| (text, text.split_once(':'))) {
            Ok((_, Some(("event", name)))) => has_record = RECORD_EVENTS.contains(&name.trim()),
            Ok((_, Some(("data", payload)))) if has_record => {
                visit(source, line_number, parse_value(payload))?
            }
            Ok((_, Some(("" | "data" | "id" | "retry", _)))) => {}
            Ok((text, _)) if text.trim().is_empty() => has_record = true,
            Ok((text, _)) => visit(source, line_number, parse_value(text))?,
            Err(error) => visit(source, line_number, Err(error))?,
        }
    }
    Ok(())
}

/// A WebSocket message, whose payload is JSON within a string.
#[derive(Deserialize)]
pub struct SocketMessage {
    event: Scalar,
    #[serde(default)]
    payload: Scalar,
}

impl SocketMessage {
    pub fn parse(json: &RawValue) -> Option<SocketMessage> {
        json.get()
            .starts_with('{')
            .then(|| serde_json::from_str(json.get()).ok())?
    }

    /// The payload, if the event has a record.
    pub fn parse_record(&self) -> Option<Result<&RawValue>> {
        RECORD_EVENTS
            .contains(&self.event.as_str())
            .then(|| parse_value(self.payload.as_str()))
    }
}
