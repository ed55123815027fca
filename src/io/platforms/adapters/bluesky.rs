//! Bluesky: the views of `app.bsky.feed.defs`, a repository's records, and both versions of Jetstream.

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::Result;
use crate::io::platforms::collector::{Adapter, Collector};
use crate::io::platforms::field_names::list_field_names;
use crate::io::platforms::post::{Counts, Post, PostTime};
use crate::io::platforms::scalars::Scalar;
use crate::io::threads::ExpectedReplies;
use crate::table::{EventType, Platform};

pub const ADAPTER: Adapter = Adapter {
    platform: Platform::Bluesky,
    read_object,
    list_field_names: list_field_names::<Object>,
};

const POST_COLLECTION: &str = "app.bsky.feed.post";

/// A view, a page, or a frame of Jetstream.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Object<'a> {
    #[serde(rename = "$type")]
    type_name: Scalar,
    // `postView`, `blockedPost` and `notFoundPost`.
    uri: Scalar,
    author: Option<Actor>,
    #[serde(borrow)]
    record: Option<&'a RawValue>,
    indexed_at: Scalar,
    repost_count: Scalar,
    reply_count: Scalar,
    like_count: Scalar,
    blocked: bool,
    not_found: bool,
    /// The record, in the response of `listRecords`.
    value: Option<&'a RawValue>,
    // `feedViewPost` and `threadViewPost`.
    post: Option<&'a RawValue>,
    reason: Option<&'a RawValue>,
    reply: Option<ReplyViews<'a>>,
    parent: Option<&'a RawValue>,
    replies: Option<Vec<&'a RawValue>>,
    // Pages.
    feed: Option<&'a RawValue>,
    posts: Option<&'a RawValue>,
    thread: Option<&'a RawValue>,
    records: Option<&'a RawValue>,
    // Jetstream.
    did: Scalar,
    #[serde(rename = "time_us")]
    time_us: Scalar,
    commit: Option<Commit<'a>>,
    payload: Option<Commit<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Actor {
    did: Scalar,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ReplyViews<'a> {
    #[serde(borrow)]
    root: Option<&'a RawValue>,
    parent: Option<&'a RawValue>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Reason {
    /// The user who reposted. A pinned post has a reason without one.
    by: Option<Actor>,
    indexed_at: Scalar,
}

/// The `commit` of Jetstream's first protocol, or the `payload` of `subscribeEvents`.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Commit<'a> {
    did: Scalar,
    time: Scalar,
    operation: Scalar,
    collection: Scalar,
    rkey: Scalar,
    #[serde(borrow)]
    record: Option<&'a RawValue>,
}

/// A post, a repost or a like, as the client wrote it.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Record {
    text: Scalar,
    created_at: Scalar,
    reply: Option<ReplyReferences>,
    embed: Option<Reference>,
    subject: Option<Reference>,
    /// The repost in which the user saw the subject.
    via: Option<Reference>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ReplyReferences {
    root: Reference,
    parent: Reference,
}

/// A reference to a record, or an embed that wraps one.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Reference {
    uri: Scalar,
    record: Option<Box<Reference>>,
}

impl Reference {
    /// The URI, if it is that of a post. Feeds and lists can be liked and embedded too.
    fn into_post_uri(self) -> Option<String> {
        match self.record {
            Some(reference) => reference.into_post_uri(),
            None => self
                .uri
                .into_option()
                .filter(|uri| uri.contains(POST_COLLECTION)),
        }
    }
}

fn read_object<'a>(json: &'a RawValue, collector: &mut Collector<'a>) -> Result<()> {
    let object: Object = collector.parse(json)?;
    if let Some(commit) = object.payload {
        let time = PostTime::from_text(commit.time.clone());
        return read_commit(json, commit, time, collector);
    }
    if let Some(microseconds) = object.time_us.to_count() {
        let commit = Commit {
            did: object.did,
            ..object.commit.unwrap_or_default()
        };
        return read_commit(
            json,
            commit,
            Some(PostTime::UnixMicroseconds(microseconds)),
            collector,
        );
    }
    if let Some(contents) = object
        .feed
        .or(object.posts)
        .or(object.thread)
        .or(object.records)
    {
        collector.read(contents);
        return Ok(());
    }
    if let Some(post) = object.post {
        return read_feed_or_thread_view(post, object, collector);
    }
    if object.blocked || object.not_found || object.type_name.as_str() == "error" {
        return Ok(());
    }
    collector.require_field("uri", !object.uri.is_empty())?;
    read_post_view(json, object, collector)
}

