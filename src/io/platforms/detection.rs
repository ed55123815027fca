//! Recognition of a platform from the fields of its records.

use std::collections::BTreeMap;

use serde_json::value::RawValue;

use super::adapters::find_adapter;
use super::collector::{Adapter, Collector, Item};
use super::envelopes;
use super::recipes::has_custom_cascades;
use crate::Result;
use crate::error::ensure;
use crate::io::json::framing::JsonValues;
use crate::io::json::has_complete_record;
use crate::io::source::LineSource;
use crate::table::roles::{CASCADE, TEXT, TIME};
use crate::table::{Platform, ReadOptions, Role};

/// The number of leading values, and of leading elements of an array, that are inspected.
const SAMPLE_SIZE: usize = 8;
const MAX_WRAPPER_DEPTH: usize = 6;
/// The keys under which any platform's pages store records.
const WRAPPER_KEYS: [&str; 16] = [
    "data",
    "statuses",
    "results",
    "tweet",
    "feed",
    "posts",
    "thread",
    "post",
    "ancestors",
    "descendants",
    "children",
    "json",
    "things",
    "hits",
    "messages",
    "records",
];

/// Sets of conditions that only one platform's records satisfy. A condition is a dotted path that must be
/// present, or `path=prefix` for a string that must start with `prefix`.
const SIGNATURES: &[(Platform, &[&str])] = &[
    (Platform::Twitter, &["id_str", "created_at", "user.id_str"]),
    (
        Platform::Twitter,
        &["id_str", "created_at", "retweet_count"],
    ),
    (
        Platform::Twitter,
        &["id_str", "created_at", "retweeted_status.id_str"],
    ),
    (Platform::Twitter, &["id", "edit_history_tweet_ids"]),
    (Platform::Twitter, &["id", "edit_history_post_ids"]),
    (Platform::Twitter, &["id", "referenced_tweets"]),
    (Platform::Twitter, &["id", "author_id", "referenced_posts"]),
    (Platform::Twitter, &["id", "public_metrics.retweet_count"]),
    (
        Platform::Twitter,
        &["id", "conversation_id", "in_reply_to_user_id"],
    ),
    (Platform::Twitter, &["delete.status.id_str"]),
    (Platform::Twitter, &["limit.track"]),
    (Platform::Bluesky, &["did=did:", "time_us", "kind"]),
    (
        Platform::Bluesky,
        &["payload.$type=network.bsky.jetstream."],
    ),
    (Platform::Bluesky, &["uri=at://", "author.did", "record"]),
    (Platform::Bluesky, &["uri=at://", "value.$type=app.bsky."]),
    (
        Platform::Mastodon,
        &["id", "created_at", "account.id", "content", "reblog"],
    ),
    (
        Platform::Mastodon,
        &[
            "id",
            "created_at",
            "account.id",
            "content",
            "in_reply_to_id",
        ],
    ),
    (Platform::Mastodon, &["id", "created_at", "account.acct"]),
    (Platform::Mastodon, &["stream", "event", "payload="]),
    (Platform::Reddit, &["created_utc", "id", "subreddit"]),
    (Platform::Reddit, &["created_utc", "id", "link_id=t3_"]),
    (Platform::Reddit, &["created_utc", "name=t1_"]),
    (Platform::Reddit, &["created_utc", "name=t3_"]),
    (Platform::Reddit, &["kind=more", "data.children"]),
    (Platform::HackerNews, &["id", "time", "by", "type=story"]),
    (
        Platform::HackerNews,
        &["id", "time", "by", "type=comment", "parent"],
    ),
    (
        Platform::HackerNews,
        &["objectID", "created_at_i", "author"],
    ),
    (Platform::HackerNews, &["id", "created_at_i", "children"]),
    (Platform::Slack, &["type=message", "ts="]),
    (Platform::Slack, &["ts=", "thread_ts="]),
    (
        Platform::Slack,
        &["id=", "name", "members", "purpose.value"],
    ),
    (Platform::Slack, &["id=", "team_id=T", "profile"]),
    (
        Platform::Slack,
        &["change_type=", "user_id=", "user_name", "date="],
    ),
    (Platform::Slack, &["id=F", "mimetype=application/vnd.slack"]),
    (Platform::Slack, &["type=event_callback", "event"]),
    (Platform::Slack, &["type=events_api", "payload.event"]),
];

