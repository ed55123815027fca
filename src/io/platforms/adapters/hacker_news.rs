//! Hacker News: items of the Firebase API, and items and search hits of the Algolia API.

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
    platform: Platform::HackerNews,
    read_object,
    list_field_names: list_field_names::<Object>,
};

/// The text that replaces that of a hidden comment.
const REMOVAL_MARKERS: [&str; 4] = ["[dead]", "[flagged]", "[delayed]", "[deleted]"];

/// An item of either API, or a page of hits.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Object<'a> {
    id: Scalar,
    r#type: Scalar,
    title: Scalar,
    text: Scalar,
    // Firebase.
    by: Scalar,
    time: Scalar,
    parent: Scalar,
    kids: Option<Vec<Scalar>>,
    score: Scalar,
    descendants: Scalar,
    // Algolia.
    #[serde(rename = "objectID")]
    object_id: Scalar,
    author: Scalar,
    created_at_i: Scalar,
    created_at: Scalar,
    parent_id: Scalar,
    story_id: Scalar,
    story_text: Scalar,
    comment_text: Scalar,
    points: Scalar,
    num_comments: Scalar,
    /// The replies of an item, or the ids of the replies of a hit.
    #[serde(borrow)]
    children: Option<&'a RawValue>,
    hits: Option<&'a RawValue>,
}

fn read_object<'a>(json: &'a RawValue, collector: &mut Collector<'a>) -> Result<()> {
    let item: Object = collector.parse(json)?;
    if item.hits.is_some() {
        collector.read(item.hits);
        return Ok(());
    }
    let is_hit = !item.object_id.is_empty();
    let id = item.object_id.or(item.id).into_option();
    let time = PostTime::from_text(item.time.or(item.created_at_i).or(item.created_at));
    collector.require_field("id", id.is_some())?;
    // A poll's options are not responses, and some deleted items have only an id and a type.
    if item.r#type.as_str() == "pollopt" || (time.is_none() && !item.r#type.is_empty()) {
        return Ok(());
    }
    collector.require_field("time", time.is_some())?;
    let text = join_texts([item.title, item.text, item.story_text, item.comment_text]);
    let post = Post {
        id: id.clone(),
        root_id: item
            .story_id
            .into_option()
            .filter(|story_id| Some(story_id) != id.as_ref()),
        author: item.by.or(item.author).into_option(),
        time,
        text: Some(text)
            .filter(|text| !text.is_empty() && !REMOVAL_MARKERS.contains(&text.as_str())),
        counts: Counts {
            replies: item.descendants.or(item.num_comments).to_count(),
            likes: item.score.or(item.points).to_count(),
            ..Counts::default()
        },
        ..Post::new(json)
    };
    collector.push_post(post.with_parent(
        EventType::Reply,
        item.parent.or(item.parent_id).into_option(),
    ));
    for child_id in item.kids.unwrap_or_default() {
        collector.push_referenced(ExpectedReplies {
            id: child_id.into_option(),
            parent_id: id.clone(),
            count: 1,
        });
    }
    collector.read(item.children.filter(|_| !is_hit));
    Ok(())
}
