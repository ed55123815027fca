//! The interface between the readers and the formats that supply their rows.

use super::context::ReadContext;
use super::names::contains_name;
use super::roles::{DATE, Role, TIME};
use super::row::Row;
use super::survey::TimeSurvey;
use crate::{Error, Result};

/// Receives each row, or `None` after an invalid row that was skipped.
pub type RowVisitor<'a> = dyn FnMut(Option<&mut Row>) -> Result<()> + 'a;

/// A sequence of rows: delimited text, JSON or an in-memory table. Readers depend only on this trait.
pub trait RowSource {
    fn context(&mut self) -> &mut ReadContext;

    /// The names of the columns. In JSON, these are the keys of the first record.
    fn column_names(&self) -> &[String];

    /// Whether a row can have a column named `name`.
    fn could_have_column(&self, name: &str) -> bool {
        contains_name(self.column_names(), name)
    }

    /// Binds `roles` to columns and passes each row to `visit`. An error from `visit` goes through
    /// [`ReadContext::reject_row`]. A source can be visited only once.
    fn visit_rows(&mut self, roles: &[Role], visit: &mut RowVisitor) -> Result<()>;
}

/// The role among `roles` whose times a [`TimeSurvey`] must inspect before the rows are read, if any.
pub fn find_surveyed_role<'a>(roles: &[Role<'a>], context: &ReadContext) -> Option<Role<'a>> {
    let role = roles.iter().find(|role| role.names == TIME.names)?;
    context.options.date_format.is_none().then_some(*role)
}

/// A visitor that passes the times of `role` to `survey`, and cancels the visit when it needs no more.
pub fn create_survey_visitor(
    role: Role,
    survey: &mut TimeSurvey,
) -> impl FnMut(Option<&mut Row>) -> Result<()> {
    move |row| {
        let needs_more = match row {
            Some(row) => row.inspect_time(role, |time| survey.observe(time)),
            None => survey.observe(None),
        };
        if needs_more {
            Ok(())
        } else {
            Err(Error::Cancelled)
        }
    }
}

impl dyn RowSource + '_ {
    /// Passes each valid row to `visit`.
    pub fn for_each_row(
        &mut self,
        roles: &[Role],
        mut visit: impl FnMut(&mut Row) -> Result<()>,
    ) -> Result<()> {
        self.for_each_row_or_skipped(roles, &mut |row| match row {
            Some(row) => visit(row),
            None => Ok(()),
        })
    }

    /// Passes each row to `visit`, and `None` after each invalid row that is skipped.
    pub fn for_each_row_or_skipped(
        &mut self,
        roles: &[Role],
        visit: &mut RowVisitor,
    ) -> Result<()> {
        let mut roles = roles.to_vec();
        let has_time = roles.iter().any(|role| role.names == TIME.names);
        if has_time && !self.context().options.query_for(TIME).is_explicit {
            roles.push(DATE);
        }
        self.visit_rows(&roles, visit)
    }

    /// Converts each valid row to one item.
    pub fn collect_rows<T>(
        &mut self,
        roles: &[Role],
        mut read_item: impl FnMut(&mut Row) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut items = Vec::new();
        self.for_each_row(roles, |row| {
            items.push(read_item(row)?);
            Ok(())
        })?;
        Ok(items)
    }
}
