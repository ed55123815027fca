//! Reddit: listings, comment trees, responses of `morechildren`, and the records of dumps.

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::Result;
use crate::io::platforms::collector::{Adapter, Collector};
use crate::io::platforms::field_names::list_field_names;
use crate::io::platforms::post::{Counts, Post, PostTime};
use crate::io::platforms::scalars::{Scalar, join_texts};
use crate::io::threads::ExpectedReplies;
use crate::table::{EventType, Platform};

pub const ADAPTER: Adapter = Adapter {
    platform: Platform::Reddit,
    read_object,
    list_field_names: list_field_names::<Object>,
};

/// The text that replaces a removed body, title or author.
const REMOVAL_MARKERS: [&str; 5] = [
    "[removed]",
    "[deleted]",
    "[ Removed by Reddit ]",
    "[ Removed by moderator ]",
    "[deleted by user]",
];

/// A submission, a comment, or an object that wraps them.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Object<'a> {
    id: Scalar,
    /// The id with the prefix of its type, which many dumps lack.
    name: Scalar,
    author: Scalar,
    created_utc: Scalar,
    score: Scalar,
    // Submissions.
    title: Scalar,
    selftext: Scalar,
    num_comments: Scalar,
    num_crossposts: Scalar,
    crosspost_parent: Scalar,
    #[serde(borrow)]
    crosspost_parent_list: Option<&'a RawValue>,
    // Comments.
    body: Option<Scalar>,
    link_id: Scalar,
    parent_id: Scalar,
    /// A listing, or an empty string.
    replies: Option<&'a RawValue>,
    // Wrappers.
    kind: Scalar,
    data: Option<&'a RawValue>,
    children: Option<&'a RawValue>,
    json: Option<&'a RawValue>,
    things: Option<&'a RawValue>,
}

/// A stub for comments that were not fetched.
#[derive(Default, Deserialize)]
#[serde(default)]
struct More {
    parent_id: Scalar,
    /// The number of comments, including the descendants of `children`.
    count: Scalar,
    children: Vec<Scalar>,
}

pub fn is_removal_marker(text: &str) -> bool {
    REMOVAL_MARKERS.contains(&text)
}

fn read_object<'a>(json: &'a RawValue, collector: &mut Collector<'a>) -> Result<()> {
    let object: Object = collector.parse(json)?;
    if !object.created_utc.is_empty() {
        read_post(json, object, collector);
        return Ok(());
    }
    let Some(contents) = object
        .data
        .or(object.children)
        .or(object.json)
        .or(object.things)
    else {
        return collector.require_field("created_utc", false);
    };
    match object.kind.as_str() {
        "more" => read_stub(collector.parse(contents)?, collector),
        "" | "Listing" | "t1" | "t3" => collector.read(contents),
        // Accounts, messages and subreddits.
        _ => {}
    }
    Ok(())
}

fn read_post<'a>(json: &'a RawValue, object: Object<'a>, collector: &mut Collector<'a>) {
    let is_comment =
        object.body.is_some() || !object.link_id.is_empty() || !object.parent_id.is_empty();
    let add_prefix = |prefix: &str, id: Scalar| {
        id.into_option().map(|id| {
            if id.contains('_') {
                id
            } else {
                format!("{prefix}{id}")
            }
        })
    };
    let root_id = add_prefix("t3_", object.link_id);
    let (removed_texts, texts): (Vec<_>, Vec<_>) = [
        object.title,
        object.selftext,
        object.body.unwrap_or_default(),
    ]
    .into_iter()
    .partition(|text| is_removal_marker(text.as_str()));
    collector.read_embedded(object.crosspost_parent_list);
    let post = Post {
        id: add_prefix(
            if is_comment { "t1_" } else { "t3_" },
            object.id.or(object.name),
        ),
        root_id: root_id.clone(),
        author: object
            .author
            .into_option()
            .filter(|author| !is_removal_marker(author)),
        time: PostTime::from_text(object.created_utc),
        text: Some(join_texts(texts)).filter(|text| !text.is_empty() || removed_texts.is_empty()),
        counts: Counts {
            reshares: object.num_crossposts.to_count(),
            replies: object.num_comments.to_count(),
            // The score is the upvotes less the downvotes, so it can be negative.
            likes: object
                .score
                .as_str()
                .parse::<i64>()
                .ok()
                .map(|score| score.max(0) as u64),
            followers: None,
        },
        ..Post::new(json)
    };
    collector.push_post(
        post.with_parent(
            EventType::Reply,
            add_prefix("t1_", object.parent_id).or(root_id),
        )
        .with_parent(EventType::Quote, object.crosspost_parent.into_option()),
    );
    collector.read(
        object
            .replies
            .filter(|replies| !replies.get().starts_with('"')),
    );
}

fn read_stub(stub: More, collector: &mut Collector) {
    let parent_id = stub.parent_id.into_option();
    let count = stub.count.to_count().unwrap_or(0);
    if stub.children.is_empty() {
        // The link "continue this thread" has a count of 0.
        return collector.push_omitted(ExpectedReplies {
            id: None,
            parent_id,
            count: count.max(1),
        });
    }
    // Descendants without an id in the stub are attributed to the first child, and are fetched with it.
    let mut unlisted_count = count.saturating_sub(stub.children.len() as u64);
    for child in stub.children {
        collector.push_omitted(ExpectedReplies {
            id: Some(format!("t1_{}", child.as_str())),
            parent_id: parent_id.clone(),
            count: 1 + std::mem::take(&mut unlisted_count),
        });
    }
}
