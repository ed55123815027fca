//! Serialisation of handles to files and to byte buffers.

use std::ffi::c_char;
use std::mem::MaybeUninit;

use super::args::{borrow_slice, borrow_str, require_non_null};
use super::block::cascadence_block;
use super::dataset::cascadence_dataset;
use super::hawkes::cascadence_hawkes;
use super::hawkes::filter::cascadence_filter;
use super::houston::cascadence_houston;
use super::interrate::cascadence_interrate;
use super::mixture::cascadence_mixture;
use super::model::cascadence_model;
use super::monitor::cascadence_monitor;
use super::nn::checkpoint::cascadence_checkpoint;
use super::status::{cascadence_error, cascadence_status, create_handle, run_guarded};
use super::stream::cascadence_stream;
use super::topics::cascadence_topics;
use crate::io::Stored;

/// An owned byte array in the format of a saved file.
pub struct cascadence_buffer(pub(super) Vec<u8>);

/// Frees a `cascadence_buffer`. A null pointer is ignored.
/// Never fails. Threads: exclusive.
#[unsafe(no_mangle)]
pub extern "C" fn cascadence_buffer_free(_buffer: Option<Box<cascadence_buffer>>) {}

/// Returns the bytes of `buffer`, which are valid until it is freed, or null if `buffer` is null.
/// Never fails. Threads: shared.
#[unsafe(no_mangle)]
pub extern "C" fn cascadence_buffer_data(buffer: Option<&cascadence_buffer>) -> *const u8 {
    buffer.map_or(std::ptr::null(), |buffer| buffer.0.as_ptr())
}

/// Returns the length of `buffer` in bytes, or 0 if `buffer` is null.
/// Never fails. Threads: shared.
#[unsafe(no_mangle)]
pub extern "C" fn cascadence_buffer_size(buffer: Option<&cascadence_buffer>) -> usize {
    buffer.map_or(0, |buffer| buffer.0.len())
}

/// Exports `_save`, `_load`, `_to_bytes` and `_from_bytes` for the handle type `$handle`, whose
/// parameter is named `$name`. Each `$field` is the value of a further field of a loaded handle.
///
/// cbindgen does not expand macros, so `tests/suite/header.rs` instantiates the body of the `const`
/// block for each invocation by text substitution, in the doc comments too.
macro_rules! export_persistence {
    ($name:ident: $handle:ident $(, $field:expr)*) => {
        const _: () = {
            /// Saves `$name` to the file `path`. The write is atomic: after a failure, an existing
            /// file is unchanged.
            /// Errors: INVALID, IO, LIMIT, PANIC. Threads: shared.
            #[unsafe(export_name = concat!(stringify!($handle), "_save"))]
            pub unsafe extern "C" fn save(
                $name: Option<&$handle>,
                path: *const c_char,
                error: Option<&mut MaybeUninit<*mut cascadence_error>>,
            ) -> cascadence_status {
                run_guarded(error, || {
                    // SAFETY: `path` is null or a C string.
                    let path = unsafe { borrow_str("path", path) }?;
                    require_non_null(stringify!($name), $name)?.0.save(path)
                })
            }

            /// Loads a `$handle` from the saved file `path`.
            /// Errors: INVALID, IO, FORMAT, LIMIT, PANIC. Threads: shared.
            #[unsafe(export_name = concat!(stringify!($handle), "_load"))]
            pub unsafe extern "C" fn load(
                path: *const c_char,
                out: Option<&mut MaybeUninit<*mut $handle>>,
                error: Option<&mut MaybeUninit<*mut cascadence_error>>,
            ) -> cascadence_status {
                create_handle(out, error, || {
                    // SAFETY: `path` is null or a C string.
                    let path = unsafe { borrow_str("path", path) }?;
                    Stored::load(path).map(|value| $handle(value $(, $field)*))
                })
            }

            /// Serialises `$name` to a new buffer, in the format of a saved file.
            /// Errors: INVALID, LIMIT, PANIC. Threads: shared.
            #[unsafe(export_name = concat!(stringify!($handle), "_to_bytes"))]
            pub extern "C" fn to_bytes(
                $name: Option<&$handle>,
                out: Option<&mut MaybeUninit<*mut cascadence_buffer>>,
                error: Option<&mut MaybeUninit<*mut cascadence_error>>,
            ) -> cascadence_status {
                create_handle(out, error, || {
                    require_non_null(stringify!($name), $name)?
                        .0
                        .to_bytes()
                        .map(cascadence_buffer)
                })
            }

            /// Deserialises a `$handle` from `size` bytes in the format of a saved file.
            /// Errors: INVALID, FORMAT, LIMIT, PANIC. Threads: shared.
            #[unsafe(export_name = concat!(stringify!($handle), "_from_bytes"))]
            pub unsafe extern "C" fn from_bytes(
                bytes: *const u8,
                size: usize,
                out: Option<&mut MaybeUninit<*mut $handle>>,
                error: Option<&mut MaybeUninit<*mut cascadence_error>>,
            ) -> cascadence_status {
                create_handle(out, error, || {
                    // SAFETY: `bytes` is null or has `size` elements.
                    let bytes = unsafe { borrow_slice("bytes", bytes, size) }?;
                    Stored::from_bytes(bytes).map(|value| $handle(value $(, $field)*))
                })
            }
        };
    };
}

export_persistence!(model: cascadence_model);
export_persistence!(monitor: cascadence_monitor);
export_persistence!(topics: cascadence_topics);
export_persistence!(hawkes: cascadence_hawkes);
export_persistence!(filter: cascadence_filter);
export_persistence!(stream: cascadence_stream);
export_persistence!(block: cascadence_block);
export_persistence!(interrate: cascadence_interrate);
export_persistence!(mixture: cascadence_mixture);
export_persistence!(houston: cascadence_houston);
export_persistence!(checkpoint: cascadence_checkpoint);
export_persistence!(dataset: cascadence_dataset, None);
