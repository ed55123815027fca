//! Slack: the messages of an export, of `conversations.history` and `conversations.replies`, and events.

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::Result;
use crate::io::platforms::collector::{Adapter, Collector};
use crate::io::platforms::field_names::list_field_names;
use crate::io::platforms::post::{Counts, Post, PostTime};
use crate::io::platforms::scalars::{Scalar, join_texts};
use crate::io::threads::{ExpectedReplies, Provenance};
use crate::table::{EventType, Platform};

pub const ADAPTER: Adapter = Adapter {
    platform: Platform::Slack,
    read_object,
    list_field_names: list_field_names::<Object>,
};

/// The prefixes of the subtypes of messages that no user wrote, or that repeat an earlier message.
const NOTICE_SUBTYPE_PREFIXES: [&str; 9] = [
    "channel_",
    "group_",
    "message_",
    "pinned_",
    "unpinned_",
    "bot_add",
    "bot_remove",
    "reminder_",
    "ekm_",
];

/// A message, another event, or an object that wraps them.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Object<'a> {
    r#type: Scalar,
    subtype: Scalar,
    /// The time in unix seconds, which is also the id of the message.
    ts: Scalar,
    thread_ts: Scalar,
    /// A user's id. In events about users, it is an object.
    #[serde(borrow)]
    user: Option<&'a RawValue>,
    bot_id: Scalar,
    parent_user_id: Scalar,
    text: Scalar,
    attachments: Option<Vec<Attachment<'a>>>,
    blocks: Option<Vec<Block<'a>>>,
    reply_count: Scalar,
    reactions: Option<Vec<Reaction>>,
    /// The first message of the thread, in a `thread_broadcast`.
    root: Option<&'a RawValue>,
    // `message_deleted` and `reaction_added`.
    deleted_ts: Scalar,
    item: Option<MessageReference>,
    event_ts: Scalar,
    // Wrappers.
    messages: Option<&'a RawValue>,
    event: Option<&'a RawValue>,
    payload: Option<&'a RawValue>,
    // The users, conversations, integration logs and canvases of an export.
    profile: Option<&'a RawValue>,
    members: Option<&'a RawValue>,
    change_type: Option<&'a RawValue>,
    mimetype: Option<&'a RawValue>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Attachment<'a> {
    pretext: Scalar,
    title: Scalar,
    text: Scalar,
    fields: Option<Vec<AttachmentField>>,
    #[serde(borrow)]
    blocks: Option<Vec<Block<'a>>>,
    /// A plain-text summary of the other fields.
    fallback: Scalar,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct AttachmentField {
    value: Scalar,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Block<'a> {
    /// A text object, in a section or a header.
    #[serde(borrow)]
    text: Option<&'a RawValue>,
    /// Further text objects of a section.
    fields: Option<Vec<&'a RawValue>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct TextObject {
    text: Scalar,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Reaction {
    count: Scalar,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct MessageReference {
    ts: Scalar,
}

impl Attachment<'_> {
    fn into_text(self) -> Scalar {
        let values = self.fields.into_iter().flatten().map(|field| field.value);
        Scalar(join_texts(
            [self.pretext, self.title, self.text]
                .into_iter()
                .chain(values)
                .chain([join_block_texts(self.blocks)]),
        ))
        .or(self.fallback)
    }
}

fn join_block_texts(blocks: Option<Vec<Block>>) -> Scalar {
    let objects = blocks.into_iter().flatten().flat_map(|block| {
        block
            .text
            .into_iter()
            .chain(block.fields.into_iter().flatten())
    });
    let parse_text =
        |json: &RawValue| Some(serde_json::from_str::<TextObject>(json.get()).ok()?.text);
    Scalar(join_texts(objects.filter_map(parse_text)))
}

fn read_object<'a>(json: &'a RawValue, collector: &mut Collector<'a>) -> Result<()> {
    let object: Object = collector.parse(json)?;
    if let Some(contents) = object.messages.or(object.event).or(object.payload) {
        collector.read(contents);
        return Ok(());
    }
    let user = object
        .user
        .and_then(|user| collector.parse::<Scalar>(user).ok())
        .unwrap_or_default();
    let post = Post {
        author: user.or(object.bot_id.clone()).into_option(),
        ..Post::new(json)
    };
    let is_notice = |subtype: &str| {
        NOTICE_SUBTYPE_PREFIXES
            .iter()
            .any(|prefix| subtype.starts_with(prefix))
    };
    let (event_type, time, parent_id) = match (object.r#type.as_str(), object.subtype.as_str()) {
        ("reaction_added", _) => (
            EventType::Like,
            object.event_ts,
            object.item.unwrap_or_default().ts,
        ),
        (_, "message_deleted") => (EventType::Delete, object.ts, object.deleted_ts),
        ("", _) if object.ts.is_empty() => {
            let is_metadata = object
                .profile
                .or(object.members)
                .or(object.change_type)
                .or(object.mimetype)
                .is_some();
            return collector.require_field("ts", is_metadata);
        }
        ("message" | "", subtype) if !is_notice(subtype) => {
            return read_message(post, object, collector);
        }
        _ => return Ok(()),
    };
    if !parent_id.is_empty() {
        let post = Post {
            time: PostTime::from_text(time),
            ..post
        };
        collector.push_post(post.with_parent(event_type, parent_id.into_option()));
    }
    Ok(())
}

fn read_message<'a>(
    post: Post<'a>,
    message: Object<'a>,
    collector: &mut Collector<'a>,
) -> Result<()> {
    collector.require_field("ts", !message.ts.is_empty())?;
    let id = message.ts.clone().into_option();
    let root_id = message
        .thread_ts
        .into_option()
        .filter(|root_id| root_id != message.ts.as_str());
    collector.read_embedded(message.root);
    if let Some(root_id) = &root_id {
        collector.push_post(Post {
            provenance: Provenance::Inferred,
            id: Some(root_id.clone()),
            author: message.parent_user_id.into_option(),
            time: Some(PostTime::Text(root_id.clone())),
            ..Post::new(post.json)
        });
    }

    let is_bot = !message.bot_id.is_empty() || message.subtype.as_str() == "bot_message";
    let mut texts = vec![message.text.or(join_block_texts(message.blocks))];
    // The attachments of a person's message are previews of its links.
    if is_bot || texts[0].is_empty() {
        texts.extend(
            message
                .attachments
                .into_iter()
                .flatten()
                .map(Attachment::into_text),
        );
    }
    let reactions = message.reactions.unwrap_or_default();
    let reaction_counts = reactions
        .iter()
        .filter_map(|reaction| reaction.count.to_count());
    let reply_count = message.reply_count.to_count().unwrap_or(0);
    let post = Post {
        id: id.clone(),
        time: PostTime::from_text(message.ts),
        // A tombstone replaces a deleted message that has replies.
        text: (message.subtype.as_str() != "tombstone").then(|| join_texts(texts)),
        counts: Counts {
            replies: Some(reply_count),
            likes: Some(reaction_counts.fold(0, u64::saturating_add)),
            ..Counts::default()
        },
        ..post
    };
    if reply_count > 0 && root_id.is_none() {
        collector.push_referenced(ExpectedReplies {
            id: None,
            parent_id: id,
            count: reply_count,
        });
    }
    collector.push_post(post.with_parent(EventType::Reply, root_id));
    Ok(())
}
