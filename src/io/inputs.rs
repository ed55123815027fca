//! The files that make up one table.

use std::fmt;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};

use super::decoding::open_decoded;
use crate::error::ensure;
use crate::{Error, Result};

const COMPRESSION_EXTENSIONS: [&str; 3] = ["gz", "zst", "zstd"];
/// The number of leading bytes that identify a compressed file as a copy of another.
const COMPARED_BYTE_COUNT: u64 = 1 << 16;
/// The files beside the directories of channels in a Slack export. Every export has the first.
const SLACK_METADATA_FILES: [&str; 12] = [
    "channels.json",
    "canvases.json",
    "content_flags.json",
    "dms.json",
    "file_conversations.json",
    "groups.json",
    "huddle_transcripts.json",
    "integration_logs.json",
    "lists.json",
    "mpims.json",
    "org_users.json",
    "users.json",
];

/// Files and directories that are read as one table. Every path converts to this type.
///
/// Each file has its own header, format and compression. A directory stands for the files in it and in its
/// subdirectories, in order of name, except those whose names start with `.` or `_`, and the
/// metadata of a Slack export.
///
/// ```
/// use cascadence::io::{InputFiles, ReadOptions, read_events};
///
/// let directory = tempfile::tempdir()?;
/// let paths = ["monday.csv", "tuesday.jsonl"].map(|name| directory.path().join(name));
/// std::fs::write(&paths[0], "time\n1\n2\n")?;
/// std::fs::write(&paths[1], "{\"time\": 3}\n")?;
/// let log = read_events(InputFiles::new(paths), &ReadOptions::default())?.data;
/// assert_eq!(log.times, [1.0, 2.0, 3.0]);
/// assert_eq!(read_events(directory.path(), &ReadOptions::default())?.data, log);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InputFiles {
    paths: Vec<PathBuf>,
}

impl InputFiles {
    /// Creates a list of files and directories. The path `-` is standard input.
    pub fn new(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> InputFiles {
        InputFiles {
            paths: paths.into_iter().map(|path| path.as_ref().into()).collect(),
        }
    }

    /// Whether any path is standard input, a pipe or a device, whose rows may arrive in real time.
    pub fn has_pipe(&self) -> bool {
        self.paths.iter().any(|path| is_pipe(path))
    }

    /// The files in the order of reading. Fails if a directory has none, or if a file occurs twice.
    pub fn list_files(&self) -> Result<Vec<PathBuf>> {
        let mut files = Vec::new();
        for path in &self.paths {
            if path == "-" || !path.is_dir() {
                files.push(path.clone());
                continue;
            }
            let previous_count = files.len();
            append_directory(path, &mut files).map_err(|source| Error::Io {
                path: describe_path(path),
                source,
            })?;
            ensure!(
                files.len() > previous_count,
                "the directory {} contains no files",
                file(path.display())
            );
        }
        validate_no_duplicates(&files)?;
        Ok(files)
    }
}

impl<P: AsRef<Path>> From<P> for InputFiles {
    fn from(path: P) -> InputFiles {
        InputFiles::new([path])
    }
}

impl From<&InputFiles> for InputFiles {
    fn from(files: &InputFiles) -> InputFiles {
        files.clone()
    }
}

/// Writes the first path, and the number of others.
impl fmt::Display for InputFiles {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.paths[..] {
            [] => formatter.write_str("no files"),
            [path] => path.display().fmt(formatter),
            [path, others @ ..] => {
                write!(formatter, "{} and {} more", path.display(), others.len())
            }
        }
    }
}

/// The name of `path` in messages.
pub fn describe_path(path: &Path) -> String {
    if path == "-" {
        "standard input".into()
    } else {
        path.display().to_string()
    }
}

pub fn is_pipe(path: &Path) -> bool {
    path == "-"
        || path
            .metadata()
            .is_ok_and(|metadata| !metadata.is_file() && !metadata.is_dir())
}

/// Fails if a file occurs twice in `files`, or beside its compressed copy.
fn validate_no_duplicates(files: &[PathBuf]) -> Result<()> {
    let mut canonical_paths = FxHashSet::default();
    let mut paths_by_plain_name = FxHashMap::<PathBuf, Vec<&Path>>::default();
    for path in files {
        let mut canonical_path = path.canonicalize().unwrap_or_else(|_| path.clone());
        ensure!(
            canonical_paths.insert(canonical_path.clone()),
            "{} is among the inputs twice, so its rows would be duplicated",
            file(describe_path(path))
        );
        if path.extension().is_some_and(|extension| {
            COMPRESSION_EXTENSIONS
                .iter()
                .any(|known| extension == *known)
        }) {
            canonical_path.set_extension("");
        }
        let namesakes = paths_by_plain_name.entry(canonical_path).or_default();
        for other in namesakes.iter() {
            ensure!(
                read_leading_bytes(path)
                    .is_none_or(|bytes| Some(bytes) != read_leading_bytes(other)),
                "{} is a copy of {}, so its rows would be duplicated; move one, or list the files to read",
                file(describe_path(path)),
                text(describe_path(other))
            );
        }
        namesakes.push(path);
    }
    Ok(())
}

/// The start of the decompressed contents of a regular file. `None` if there are none.
fn read_leading_bytes(path: &Path) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    let reader = path.is_file().then(|| open_decoded(path, None))?.ok()?;
    reader
        .take(COMPARED_BYTE_COUNT)
        .read_to_end(&mut bytes)
        .ok()?;
    (!bytes.is_empty()).then_some(bytes)
}

/// Appends the data files below `directory`. Links to directories are not followed, as they can form cycles.
fn append_directory(directory: &Path, files: &mut Vec<PathBuf>) -> io::Result<()> {
    let mut entries = directory.read_dir()?.collect::<io::Result<Vec<_>>>()?;
    entries.sort_by_key(|entry| entry.file_name());
    let is_slack_export = directory.join(SLACK_METADATA_FILES[0]).is_file()
        && entries.iter().any(|entry| entry.path().is_dir());
    for entry in entries {
        let name = entry.file_name();
        if matches!(name.as_encoded_bytes(), [b'.' | b'_', ..])
            || (is_slack_export
                && SLACK_METADATA_FILES
                    .iter()
                    .any(|metadata| name == *metadata))
        {
            continue;
        }
        if entry.file_type()?.is_dir() {
            append_directory(&entry.path(), files)?;
        } else if entry.path().is_file() {
            files.push(entry.path());
        }
    }
    Ok(())
}