type Members<'a> = BTreeMap<String, &'a RawValue>;

/// Whether the reader with these `roles` reads platforms' records. These are the readers of timed events.
pub fn accepts_platform(roles: &[Role]) -> bool {
    roles.iter().any(|role| role.names == TIME.names)
}

/// Whether the reader with these `roles` reads the documents of a stream, which it handles one at a time.
pub fn is_document_reader(roles: &[Role]) -> bool {
    let has_role = |expected: Role| roles.iter().any(|role| role.key == expected.key);
    has_role(TEXT) && !has_role(CASCADE)
}

/// Whether the platform of a JSON file for these `roles` is left to detection.
pub fn is_detecting(roles: &[Role], options: &ReadOptions) -> bool {
    accepts_platform(roles) && options.platform.is_none()
}

/// Returns the adapter of the platform that the options name, or else that the leading `values` come from.
/// Fails if they come from another platform than the named one.
pub fn detect_platform(
    source: &mut LineSource,
    values: &JsonValues,
    roles: &[Role],
) -> Result<Option<&'static Adapter>> {
    let options = source.context.options.clone();
    if !accepts_platform(roles) {
        return Ok(None);
    }
    if options.platform == Some(Platform::Generic) {
        return source.context.validate_no_platform().map(|()| None);
    }
    let is_live = source.is_live();
    let mut remaining_count = SAMPLE_SIZE;
    let detected = values
        .find_map(source, |value| {
            remaining_count -= 1;
            let platform = match_signatures(value, MAX_WRAPPER_DEPTH);
            // A live stream must not wait for another line if this one can have an output.
            let is_urgent = is_live
                && (options.platform.is_some()
                    || (options.event_types.is_empty()
                        && has_complete_record(value, roles, &options)));
            (platform.is_some() || remaining_count == 0 || is_urgent).then_some(platform)
        })?
        .flatten();
    if let Some((named, detected)) = options.platform.zip(detected) {
        ensure!(
            named == detected,
            "{} has the records of {detected}, but {} is {}",
            file(&source.name),
            parameter("platform"),
            value(named)
        );
    }
    let platform = options
        .platform
        .or(detected.filter(|&platform| !has_custom_cascades(platform, &options)));
    ensure!(
        platform.is_some() || options.event_types.is_empty(),
        "{} needs a platform, and none was recognised in {}; pass {}",
        parameter("event_types"),
        file(&source.name),
        setting("platform")
    );
    Ok(platform.and_then(find_adapter))
}

/// Whether `line`, which the live `source` has just returned, is a platform's record that
/// [`detect_platform`] would have found if it could have waited.
pub fn is_late_platform_line(source: &LineSource, line: &str) -> bool {
    source.line_number <= SAMPLE_SIZE as u64
        && serde_json::from_str(line)
            .ok()
            .and_then(|value| match_signatures(value, MAX_WRAPPER_DEPTH))
            .is_some_and(|platform| !has_custom_cascades(platform, &source.context.options))
}

/// Whether `json`, in which an adapter has found no post, is a platform's notice or an empty page.
pub fn is_notice_or_empty_page(json: &RawValue) -> bool {
    match_signatures(json, MAX_WRAPPER_DEPTH).is_some() || is_empty_page(json, MAX_WRAPPER_DEPTH)
}

