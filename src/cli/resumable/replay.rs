//! Skipping of the input rows that a resumed state contains.

use cascadence::{Error, Result};

/// Counts the rows of an input that restarts from its first row.
pub struct ReplayCursor {
    replayed_count: u64,
    row_count: u64,
}

impl ReplayCursor {
    /// Creates a cursor that skips the first `replayed_count` rows.
    pub fn new(replayed_count: u64) -> ReplayCursor {
        ReplayCursor {
            replayed_count,
            row_count: 0,
        }
    }

    /// Counts a row, and returns whether the resumed state contains it.
    pub fn skip_row(&mut self) -> bool {
        self.row_count += 1;
        self.row_count <= self.replayed_count
    }

    /// Fails if the input ended before the last row of the resumed state.
    pub fn validate_end(&self) -> Result<()> {
        let ReplayCursor {
            replayed_count,
            row_count,
        } = self;
        if row_count < replayed_count {
            return Err(Error::invalid(format!(
                "the input has {row_count} rows, fewer than the {replayed_count} that --replay skips"
            )));
        }
        Ok(())
    }
}
