//! Platforms' records in every reader and command, and the relations between events.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use cascadence::cascade::Dataset;
use cascadence::io::*;

use crate::common::*;
use crate::json::with_columns;
use crate::shell::*;

const EXPORTS_DIRECTORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/faults/exports");
/// The publication time of the root in every export. Its responses are 71,800 to 72,000 s later.
const ROOT_TIME: f64 = 1_699_934_400.0;

type Columns = &'static [(&'static str, &'static str)];

const BLUESKY_COLUMNS: Columns = &[
    ("cascade", "record.reply.root.uri|uri"),
    ("user", "uri"),
    ("parent", "record.reply.parent.uri"),
];
const MASTODON_COLUMNS: Columns = &[("cascade", "reblog.id|id"), ("user", "account.id")];
const TWITTER_V1_COLUMNS: Columns = &[
    ("cascade", "retweeted_status.id_str|id_str"),
    ("user", "user.id_str"),
];
const TWITTER_V2_COLUMNS: Columns = &[
    ("cascade", "conversation_id"),
    ("user", "author_id"),
    ("parent", "in_reply_to_user_id"),
];
const REDDIT_COLUMNS: Columns = &[
    ("cascade", "link_id|name"),
    ("user", "name"),
    ("parent", "parent_id"),
];

/// The name and the platform of each export, the column mappings that are equivalent to that platform, and
/// the number of its listed posts that have text.
const EXPORTS: [(&str, Platform, Columns, usize); 8] = [
    (
        "twitter-v1-retweets.jsonl",
        Platform::Twitter,
        TWITTER_V1_COLUMNS,
        3,
    ),
    (
        "twitter-v2-retweets.jsonl",
        Platform::Twitter,
        TWITTER_V2_COLUMNS,
        3,
    ),
    (
        "bluesky-jetstream.jsonl",
        Platform::Bluesky,
        BLUESKY_COLUMNS,
        1,
    ),
    ("bluesky-feed.json", Platform::Bluesky, BLUESKY_COLUMNS, 3),
    (
        "mastodon-boosts.json",
        Platform::Mastodon,
        MASTODON_COLUMNS,
        3,
    ),
    ("mastodon-context.json", Platform::Mastodon, &[], 4),
    ("reddit-dump.jsonl", Platform::Reddit, REDDIT_COLUMNS, 4),
    ("hacker-news.jsonl", Platform::HackerNews, &[], 4),
];

pub fn with_platform(platform: Platform) -> ReadOptions {
    ReadOptions {
        platform: Some(platform),
        ..Default::default()
    }
}

pub fn with_event_types(event_types: &[EventType]) -> ReadOptions {
    ReadOptions {
        event_types: event_types.to_vec(),
        ..Default::default()
    }
}

pub fn load_cascades(contents: &str, read: ReadOptions) -> cascadence::Result<Loaded<Dataset>> {
    let format = CascadeFormat {
        read,
        ..Default::default()
    };
    read_cascades(TestDirectory::new().write_file("input", contents), &format)
}

/// Describes each cascade by its id and the ages of its reshares.
pub fn describe_ages(dataset: &Dataset) -> String {
    let descriptions = dataset.cascades.iter().map(|cascade| {
        format!(
            "{} {:?}",
            cascade.id,
            Vec::from_iter(cascade.reshares().map(|(_, _, age)| age))
        )
    });
    Vec::from_iter(descriptions).join("; ")
}

/// The numbers of incomplete threads, and of missing roots, parents and replies.
pub fn get_gap_counts<T>(loaded: &Loaded<T>) -> [u64; 4] {
    let gaps = loaded.gaps;
    [
        gaps.incomplete_thread_count,
        gaps.missing_root_count,
        gaps.missing_parent_count,
        gaps.missing_reply_count,
    ]
}

/// Asserts that `dataset` has the users, parents and ages of the CSV `rows`, in which parents are users.
#[track_caller]
pub fn assert_same_trees(dataset: &Dataset, rows: &str) {
    let expected = parse_cascades(
        format!("cascade,user,parent,time\n{rows}"),
        &Default::default(),
    )
    .unwrap();
    let describe_trees = |dataset: &Dataset| {
        Vec::from_iter(dataset.cascades.iter().map(|cascade| {
            (
                cascade.id.clone(),
                cascade.root_user(),
                Vec::from_iter(cascade.reshares()),
            )
        }))
    };
    assert_eq!(describe_trees(dataset), describe_trees(&expected));
}

