#!/usr/bin/env bash
# Tests the installed library from C, C++ and Julia, outside the checkout.
# Needs cc, c++, cmake, pkg-config, valgrind, Eigen, localedef with its sources, and julia.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
prefix=$work/prefix
library=$prefix/lib/libcascadence.so
archive=$prefix/lib/libcascadence.a
warnings="-Wall -Wextra -pedantic -Werror"

list_exported_symbols() {
    nm -D --defined-only --format=just-symbols "$library" | sort
}

list_declared_functions() {
    cc -E -P "$prefix/include/cascadence.h" | grep -oE 'cascadence_\w+\(' | tr -d '(' | sort -u
}

check_symbols() {
    echo "== the library's name and symbols"
    [[ $(readelf -d "$library") == *"[libcascadence.so.2]"* ]]
    diff <(list_exported_symbols) <(list_declared_functions)
    diff <(nm -g --defined-only --format=just-symbols "$archive" | sort) <(list_declared_functions)
}

check_static() {
    echo "== the static library beside libm and another Rust library"
    rustc --edition 2024 --crate-type staticlib -O -C lto c/neighbour.rs
    for variant in "$archive" "-DNEIGHBOUR $archive libneighbour.a" "-DNEIGHBOUR libneighbour.a $archive"; do
        read -ra linked <<<"$variant"
        cc -fno-builtin -I"$prefix/include" c/static.c "${linked[@]}" -lpthread -ldl -lm -o static
        run_silent ./static
    done
}

# Succeeds if CMake accepts the installed package for the version $1. Only the prefix is searched.
is_version_accepted() {
    mkdir -p versions
    cat >versions/CMakeLists.txt <<END
cmake_minimum_required(VERSION 3.19)
project(versions NONE)
find_package(cascadence $1 REQUIRED PATHS "$prefix" NO_DEFAULT_PATH)
END
    rm -rf versions/build
    cmake -S versions -B versions/build >/dev/null 2>&1
}

check_cmake() {
    echo "== CMake's versions, FetchContent and add_subdirectory"
    for version in "" 0.1 "0.1.0 EXACT" 0.0.1...0.5; do
        is_version_accepted "$version" || { echo "rejected $version" && exit 1; }
    done
    for version in 0.0.1 0.1.99 0.2 1 "0.0...<0.1"; do
        if is_version_accepted "$version"; then echo "accepted $version" && exit 1; fi
    done
    for use_subdirectory in OFF ON; do
        cmake -S c/fetched -B "fetched-$use_subdirectory" -DCHECKOUT="$root" -DUSE_SUBDIRECTORY=$use_subdirectory \
            -DCASCADENCE_CARGO_TARGET_DIR="${CARGO_TARGET_DIR:-$root/target}" >/dev/null
        cmake --build "fetched-$use_subdirectory" >/dev/null
        "fetched-$use_subdirectory/with_cascadence" | grep NMI >expected
        "fetched-$use_subdirectory/with_static" | diff expected -
    done
}

check_cmake_languages() {
    echo "== CMake's targets in C-only and mixed projects"
    for checkout in "" "$root"; do
        for with_cpp in OFF ON; do
            rm -rf languages
            cmake -S c/languages -B languages -DCHECKOUT="$checkout" -DWITH_CPP=$with_cpp -DCMAKE_PREFIX_PATH="$prefix" \
                -DCASCADENCE_CARGO_TARGET_DIR="${CARGO_TARGET_DIR:-$root/target}" --no-warn-unused-cli >/dev/null
            cmake --build languages >/dev/null
            run_silent languages/c_cascadence
            run_silent languages/c_static
        done
    done
}

# Runs a program that must succeed and write nothing to standard error.
run_silent() {
    if ! "$1" 2>stderr.txt; then
        cat stderr.txt
        exit 1
    fi
    if [ -s stderr.txt ]; then
        echo "the library wrote to standard error:"
        cat stderr.txt
        exit 1
    fi
}

