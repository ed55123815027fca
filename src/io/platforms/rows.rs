//! Selection of a platform's posts, and their conversion to rows.

use rustc_hash::FxHashSet;

use super::adapters::is_removal_marker;
use super::collector::Item;
use super::detection::is_document_reader;
use super::post::{POST_FIELDS, Post, PostField, to_text_cell};
use super::recipes::{Recipe, find_recipe, has_custom_cascades};
use crate::error::{ensure, message};
use crate::io::json::fields::BoundFields;
use crate::io::json::value::as_object;
use crate::io::threads::roles::{
    EVENT_ID, EVENT_TYPE, EXPECTED_REPLY_COUNT, PARENT_AUTHOR, PROVENANCE,
};
use crate::io::threads::{ExpectedReplies, Provenance};
use crate::table::roles::{CASCADE, DATE, PARENT, TEXT, TIME, USER};
use crate::table::{
    Binding, Cell, ColumnQuery, EventType, NumberParser, Origin, Platform, ReadContext,
    ReadOptions, Role, Row, RowVisitor, ValueParser, contains_name,
};
use crate::{Error, Result};

/// The number of omitted replies whose ids a document stream retains, in case they arrive later.
const MAX_PENDING_REPLY_COUNT: usize = 100_000;

/// What a reader does with the relations between posts.
#[derive(Clone, Copy, PartialEq)]
enum Consumer {
    /// It handles each listed post as it arrives, and ignores the relations.
    Independent,
    /// It needs the relations only to decide which embedded posts are events.
    Events,
    /// It groups the posts by their roots, which are read whatever their type.
    Cascades,
}

