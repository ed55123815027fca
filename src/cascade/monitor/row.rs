//! One row of a feed.

use std::borrow::Cow;
use std::sync::Arc;

/// An event or a count snapshot. Its times are on one clock for all cascades, in the unit of the model's
/// ages: seconds, if the model was trained on dates or with a time unit.
#[derive(Clone, Debug, Default)]
pub struct MonitorRow<'a> {
    /// The id of the cascade.
    pub cascade: Cow<'a, str>,
    /// The time of the event or of the poll.
    pub time: f64,
    /// The user of an event. Empty means anonymous.
    pub user: Cow<'a, str>,
    /// The user whom the event responds to, or `None` for the root's post.
    pub parent: Option<Cow<'a, str>>,
    /// The cumulative count of a snapshot.
    pub count: Option<u64>,
    /// The publication time of the cascade.
    pub start: Option<f64>,
    /// The time at which observation of the cascade ended.
    pub end: Option<f64>,
    /// The value of each of [`Model::covariates`](crate::cascade::Model::covariates). An empty string is
    /// missing, and an empty list means that all are.
    pub covariates: Vec<String>,
    /// The value of each column in [`MonitorOptions::keep`](super::MonitorOptions::keep), or an empty list.
    pub kept: Vec<String>,
    /// Like `covariates`, for values that describe the whole cascade.
    pub(crate) cascade_covariates: Option<Arc<[String]>>,
    pub(crate) linkage: Linkage<'a>,
    /// The format of the input, if the row comes from a reader.
    pub(crate) format: Option<RowFormat>,
}

/// How a row refers to its parent and to its cascade.
#[derive(Clone, Debug, Default)]
pub(crate) enum Linkage<'a> {
    /// `parent` is a user.
    #[default]
    Users,
    /// `parent` is the id of an event, and this is the id of the row.
    EventIds(Option<Cow<'a, str>>),
    /// `parent` is the id of an event, and `cascade` is empty or the id of any ancestor.
    Thread {
        id: Option<Cow<'a, str>>,
        parent_author: Option<Cow<'a, str>>,
        /// 0 for a record of the input, and higher for a less complete copy within another record.
        copy_rank: u8,
    },
}

/// The properties of an input that cascades are built with.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct RowFormat {
    /// See [`Dataset::time_unit`](crate::cascade::Dataset::time_unit).
    pub time_unit: Option<f64>,
    pub has_dates: bool,
    pub has_parents: bool,
}

impl<'a> MonitorRow<'a> {
    /// Creates an event. The `parent` of the root's post is `None` or empty.
    pub fn event(cascade: &'a str, user: &'a str, parent: Option<&'a str>, time: f64) -> Self {
        MonitorRow {
            cascade: cascade.into(),
            user: user.into(),
            parent: parent.filter(|name| !name.is_empty()).map(Cow::from),
            time,
            ..MonitorRow::default()
        }
    }

    /// Creates a count snapshot. The publication time `start` defaults to the time of the first snapshot.
    pub fn snapshot(cascade: &'a str, start: Option<f64>, time: f64, count: u64) -> Self {
        MonitorRow {
            cascade: cascade.into(),
            start,
            time,
            count: Some(count),
            ..MonitorRow::default()
        }
    }

    /// Whether the row is a copy of an earlier post within another record, so that its time does not
    /// indicate the feed's progress.
    pub fn is_embedded(&self) -> bool {
        matches!(self.linkage, Linkage::Thread { copy_rank: 1.., .. })
    }

    /// Converts this row to one that borrows nothing.
    pub fn into_owned(self) -> MonitorRow<'static> {
        let to_owned = |text: Cow<str>| Cow::Owned(text.into_owned());
        MonitorRow {
            cascade: to_owned(self.cascade),
            user: to_owned(self.user),
            parent: self.parent.map(to_owned),
            linkage: match self.linkage {
                Linkage::Users => Linkage::Users,
                Linkage::EventIds(id) => Linkage::EventIds(id.map(to_owned)),
                Linkage::Thread {
                    id,
                    parent_author,
                    copy_rank,
                } => Linkage::Thread {
                    id: id.map(to_owned),
                    parent_author: parent_author.map(to_owned),
                    copy_rank,
                },
            },
            time: self.time,
            count: self.count,
            start: self.start,
            end: self.end,
            covariates: self.covariates,
            kept: self.kept,
            cascade_covariates: self.cascade_covariates,
            format: self.format,
        }
    }
}