# Optimised Rust branches on the unused payload of a None, so only invalid accesses and leaks count.
run_under_valgrind() {
    valgrind --quiet --undef-value-errors=no --error-exitcode=1 --fair-sched=yes \
        --leak-check=full --show-leak-kinds=definite --errors-for-leak-kinds=definite \
        "$1" valgrind
}

check_c_and_cpp() {
    echo "== C and C++"
    # A locale with a decimal comma, for the tests to switch to.
    mkdir locales
    localedef -i de_DE -f UTF-8 locales/de_DE.UTF-8

    local package_flags flags
    package_flags=$(pkg-config --cflags --libs cascadence)
    read -ra flags <<<"$warnings $package_flags -lm -pthread"
    cc -std=c99 c/abi.c "${flags[@]}" -o current
    cc -std=c99 -Ic/frozen c/abi.c "${flags[@]}" -o frozen
    cc -std=c99 c/arrow.c "${flags[@]}" -o arrow
    c++ -std=c++17 c/monitor.cpp "${flags[@]}" -o monitor
    c++ -std=c++17 c/wrapper.cpp "${flags[@]}" -o wrapper
    c++ -std=c++17 c/tables.cpp "${flags[@]}" -o tables
    cc -std=c99 c/snapshots.c "${flags[@]}" -o snapshots_c
    c++ -std=c++17 c/snapshots.cpp "${flags[@]}" -o snapshots_cpp
    c++ -std=c++17 c/hawkes_filter.cpp "${flags[@]}" -o hawkes_filter
    for standard in 17 20; do
        c++ -std=c++$standard -isystem "$(pkg-config --variable=prefix eigen3)/include/eigen3" c/views.cpp "${flags[@]}" -o views
        run_silent ./views
    done

    run_silent ./monitor
    run_silent ./current
    run_silent ./frozen
    run_silent ./wrapper
    run_silent ./snapshots_c
    run_silent ./snapshots_cpp
    run_silent ./hawkes_filter
    run_under_valgrind ./current
    run_under_valgrind ./wrapper
    run_under_valgrind ./arrow
    run_under_valgrind ./tables
}

# The package needs only the standard library. An empty registry keeps Pkg from fetching one.
use_offline_julia_depot() {
    mkdir -p depot/registries/Empty
    cat >depot/registries/Empty/Registry.toml <<END
name = "Empty"
uuid = "5b1c7a2e-0d43-4c8e-9f61-7a3e2b9d4c10"
[packages]
END
    export JULIA_DEPOT_PATH=$work/depot:
    export JULIA_PROJECT=$work/environment
    export JULIA_PKG_OFFLINE=true
    export JULIA_PKG_SERVER=''
}

check_julia() {
    echo "== Julia"
    use_offline_julia_depot
    julia -e '
        using Pkg
        Pkg.develop(path=only(ARGS))
        Pkg.build("Cascadence")
        Pkg.test("Cascadence")
    ' "$root/bindings/julia"
}

# The Julia examples use the environment that check_julia made.
check_examples() {
    echo "== the same numbers from every language"
    cmake -S examples -B build -DCMAKE_PREFIX_PATH="$prefix" \
        -DCMAKE_C_FLAGS="$warnings" -DCMAKE_CXX_FLAGS="$warnings" >/dev/null
    cmake --build build >/dev/null
    for job in cascades stream network; do
        cargo run --quiet --profile test --manifest-path "$root/Cargo.toml" --example "$job" | tee expected
        "build/${job}_c" | diff expected -
        "build/${job}_cpp" | diff expected -
        CASCADENCE_LIBRARY=$library julia "examples/julia/$job.jl" | diff expected -
    done
    CASCADENCE_LIBRARY=$library julia examples/julia/distributed.jl | grep 'the same as in one process: true'
}

cd "$work"
"$root/bindings/c/install.sh" "$prefix"
cp -r "$root/examples" "$root/tests/c" "$root/tests/faults" .
export PKG_CONFIG_PATH=$prefix/lib/pkgconfig
export LOCPATH=$work/locales

check_symbols
check_static
check_cmake
check_cmake_languages
check_c_and_cpp
check_julia
check_examples
