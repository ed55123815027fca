//! An open file of a platform's records.

use serde_json::value::RawValue;

use super::adapters::find_adapter;
use super::collector::{Adapter, Collector, Item};
use super::detection::is_notice_or_empty_page;
use super::event_stream::{SocketMessage, for_each_payload};
use super::rows::RowEmitter;
use crate::Result;
use crate::error::{ensure, message};
use crate::io::json::framing::{JsonValues, LineCounter};
use crate::io::json::get_records_path;
use crate::io::json::value::{as_array, as_object, get_nested};
use crate::io::source::LineSource;
use crate::table::roles::DOCUMENT_ID;
use crate::table::{Platform, Role, RowVisitor, contains_name};

/// An open file of a platform's records.
pub struct PlatformRecords {
    adapter: &'static Adapter,
    /// The values of a JSON file, or `None` for server-sent events.
    values: Option<JsonValues>,
    /// The keys of the first record, and `id` if the platform is named in the options.
    pub first_keys: Vec<String>,
}

impl PlatformRecords {
    pub fn from_json(
        source: &mut LineSource,
        adapter: &'static Adapter,
        values: JsonValues,
    ) -> Result<PlatformRecords> {
        // Only the first value is inspected, since a live stream must not wait for a second line.
        let first_keys = values.find_map(source, |value| Some(find_first_keys(adapter, value)))?;
        let mut first_keys = first_keys.flatten().unwrap_or_default();
        let has_ids = source.context.options.platform.is_some()
            || matches!(adapter.platform, Platform::Twitter | Platform::Mastodon)
                && first_keys.is_empty();
        if has_ids && !contains_name(&first_keys, DOCUMENT_ID.key) {
            first_keys.push(DOCUMENT_ID.key.into());
        }
        Ok(PlatformRecords {
            adapter,
            values: Some(values),
            first_keys,
        })
    }

    pub fn from_event_stream(source: &LineSource) -> Result<PlatformRecords> {
        let platform = source
            .context
            .options
            .platform
            .unwrap_or(Platform::Mastodon);
        ensure!(
            platform == Platform::Mastodon,
            "{} has server-sent events, so {} must be mastodon, got {}",
            file(&source.name),
            parameter("platform"),
            value(platform)
        );
        Ok(PlatformRecords {
            adapter: find_adapter(platform).expect("Mastodon has an adapter"),
            values: None,
            first_keys: vec![DOCUMENT_ID.key.into()],
        })
    }

    pub fn platform(&self) -> Platform {
        self.adapter.platform
    }

    /// Implements [`RowSource::visit_rows`](crate::table::RowSource::visit_rows).
    pub fn visit_rows(
        &self,
        source: &mut LineSource,
        roles: &[Role],
        visit: &mut RowVisitor,
    ) -> Result<()> {
        let options = source.context.options.clone();
        if !source.context.platforms.contains(&self.platform()) {
            source.context.platforms.push(self.platform());
        }
        let mut emitter = RowEmitter::new(
            self.platform(),
            &options,
            roles,
            &self.first_keys,
            &source.context,
            visit,
        );
        let records_path = get_records_path(&options, roles);
        let mut read_value = |source: &mut LineSource,
                              line_number: u64,
                              value: Result<&RawValue>| {
            let message = match value {
                Ok(value) if self.platform() == Platform::Mastodon => SocketMessage::parse(value),
                _ => None,
            };
            let value = match message
                .as_ref()
                .map_or(Some(value), SocketMessage::parse_record)
            {
                Some(Ok(value)) => value,
                Some(Err(error)) => {
                    return emitter.reject_record(&mut source.context, line_number, error);
                }
                None => return Ok(()),
            };
            let mut lines = LineCounter::new(value.get(), line_number);
            let value = records_path
                .and_then(|path| get_nested(value, path))
                .unwrap_or(value);
            // The elements of an array are converted one at a time, to limit memory.
            for element in as_array(value).unwrap_or_else(|| vec![value]) {
                let items = Collector::collect_items(self.adapter, element);
                let contents = &mut source.context.platform_contents;
                if items.is_empty()
                    && contents.event_types.is_empty()
                    && contents.first_foreign_value.is_none()
                    && !is_notice_or_empty_page(element)
                {
                    let reason = message!(
                        "this is not a post of {}, nor is any other record: {}",
                        setting_value("platform", self.platform()),
                        quoted_value(element.get())
                    );
                    contents.first_foreign_value = Some(
                        source
                            .context
                            .origin
                            .error_at(lines.find_line_number(element), reason),
                    );
                }
                for item in items {
                    let json = match &item {
                        Item::Post(post) => post.json,
                        Item::Invalid(json, _) => json,
                        Item::Omitted(_) | Item::Referenced(_) => {
                            emitter.emit_item(&mut source.context, line_number, item)?;
                            continue;
                        }
                    };
                    emitter.emit_item(&mut source.context, lines.find_line_number(json), item)?;
                }
            }
            Ok(())
        };
        match &self.values {
            Some(values) => values.for_each(source, &mut read_value)?,
            None => for_each_payload(source, &mut read_value)?,
        }
        let is_last_file = source.is_last_file();
        emitter.finish(&mut source.context, &self.first_keys, is_last_file)
    }
}

/// Returns the keys of the first post in `value` that has text.
fn find_first_keys(adapter: &'static Adapter, value: &RawValue) -> Option<Vec<String>> {
    let elements = as_array(value).unwrap_or_else(|| vec![value]);
    let mut items = elements
        .into_iter()
        .flat_map(|element| Collector::collect_items(adapter, element));
    items.find_map(|item| match item {
        Item::Post(post) if post.text.is_some() => {
            Some(as_object(post.json)?.keys().cloned().collect())
        }
        _ => None,
    })
}
