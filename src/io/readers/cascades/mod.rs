//! Cascades, from a table of events or of counts, or from DeepHawkes lines.

mod counters;
mod covariates;
mod deephawkes;
mod event_rows;
mod feed;
mod feed_rows;
mod format;
mod periods;
mod remembered;
mod series;
mod times;
mod wide;
mod writer;

pub use covariates::add_covariate_from_table;
pub use feed::{CascadeFeed, CascadeFeedBuilder, FeedItem, push_table};
pub use format::{CascadeFormat, CountLayout};
pub use writer::{write_cascades, write_cascades_with};

use covariates::CovariateFile;
use event_rows::{ROLES, read_event_rows, select_header_roles};

use crate::Result;
use crate::cascade::{Dataset, Model};
use crate::io::inputs::InputFiles;
use crate::io::layout::FileLayout;
use crate::io::source::LineSource;
use crate::table::{Loaded, Table};

/// Reads DeepHawkes lines, or a file with the columns `cascade` and `time` and the optional columns
/// `user`, `parent`, `count`, `start`, `end` and `id`, or the records of a [`Platform`](crate::io::Platform).
/// The rows are events or count snapshots; see [`CountLayout`].
pub fn read_cascades(
    files: impl Into<InputFiles>,
    format: &CascadeFormat,
) -> Result<Loaded<Dataset>> {
    format.read.validate_roles(&ROLES)?;
    format.validate()?;
    read_source(LineSource::open(files, &format.read)?, format)
}

/// Like [`read_cascades`], for input to `model`. Where `format` does not set them, it uses the time unit, covariates,
/// layout of counts and virtual root of the training data, and those of its named columns that the input has.
pub fn read_cascades_for_model(
    files: impl Into<InputFiles>,
    format: &CascadeFormat,
    model: &Model,
) -> Result<Loaded<Dataset>> {
    format.read.validate_roles(&ROLES)?;
    format.validate()?;
    let mut source = LineSource::open(files, &format.read)?;
    let format = remembered::apply_model_options(format, model, &mut source)?;
    read_source(source, &format)
}

fn read_source(mut source: LineSource, format: &CascadeFormat) -> Result<Loaded<Dataset>> {
    let covariate_file = CovariateFile::read(format)?;
    let event_covariates = covariate_file.find_remaining_names(format);
    let dataset = match FileLayout::detect(
        &mut source,
        &select_header_roles(format),
        deephawkes::is_line,
    )? {
        FileLayout::Table(table) => {
            read_event_rows(&mut table.rows(&mut source), &event_covariates, format)?
        }
        FileLayout::NativeLines => {
            covariates::validate_columns_exist(&event_covariates, &source.context.origin, |_| {
                false
            })?;
            deephawkes::read_lines(&mut source, format)?
        }
    };
    source
        .context
        .validate_row_presence(dataset.cascades.is_empty())?;
    covariate_file.attach_to(source.context.to_loaded(dataset))
}

/// Like [`read_cascades`], for an in-memory table of events. [`Table`] has an example.
pub fn cascades_from_table(table: &Table, format: &CascadeFormat) -> Result<Loaded<Dataset>> {
    format.validate()?;
    let covariate_file = CovariateFile::read(format)?;
    let event_covariates = covariate_file.find_remaining_names(format);
    let loaded = table.read_with(&ROLES, &format.read, |rows| {
        read_event_rows(rows, &event_covariates, format)
    })?;
    covariate_file.attach_to(loaded)
}
