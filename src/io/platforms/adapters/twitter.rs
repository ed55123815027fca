//! Twitter: tweets of the APIs v1.1 and v2, their pages and stream notices, twarc's output, and archives.

use jiff::Timestamp;
use rustc_hash::FxHashMap;
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::Result;
use crate::io::platforms::collector::{Adapter, Collector};
use crate::io::platforms::field_names::list_field_names;
use crate::io::platforms::post::{Counts, Post, PostTime};
use crate::io::platforms::scalars::Scalar;
use crate::io::threads::Provenance;
use crate::table::{EventType, Platform};

pub const ADAPTER: Adapter = Adapter {
    platform: Platform::Twitter,
    read_object,
    list_field_names: list_field_names::<Object>,
};

/// The time in unix milliseconds that the timestamp in a Snowflake id counts from.
const SNOWFLAKE_EPOCH: u64 = 1_288_834_974_657;
/// The number of bits of a Snowflake id below its timestamp.
const SNOWFLAKE_TIMESTAMP_SHIFT: u32 = 22;
/// Smaller ids are sequential, and contain no timestamp.
const MIN_SNOWFLAKE_ID: u64 = 30_000_000_000;

/// The author of the tweets in an account's archive, which name none.
const ARCHIVE_AUTHOR: &str = "(archive owner)";

/// A tweet of either API, a page, or a notice.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Object<'a> {
    id: Scalar,
    created_at: Scalar,
    text: Scalar,
    // API v1.1.
    id_str: Scalar,
    full_text: Scalar,
    extended_tweet: Option<LongText>,
    user: Option<User>,
    in_reply_to_status_id_str: Scalar,
    in_reply_to_status_id: Scalar,
    quoted_status_id_str: Scalar,
    quoted_status_id: Scalar,
    #[serde(borrow)]
    retweeted_status: Option<&'a RawValue>,
    quoted_status: Option<&'a RawValue>,
    retweet_count: Scalar,
    reply_count: Scalar,
    favorite_count: Scalar,
    // API v2.
    author_id: Scalar,
    conversation_id: Scalar,
    in_reply_to_user_id: Scalar,
    referenced_tweets: Option<Vec<&'a RawValue>>,
    note_tweet: Option<LongText>,
    // The names of the previous two fields in responses to `post.fields`.
    referenced_posts: Option<Vec<&'a RawValue>>,
    note_post: Option<LongText>,
    public_metrics: Option<Metrics>,
    /// The user, in twarc's flattened output.
    author: Option<User>,
    // Pages.
    data: Option<&'a RawValue>,
    statuses: Option<&'a RawValue>,
    results: Option<&'a RawValue>,
    tweet: Option<&'a RawValue>,
    includes: Option<Includes<'a>>,
    meta: Option<&'a RawValue>,
    errors: Option<&'a RawValue>,
    // Stream notices.
    delete: Option<Deletion>,
    limit: Option<&'a RawValue>,
    scrub_geo: Option<&'a RawValue>,
    status_withheld: Option<&'a RawValue>,
    user_withheld: Option<&'a RawValue>,
    disconnect: Option<&'a RawValue>,
    warning: Option<&'a RawValue>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct LongText {
    full_text: Scalar,
    text: Scalar,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct User {
    id: Scalar,
    id_str: Scalar,
    followers_count: Scalar,
    public_metrics: Option<Metrics>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Metrics {
    retweet_count: Scalar,
    repost_count: Scalar,
    reply_count: Scalar,
    like_count: Scalar,
    followers_count: Scalar,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Reference {
    r#type: Scalar,
    id: Scalar,
    /// Present only if twarc has copied the tweet into the reference.
    created_at: Scalar,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Includes<'a> {
    #[serde(borrow)]
    tweets: Option<&'a RawValue>,
    posts: Option<&'a RawValue>,
    users: Vec<User>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Deletion {
    status: Option<DeletedStatus>,
    timestamp_ms: Scalar,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct DeletedStatus {
    id_str: Scalar,
    user_id_str: Scalar,
}

/// An element of `errors`.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Problem {
    resource_type: Scalar,
    disconnect_type: Scalar,
}

impl User {
    fn follower_count(&self) -> Option<u64> {
        let metrics = self.public_metrics.as_ref();
        metrics
            .map_or(&self.followers_count, |metrics| &metrics.followers_count)
            .to_count()
    }
}

fn read_object<'a>(json: &'a RawValue, collector: &mut Collector<'a>) -> Result<()> {
    let object: Object = collector.parse(json)?;
    if !object.id_str.is_empty() || !object.id.is_empty() {
        return read_tweet(json, object, collector);
    }
    if let Some(contents) = object.data.or(object.statuses).or(object.results) {
        read_page(contents, object.includes.unwrap_or_default(), collector);
        return Ok(());
    }
    if object.tweet.is_some() {
        let first_index = collector.item_count();
        collector.read(object.tweet);
        for post in collector
            .posts_from(first_index)
            .filter(|post| post.provenance == Provenance::Listed)
        {
            post.author.get_or_insert_with(|| ARCHIVE_AUTHOR.into());
        }
        return Ok(());
    }
    if let Some(Deletion {
        status,
        timestamp_ms,
    }) = object.delete
    {
        if let Some((status, milliseconds)) = status.zip(timestamp_ms.to_count()) {
            let post = Post {
                author: status.user_id_str.into_option(),
                time: Some(PostTime::UnixMicroseconds(
                    milliseconds.saturating_mul(1000),
                )),
                ..Post::new(json)
            };
            collector.push_post(post.with_parent(EventType::Delete, Some(status.id_str.0)));
        }
        return Ok(());
    }
    let notices = [
        object.meta,
        object
            .errors
            .filter(|errors| are_notices(errors, collector)),
        object.limit,
        object.scrub_geo,
        object.status_withheld,
        object.user_withheld,
        object.disconnect,
        object.warning,
    ];
    collector.require_field("id", notices.iter().any(Option::is_some))
}

/// Whether `errors` only report tweets that are unavailable or the end of a stream, and no failed request.
fn are_notices<'a>(errors: &'a RawValue, collector: &Collector<'a>) -> bool {
    let is_notice = |problem: &Problem| {
        !problem.resource_type.is_empty() || !problem.disconnect_type.is_empty()
    };
    collector
        .parse::<Vec<Problem>>(errors)
        .is_ok_and(|problems| problems.iter().all(is_notice))
}

fn read_page<'a>(contents: &'a RawValue, includes: Includes<'a>, collector: &mut Collector<'a>) {
    let first_index = collector.item_count();
    collector.read_embedded(includes.tweets.or(includes.posts));
    collector.read(contents);
    let users: FxHashMap<&str, &User> = includes
        .users
        .iter()
        .map(|user| (user.id.as_str(), user))
        .collect();
    for post in collector.posts_from(first_index) {
        if let Some(user) = post.author.as_deref().and_then(|author| users.get(author)) {
            post.counts.followers = user.follower_count();
        }
    }
}

