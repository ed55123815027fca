//! Dictionary-encoded columns of names.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::table::to_nfc;

/// A dictionary-encoded column of names.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Labels {
    /// For each event, the index of its name in `names`.
    pub codes: Vec<u32>,
    /// The distinct names in ascending order. Integers come last, in numeric order.
    pub names: Vec<String>,
}

impl Labels {
    /// The name of the event at `event_index`, or `None` if the input has no such column.
    pub fn of(&self, event_index: usize) -> Option<&str> {
        Some(&self.names[*self.codes.get(event_index)? as usize])
    }

    /// Returns the labels at `event_indices`, with only the names that they use.
    pub(super) fn select(&self, event_indices: &[usize]) -> Labels {
        let codes = gather_values(&self.codes, event_indices);
        let mut used_codes = IndexSet::<u32, FxBuildHasher>::default();
        let codes = Vec::from_iter(
            codes
                .into_iter()
                .map(|code| used_codes.insert_full(code).0 as u32),
        );
        let names = used_codes
            .into_iter()
            .map(|code| self.names[code as usize].clone());
        Labels::from_unsorted(codes, names)
    }

    /// Sorts `names`, and renumbers `codes`, which are indices into them, to match.
    fn from_unsorted(mut codes: Vec<u32>, names: impl IntoIterator<Item = String>) -> Labels {
        let to_sort_key = |(code, name): (usize, String)| (name.parse::<u64>().ok(), name, code);
        let mut entries = Vec::from_iter(names.into_iter().enumerate().map(to_sort_key));
        entries.sort_unstable();
        let mut ranks = vec![0; entries.len()];
        for (rank, &(_, _, code)) in entries.iter().enumerate() {
            ranks[code] = rank as u32;
        }
        codes
            .iter_mut()
            .for_each(|code| *code = ranks[*code as usize]);
        let names = entries.into_iter().map(|(_, name, _)| name).collect();
        Labels { codes, names }
    }
}

/// Builds [`Labels`] one name at a time.
#[derive(Default)]
pub struct LabelEncoder {
    codes: Vec<u32>,
    names: IndexSet<String, FxBuildHasher>,
    /// The code of each short name as it is spelled in the input. Integer keys are the fastest to look up.
    short_name_codes: FxHashMap<u64, u32>,
}

impl LabelEncoder {
    #[inline(always)]
    pub fn push(&mut self, name: &str) {
        let key = pack_short_name(name);
        let code = match key.and_then(|key| self.short_name_codes.get(&key)) {
            Some(&code) => code,
            None => self.intern_name(name, key),
        };
        self.codes.push(code);
    }

    fn intern_name(&mut self, name: &str, short_key: Option<u64>) -> u32 {
        let existing_code = self.names.get_index_of(name);
        let code = existing_code.unwrap_or_else(|| self.names.insert_full(to_nfc(name)).0) as u32;
        self.short_name_codes
            .extend(short_key.map(|key| (key, code)));
        code
    }

    pub fn is_empty(&self) -> bool {
        self.codes.is_empty()
    }

    pub fn finish(self) -> Labels {
        Labels::from_unsorted(self.codes, self.names)
    }
}

/// A distinct integer for each name of up to seven bytes.
#[inline(always)]
fn pack_short_name(name: &str) -> Option<u64> {
    (name.len() < size_of::<u64>())
        .then(|| name.bytes().fold(1, |key, byte| key << 8 | u64::from(byte)))
}

/// Returns the values of `column` at `indices`. The result is empty if `column` is.
pub fn gather_values<T: Copy>(column: &[T], indices: &[usize]) -> Vec<T> {
    indices
        .iter()
        .filter_map(|&index| column.get(index).copied())
        .collect()
}
