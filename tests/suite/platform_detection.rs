//! Detection of a platform, and records that only resemble a platform's.

use cascadence::io::{
    CascadeFormat, InputFiles, Platform, ReadOptions, read_cascades, read_events, read_posts,
};

use crate::common::{TestDirectory, assert_error_contains};
use crate::platforms::with_platform;
use crate::shell::{assert_script_fails, run_script};

/// 2023-11-14T22:14:00Z in unix seconds.
const MINUTE_START: u32 = 1_700_000_040;

/// Templates with the placeholders `ID`, `TEXT`, and `SECOND` or `UNIX_TIME`.
const CUSTOM_RECORDS: [&str; 7] = [
    r#"{"type": "message", "ts": "2023-11-14T22:14:SECOND.000Z", "user": "U1", "text": "TEXT"}"#,
    r#"{"id": "cID", "subreddit": "news", "created_utc": UNIX_TIME, "text": "TEXT"}"#,
    r#"{"id": ID, "type": "story", "by": "ann", "time": UNIX_TIME, "body": "TEXT"}"#,
    r#"{"id": "172400000000000000ID", "date": UNIX_TIME, "public_metrics": {"retweet_count": 1}, "text": "TEXT"}"#,
    r#"{"id": ID, "created_at": UNIX_TIME, "account": {"acct": "a"}, "type": "note", "text": "TEXT"}"#,
    r#"{"id_str": "ID", "created_at": UNIX_TIME, "retweet_count": 1, "user": "bob", "text": "TEXT"}"#,
    r#"{"id": "ID", "created_at": UNIX_TIME, "account": {"acct": "a"}, "content": "TEXT", "quote": false}"#,
];

#[test]
fn custom_records_that_resemble_a_platform_keep_their_times_and_texts() {
    let rows = [
        (20, "storm closes port"),
        (20, "cup final goal"),
        (30, "storm closes port today"),
        (40, "cup final late goal"),
    ];
    let directory = TestDirectory::new();
    let cluster_file = |name: &str| {
        let script = format!(
            "cascadence stream cluster {name} --clusters topics.csv | cut -d, -f1-3; cat topics.csv"
        );
        run_script(&directory, &script)
    };
    let csv_rows = rows.map(|(second, text)| format!("{},{text}\n", MINUTE_START + second));
    directory.write_file("posts.csv", format!("time,text\n{}", csv_rows.concat()));
    let expected = cluster_file("posts.csv");
    for template in CUSTOM_RECORDS {
        let mut lines = String::new();
        for (id, (second, text)) in rows.iter().enumerate() {
            let line = template
                .replace("ID", &id.to_string())
                .replace("SECOND", &second.to_string())
                .replace("UNIX_TIME", &(MINUTE_START + second).to_string())
                .replace("TEXT", text);
            lines += &(line + "\n");
        }
        directory.write_file("posts.jsonl", lines);
        assert_eq!(cluster_file("posts.jsonl"), expected, "{template}");
    }
}

#[test]
fn numeric_reply_ids_join_their_thread() {
    let directory = TestDirectory::new();
    let path = directory.write_file(
        "tweets.jsonl",
        r#"{"id": 10, "created_at": "Tue Nov 14 22:13:20 +0000 2023", "user": {"id": 1}}
{"id": 11, "created_at": "Tue Nov 14 22:14:20 +0000 2023", "user": {"id": 2}, "in_reply_to_status_id": 10}
"#,
    );
    let mut format = CascadeFormat::default();
    format.read.platform = Some(Platform::Twitter);
    let cascades = read_cascades(path, &format).unwrap().data.cascades;
    assert_eq!(cascades.len(), 1);
    assert_eq!(cascades[0].reshares().count(), 1);
}

const JETSTREAM_POST: &str = r#"{"did": "did:plc:a", "time_us": 1700000000000000, "kind": "commit", "commit": {"operation": "create", "collection": "app.bsky.feed.post", "rkey": "k", "record": {"createdAt": "2001-01-01T00:00:00Z", "text": "storm closes port"}}}
"#;
const HACKER_NEWS_THREAD: &str = r#"{"id": 500, "type": "story", "by": "7", "time": 1700000000, "title": "flood"}
{"id": 501, "type": "comment", "by": "8", "parent": 500, "time": 1700000060, "text": "rain"}
"#;
const MASTODON_STATUS: &str = r#"{"id": "500", "created_at": "2023-11-15T00:00:00Z", "account": {"id": "7", "acct": "a"}, "content": "cup final"}
"#;

#[test]
fn platform_is_detected_on_a_pipe_after_an_unrelated_object() {
    let directory = TestDirectory::new();
    let status_lines = [
        r#"{"status": "connected"}"#,
        r#"{"time": "2023-11-14T22:13:00Z", "message": "connected"}"#,
    ];
    for status_line in status_lines {
        directory.write_file("feed.jsonl", format!("{status_line}\n{JETSTREAM_POST}"));
        let script = "cat feed.jsonl | cascadence stream cluster - --skip-bad-lines | tail -n 1";
        let last_row = run_script(&directory, script);
        assert!(
            last_row.starts_with("1700000000,"),
            "{status_line}: {last_row}"
        );
    }
}