fn read_tweet<'a>(
    json: &'a RawValue,
    tweet: Object<'a>,
    collector: &mut Collector<'a>,
) -> Result<()> {
    let mut retweeted_id = collector.read_embedded(tweet.retweeted_status);
    let mut quoted_id = collector.read_embedded(tweet.quoted_status).or(tweet
        .quoted_status_id_str
        .or(tweet.quoted_status_id)
        .into_option());
    let mut replied_id = tweet
        .in_reply_to_status_id_str
        .or(tweet.in_reply_to_status_id)
        .into_option();
    for reference_json in tweet
        .referenced_tweets
        .or(tweet.referenced_posts)
        .unwrap_or_default()
    {
        let reference: Reference = collector.parse(reference_json)?;
        if !reference.created_at.is_empty() {
            collector.read_embedded(Some(reference_json));
        }
        match reference.r#type.as_str() {
            "retweeted" => retweeted_id = reference.id.into_option(),
            "replied_to" => replied_id = reference.id.into_option(),
            "quoted" => quoted_id = reference.id.into_option(),
            _ => {}
        }
    }

    let id = tweet.id_str.or(tweet.id).0;
    let id_time = get_snowflake_time(&id);
    // Other software has 64-bit ids too, so an id's timestamp is used only if it is consistent.
    let has_snowflake_ids = id_time.is_some_and(|id_time| {
        let created_at = tweet.created_at.as_str().parse::<Timestamp>();
        tweet.created_at.is_empty()
            || created_at
                .is_ok_and(|time| time.as_second().abs_diff((id_time / 1_000_000) as i64) <= 1)
    });
    // The `conversation_id` of a retweet is not that of the original.
    let root_id = tweet
        .conversation_id
        .into_option()
        .filter(|root_id| *root_id != id && retweeted_id.is_none());
    if has_snowflake_ids
        && let Some(ancestor_id) = root_id.as_ref().or(retweeted_id.as_ref())
        && let Some(time) = get_snowflake_time(ancestor_id)
    {
        collector.push_post(Post {
            provenance: Provenance::Inferred,
            id: Some(ancestor_id.clone()),
            time: Some(PostTime::UnixMicroseconds(time)),
            ..Post::new(json)
        });
    }

    let long_text = tweet
        .extended_tweet
        .or(tweet.note_tweet)
        .or(tweet.note_post)
        .unwrap_or_default();
    let user = tweet.user.or(tweet.author).unwrap_or_default();
    let metrics = tweet.public_metrics.unwrap_or_default();
    let post = Post {
        event_type: if root_id.is_some() && replied_id.is_none() {
            EventType::Reply
        } else {
            EventType::Post
        },
        id: Some(id),
        parent_author: root_id
            .as_ref()
            .and(tweet.in_reply_to_user_id.into_option()),
        root_id,
        time: PostTime::from_text(tweet.created_at).or(id_time.map(PostTime::UnixMicroseconds)),
        text: Some(
            long_text
                .full_text
                .or(long_text.text)
                .or(tweet.full_text)
                .or(tweet.text)
                .0,
        ),
        counts: Counts {
            reshares: metrics
                .retweet_count
                .or(metrics.repost_count)
                .or(tweet.retweet_count)
                .to_count(),
            replies: metrics.reply_count.or(tweet.reply_count).to_count(),
            likes: metrics.like_count.or(tweet.favorite_count).to_count(),
            followers: user.follower_count(),
        },
        author: tweet.author_id.or(user.id_str).or(user.id).into_option(),
        ..Post::new(json)
    };
    collector.push_post(
        post.with_parent(EventType::Reshare, retweeted_id)
            .with_parent(EventType::Reply, replied_id)
            .with_parent(EventType::Quote, quoted_id),
    );
    Ok(())
}

/// The time in unix microseconds that the Snowflake `id` encodes.
fn get_snowflake_time(id: &str) -> Option<u64> {
    let id = id
        .parse::<u64>()
        .ok()
        .filter(|&id| id >= MIN_SNOWFLAKE_ID)?;
    Some(((id >> SNOWFLAKE_TIMESTAMP_SHIFT) + SNOWFLAKE_EPOCH) * 1000)
}
