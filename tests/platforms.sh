#!/usr/bin/env bash
# Runs the numerical tests for Arm under emulation, opens the saved files of x86-64 there, and type-checks
# for macOS and Windows.
# Needs qemu-aarch64, aarch64-linux-gnu-gcc, and a cargo with the standard library of each target.
#
# The packaged cross toolchains are older than the crate's rust-version. The script therefore builds a copy
# of the source, with a replacement for smallvec 2 and with feature gates for what was stabilised since.
set -euo pipefail
cd "$(dirname "$0")/.."
export CARGO_TARGET_DIR=$PWD/target/platforms
source_copy=$CARGO_TARGET_DIR/source
rm -rf "$source_copy"
mkdir -p "$source_copy"
cp -a Cargo.toml Cargo.lock benches docs examples include src tests "$source_copy"
cd "$source_copy"

export RUSTC_BOOTSTRAP=cascadence,suite
feature_gates=if_let_guard
sed -i "1i #![feature($feature_gates)]\n#![allow(unused_features)]" src/lib.rs src/cli/main.rs tests/suite/main.rs

export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc
export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER="qemu-aarch64 -cpu cortex-a72 -L /usr/aarch64-linux-gnu"
options=(--ignore-rust-version --config 'patch.crates-io.smallvec.path="tests/platforms/smallvec"')

# Each of these takes from 10 seconds to minutes under emulation.
slow=(
    pinv_of_a_large_matrix pinv_of_ill_conditioned pinv_is_stable_under_pivot_growth gradients_over_sequences
    sketched_initialisation holdout_error_is_lowest factorisation_is_thread_count_invariant fit_recovers_true_weights
)
# These modules fit many Hawkes models, with the kernels that the other Hawkes tests cover.
slow+=(hawkes::selection:: hawkes::latent:: hawkes::filter::)
skipped=("${slow[@]/#/--skip=}")

echo "== Arm: each NEON kernel against the scalar one, the routines, and saved files"
cargo test "${options[@]}" --target aarch64-unknown-linux-gnu --lib --test suite -- \
    simd:: linalg:: nmf:: networks:: hawkes:: topics:: fixtures:: storage::saved "${skipped[@]}"

for target in aarch64-apple-darwin x86_64-pc-windows-msvc; do
    echo "== $target: types only"
    cargo check "${options[@]}" --target $target --features capi
done