#[test]
fn detection_is_reported_and_can_be_disabled() {
    let directory = TestDirectory::new();
    directory.write_file("feed.jsonl", JETSTREAM_POST);
    for command in ["stream cluster feed.jsonl", "stream cluster - < feed.jsonl"] {
        let run_with =
            |flags| run_script(&directory, &format!("cascadence {command} {flags} 2>&1"));
        assert_eq!(
            run_with("").matches("detected --platform bluesky").count(),
            1
        );
        assert!(!run_with("--platform bluesky").contains("detected"));
        let output = run_with("--platform none");
        // Plain JSON has the client's time.
        assert!(
            output.contains("\n978307200,") && !output.contains("detected"),
            "{output}"
        );
    }
    let path = directory.write_file("events.csv", "time\n1\n");
    assert_eq!(
        read_events(path, &with_platform(Platform::Generic))
            .unwrap()
            .data
            .times,
        [1.0]
    );
}

#[test]
fn records_of_another_platform_are_an_error() {
    let directory = TestDirectory::new();
    let samples = [
        (Platform::Bluesky, JETSTREAM_POST),
        (Platform::HackerNews, HACKER_NEWS_THREAD),
        (Platform::Mastodon, MASTODON_STATUS),
    ];
    for (actual, contents) in samples {
        let path = directory.write_file("posts.jsonl", contents);
        for &named in Platform::ALL
            .iter()
            .filter(|named| ![actual, Platform::Generic].contains(named))
        {
            let expected = format!("has the records of {actual}, but `platform` is {named}");
            assert_error_contains(read_events(&path, &with_platform(named)), &expected);
        }
    }
    let path = directory.write_file("log.jsonl", r#"{"type": "sale", "time": 5}"#);
    assert_error_contains(
        read_events(path, &with_platform(Platform::Slack)),
        "line 1: this is not a post",
    );
}

#[test]
fn failed_request_is_an_error_and_an_empty_page_is_not() {
    let directory = TestDirectory::new();
    let read_response = |platform, json: &str| {
        read_events(
            directory.write_file("page.json", json),
            &with_platform(platform),
        )
    };
    let failures = [
        (
            Platform::Twitter,
            r#"{"errors": [{"code": 88, "message": "slow down"}]}"#,
        ),
        (
            Platform::Twitter,
            r#"{"title": "Too Many Requests", "detail": "slow down", "status": 429}"#,
        ),
        (
            Platform::Bluesky,
            r#"{"error": "RateLimitExceeded", "message": "slow down"}"#,
        ),
        (Platform::Mastodon, r#"{"error": "slow down"}"#),
        (
            Platform::Reddit,
            r#"{"message": "slow down", "error": 429}"#,
        ),
        (Platform::HackerNews, r#"{"error": "slow down"}"#),
        (Platform::Slack, r#"{"ok": false, "error": "slow down"}"#),
    ];
    for (platform, json) in failures {
        assert_error_contains(
            read_response(platform, json),
            "not a page of posts: \"slow down\"",
        );
    }
    let empty_pages = [
        (Platform::Twitter, r#"{"meta": {"result_count": 0}}"#),
        (Platform::Bluesky, r#"{"feed": []}"#),
        (Platform::Mastodon, "[]"),
        (
            Platform::Reddit,
            r#"{"kind": "Listing", "data": {"children": []}}"#,
        ),
        (Platform::HackerNews, r#"{"hits": []}"#),
        (Platform::Slack, r#"{"ok": true, "messages": []}"#),
    ];
    for (platform, json) in empty_pages {
        assert!(read_response(platform, json).unwrap().data.times.is_empty());
    }
    let pages = r#"{"data": [{"id": "1", "created_at": "2023-11-15T00:00:00Z"}]}
{"errors": [{"resource_type": "tweet", "resource_id": "2", "detail": "Could not find tweet"}]}"#;
    assert_eq!(
        read_response(Platform::Twitter, pages)
            .unwrap()
            .data
            .times
            .len(),
        1
    );
}

#[test]
fn absent_event_types_are_named() {
    let directory = TestDirectory::new();
    directory.write_file("thread.jsonl", HACKER_NEWS_THREAD);
    let script = "cascadence hawkes fit thread.jsonl --event-types like";
    assert_script_fails(
        &directory,
        script,
        "--event-types (like); the input has only post,reply",
    );
}

#[test]
fn two_platforms_have_separate_ids() {
    let directory = TestDirectory::new();
    directory.write_file("a.jsonl", HACKER_NEWS_THREAD);
    directory.write_file("b.jsonl", MASTODON_STATUS);
    let loaded = read_posts(directory.path(""), &ReadOptions::default()).unwrap();
    assert_eq!(loaded.platforms, [Platform::HackerNews, Platform::Mastodon]);
    let ids = Vec::from_iter(loaded.data.iter().map(|post| (&*post.cascade, &*post.user)));
    assert_eq!(
        ids,
        [("500", "7"), ("500", "8"), ("mastodon:500", "mastodon:7")]
    );
    // One has unix times and the other dates.
    for names in [["a.jsonl", "b.jsonl"], ["b.jsonl", "a.jsonl"]] {
        let files = InputFiles::new(names.map(|name| directory.path(name)));
        let times = read_events(files, &ReadOptions::default())
            .unwrap()
            .data
            .times;
        assert_eq!(times, [1_700_000_000.0, 1_700_000_060.0, 1_700_006_400.0]);
    }
}

#[test]
fn slack_export_is_read_without_options() {
    let directory = TestDirectory::new();
    run_script(&directory, "mkdir -p export/general");
    let files = [
        (
            "canvases.json",
            r#"[{"id": "F1", "timestamp": 1600000000, "title": "Plan", "mimetype": "application/vnd.slack-docs"}]"#,
        ),
        (
            "channels.json",
            r#"[{"id": "C1", "name": "general", "members": [], "purpose": {"value": ""}}]"#,
        ),
        (
            "integration_logs.json",
            r#"[{"user_id": "U1", "user_name": "a", "date": "1600000000", "change_type": "added"}]"#,
        ),
        (
            "general/2023-11-14.json",
            r#"[{"type": "message", "ts": "1700000000.000000", "bot_id": "B1", "attachments":
 [{"fallback": "[no preview available]", "blocks": [{"text": {"text": "disk"}, "fields": [{"text": "full"}]}]}]}]"#,
        ),
    ];
    for (name, json) in files {
        directory.write_file(&format!("export/{name}"), json);
    }
    let cluster = |files| {
        run_script(
            &directory,
            &format!("cascadence stream cluster {files} --keep text"),
        )
    };
    let expected = cluster("export/general");
    assert!(expected.contains("\"disk\nfull\""), "{expected}");
    assert_eq!(cluster("export/*.json export/general"), expected);
    directory.write_file(
        "export/lists.json",
        r#"[{"time": 5, "text": "a future format"}]"#,
    );
    assert_eq!(cluster("export"), expected);
}

#[test]
fn tweets_of_an_archive_have_one_author() {
    let directory = TestDirectory::new();
    let archive = r#"window.YTD.tweets.part0 = [
{"tweet": {"id_str": "10", "created_at": "Tue Nov 14 22:13:20 +0000 2023", "retweet_count": "0", "full_text": "storm"}},
{"tweet": {"id_str": "11", "created_at": "Tue Nov 14 22:14:20 +0000 2023", "retweet_count": "0", "full_text": "port"}}
]"#;
    let posts = read_posts(
        directory.write_file("tweets.js", archive),
        &ReadOptions::default(),
    )
    .unwrap()
    .data;
    assert_eq!(
        Vec::from_iter(posts.iter().map(|post| &post.user)),
        ["(archive owner)"; 2]
    );
}

#[test]
fn both_spellings_of_twitter_fields_give_the_same_posts() {
    let directory = TestDirectory::new();
    let page = r#"{"data": [{"id": "11", "author_id": "2", "created_at": "2023-11-15T01:00:00Z", "text": "RT storm", "referenced_tweets": [{"type": "retweeted", "id": "10"}]}],
"includes": {"tweets": [{"id": "10", "author_id": "1", "created_at": "2023-11-15T00:00:00Z", "text": "storm", "note_tweet": {"text": "storm port"}}]}}"#;
    for page in [
        page.into(),
        page.replace("tweets\"", "posts\"")
            .replace("note_tweet", "note_post"),
    ] {
        let posts = read_posts(
            directory.write_file("page.json", page),
            &ReadOptions::default(),
        )
        .unwrap()
        .data;
        assert_eq!(posts.len(), 2);
        assert!(
            posts
                .iter()
                .all(|post| post.cascade == "10" && post.document.words == ["storm", "port"])
        );
    }
}

#[test]
fn error_for_a_minimal_page_recommends_the_platform_option() {
    let directory = TestDirectory::new();
    directory.write_file(
        "page.json",
        r#"{"data": [{"id": "1724000000000000000", "text": "storm"}]}"#,
    );
    assert_script_fails(
        &directory,
        "cascadence stream cluster page.json",
        "name it with --platform",
    );
    run_script(
        &directory,
        "cascadence stream cluster page.json --platform twitter",
    );
}

#[test]
fn kept_role_has_the_adapters_value() {
    let directory = TestDirectory::new();
    directory.write_file("feed.jsonl", JETSTREAM_POST);
    let output = run_script(
        &directory,
        "cascadence stream cluster feed.jsonl --keep text --keep user 2>&1",
    );
    assert!(
        output.contains("storm closes port,did:plc:a") && !output.contains("no record has"),
        "{output}"
    );
}
