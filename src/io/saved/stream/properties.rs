//! Saves and loads the named properties of a stream's state.

use super::v5::StreamProperties;
use crate::Result;
use crate::stream::Clusterer;

pub fn save_properties(stream: &Clusterer) -> StreamProperties {
    // The state of the published model holds only its live clusters.
    if stream.options().theta0.is_some() {
        return StreamProperties::default();
    }
    let history = &stream.filter.prior.history;
    StreamProperties {
        assignments: history.documents.clone().into(),
        merges: history.merges.clone().into(),
    }
}

/// Applies `saved` to a `stream` that was loaded from the positional part of the same file.
pub fn load_properties(saved: StreamProperties, stream: &mut Clusterer) -> Result<()> {
    let history = &mut stream.filter.prior.history;
    for (time, cluster) in saved.assignments {
        history.record_document(time, cluster);
    }
    for (source, target) in saved.merges {
        history.record_merge(source, target);
    }
    Ok(())
}
