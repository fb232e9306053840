#!/bin/sh
# Usage: scripts/other-toolchain.sh PROGRAM ARGUMENT...
# Runs cargo or cargo-zigbuild with the Rust toolchain that builds for Windows and macOS, which micromamba installs
# under target/. Clippy compiles our own code, so one build both lints and links it.
set -eu
cd -- "$(dirname -- "$0")/.."
export CARGO_TARGET_DIR="$PWD/target/other-systems"
toolchain=$CARGO_TARGET_DIR/toolchain

[ -d "$toolchain/lib/rustlib/src" ] || micromamba create -qy -p "$toolchain" -c conda-forge \
    rust=1.96.0 rust-src=1.96.0 rust-std-aarch64-apple-darwin >&2

export RUSTC_WORKSPACE_WRAPPER="$toolchain/bin/clippy-driver" CLIPPY_ARGS=-Dwarnings
# For -Zbuild-std, where conda-forge has no standard library. Set for every build, so that all share their macros.
export RUSTC_BOOTSTRAP=1
PATH=$toolchain/bin:$PATH exec "$@"
