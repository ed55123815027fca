//! Compatibility between a model's training input and the cascades that it is applied to.

use std::borrow::Cow;
use std::sync::Arc;

use super::domains::CovariateDomains;
use super::intervals::{infer_grid, lie_on_grid};
use super::source::{SourceOptions, SourceTable};
use super::{ANONYMOUS, Cascade, Clock, Dataset, InputSchema, PathTree};
use crate::Result;
use crate::error::ensure;
use crate::time::unit_name;

impl Dataset {
    pub(crate) fn input_schema(&self) -> InputSchema {
        merge_schemas(&self.cascades)
    }

    /// Whether the events name their users.
    pub fn has_users(&self) -> bool {
        self.input_schema().has_users
    }

    /// Whether the input had a field for the parent of each event.
    pub fn has_parents(&self) -> bool {
        self.input_schema().has_parents
    }

    /// Whether the cascades are count snapshots instead of events.
    pub fn has_snapshots(&self) -> bool {
        self.cascades
            .iter()
            .any(|cascade| cascade.schema.has_snapshots)
    }

    /// Counts the cascades that have neither a row for their root nor a `start`.
    pub fn count_missing_roots(&self) -> usize {
        self.cascades
            .iter()
            .filter(|cascade| cascade.lacks_root)
            .count()
    }

    /// Records that the input had no parent field, so the flat trees carry no information.
    ///
    /// Without parents, a cascade's first row cannot be identified as its post. So this fails if an
    /// absolute `clock` was detected from anything but unix timestamps.
    pub(crate) fn mark_parents_absent(&mut self, clock: Clock) -> Result<()> {
        for cascade in &mut self.cascades {
            cascade.schema.has_parents = false;
        }
        let is_absolute = self
            .cascades
            .iter()
            .any(|cascade| cascade.published.is_some());
        ensure!(
            clock != Clock::Detect || !is_absolute || self.input_schema().time_scale.is_calendar,
            "without parents, these times could count from each cascade's start or from one \
             origin; pass {} or {}",
            setting_value("clock", "relative"),
            setting_value("clock", "absolute")
        );
        Ok(())
    }
}

fn merge_schemas(cascades: &[Cascade]) -> InputSchema {
    InputSchema::merge(cascades.iter().map(|cascade| cascade.schema))
}

/// A model without a stated unit is assumed to count seconds only if its horizon is at least this.
/// Horizons in minutes, hours or days are smaller.
const MIN_HORIZON_IN_SECONDS: f64 = 20_000.0;
/// Ages in days are inferred from publication times at midnight. With fewer cascades than this, the
/// evidence is too weak to reject them as being in another unit.
const MIN_CASCADES_IN_DAYS: usize = 10;

/// What a model remembers of its training data, beyond the [`InputSchema`].
#[derive(Clone, Debug, Default)]
pub(crate) struct InputProfile {
    /// Whether ages counted from the root's post. Otherwise they may count from the first reshare.
    pub requires_roots: bool,
    pub source_options: SourceOptions,
    pub covariate_domains: CovariateDomains,
}

/// The properties of a model's training data that later inputs must match.
#[derive(Clone)]
pub(crate) struct TrainingInput {
    pub schema: InputSchema,
    pub time_unit: Option<f64>,
    pub horizon: f64,
    pub profile: Arc<InputProfile>,
}

fn get_source_table(cascades: &[Cascade]) -> Option<&SourceTable> {
    cascades.first()?.provenance.0.as_deref()
}

impl TrainingInput {
    pub fn infer(data: &Dataset, validation: Option<&Dataset>, horizon: f64) -> TrainingInput {
        let all_cascades = [Some(data), validation]
            .into_iter()
            .flatten()
            .flat_map(|set| &set.cascades);
        let source_table = get_source_table(&data.cascades);
        let profile = InputProfile {
            requires_roots: !data.has_snapshots()
                && 2 * data.count_missing_roots() < data.cascades.len(),
            source_options: source_table
                .map(|table| table.options.clone())
                .unwrap_or_default(),
            covariate_domains: CovariateDomains::infer(all_cascades),
        };
        TrainingInput {
            schema: InputSchema {
                grid: infer_grid(data, horizon),
                ..data.input_schema()
            },
            time_unit: data.time_unit,
            horizon,
            profile: Arc::new(profile),
        }
    }

