//! The C interface. `include/cascadence.h` is generated from this module, doc comments included;
//! its conventions are in `cbindgen.toml`.
//!
//! The single safety precondition is that every pointer is null or valid as the header describes.
//! Each `SAFETY` comment names the part that it relies on. A `repr(C)` struct comes from the caller,
//! so its methods rely on that precondition too. An output is `MaybeUninit` until it is written.
#![allow(unsafe_code, non_camel_case_types, clippy::too_many_arguments)]

mod args;
mod arrow;
mod block;
mod columns;
mod compare;
mod dataset;
mod exec;
mod forecast;
mod hawkes;
mod houston;
mod interrate;
mod kernel;
mod linalg;
mod live;
mod matrix;
mod metrics;
mod mixture;
mod model;
mod monitor;
mod nmf;
mod nn;
mod options;
mod sparse;
mod status;
mod store;
mod stream;
mod table;
mod time;
mod topics;

/// The ABI version of this header. It changes only when existing programs would break.
pub const CASCADENCE_ABI_VERSION: u32 = 2;

/// Returns the ABI version of the loaded library.
/// Never fails. Threads: shared.
#[unsafe(no_mangle)]
pub extern "C" fn cascadence_abi_version() -> u32 {
    CASCADENCE_ABI_VERSION
}

/// Returns the release version of the library, such as "0.1.0", in static storage.
/// Never fails. Threads: shared.
#[unsafe(no_mangle)]
pub extern "C" fn cascadence_version() -> *const std::ffi::c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}