fn is_empty_page(json: &RawValue, remaining_depth: usize) -> bool {
    let Some(members) = parse_members(json) else {
        return serde_json::from_str::<Option<[(); 0]>>(json.get()).is_ok();
    };
    let mut contents = WRAPPER_KEYS.iter().filter_map(|&key| members.get(key));
    envelopes::is_empty_page(&members)
        || (remaining_depth > 0 && contents.any(|json| is_empty_page(json, remaining_depth - 1)))
}

fn match_signatures(json: &RawValue, remaining_depth: usize) -> Option<Platform> {
    let match_nested = |json: &RawValue| match_signatures(json, remaining_depth.checked_sub(1)?);
    if json.get().starts_with('[') {
        let elements: Vec<&RawValue> = serde_json::from_str(json.get()).ok()?;
        return elements
            .into_iter()
            .take(SAMPLE_SIZE)
            .find_map(match_nested);
    }
    let members = parse_members(json)?;
    // A record to which the user has added a cascade is read by its columns.
    if CASCADE.names.iter().any(|&name| members.contains_key(name)) {
        return None;
    }
    let signature = SIGNATURES.iter().find(|(_, conditions)| {
        conditions
            .iter()
            .all(|condition| satisfies_condition(&members, condition))
    });
    if let Some(&(platform, _)) = signature {
        return (!is_custom_record(find_adapter(platform)?, json, &members)).then_some(platform);
    }
    // An object with its own time is the user's record, even if it contains a platform's.
    if TIME.names.iter().any(|&name| members.contains_key(name)) {
        return None;
    }
    WRAPPER_KEYS
        .iter()
        .find_map(|&key| match_nested(members.get(key)?))
}

/// Whether a record with the signature of a platform has been reshaped by the user, so that the adapter would
/// lose a time or a text that the generic JSON reader finds.
fn is_custom_record(adapter: &'static Adapter, json: &RawValue, members: &Members) -> bool {
    let find_column = |role: Role<'static>| {
        let is_scalar = |value: &&RawValue| !value.get().starts_with(['{', '[', 'n']);
        let mut names = role.names.iter().copied();
        names.find(|&name| members.get(name).is_some_and(is_scalar))
    };
    let Some(time_column) = find_column(TIME) else {
        return false;
    };
    let items = Collector::collect_items(adapter, json);
    // The metadata of a Slack export have times and titles, but are not posts.
    if adapter.platform == Platform::Slack && !members.contains_key("ts") && items.is_empty() {
        return false;
    }
    let mut columns = find_column(TEXT).into_iter().chain([time_column]);
    let is_rejection =
        |item: &Item| matches!(item, Item::Invalid(record, _) if std::ptr::eq(*record, json));
    columns.any(|name| !(adapter.list_field_names)().contains(&name))
        || (adapter.platform == Platform::Slack && !is_slack_timestamp(members[time_column]))
        || items.iter().any(is_rejection)
}

/// Whether `json` is a string of unix seconds with six decimals, which Slack uses as an id.
fn is_slack_timestamp(json: &RawValue) -> bool {
    let is_digits = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
    let parts = json.get().trim_matches('"').split_once('.');
    parts.is_some_and(|(seconds, fraction)| {
        is_digits(seconds) && is_digits(fraction) && fraction.len() == 6
    })
}

fn parse_members(json: &RawValue) -> Option<Members<'_>> {
    serde_json::from_str(json.get()).ok()
}

fn satisfies_condition(members: &Members, condition: &str) -> bool {
    let (path, prefix) = condition
        .split_once('=')
        .map_or((condition, None), |(path, prefix)| (path, Some(prefix)));
    let mut keys = path.split('.');
    let first_value = keys.next().and_then(|key| members.get(key).copied());
    let value = keys.fold(first_value, |value, key| {
        parse_members(value?)?.get(key).copied()
    });
    value.is_some_and(|value| {
        prefix.is_none_or(|prefix| {
            value
                .get()
                .strip_prefix('"')
                .is_some_and(|text| text.starts_with(prefix))
        })
    })
}
