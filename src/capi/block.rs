//! The mixed-membership block model.

use std::ffi::c_char;
use std::mem::MaybeUninit;

use super::args::{
    borrow_slice, borrow_str, borrow_str_array, require_non_null, write_optional_output,
};
use super::arrow::{ArrowArray, ArrowSchema, borrow_table};
use super::columns::{cascadence_column_options, read_column_options};
use super::exec::cascadence_exec;
use super::options::{cascadence_bool, init_options, mirror_options, read_options};
use super::status::{cascadence_error, cascadence_status, create_handle, run_guarded};
use super::table::{cascadence_table, create_table};
use crate::Result;
use crate::interaction::{BlockModel, BlockOptions, EntityType, Record};
use crate::io::records_from_table;
use crate::table::{ReadOptions, Table, to_nfc};
use crate::validate::validate_length;

/// An entity type of a block model.
#[repr(C)]
pub struct cascadence_entity_type {
    /// Name of the type.
    name: *const c_char,
    /// Number of groups for the entities of this type.
    groups: usize,
    /// Number of entities of this type that interact jointly.
    order: usize,
}

impl cascadence_entity_type {
    fn to_entity_type(&self) -> Result<EntityType> {
        Ok(EntityType {
            // SAFETY: `name` is null or a C string.
            name: unsafe { borrow_str("types.name", self.name) }?.into(),
            groups: self.groups,
            order: self.order,
        })
    }
}

/// Options of `cascadence_block_fit`.
#[repr(C)]
pub struct cascadence_block_options {
    /// Size of this struct in bytes, set by its init function.
    struct_size: usize,
    /// Nonzero to let an entity interact with itself, as IMMSBM does.
    self_pairs: cascadence_bool,
    /// Number of random restarts.
    restarts: usize,
    /// Maximum number of EM iterations per restart.
    max_iterations: usize,
    /// A restart ends when its relative gain over ten iterations is below this value.
    tolerance: f64,
    /// Random seed. The same seed gives the same model.
    seed: u64,
    /// Nonzero to fit by maximum likelihood, with no cross-validated shrinkage.
    maximum_likelihood: cascadence_bool,
}

mirror_options! {
    cascadence_block_options => BlockOptions {
        self_pairs,
        restarts,
        max_iterations,
        tolerance,
        seed,
        maximum_likelihood,
    }
    only_in_rust { types }
}

/// Initialises `options` with the defaults. `size` is its size in bytes.
/// Never fails. Threads: shared.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cascadence_block_options_init(
    options: *mut cascadence_block_options,
    size: usize,
) {
    // SAFETY: `options` is null or has `size` bytes.
    unsafe { init_options(options, size) };
}

/// A fitted mixed-membership block model.
pub struct cascadence_block(pub(super) BlockModel);

/// Frees a `cascadence_block`. A null pointer is ignored.
/// Never fails. Threads: exclusive.
#[unsafe(no_mangle)]
pub extern "C" fn cascadence_block_free(_block: Option<Box<cascadence_block>>) {}

fn split_names(field: &str) -> Vec<String> {
    field.split_whitespace().map(to_nfc).collect()
}

unsafe fn read_records(
    fields: *const *const c_char,
    count: usize,
    type_count: usize,
) -> Result<Vec<Record>> {
    let width = type_count + 1;
    // SAFETY: `fields` is null or has `width` C strings for each record.
    let fields = unsafe { borrow_str_array("fields", fields, count.saturating_mul(width)) }?;
    let record = |row: &[&str]| Record {
        entities: row[..type_count]
            .iter()
            .map(|field| split_names(field))
            .collect(),
        outcomes: split_names(row[type_count]),
    };
    Ok(fields.chunks(width).map(record).collect())
}

/// Reads a table that has one column for each of `types`, and the column `outcome`.
fn read_table_records(
    table: &Table,
    types: &[EntityType],
    options: &ReadOptions,
) -> Result<Vec<Record>> {
    let type_names: Vec<&str> = types
        .iter()
        .map(|entity_type| entity_type.name.as_str())
        .collect();
    Ok(records_from_table(table, &type_names, true, options)?.data)
}

