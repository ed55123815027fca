//! Lines across the reader's blocks, the formats without a header, and copies of a file.

use cascadence::io::{
    CascadeFormat, Content, ReadOptions, parse_time, read_events, read_raw_documents,
};
use rand::RngExt;

use crate::common::{TestDirectory, assert_error_contains, create_rng, parse_cascades};
use crate::shell::run_script;

fn read_contents(contents: impl AsRef<[u8]>, options: &ReadOptions) -> Vec<Content<'static>> {
    let directory = TestDirectory::new();
    let mut documents = Vec::new();
    read_raw_documents(
        directory.write_file("posts", contents),
        options,
        |document| {
            documents.push(document.into_owned().content);
            Ok(())
        },
    )
    .unwrap();
    documents
}

#[test]
fn rows_do_not_depend_on_the_boundaries_of_blocks() {
    let options = ReadOptions {
        skip_bad_lines: true,
        ..ReadOptions::default()
    };
    let fields = [
        ("é李", "é李"),
        ("\"a,b\"", "a,b"),
        ("\"a\"\"b\"", "a\"b"),
        ("\"a\nb\"", "a\nb"),
        ("a\"b", "a\"b"),
    ];
    for ending in ["\n", "\r\n", "\r"] {
        // The padding moves each byte of a cycle of rows to the end of a block.
        for padding in 0..64 {
            let mut contents = format!("time,text{}{ending}", " ".repeat(padding)).into_bytes();
            let mut expected = Vec::new();
            while contents.len() < 70_000 {
                for (field, text) in fields {
                    contents.extend(format!("1,{field}{ending}").bytes());
                    expected.push(Content::Text(text.into()));
                }
                contents.extend(b"1,\xff".iter().chain(ending.as_bytes()));
            }
            assert!(
                read_contents(contents, &options) == expected,
                "{ending:?} {padding}"
            );
        }
    }
}

#[test]
fn line_numbers_do_not_depend_on_the_boundaries_of_blocks() {
    let directory = TestDirectory::new();
    for header in ["time", "time ", "time  "] {
        let path = directory.write_file(
            "events.csv",
            format!("{header}\r\n{}", "1\r\n".repeat(50_000)),
        );
        let log = read_events(path, &ReadOptions::default()).unwrap().data;
        assert!(log.lines.into_iter().eq(2..50_002));
    }
}

#[test]
fn decimals_are_rounded_correctly() {
    let mut rng = create_rng(0);
    let mut texts = Vec::new();
    for _ in 0..20_000 {
        let digit_count = rng.random_range(1..=18);
        let mut text = String::from_iter((0..digit_count).map(|_| rng.random_range('0'..='9')));
        if rng.random_bool(0.8) {
            text.insert(rng.random_range(0..=digit_count), '.');
        }
        texts.push(text);
    }
    let directory = TestDirectory::new();
    let path = directory.write_file("events.csv", format!("time,mark\n0,{}", texts.join("\n0,")));
    let marks = read_events(path, &ReadOptions::default())
        .unwrap()
        .data
        .marks;
    assert!(
        marks
            .into_iter()
            .eq(texts.iter().map(|text| text.parse::<f64>().unwrap()))
    );
    for text in [".", "1..2", "1.2.3", "1.2.", "1:2"] {
        let path = directory.write_file("events.csv", format!("time,mark\n0,{text}"));
        assert_error_contains(
            read_events(path, &ReadOptions::default()),
            "is not a finite number",
        );
    }
}

#[test]
fn pdhp_words_lose_separators_and_quotes() {
    let expected = [Content::Words(vec![
        "12".into(),
        "it's".into(),
        "C#".into(),
    ])];
    for words in [
        "12,it's,C#",
        "12;it's;C#",
        r#""12","it's","C#""#,
        "12.0 it's C#",
    ] {
        assert_eq!(
            read_contents(format!("1\t{words}\n"), &ReadOptions::default()),
            expected
        );
    }
}

#[test]
fn deephawkes_ids_follow_the_rules_of_tables() {
    let parse = |root: &str, node: &str| {
        let line = format!("1\t{root}\t1464711058\t2\t98:0 98/{node}:5 98/7/8:9\n");
        parse_cascades(line, &CascadeFormat::default()).map(|dataset| dataset.cascades)
    };
    assert_eq!(parse("98.0", "7.0").unwrap(), parse("98", "7").unwrap());
    assert_error_contains(parse("1.72455E+18", "7"), "has lost digits");
    assert_error_contains(parse("98", "1.72455E+18"), "has lost digits");
}

#[test]
fn short_years_and_offsets_are_parsed() {
    let spellings = [
        ("14-Mar-24", "2024-03-14"),
        ("4-MAR-99 17:05", "1999-03-04T17:05"),
        ("14/Mar/24 5:05 PM", "2024-03-14T17:05"),
        ("2024-03-14 17:05 GMT+1", "2024-03-14T17:05+01:00"),
        ("Mar 14, 2024, 5:05 PM UTC-3:30", "2024-03-14T17:05-03:30"),
        ("2024-03-14 17:05:00 GMT+10", "2024-03-14T17:05+10:00"),
    ];
    for (spelling, iso) in spellings {
        assert_eq!(
            parse_time(spelling).unwrap(),
            parse_time(iso).unwrap(),
            "{spelling}"
        );
    }
    // In this name the sign is inverted.
    assert_error_contains(parse_time("2024-03-14 17:05 Etc/GMT+1"), "is not a time");
}

#[test]
fn compressed_copy_of_a_file_is_an_error() {
    let directory = TestDirectory::new();
    let read = || read_events(directory.path(""), &ReadOptions::default());
    run_script(&directory, "printf 'time\\n1\\n' > a.csv; gzip -k a.csv");
    assert_error_contains(read(), "a.csv.gz is a copy of");
    // A rotated log has the same name, and other rows.
    directory.write_file("a.csv", "time\n2\n");
    assert_eq!(read().unwrap().data.times, [1.0, 2.0]);
}
