//! Mastodon: statuses, contexts, search results and notifications.

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::Result;
use crate::io::platforms::collector::{Adapter, Collector};
use crate::io::platforms::field_names::list_field_names;
use crate::io::platforms::post::{Counts, Post, PostTime};
use crate::io::platforms::scalars::Scalar;
use crate::io::threads::{ExpectedReplies, Provenance};
use crate::table::{EventType, Platform};

pub const ADAPTER: Adapter = Adapter {
    platform: Platform::Mastodon,
    read_object,
    list_field_names: list_field_names::<Object>,
};

/// A `Status`, a `Notification`, a `Context` or a `Search`.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Object<'a> {
    id: Scalar,
    created_at: Scalar,
    account: Account,
    // `Status`.
    content: Scalar,
    in_reply_to_id: Scalar,
    #[serde(borrow)]
    reblog: Option<&'a RawValue>,
    quote: Option<Quote<'a>>,
    reblogs_count: Scalar,
    replies_count: Scalar,
    favourites_count: Scalar,
    // `Notification`.
    r#type: Scalar,
    status: Option<&'a RawValue>,
    // Pages.
    ancestors: Option<&'a RawValue>,
    descendants: Option<&'a RawValue>,
    statuses: Option<&'a RawValue>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Account {
    id: Scalar,
    followers_count: Scalar,
}

/// A `Quote` or a `ShallowQuote`.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Quote<'a> {
    #[serde(borrow)]
    quoted_status: Option<&'a RawValue>,
    quoted_status_id: Scalar,
}

fn read_object<'a>(json: &'a RawValue, collector: &mut Collector<'a>) -> Result<()> {
    let object: Object = collector.parse(json)?;
    if object.ancestors.is_some() || object.descendants.is_some() {
        read_context(object.ancestors, object.descendants, collector);
        return Ok(());
    }
    if object.statuses.is_some() {
        collector.read(object.statuses);
        return Ok(());
    }
    collector.require_field("id", !object.id.is_empty())?;
    collector.require_field("created_at", !object.created_at.is_empty())?;
    let post = Post {
        author: object.account.id.into_option(),
        time: PostTime::from_text(object.created_at),
        counts: Counts {
            reshares: object.reblogs_count.to_count(),
            replies: object.replies_count.to_count(),
            likes: object.favourites_count.to_count(),
            followers: object.account.followers_count.to_count(),
        },
        ..Post::new(json)
    };
    if !object.r#type.is_empty() {
        // Notifications and statuses are numbered independently.
        let id = Some(format!("notification-{}", object.id.as_str()));
        read_notification(
            Post { id, ..post },
            object.r#type.as_str(),
            object.status,
            collector,
        );
        return Ok(());
    }
    let reblogged_id = collector.read_embedded(object.reblog);
    let quote = object.quote.unwrap_or_default();
    let quoted_id = collector
        .read_embedded(quote.quoted_status)
        .or(quote.quoted_status_id.into_option());
    let post = Post {
        id: object.id.into_option(),
        text: Some(object.content.0),
        ..post
    };
    collector.push_post(
        post.with_parent(EventType::Reshare, reblogged_id)
            .with_parent(EventType::Reply, object.in_reply_to_id.into_option())
            .with_parent(EventType::Quote, quoted_id),
    );
    Ok(())
}

fn read_context<'a>(
    ancestors: Option<&'a RawValue>,
    descendants: Option<&'a RawValue>,
    collector: &mut Collector<'a>,
) {
    let ancestors_index = collector.item_count();
    collector.read(ancestors);
    let parent_id = collector
        .posts_from(ancestors_index)
        .last()
        .and_then(|post| post.id.clone());
    let descendants_index = collector.item_count();
    collector.read(descendants);
    // A context omits the status that it was requested for, which joins the ancestors to the descendants.
    let id = collector
        .posts_from(descendants_index)
        .find(|post| post.provenance == Provenance::Listed)
        .and_then(|post| post.parent_id.clone());
    if id.is_some() && parent_id.is_some() {
        collector.push_referenced(ExpectedReplies {
            id,
            parent_id,
            count: 1,
        });
    }
}

fn read_notification<'a>(
    post: Post<'a>,
    notification_type: &str,
    status: Option<&'a RawValue>,
    collector: &mut Collector<'a>,
) {
    let event_type = match notification_type {
        "mention" | "status" | "quote" => return collector.read(status),
        "follow" => {
            return collector.push_post(Post {
                event_type: EventType::Follow,
                ..post
            });
        }
        "reblog" => EventType::Reshare,
        "favourite" => EventType::Like,
        _ => return,
    };
    if let Some(status_id) = collector.read_embedded(status) {
        collector.push_post(post.with_parent(event_type, Some(status_id)));
    }
}