fn read_export(name: &str) -> String {
    std::fs::read_to_string(format!("{EXPORTS_DIRECTORY}/{name}")).unwrap()
}

#[test]
fn each_export_is_one_cascade_with_a_platform_with_column_mappings_and_by_default() {
    for (name, platform, columns, _) in EXPORTS {
        for options in [
            with_platform(platform),
            with_columns(columns),
            ReadOptions::default(),
        ] {
            let loaded = load_cascades(&read_export(name), options).unwrap();
            assert_eq!(
                (loaded.skipped, get_gap_counts(&loaded)),
                (0, [0; 4]),
                "{name}"
            );
            assert!(loaded.unseen.is_empty(), "{name}");
            let [cascade] = &loaded.data.cascades[..] else {
                panic!("{name}: {}", describe_ages(&loaded.data));
            };
            assert_eq!(cascade.published, Some(ROOT_TIME), "{name}");
            let ages = Vec::from_iter(cascade.reshares().map(|(_, _, age)| age));
            assert_eq!(ages, [71_800.0, 71_900.0, 72_000.0], "{name}");
        }
    }
}

#[test]
fn each_export_is_read_as_events_posts_and_documents() {
    for (name, platform, _, document_count) in EXPORTS {
        let path = format!("{EXPORTS_DIRECTORY}/{name}");
        for options in [with_platform(platform), ReadOptions::default()] {
            let times = read_events(&path, &options).unwrap().data.times;
            assert_eq!(
                times,
                [0.0, 71_800.0, 71_900.0, 72_000.0].map(|age| ROOT_TIME + age),
                "{name}"
            );

            let posts = read_posts(&path, &options).unwrap().data;
            assert_eq!(posts.len(), 4, "{name}");
            for post in &posts {
                assert_eq!(post.cascade, posts[0].cascade, "{name}");
                assert_eq!(post.document.words, ["river", "bridge", "flood"], "{name}");
                assert_eq!(
                    posts.iter().filter(|other| other.user == post.user).count(),
                    1,
                    "{name}"
                );
            }

            let (documents, _) =
                crate::readers::parse_documents(read_export(name), &options).unwrap();
            assert_eq!(documents.len(), document_count, "{name}");
            assert!(
                documents
                    .iter()
                    .all(|document| document.words == posts[0].document.words),
                "{name}"
            );
        }
    }
}

#[test]
fn commands_read_each_export_with_the_platform_flag() {
    let directory = TestDirectory::new();
    run_script(
        &directory,
        "cascadence cascade simulate --cascades 150 > past.csv
         cascadence cascade train past.csv --horizon 1d -o growth.model",
    );
    for (name, platform, _, document_count) in EXPORTS {
        let input = format!("'{EXPORTS_DIRECTORY}/{name}' --platform {platform}");
        let forecasts = run_script(
            &directory,
            &format!("cascadence cascade forecast growth.model {input}"),
        );
        let rows = Vec::from_iter(
            forecasts
                .lines()
                .map(|line| Vec::from_iter(line.split(','))),
        );
        let get_value =
            |column: &str| rows[1][rows[0].iter().position(|&name| name == column).unwrap()];
        assert_eq!(
            (rows.len(), get_value("age"), get_value("observed")),
            (2, "72000", "3"),
            "{name}"
        );
        let count_rows = |command: &str| {
            run_script(&directory, &format!("cascadence {command} {input}"))
                .lines()
                .count()
                - 1
        };
        assert_eq!(count_rows("stream cluster"), document_count, "{name}");
        assert_eq!(count_rows("houston cluster"), 4, "{name}");
    }
}

#[test]
fn event_types_select_among_responses() {
    use EventType::{Like, Post, Reply, Reshare};
    let jetstream = read_export("bluesky-jetstream.jsonl");
    let read_ages = |event_types: &[EventType]| {
        let description = describe_ages(
            &load_cascades(&jetstream, with_event_types(event_types))
                .unwrap()
                .data,
        );
        description.split_once(' ').unwrap().1.to_string()
    };
    assert_eq!(read_ages(&[Like]), "[5.0]");
    assert_eq!(read_ages(&[Reply]), "[]");
    assert_eq!(
        read_ages(&[Reshare, Like]),
        "[5.0, 71800.0, 71900.0, 72000.0]"
    );

    let path = format!("{EXPORTS_DIRECTORY}/bluesky-jetstream.jsonl");
    let count_events = |event_types| {
        read_events(&path, &with_event_types(event_types))
            .unwrap()
            .data
            .times
            .len()
    };
    assert_eq!(
        [&[Post][..], &[Reshare], &[Post, Like]].map(count_events),
        [1, 3, 2]
    );
}