/// # Safety
/// `types` must be null or have `type_count` elements. `options` must be null or initialised by its init
/// function.
unsafe fn read_fit_options(
    types: *const cascadence_entity_type,
    type_count: usize,
    options: *const cascadence_block_options,
) -> Result<BlockOptions> {
    // SAFETY: `types` is null or has `type_count` elements.
    let types = unsafe { borrow_slice("types", types, type_count) }?;
    // SAFETY: `options` is null or was initialised by its init function.
    let options = unsafe { read_options(options) }?;
    Ok(BlockOptions {
        types: types
            .iter()
            .map(cascadence_entity_type::to_entity_type)
            .collect::<Result<_>>()?,
        ..options.to_library_options()?
    })
}

/// Fits a block model to `count` records. For each record, `fields` has one string per entity type,
/// followed by one string of outcomes. Each string is a space-separated list of names.
/// Errors: INVALID, LIMIT, CANCELLED, PANIC. Threads: shared.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cascadence_block_fit(
    types: *const cascadence_entity_type,
    type_count: usize,
    fields: *const *const c_char,
    count: usize,
    options: *const cascadence_block_options,
    exec: *const cascadence_exec,
    out: Option<&mut MaybeUninit<*mut cascadence_block>>,
    error: Option<&mut MaybeUninit<*mut cascadence_error>>,
) -> cascadence_status {
    create_handle(out, error, || {
        // SAFETY: `exec` is null or was initialised by its init function.
        let exec = unsafe { read_options(exec) }?;
        // SAFETY: `types` and `options` are null or valid.
        let options = unsafe { read_fit_options(types, type_count, options) }?;
        // SAFETY: `fields` is null or has `count` records.
        let records = unsafe { read_records(fields, count, type_count) }?;
        exec.run(|exec| BlockModel::fit(&records, &options, exec))
            .map(cascadence_block)
    })
}

/// Like `cascadence_block_fit`, for an Arrow table that has a column with the name of each type, and the
/// column `outcome`. A cell is one name, space-separated names, or a list of names.
/// Errors: INVALID, LIMIT, CANCELLED, PANIC. Threads: shared.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cascadence_block_fit_arrow(
    types: *const cascadence_entity_type,
    type_count: usize,
    schema: Option<&ArrowSchema>,
    array: Option<&ArrowArray>,
    column_options: *const cascadence_column_options,
    options: *const cascadence_block_options,
    exec: *const cascadence_exec,
    out: Option<&mut MaybeUninit<*mut cascadence_block>>,
    error: Option<&mut MaybeUninit<*mut cascadence_error>>,
) -> cascadence_status {
    create_handle(out, error, || {
        // SAFETY: `exec` is null or was initialised by its init function.
        let exec = unsafe { read_options(exec) }?;
        // SAFETY: `types` and `options` are null or valid.
        let options = unsafe { read_fit_options(types, type_count, options) }?;
        // SAFETY: `column_options` is null or was initialised by its init function.
        let column_options = unsafe { read_column_options(column_options) }?;
        let records = read_table_records(
            &borrow_table(schema, array)?,
            &options.types,
            &column_options,
        )?;
        exec.run(|exec| BlockModel::fit(&records, &options, exec))
            .map(cascadence_block)
    })
}

/// Predicts the outcome of one record, given in `fields` as one string per entity type. Creates a
/// table with the columns `outcome` (text) and `probability`.
/// Errors: INVALID, LIMIT, PANIC. Threads: shared.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cascadence_block_predict(
    block: Option<&cascadence_block>,
    fields: *const *const c_char,
    type_count: usize,
    out: Option<&mut MaybeUninit<*mut cascadence_table>>,
    error: Option<&mut MaybeUninit<*mut cascadence_error>>,
) -> cascadence_status {
    create_handle(out, error, || {
        let model = &require_non_null("block", block)?.0;
        // SAFETY: `fields` is null or has `type_count` C strings.
        let fields = unsafe { borrow_str_array("fields", fields, type_count) }?;
        let record = Record {
            entities: fields.into_iter().map(split_names).collect(),
            outcomes: Vec::new(),
        };
        Ok(create_table()
            .with_texts("outcome", model.outcomes())
            .with_numbers("probability", model.predict(&record)?))
    })
}