fn read_feed_or_thread_view<'a>(
    post: &'a RawValue,
    view: Object<'a>,
    collector: &mut Collector<'a>,
) -> Result<()> {
    let ancestors = view.reply.unwrap_or_default();
    collector.read_embedded(ancestors.root);
    collector.read_embedded(ancestors.parent);
    if let Some(reason_json) = view.reason
        && let Reason {
            by: Some(reposter),
            indexed_at,
        } = collector.parse(reason_json)?
    {
        let original_uri = collector.read_embedded(Some(post));
        collector.require_field("post.uri", original_uri.is_some())?;
        // Older responses lack the repost's URI. An account reposts a post at most once.
        let repost = Post {
            id: original_uri
                .as_ref()
                .map(|uri| format!("{uri}#repost-by-{}", reposter.did.as_str())),
            author: reposter.did.into_option(),
            time: PostTime::from_text(indexed_at),
            ..Post::new(reason_json)
        };
        collector.push_post(repost.with_parent(EventType::Reshare, original_uri));
        return Ok(());
    }

    collector.read(view.parent);
    let post_index = collector.item_count();
    collector.read(post);
    let (parent_id, reply_count) = match collector.posts_from(post_index).next() {
        Some(post) => (post.id.clone(), post.counts.replies),
        None => (None, None),
    };
    let is_thread_view = view.type_name.as_str().ends_with("#threadViewPost");
    // Beyond the requested depth, and in the ancestors of the requested post, `replies` is absent.
    if is_thread_view
        && view.replies.is_none()
        && let Some(count @ 1..) = reply_count
    {
        collector.push_referenced(ExpectedReplies {
            id: None,
            parent_id: parent_id.clone(),
            count,
        });
    }
    for reply_json in view.replies.unwrap_or_default() {
        match collector.parse::<UnavailablePost>(reply_json) {
            Ok(reply) if reply.blocked || reply.not_found => {
                collector.push_omitted(ExpectedReplies {
                    id: reply.uri.into_option(),
                    parent_id: parent_id.clone(),
                    count: 1,
                })
            }
            _ => collector.read(reply_json),
        }
    }
    Ok(())
}

/// A `blockedPost` or a `notFoundPost`, if either flag is set.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct UnavailablePost {
    uri: Scalar,
    blocked: bool,
    not_found: bool,
}

fn read_post_view<'a>(
    json: &'a RawValue,
    view: Object<'a>,
    collector: &mut Collector<'a>,
) -> Result<()> {
    // A URI has the form at://DID/COLLECTION/KEY.
    let mut segments = view.uri.as_str().split('/').skip(2);
    let repository = segments.next().map(String::from);
    let collection = segments.next().unwrap_or(POST_COLLECTION).to_string();
    let post = Post {
        id: view.uri.into_option(),
        author: view
            .author
            .and_then(|author| author.did.into_option())
            .or(repository),
        time: PostTime::from_text(view.indexed_at),
        counts: Counts {
            reshares: view.repost_count.to_count(),
            replies: view.reply_count.to_count(),
            likes: view.like_count.to_count(),
            followers: None,
        },
        ..Post::new(json)
    };
    read_record(post, &collection, view.record.or(view.value), collector)
}

fn read_commit<'a>(
    json: &'a RawValue,
    commit: Commit<'a>,
    time: Option<PostTime>,
    collector: &mut Collector<'a>,
) -> Result<()> {
    let collection = commit.collection.as_str();
    let uri = format!(
        "at://{}/{collection}/{}",
        commit.did.as_str(),
        commit.rkey.as_str()
    );
    let post = Post {
        author: commit.did.into_option(),
        time,
        ..Post::new(json)
    };
    match commit.operation.as_str() {
        "create" => {
            return read_record(
                Post {
                    id: Some(uri),
                    ..post
                },
                collection,
                commit.record,
                collector,
            );
        }
        "delete" if collection == POST_COLLECTION => {
            collector.push_post(post.with_parent(EventType::Delete, Some(uri)))
        }
        // Edits, and frames about identities and accounts.
        _ => {}
    }
    Ok(())
}

/// Completes `post` from its record in `collection`. Records of other collections are not events.
fn read_record<'a>(
    mut post: Post<'a>,
    collection: &str,
    record_json: Option<&'a RawValue>,
    collector: &mut Collector<'a>,
) -> Result<()> {
    let event_type = match collection {
        POST_COLLECTION => EventType::Post,
        "app.bsky.feed.repost" => EventType::Reshare,
        "app.bsky.feed.like" => EventType::Like,
        "app.bsky.graph.follow" if post.time.is_some() => {
            collector.push_post(Post {
                event_type: EventType::Follow,
                ..post
            });
            return Ok(());
        }
        _ => return Ok(()),
    };
    let Some(record_json) = record_json else {
        return collector.require_field("record", false);
    };
    let record: Record = collector.parse(record_json)?;
    // The client sets `createdAt`, so it is only a fallback.
    post.time = post.time.or(PostTime::from_text(record.created_at));
    if event_type == EventType::Post {
        let reply = record.reply.unwrap_or_default();
        let post = Post {
            text: Some(record.text.0),
            root_id: reply.root.uri.into_option(),
            ..post
        };
        collector.push_post(
            post.with_parent(EventType::Reply, reply.parent.uri.into_option())
                .with_parent(
                    EventType::Quote,
                    record.embed.and_then(Reference::into_post_uri),
                ),
        );
    } else if let Some(subject) = record.subject.and_then(Reference::into_post_uri) {
        let via = record.via.filter(|_| event_type == EventType::Reshare);
        let parent_id = via
            .and_then(|via| via.uri.into_option())
            .unwrap_or_else(|| subject.clone());
        collector.push_post(
            Post {
                root_id: Some(subject),
                ..post
            }
            .with_parent(event_type, Some(parent_id)),
        );
    }
    Ok(())
}
