//! Locking and backup of the state file.

use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};

use cascadence::io::{Stored, is_stream};
use cascadence::{Error, Result};

use crate::output::print_note;

/// The destination of `--save`.
pub struct StateFile {
    path: PathBuf,
    /// Whether an existing file at `path` belongs to a different run, and must be backed up.
    needs_backup: bool,
}

impl StateFile {
    /// `resumed_path` is the state that this run started from.
    pub fn new(path: &Path, resumed_path: Option<&Path>) -> StateFile {
        let canonicalize = |path: &Path| path.canonicalize().ok();
        StateFile {
            path: path.into(),
            needs_backup: canonicalize(path) != resumed_path.and_then(canonicalize),
        }
    }

    /// A pipe cannot be overwritten, so it receives only the final state.
    pub fn accepts_checkpoints(&self) -> bool {
        !is_stream(&self.path)
    }

    /// Replaces the file with `state`. The state of a different run is backed up first.
    pub fn save(&mut self, state: &impl Stored) -> Result<()> {
        if self.needs_backup && !is_stream(&self.path) {
            back_up_file(&self.path)?;
            self.needs_backup = false;
        }
        state.save(&self.path)
    }
}

/// Prevents other runs from saving to `path` while the returned file is open. The lock is on a hidden
/// sibling file, because each save replaces the state file. Returns `None` for a device, or if the
/// lock file cannot be created.
pub fn lock_state_file(path: &Path) -> Result<Option<File>> {
    let target = path.canonicalize().unwrap_or(path.into());
    let is_device = is_stream(path) || target.is_dir();
    let name = format!(".{}.lock", target.file_name().unwrap_or_default().display());
    let Some(Ok(file)) = (!is_device).then(|| File::create(target.with_file_name(name))) else {
        return Ok(None);
    };
    match file.try_lock() {
        Err(TryLockError::WouldBlock) => Err(Error::invalid(format!(
            "another run is saving to {}",
            path.display()
        ))),
        _ => Ok(Some(file)),
    }
}

/// Copies a non-empty file at `path` to `NAME.1`, or to the first `NAME.n` that does not exist.
fn back_up_file(path: &Path) -> Result<()> {
    if !path
        .metadata()
        .is_ok_and(|entry| entry.is_file() && entry.len() > 0)
    {
        return Ok(());
    }
    let mut candidates = (1u64..).map(|suffix| path.with_added_extension(suffix.to_string()));
    let Some(backup_path) = candidates.find(|name| !name.exists()) else {
        return Ok(());
    };
    std::fs::copy(path, &backup_path).map_err(|source| Error::Io {
        path: backup_path.display().to_string(),
        source,
    })?;
    print_note(format_args!(
        "{} was not resumed, so it is backed up as {}",
        path.display(),
        backup_path.display()
    ));
    Ok(())
}
