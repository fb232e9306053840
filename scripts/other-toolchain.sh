#!/bin/sh
# Usage: scripts/other-toolchain.sh PROGRAM ARGUMENT...
# Runs a program of the Rust toolchain that builds for Windows and macOS, which micromamba installs under target/.
set -eu
cd -- "$(dirname -- "$0")/.."
export CARGO_TARGET_DIR="$PWD/target/other-systems"
toolchain=$CARGO_TARGET_DIR/toolchain

[ -d "$toolchain/lib/rustlib/src" ] || micromamba create -qy -p "$toolchain" -c conda-forge \
    rust=1.96.0 rust-src=1.96.0 rust-std-x86_64-pc-windows-msvc rust-std-aarch64-apple-darwin

PATH=$toolchain/bin:$PATH exec "$@"