    /// Converts `cascades` to the form of the training input: without the users or parents that it lacked, on its
    /// grid, and with its spelling of covariates. Fails if they lack a field that it had, or have another time unit.
    /// `time_unit` is the unit they were read with.
    pub fn adapt_cascades<'a>(
        &self,
        cascades: &'a [Cascade],
        time_unit: Option<f64>,
    ) -> Result<Cow<'a, [Cascade]>> {
        if cascades.is_empty() {
            return Ok(cascades.into());
        }
        let (expected, actual) = (self.schema, merge_schemas(cascades));
        if let Some(table) = get_source_table(cascades) {
            self.profile.source_options.validate_table(table)?;
        }
        self.validate_fields(cascades, actual)?;
        if !actual.has_ages_in_days() || cascades.len() >= MIN_CASCADES_IN_DAYS {
            self.validate_unit(time_unit, actual)?;
        }

        let mut adapted = Cow::Borrowed(cascades);
        if actual.has_users != expected.has_users || actual.has_parents != expected.has_parents {
            let flatten = |cascade| flatten_tree(cascade, expected.has_users);
            adapted = cascades.iter().map(flatten).collect();
        }
        if let Some(grid) = expected.grid
            && lie_on_grid(cascades, time_unit, grid)
        {
            adapted
                .to_mut()
                .iter_mut()
                .for_each(|cascade| cascade.set_grid(grid));
        }
        if !self.profile.requires_roots && cascades.iter().any(|cascade| cascade.lacks_root) {
            adapted
                .to_mut()
                .iter_mut()
                .for_each(|cascade| cascade.lacks_root = false);
        }
        let is_partial = get_source_table(cascades).is_some_and(|table| table.is_partial);
        self.profile
            .covariate_domains
            .adapt_values(&mut adapted, is_partial)?;
        Ok(adapted)
    }

    /// Applies [`Self::adapt_cascades`] to the cascades of `data`.
    pub fn adapt_dataset<'a>(&self, data: &'a Dataset) -> Result<Cow<'a, Dataset>> {
        let Cow::Owned(cascades) = self.adapt_cascades(&data.cascades, data.time_unit)? else {
            return Ok(Cow::Borrowed(data));
        };
        let mut adapted = Dataset { cascades, ..*data };
        adapted.observed_until = data
            .observed_until
            .map(|time| adapted.find_interval_end(time));
        Ok(Cow::Owned(adapted))
    }

    /// Like [`Self::adapt_dataset`], but without the cascades whose ages are unknown, which cannot be labelled.
    pub fn adapt_labelled_dataset<'a>(&self, data: &'a Dataset) -> Result<Cow<'a, Dataset>> {
        let mut adapted = self.adapt_dataset(data)?;
        if adapted.count_missing_roots() > 0 {
            adapted
                .to_mut()
                .cascades
                .retain(|cascade| !cascade.lacks_root);
            ensure!(
                !adapted.cascades.is_empty(),
                "the training cascades have rows for their roots, and none of these {} does; add those rows, or \
                 the publication times in a column {}",
                text(data.cascades.len()),
                field("start")
            );
        }
        Ok(adapted)
    }

    /// Fails unless `cascades`, whose schema is `actual`, are of the training input's kind and have its fields.
    fn validate_fields(&self, cascades: &[Cascade], actual: InputSchema) -> Result<()> {
        let expected = self.schema;
        ensure!(
            expected.has_snapshots || !actual.has_snapshots,
            "the model was trained on events, and these cascades are count snapshots; train a model on \
             snapshots or, if each row is an event, pass {}",
            setting_value("counts", "final-size")
        );
        ensure!(
            !expected.has_snapshots || cascades.iter().all(|cascade| cascade.schema.has_snapshots),
            "the model was trained on count snapshots, and these cascades are events; name the counter \
             with {} count=NAME or, if no count has changed yet, pass {}",
            setting("columns"),
            setting_value("counts", "cumulative")
        );
        ensure!(
            actual.has_users || !expected.has_users,
            "the model was trained on events that name their users, and these do not; name the \
             column with {} user=NAME",
            setting("columns")
        );
        ensure!(
            actual.has_parents || !expected.has_parents,
            "the model was trained on events that name their parents, and these do not; name the \
             column with {} parent=NAME",
            setting("columns")
        );
        Ok(())
    }

    fn validate_unit(&self, time_unit: Option<f64>, schema: InputSchema) -> Result<()> {
        let Some(unit) = schema.seconds_per_age_unit(time_unit) else {
            return Ok(());
        };
        let actual_name = unit_name(unit);
        if let Some(expected_unit) = self.schema.seconds_per_age_unit(self.time_unit) {
            let expected_name = unit_name(expected_unit);
            ensure!(
                expected_unit == unit,
                "the model's times are in {expected_name}, and these times are in {}; state each \
                 file's unit with {}, in training too",
                value(actual_name),
                parameter("time_unit")
            );
            return Ok(());
        }
        let has_horizon_in_seconds = self.horizon >= MIN_HORIZON_IN_SECONDS;
        let is_compatible =
            time_unit.is_none() && has_horizon_in_seconds != schema.has_ages_in_days();
        ensure!(
            is_compatible,
            "the model's times have no stated unit, and these times were read as {}; pass unitless \
             numbers on the training data's scale, or train again with {}",
            value(actual_name),
            parameter("time_unit")
        );
        Ok(())
    }
}

/// Returns `cascade` with every reshare attached to the root, and anonymous unless `retain_users`.
fn flatten_tree(cascade: &Cascade, retain_users: bool) -> Cascade {
    let map_user = |user: u64| if retain_users { user } else { ANONYMOUS };
    let mut tree = PathTree::from_user_keys(map_user(cascade.root_user), None);
    for (user, _, age) in cascade.reshares() {
        let node = tree.get_or_insert_child(tree.root, map_user(user));
        tree.push_event(node, age);
    }
    Cascade {
        schema: cascade.schema,
        parent_dataset_end: cascade.parent_dataset_end,
        lacks_root: cascade.lacks_root,
        end_age: cascade.end_age,
        covariates: cascade.covariates.clone(),
        ..tree.build(&cascade.id, cascade.published, cascade.final_size)
    }
}
