//! The services whose records can be read, and the types of their events.

use std::fmt;
use std::str::FromStr;

use crate::error::message;
use crate::{Error, Result};

/// A service whose API responses and dumps are read without column names.
///
/// ```
/// use cascadence::io::Platform;
///
/// assert_eq!("hacker-news".parse::<Platform>()?, Platform::HackerNews);
/// # Ok::<(), cascadence::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Platform {
    /// Twitter's API v1.1 and v2, and account archives.
    Twitter,
    /// Bluesky's feeds and threads, and Jetstream.
    Bluesky,
    /// Mastodon's REST and streaming APIs.
    Mastodon,
    /// Reddit's listings and dumps.
    Reddit,
    /// Hacker News items, from the Firebase or the Algolia API.
    HackerNews,
    /// Slack's exports, Web API and Events API.
    Slack,
    /// No service, named `none`. The records are read as any JSON, even if they have a service's fields.
    Generic,
}

impl Platform {
    /// Every platform.
    pub const ALL: &[Platform] = &[
        Platform::Twitter,
        Platform::Bluesky,
        Platform::Mastodon,
        Platform::Reddit,
        Platform::HackerNews,
        Platform::Slack,
        Platform::Generic,
    ];

    /// The name that [`FromStr`] parses.
    pub fn name(self) -> &'static str {
        match self {
            Platform::Twitter => "twitter",
            Platform::Bluesky => "bluesky",
            Platform::Mastodon => "mastodon",
            Platform::Reddit => "reddit",
            Platform::HackerNews => "hacker-news",
            Platform::Slack => "slack",
            Platform::Generic => "none",
        }
    }
}

/// The type of an event in a platform's records.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum EventType {
    /// A post that responds to no other.
    Post,
    /// A retweet, a repost or a boost.
    Reshare,
    /// A reply or a comment.
    Reply,
    /// A quote or a crosspost. Unless this type is selected, it is read as a [`Post`](Self::Post).
    Quote,
    /// A like, favourite or reaction.
    Like,
    /// One user follows another.
    Follow,
    /// The deletion of a post.
    Delete,
}

impl EventType {
    /// Every event type.
    pub const ALL: &[EventType] = &[
        EventType::Post,
        EventType::Reshare,
        EventType::Reply,
        EventType::Quote,
        EventType::Like,
        EventType::Follow,
        EventType::Delete,
    ];
    /// The types that are read if [`ReadOptions::event_types`](super::ReadOptions::event_types) is empty.
    pub const DEFAULT: &[EventType] = &[EventType::Post, EventType::Reshare, EventType::Reply];

    /// The name that [`FromStr`] parses.
    pub fn name(self) -> &'static str {
        match self {
            EventType::Post => "post",
            EventType::Reshare => "reshare",
            EventType::Reply => "reply",
            EventType::Quote => "quote",
            EventType::Like => "like",
            EventType::Follow => "follow",
            EventType::Delete => "delete",
        }
    }
}

/// Returns the element of `variants` whose name is `name`, the value of the option `parameter`.
fn parse_variant<T: Copy>(
    parameter: &str,
    name: &str,
    variants: &[T],
    get_name: fn(T) -> &'static str,
) -> Result<T> {
    let variants = variants.iter().copied();
    let matching = variants.clone().find(|&variant| get_name(variant) == name);
    matching.ok_or_else(|| {
        Error::Invalid(message!(
            "{} must be one of {}, got {}",
            parameter(parameter),
            text(Vec::from_iter(variants.map(get_name)).join(", ")),
            quoted_value(name)
        ))
    })
}

impl FromStr for Platform {
    type Err = Error;

    fn from_str(name: &str) -> Result<Platform> {
        parse_variant("platform", name, Platform::ALL, Platform::name)
    }
}

impl FromStr for EventType {
    type Err = Error;

    fn from_str(name: &str) -> Result<EventType> {
        parse_variant("event_types", name, EventType::ALL, EventType::name)
    }
}

impl fmt::Display for Platform {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.name())
    }
}

impl fmt::Display for EventType {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.name())
    }
}
