//! One adapter for each service. Each deserialises only the fields that it reads.

mod bluesky;
mod hacker_news;
mod mastodon;
mod reddit;
mod slack;
mod twitter;

pub use reddit::is_removal_marker;

use super::collector::Adapter;
use crate::table::Platform;

static ADAPTERS: [Adapter; 6] = [
    twitter::ADAPTER,
    bluesky::ADAPTER,
    mastodon::ADAPTER,
    reddit::ADAPTER,
    hacker_news::ADAPTER,
    slack::ADAPTER,
];

/// The adapter of `platform`, which is `None` for [`Platform::Generic`].
pub fn find_adapter(platform: Platform) -> Option<&'static Adapter> {
    ADAPTERS.iter().find(|adapter| adapter.platform == platform)
}