/// Writes the accuracy and the AUC on `count` records, in the layout that `cascadence_block_fit`
/// takes. Either output may be null.
/// Errors: INVALID, LIMIT, PANIC. Threads: shared.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cascadence_block_evaluate(
    block: Option<&cascadence_block>,
    type_count: usize,
    fields: *const *const c_char,
    count: usize,
    accuracy: Option<&mut MaybeUninit<f64>>,
    auc: Option<&mut MaybeUninit<f64>>,
    error: Option<&mut MaybeUninit<*mut cascadence_error>>,
) -> cascadence_status {
    run_guarded(error, || {
        let model = &require_non_null("block", block)?.0;
        validate_length("fields", type_count, model.types().len())?;
        // SAFETY: `fields` is null or has `count` records.
        let records = unsafe { read_records(fields, count, type_count) }?;
        let scores = model.evaluate(&records)?;
        write_optional_output(accuracy, scores.accuracy);
        write_optional_output(auc, scores.auc);
        Ok(())
    })
}

/// Like `cascadence_block_evaluate`, for an Arrow table with the columns that `cascadence_block_fit_arrow`
/// takes.
/// Errors: INVALID, LIMIT, PANIC. Threads: shared.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cascadence_block_evaluate_arrow(
    block: Option<&cascadence_block>,
    schema: Option<&ArrowSchema>,
    array: Option<&ArrowArray>,
    column_options: *const cascadence_column_options,
    accuracy: Option<&mut MaybeUninit<f64>>,
    auc: Option<&mut MaybeUninit<f64>>,
    error: Option<&mut MaybeUninit<*mut cascadence_error>>,
) -> cascadence_status {
    run_guarded(error, || {
        let model = &require_non_null("block", block)?.0;
        // SAFETY: `column_options` is null or was initialised by its init function.
        let column_options = unsafe { read_column_options(column_options) }?;
        let records = read_table_records(
            &borrow_table(schema, array)?,
            model.types(),
            &column_options,
        )?;
        let scores = model.evaluate(&records)?;
        write_optional_output(accuracy, scores.accuracy);
        write_optional_output(auc, scores.auc);
        Ok(())
    })
}

/// Creates a table of the group memberships for the zero-based entity type `kind`, with the
/// columns `entity` (text), `group` and `share` (the membership weight).
/// Errors: INVALID, LIMIT, PANIC. Threads: shared.
#[unsafe(no_mangle)]
pub extern "C" fn cascadence_block_memberships(
    block: Option<&cascadence_block>,
    kind: usize,
    out: Option<&mut MaybeUninit<*mut cascadence_table>>,
    error: Option<&mut MaybeUninit<*mut cascadence_error>>,
) -> cascadence_status {
    create_handle(out, error, || {
        let mut entities = Vec::new();
        let mut groups = Vec::new();
        let mut weights = Vec::new();
        for (entity, row) in require_non_null("block", block)?.0.memberships(kind)? {
            for (group, &weight) in row.iter().enumerate() {
                entities.push(entity);
                groups.push(group as f64);
                weights.push(weight);
            }
        }
        Ok(create_table()
            .with_texts("entity", entities)
            .with_numbers("group", groups)
            .with_numbers("share", weights))
    })
}

/// Creates a table whose text column `name` lists the entity types.
/// Errors: INVALID, LIMIT, PANIC. Threads: shared.
#[unsafe(no_mangle)]
pub extern "C" fn cascadence_block_types(
    model: Option<&cascadence_block>,
    out: Option<&mut MaybeUninit<*mut cascadence_table>>,
    error: Option<&mut MaybeUninit<*mut cascadence_error>>,
) -> cascadence_status {
    create_handle(out, error, || {
        let types = require_non_null("model", model)?.0.types();
        Ok(create_table().with_texts("name", types.iter().map(|entity_type| &entity_type.name)))
    })
}
