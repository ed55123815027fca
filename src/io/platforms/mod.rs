//! The records of social media services, as a source of rows.
//!
//! An adapter converts one service's JSON to [`Post`](post::Post)s, one top-level value at a time. `rows`
//! presents each post as a row. The readers find the root of each post with [`threads`](super::threads),
//! so a thread can span pages and files.

mod adapters;
mod collector;
mod detection;
pub mod envelopes;
mod event_stream;
mod field_names;
mod post;
mod recipes;
mod records;
mod rows;
mod scalars;

pub use detection::{accepts_platform, detect_platform, is_detecting, is_late_platform_line};
pub use event_stream::is_event_stream_line;
pub use post::ROOT_ID_FIELD;
pub use records::PlatformRecords;