/// Formats a tweet of API v1.1 that is posted `second` seconds into a minute. `members` starts with a comma.
fn format_tweet(id: u32, second: u32, members: &str) -> String {
    format!(
        r#"{{"id_str": "{id}", "created_at": "Tue Nov 14 04:00:{second:02} +0000 2023", "text": "flood", "favorite_count": {id}, "user": {{"id_str": "u{id}", "followers_count": {second}}}{members}}}"#
    )
}

/// A root, a reply, a retweet of that reply, and a quote of the root. Only the retweet embeds its parent.
fn format_conversation() -> String {
    let reply = format_tweet(2, 10, r#", "in_reply_to_status_id_str": "1""#);
    let retweet = format_tweet(3, 20, &format!(r#", "retweeted_status": {reply}"#));
    let quote = format_tweet(4, 30, r#", "quoted_status_id_str": "1""#);
    [format_tweet(1, 0, ""), reply, retweet, quote].join("\n")
}

#[test]
fn reshares_of_replies_and_quotes_join_the_root_only_if_their_types_are_selected() {
    use EventType::{Quote, Reply, Reshare};
    let describe =
        |options| describe_ages(&load_cascades(&format_conversation(), options).unwrap().data);
    assert_eq!(describe(ReadOptions::default()), "1 [10.0, 20.0]; 4 []");
    assert_eq!(
        describe(with_event_types(&[Reshare, Reply, Quote])),
        "1 [10.0, 20.0, 30.0]"
    );
    assert_eq!(describe(with_event_types(&[Reply])), "1 [10.0]; 4 []");
    assert_eq!(
        describe(with_event_types(&[Reshare])),
        "1 []; 2 [10.0]; 4 []"
    );
    assert_eq!(
        describe(with_columns(TWITTER_V1_COLUMNS)),
        "1 []; 2 [10.0]; 4 []"
    );
}

#[test]
fn adapter_fields_and_record_fields_can_be_named_as_columns() {
    let directory = TestDirectory::new();
    let path = directory.write_file("input", format_conversation());
    let columns = [
        ("sequence", "root_id"),
        ("dimension", "event_type"),
        ("mark", "user.followers_count"),
    ];
    let log = read_events(&path, &with_columns(&columns)).unwrap().data;
    assert_eq!(
        Vec::from_iter((0..4).flat_map(|index| log.sequences.of(index))),
        ["1", "1", "1", "4"]
    );
    assert_eq!(
        Vec::from_iter((0..4).flat_map(|index| log.dimensions.of(index))),
        ["post", "reply", "reshare", "post"]
    );
    assert_eq!(log.marks, [0.0, 10.0, 20.0, 30.0]);

    let read_covariate = |name: &str| {
        read_cascades(
            &path,
            &CascadeFormat {
                covariates: vec![name.into()],
                ..Default::default()
            },
        )
    };
    assert_eq!(
        read_covariate("follower_count")
            .unwrap()
            .data
            .without_covariates(),
        0
    );
    assert_error_contains(
        read_covariate("folowers"),
        "no column is named \"folowers\"",
    );

    let output = run_script(
        &directory,
        "cascadence stream cluster input --platform twitter --keep like_count --keep author_id",
    );
    assert!(
        output.lines().nth(2).unwrap().contains("2,2,u2"),
        "{output}"
    );

    let options = ReadOptions {
        platform: Some(Platform::Twitter),
        ..with_columns(&[("cascade", "text")])
    };
    assert_eq!(
        describe_ages(&load_cascades(&format_conversation(), options).unwrap().data),
        "flood [10.0, 20.0, 30.0]"
    );
}

#[test]
fn embedded_root_from_before_collection_is_not_an_event_of_a_shared_sequence() {
    let format_retweet = |id, second, root_id, root_second| {
        format_tweet(
            id,
            second,
            &format!(
                r#", "retweeted_status": {}"#,
                format_tweet(root_id, root_second, "")
            ),
        )
    };
    let tweets = [
        format_retweet(3, 20, 1, 0),
        format_retweet(4, 40, 2, 30),
        format_retweet(3, 20, 1, 0),
    ];
    let directory = TestDirectory::new();
    let path = directory.write_file("input", tweets.join("\n"));
    let read_seconds = |options| {
        Vec::from_iter(
            read_events(&path, &options)
                .unwrap()
                .data
                .times
                .iter()
                .map(|time| time % 60.0),
        )
    };
    assert_eq!(read_seconds(ReadOptions::default()), [20.0, 30.0, 40.0]);
    assert_eq!(
        read_seconds(with_columns(&[("sequence", "root_id")])),
        [0.0, 20.0, 30.0, 40.0]
    );
}

#[test]
fn event_id_is_a_role_apart_from_the_user() {
    let read = |table: &str| load_cascades(table, with_columns(&[("id", "post")])).unwrap();
    // The last event replies to ann's first reply, and not to her latest.
    let rows = [
        "p1,root,,10",
        "p2,ann,p1,11",
        "p3,bob,p2,12",
        "p4,ann,p3,13",
        "p5,eve,p2,14",
    ];
    let without_cascades = read(&format!("post,user,parent,time\n{}", rows.join("\n"))).data;
    let mut expected = cascadence::cascade::PathTree::new("root", None);
    for (path, age) in [
        ("ann", 1.0),
        ("ann/bob", 2.0),
        ("ann/bob/ann", 3.0),
        ("ann/eve", 4.0),
    ] {
        expected.push(path.split('/'), age).unwrap();
    }
    assert_eq!(
        without_cascades.cascades,
        [expected.finish("p1", Some(10.0), None)]
    );
    let with_cascades = read(&format!(
        "cascade,post,user,parent,time\np1,{}",
        rows.join("\np1,")
    ))
    .data;
    assert_eq!(with_cascades, without_cascades);

    let cycle = read("post,parent,time\na,b,1\nb,a,2\nc,c,3\nd,x,4\n");
    assert_eq!(describe_ages(&cycle.data), "a [1.0]; c []; x [0.0]");
    assert_eq!(get_gap_counts(&cycle), [1, 1, 0, 0]);
}

#[test]
fn long_chain_of_parents_is_resolved_in_reverse_order() {
    const COMMENT_COUNT: usize = 20_000;
    let format_comment = |id: usize| {
        format!(
            r#"{{"id": {id}, "type": "comment", "by": "u{id}", "parent": {}, "time": {}, "text": "a"}}"#,
            id - 1,
            1_700_000_000 + id
        )
    };
    let comments = Vec::from_iter((1..=COMMENT_COUNT).rev().map(format_comment)).join("\n");
    let loaded = load_cascades(&comments, ReadOptions::default()).unwrap();
    assert_eq!(loaded.data.cascades[0].id, "0");
    assert_eq!(loaded.data.cascades[0].reshares().count(), COMMENT_COUNT);
    assert_eq!(get_gap_counts(&loaded), [1, 1, 0, 0]);
}

#[test]
fn incomplete_threads_are_counted_on_standard_error() {
    let directory = TestDirectory::new();
    let dump = read_export("reddit-dump.jsonl");
    let lines = Vec::from_iter(dump.lines());
    directory.write_file("dump", [lines[1], lines[3]].join("\n"));
    let notes = run_script(
        &directory,
        "cascadence houston cluster dump 2>&1 > /dev/null",
    );
    assert!(
        notes.contains("dump: 1 incomplete thread: 1 root is missing, 1 event's parent is missing"),
        "{notes}"
    );

    let table = "cascade,user,parent,time\nc,a,,0\nc,b,a,1\nc,d,b,2\nc,e,x,3\n";
    assert_eq!(
        get_gap_counts(&load_cascades(table, ReadOptions::default()).unwrap()),
        [1, 0, 1, 0]
    );
}

#[test]
fn thread_spans_the_files_of_a_directory() {
    let directory = TestDirectory::new();
    let dump = read_export("reddit-dump.jsonl");
    let (submissions, comments) = dump.split_once('\n').unwrap();
    directory.write_file("comments.jsonl", comments);
    directory.write_file("submissions.jsonl", submissions);
    let loaded = read_cascades(directory.path(""), &Default::default()).unwrap();
    assert_eq!(
        describe_ages(&loaded.data),
        "t3_p1 [71800.0, 71900.0, 72000.0]"
    );
    assert_eq!(get_gap_counts(&loaded), [0; 4]);

    let directory = TestDirectory::new();
    std::fs::create_dir(directory.path("general")).unwrap();
    directory.write_file(
        "channels.json",
        r#"[{"id": "C1", "name": "general", "members": [], "purpose": {"value": ""}}]"#,
    );
    directory.write_file(
        "users.json",
        r#"[{"id": "U1", "team_id": "T1", "profile": {}}]"#,
    );
    directory.write_file(
        "general/2023-11-14.json",
        r#"[{"type": "message", "user": "U1", "ts": "1699934400.500000", "text": "a"}]"#,
    );
    directory.write_file(
        "general/2023-11-15.json",
        r#"[{"type": "message", "user": "U2", "ts": "1700006400.500000", "thread_ts": "1699934400.500000", "text": "b"}]"#,
    );
    let loaded = read_cascades(directory.path(""), &Default::default()).unwrap();
    assert_eq!(
        (describe_ages(&loaded.data), get_gap_counts(&loaded)),
        ("1699934400.500000 [72000.0]".into(), [0; 4])
    );
}

#[test]
fn live_feeds_are_answered_line_by_line() {
    let post = read_export("bluesky-jetstream.jsonl")
        .lines()
        .next()
        .unwrap()
        .to_string();
    let identity = r#"{"did": "did:plc:a", "time_us": 1, "kind": "identity", "identity": {}}"#;
    let status = r#"{"id": "1", "created_at": "2023-11-14T04:00:00Z", "content": "flood", "account": {"id": "5"}}"#;
    let feeds = [
        ("", format!("{identity}\n{post}")),
        ("--platform bluesky", format!("{identity}\n{post}")),
        (
            "",
            format!(":)\nevent: delete\ndata: 7\n\nevent: update\ndata: {status}"),
        ),
    ];
    for (flags, lines) in feeds {
        let directory = TestDirectory::new();
        // The timeout ends the command, and so fails the test, if it waits for further input.
        let mut child = build_shell_command(
            &directory,
            &format!("exec timeout 60 cascadence stream cluster - {flags}"),
        )
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
        let mut input = child.stdin.take().unwrap();
        let mut output_lines = BufReader::new(child.stdout.take().unwrap()).lines().skip(1);
        for _ in 0..2 {
            writeln!(input, "{lines}").unwrap();
            assert!(
                output_lines
                    .next()
                    .unwrap()
                    .unwrap()
                    .contains("1699934400,"),
                "{lines}"
            );
        }
        drop(input);
        assert!(output_lines.next().is_none() && child.wait().unwrap().success());
    }
}

#[test]
fn records_of_another_format_are_rejected_with_their_line() {
    let dump = read_export("reddit-dump.jsonl");
    assert_error_contains(
        load_cascades(&dump, with_platform(Platform::Bluesky)),
        "has the records of reddit, but `platform` is bluesky",
    );
    assert_error_contains(
        load_cascades(r#"{"id": "c"}"#, with_platform(Platform::Bluesky)),
        "line 1: not a record of `platform` = bluesky",
    );
    assert_error_contains(
        load_cascades("cascade,time\nc,0\n", with_platform(Platform::Slack)),
        "`platform` does not apply",
    );
    assert_error_contains(
        load_cascades(
            r#"{"cascade": "c", "time": 0}"#,
            with_event_types(&[EventType::Like]),
        ),
        "`event_types` needs a platform",
    );
    assert_error_contains(
        "x".parse::<Platform>(),
        "`platform` must be one of twitter, bluesky",
    );

    let document = format!(
        "[\n{},\n{{\"id\": \"c9\", \"created_utc\": \"soon\"}},\n7\n]",
        Vec::from_iter(dump.lines()).join(",\n")
    );
    assert_error_contains(
        load_cascades(&document, ReadOptions::default()),
        "line 6: column \"time\"",
    );
    let loaded = load_cascades(
        &document,
        ReadOptions {
            skip_bad_lines: true,
            ..Default::default()
        },
    )
    .unwrap();
    assert_eq!((loaded.skipped, loaded.data.cascades.len()), (2, 1));
}

#[test]
fn records_with_a_cascade_of_their_own_are_read_by_their_columns() {
    let labelled = read_export("hacker-news.jsonl")
        .replace(
            "{\"id\"",
            "{\"cascade\": \"mine\", \"parent_id\": null, \"id\"",
        )
        .replace("\"parent\"", "\"above\"");
    let dataset = load_cascades(&labelled, ReadOptions::default())
        .unwrap()
        .data;
    assert_eq!(describe_ages(&dataset), "mine [71800.0, 71900.0, 72000.0]");
}