/// Passes posts to a reader as rows.
pub struct RowEmitter<'a, 'v> {
    platform: Platform,
    /// Whether an earlier file was from another platform, which has its own ids and form of times.
    follows_other_platform: bool,
    options: &'a ReadOptions,
    recipe: Option<&'static Recipe>,
    consumer: Consumer,
    needs_text: bool,
    needs_author: bool,
    needs_cascade: bool,
    /// The columns to look up in each record. They take precedence over the adapter's values.
    record_queries: Vec<ColumnQuery<'a>>,
    /// The key of each role that is mapped to a field of the adapter, with that field.
    mapped_fields: Vec<(&'a str, PostField)>,
    /// The names in `record_queries` that at least one record of this file had.
    observed_names: FxHashSet<&'a str>,
    has_rows: bool,
    origin: Origin,
    parser: ValueParser,
    visit: &'a mut RowVisitor<'v>,
}

impl<'a, 'v> RowEmitter<'a, 'v> {
    /// `first_keys` are the keys of the first record. An optional role is looked up under its default names
    /// only if it is among them.
    pub fn new(
        platform: Platform,
        options: &'a ReadOptions,
        roles: &[Role<'a>],
        first_keys: &[String],
        context: &ReadContext,
        visit: &'a mut RowVisitor<'v>,
    ) -> RowEmitter<'a, 'v> {
        let recipe = find_recipe(platform, options);
        let find_role = |expected: Role| roles.iter().find(|role| role.key == expected.key);
        let needs_cascade = find_role(CASCADE).is_some();
        let consumer = if is_document_reader(roles) || has_custom_cascades(platform, options) {
            Consumer::Independent
        } else if needs_cascade {
            Consumer::Cascades
        } else {
            Consumer::Events
        };
        let mut record_queries = Vec::new();
        let mut mapped_fields = Vec::new();
        for &role in roles {
            let mut query = options.query_for(role);
            let is_among = |others: &[Role]| others.iter().any(|other| other.key == role.key);
            // Without the option `platform`, a document has the id in its record, as in any JSON file.
            let is_record_id =
                is_among(&[EVENT_ID]) && is_document_reader(roles) && options.platform.is_none();
            let is_from_adapter =
                is_among(&[EVENT_ID, CASCADE, PARENT, USER, TIME, TEXT, DATE]) && !is_record_id;
            let is_requested = query.is_explicit || role.is_required || role.is_kept_column();
            if (recipe.is_some() && is_among(&[CASCADE, PARENT]))
                || (is_from_adapter && !query.is_explicit)
                || !(is_requested
                    || query
                        .candidate_names()
                        .any(|name| contains_name(first_keys, name)))
            {
                continue;
            }
            let find_field = |name: &str| POST_FIELDS.into_iter().find(|field| field.name == name);
            mapped_fields.extend(
                query
                    .candidate_names()
                    .filter_map(find_field)
                    .map(|field| (role.key, field)),
            );
            query.names.retain(|name| find_field(name).is_none());
            query
                .preferred_names
                .retain(|name| find_field(name).is_none());
            if query.candidate_names().next().is_some() {
                record_queries.push(query);
            }
        }
        RowEmitter {
            platform,
            follows_other_platform: context.platforms.first() != Some(&platform),
            options,
            recipe,
            consumer,
            needs_text: find_role(TEXT).is_some(),
            needs_author: find_role(USER).is_some_and(|role| role.is_required),
            needs_cascade,
            record_queries,
            mapped_fields,
            observed_names: FxHashSet::default(),
            has_rows: false,
            origin: context.origin.clone(),
            parser: context.create_parser(NumberParser::default()),
            visit,
        }
    }

    pub fn emit_item(
        &mut self,
        context: &mut ReadContext,
        line_number: u64,
        mut item: Item,
    ) -> Result<()> {
        if self.follows_other_platform {
            item.qualify_ids(self.platform);
        }
        let is_independent = self.consumer == Consumer::Independent;
        let outcome = match item {
            Item::Post(mut post) => {
                if let Some(count) = post
                    .id
                    .as_ref()
                    .and_then(|id| context.pending_replies.remove(id))
                {
                    context.gaps.missing_reply_count =
                        context.gaps.missing_reply_count.saturating_sub(count);
                }
                let is_needed = self.select_post(&mut post);
                let contents = &mut context.platform_contents;
                if post.provenance == Provenance::Listed {
                    contents.has_selected_post |= is_needed;
                }
                if !contents.event_types.contains(&post.event_type) {
                    contents.event_types.push(post.event_type);
                }
                if !is_needed {
                    return Ok(());
                }
                match self.emit_post(&post, line_number) {
                    // An incomplete copy of a post does not invalidate the record that carries it.
                    Err(Error::Invalid(_)) if post.provenance != Provenance::Listed => Ok(()),
                    outcome => outcome,
                }
            }
            Item::Invalid(_, error) => Err(error),
            _ if !self.is_selected(EventType::Reply) => Ok(()),
            Item::Omitted(replies) if is_independent => {
                count_omitted_replies(context, replies);
                Ok(())
            }
            Item::Referenced(_) if is_independent => Ok(()),
            Item::Omitted(replies) | Item::Referenced(replies) => {
                self.emit_expected_replies(&replies, line_number)
            }
        };
        outcome.or_else(|error| self.reject_record(context, line_number, error))
    }

    pub fn reject_record(
        &mut self,
        context: &mut ReadContext,
        line_number: u64,
        error: Error,
    ) -> Result<()> {
        context.reject_row(line_number, error)?;
        (self.visit)(None)
    }

    /// Ends one file. After the last, fails if no record had a column that the user named, and reports the
    /// alternatives that no record had.
    pub fn finish(
        self,
        context: &mut ReadContext,
        first_keys: &[String],
        is_last_file: bool,
    ) -> Result<()> {
        context.finish_parser(&self.parser);
        if is_last_file {
            self.validate_post_presence(context)?;
        }
        context
            .observed_names
            .extend(self.observed_names.into_iter().map(String::from));
        if !is_last_file || !self.has_rows {
            return Ok(());
        }
        let observed_names = std::mem::take(&mut context.observed_names);
        let is_observed = |name: &str| observed_names.contains(name);
        for query in &self.record_queries {
            // The author replaces the recipe's user column in records that lack it.
            if self
                .recipe
                .is_some_and(|recipe| query.names == [recipe.user_column])
            {
                continue;
            }
            let has_field = self
                .mapped_fields
                .iter()
                .any(|(key, _)| *key == query.role.key);
            if (query.is_explicit || query.role.is_required)
                && !has_field
                && !query.candidate_names().any(is_observed)
            {
                return Err(context
                    .origin
                    .with_file_context(query.missing_role_error(first_keys)));
            }
            if query.is_explicit || query.role.is_kept_column() {
                let unseen_names = query.candidate_names().filter(|name| !is_observed(name));
                context.unseen_names.extend(unseen_names.map(String::from));
            }
        }
        Ok(())
    }

    /// Fails if no post was selected, unless the input only has empty pages and notices, or the result can
    /// be empty for the default event types.
    fn validate_post_presence(&self, context: &mut ReadContext) -> Result<()> {
        let contents = &mut context.platform_contents;
        if contents.event_types.is_empty() {
            return contents.first_foreign_value.take().map_or(Ok(()), Err);
        }
        let join_names = |types: &[EventType]| {
            Vec::from_iter(types.iter().map(|event_type| event_type.name())).join(",")
        };
        ensure!(
            contents.has_selected_post
                || (self.options.event_types.is_empty() && self.consumer != Consumer::Events),
            "no event has a type in {} ({}); the input has only {}",
            parameter("event_types"),
            value(join_names(self.selected_types())),
            text(join_names(&contents.event_types))
        );
        Ok(())
    }

    fn selected_types(&self) -> &[EventType] {
        match &self.options.event_types[..] {
            [] => EventType::DEFAULT,
            event_types => event_types,
        }
    }

    fn is_selected(&self, event_type: EventType) -> bool {
        self.selected_types().contains(&event_type)
    }

    /// Returns whether the reader needs `post`. A response whose type is not selected loses its ancestors.
    fn select_post(&self, post: &mut Post) -> bool {
        let is_original = match post.event_type {
            EventType::Quote => !self.is_selected(EventType::Quote),
            EventType::Reply => self.recipe.is_some_and(|recipe| !recipe.joins_replies),
            _ => false,
        };
        if is_original {
            post.event_type = EventType::Post;
            post.remove_ancestors();
        }
        match (self.consumer, post.event_type) {
            (_, EventType::Follow) if self.needs_cascade => false,
            (Consumer::Independent, event_type) => {
                post.provenance == Provenance::Listed && self.is_selected(event_type)
            }
            (Consumer::Cascades, EventType::Post) => true,
            (Consumer::Cascades, EventType::Reply) if !self.is_selected(EventType::Reply) => {
                // The reply is not an event, but it is the root of any selected responses to it.
                post.provenance = post.provenance.max(Provenance::Embedded);
                post.remove_ancestors();
                true
            }
            (_, event_type) => self.is_selected(event_type),
        }
    }

    fn emit_post(&mut self, post: &Post, line_number: u64) -> Result<()> {
        let is_independent = self.consumer == Consumer::Independent;
        if is_independent
            && (self.needs_text && post.text.is_none()
                || self.needs_author && post.author.is_none())
        {
            return Ok(());
        }
        // An inferred post has no record of its own.
        let has_record_columns =
            !self.record_queries.is_empty() && post.provenance != Provenance::Inferred;
        let record_fields = match has_record_columns.then(|| as_object(post.json)).flatten() {
            Some(object) => BoundFields::extract(&object, &self.record_queries, |name| {
                self.observed_names.insert(name);
            })?,
            None => BoundFields::default(),
        };
        self.has_rows = true;

        let mut columns = Vec::new();
        columns.extend(
            self.mapped_fields
                .iter()
                .map(|&(key, field)| (key, field.name, (field.get_cell)(post))),
        );
        for (binding, cell) in record_fields.bindings.iter().zip(record_fields.cells()) {
            let is_removed = self.platform == Platform::Reddit
                && matches!(cell, Cell::Text(text) if is_removal_marker(text));
            columns.push((
                binding.role_key,
                binding.column_name,
                if is_removed { Cell::Null } else { cell },
            ));
        }
        // Every row has each of these columns, so that a required value is missing and not optional.
        for query in &self.record_queries {
            let is_bound = columns.iter().any(|(key, ..)| *key == query.role.key);
            let name = query.candidate_names().last().filter(|_| !is_bound);
            let Some(name) = name else { continue };
            let cell = post
                .find_role_cell(name)
                .filter(|_| query.role.is_kept_column());
            if cell.is_some() {
                self.observed_names.insert(name);
            }
            columns.push((query.role.key, name, cell.unwrap_or(Cell::Null)));
        }
        let mut push_column = |role: Role<'static>, cell| columns.push((role.key, role.key, cell));
        push_column(EVENT_ID, to_text_cell(&post.id));
        push_column(USER, to_text_cell(&post.author));
        push_column(TEXT, to_text_cell(&post.text));
        if !is_independent {
            push_column(PROVENANCE, post.provenance.to_cell());
            push_column(EVENT_TYPE, Cell::Text(post.event_type.name()));
            push_column(CASCADE, to_text_cell(&post.root_id));
            push_column(PARENT, to_text_cell(&post.parent_id));
            push_column(PARENT_AUTHOR, to_text_cell(&post.parent_author));
        }
        // A time that the user names may be in another unit, so the adapter's does not replace it.
        let is_time_mapped = self
            .record_queries
            .iter()
            .any(|query| query.role.key == TIME.key);
        if !is_time_mapped {
            let time = post.time_cell();
            let converted_time = self
                .follows_other_platform
                .then(|| self.parser.convert_to_column_kind(&time));
            push_column(TIME, converted_time.flatten().unwrap_or(time));
        }
        self.emit_row(columns, line_number)
    }

    fn emit_expected_replies(&mut self, replies: &ExpectedReplies, line_number: u64) -> Result<()> {
        let columns = [
            (EVENT_ID, to_text_cell(&replies.id)),
            (PARENT, to_text_cell(&replies.parent_id)),
            (EXPECTED_REPLY_COUNT, Cell::Integer(replies.count.into())),
        ];
        self.emit_row(
            columns
                .map(|(role, cell)| (role.key, role.key, cell))
                .into(),
            line_number,
        )
    }

    /// Visits the row whose `columns` each have the key of a role, a name and a cell.
    fn emit_row(&mut self, mut columns: Vec<(&str, &str, Cell)>, line_number: u64) -> Result<()> {
        // The bindings of each role are adjacent, in order of precedence.
        columns.sort_by_key(|&(role_key, ..)| role_key);
        let (bindings, cells): (Vec<_>, Vec<_>) = columns
            .into_iter()
            .enumerate()
            .map(|(column_index, (role_key, column_name, cell))| {
                (
                    Binding {
                        role_key,
                        column_name,
                        column_index,
                    },
                    cell,
                )
            })
            .unzip();
        let options = self.options;
        let missing_role_error = |role: Role| {
            Error::Invalid(message!(
                "the record has no column {}",
                field(options.query_for(role).names[0])
            ))
        };
        (self.visit)(Some(&mut Row {
            position: line_number,
            origin: &self.origin,
            search_start: Default::default(),
            bindings: &bindings,
            cells: &cells,
            delimited_fields: &[],
            parser: &mut self.parser,
            missing_role_error: &missing_role_error,
        }))
    }
}

/// Counts `replies` as missing until their id arrives.
fn count_omitted_replies(context: &mut ReadContext, replies: ExpectedReplies) {
    let mut previous_count = 0;
    if let Some(id) = replies.id {
        if context.pending_replies.len() == MAX_PENDING_REPLY_COUNT {
            context.pending_replies.clear();
        }
        previous_count = context
            .pending_replies
            .insert(id, replies.count)
            .unwrap_or(0);
    }
    let total_count = &mut context.gaps.missing_reply_count;
    *total_count = total_count
        .saturating_sub(previous_count)
        .saturating_add(replies.count);
}
