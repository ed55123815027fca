//! Saved models and states.
//!
//! Each kind of file has a plain schema for each format version, separate from the in-memory structs.
//! Opening a file decodes the schema of its version, upgrades that to the newest, and builds the
//! model through constructors that validate it. A released schema never changes: postcard follows
//! the order of its fields and variants.

mod block;
mod cascade;
mod checkpoint;
mod dataset;
mod envelope;
mod filter;
mod hawkes;
mod houston;
mod interrate;
mod mixture;
mod monitor;
mod properties;
mod stream;
mod topics;

use std::path::Path;

use envelope::{Envelope, Tag};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::write_atomically;
use crate::error::{ensure, message};
use crate::{Error, Result};

/// A model or state that can be saved and opened again.
pub trait Stored: Sized {
    /// The four bytes that name this kind of file.
    const TAG: &'static [u8; 4];
    /// The format version that this release writes.
    const VERSION: u32;
    /// Every format version that a release has written, in ascending order. Other versions are
    /// rejected.
    const RELEASED_VERSIONS: &'static [u32] = &[Self::VERSION];

    /// Serialises the value in the newest format version.
    fn to_bytes(&self) -> Result<Vec<u8>>;

    /// Reads what [`Self::to_bytes`] wrote, in this release or an earlier one.
    fn from_bytes(bytes: &[u8]) -> Result<Self>;

    /// Saves to `path`. If this fails or is killed, an existing file is left intact.
    fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        write_atomically(path.as_ref(), &self.to_bytes()?)
    }

    /// Loads a file that [`Self::save`] wrote.
    fn load(path: impl AsRef<Path>) -> Result<Self> {
        let name = path.as_ref().display().to_string();
        let bytes = std::fs::read(path).map_err(|source| Error::Io {
            path: name.clone(),
            source,
        })?;
        Self::from_bytes(&bytes).map_err(|error| error.with_context(message!("{}", file(&name))))
    }
}

/// How one kind of model maps to its newest schema and back.
trait Format: Sized {
    type Schema: Serialize + DeserializeOwned;

    /// Fails for a model that must not be saved, such as a fit that did not converge.
    fn check_savable(&self) -> Result<()> {
        Ok(())
    }

    fn to_schema(&self) -> Self::Schema;

    fn from_schema(schema: Self::Schema) -> Result<Self>;

    /// Decodes a file of any released version, and upgrades it to the newest schema.
    fn decode(file: &Envelope) -> Result<Self::Schema> {
        file.decode()
    }
}

fn decode_model<T: Format + Stored>(bytes: &[u8]) -> Result<T> {
    let file = Envelope::parse(bytes)?;
    let version = file.version;
    ensure!(
        &file.tag == T::TAG,
        Format: "the file holds {}, not {}", text(describe_tag(&file.tag)), text(describe_tag(T::TAG))
    );
    ensure!(
        version <= T::VERSION,
        Format: "the file has format version {}, newer than this release's {}; upgrade cascadence",
        value(version),
        text(T::VERSION)
    );
    ensure!(
        T::RELEASED_VERSIONS.contains(&version),
        Format: "the file has format version {}, which no release has written; the released \
                 versions of {} are {:?}",
        value(version),
        text(describe_tag(T::TAG)),
        text(T::RELEASED_VERSIONS)
    );
    let model = T::decode(&file).and_then(T::from_schema);
    model.map_err(|error| match error {
        Error::Format(_) => error,
        other => envelope::corruption_error(other.to_message()),
    })
}

macro_rules! stored_kinds {
    ($($model:ty: $tag:literal, versions $versions:expr, $description:literal;)*) => {
        $(impl Stored for $model {
            const TAG: &'static [u8; 4] = $tag;
            const VERSION: u32 = *Self::RELEASED_VERSIONS.last().unwrap();
            const RELEASED_VERSIONS: &'static [u32] = &$versions;

            fn to_bytes(&self) -> Result<Vec<u8>> {
                self.check_savable()?;
                envelope::encode(Self::TAG, Self::VERSION, &self.to_schema())
            }

            fn from_bytes(bytes: &[u8]) -> Result<Self> {
                decode_model(bytes)
            }
        })*

        fn describe_tag(tag: &Tag) -> &'static str {
            match tag {
                $($tag => $description,)*
                _ => "something unknown to this release",
            }
        }
    };
}

stored_kinds! {
    crate::cascade::Model: b"CASC", versions [1, 4, 5], "a cascade model";
    crate::cascade::Dataset: b"DATA", versions [1, 2], "a set of cascades";
    crate::cascade::Monitor: b"MNTR", versions [1], "a monitor's state";
    crate::topics::Topics: b"TOPI", versions [1], "structural topics";
    crate::stream::Clusterer: b"STRM", versions [1, 4, 5], "a stream's state";
    crate::hawkes::Named: b"HAWK", versions [1, 2, 3], "a Hawkes process";
    crate::hawkes::Filter: b"HFLT", versions [1], "a Hawkes filter";
    crate::interaction::BlockModel: b"BLOK", versions [1], "a block model";
    crate::interaction::InterRate: b"RATE", versions [1, 2], "InterRate profiles";
    crate::interaction::Mixture: b"MIXT", versions [1, 2, 3], "a mixture";
    crate::interaction::Houston: b"HOUS", versions [1, 4, 5], "a Houston state";
    crate::nn::Checkpoint: b"NETW", versions [1], "a network's checkpoint";
}
