#!/bin/sh
# Type-checks and lints the Windows and macOS code, tests included, from Linux. Nothing is linked or run.
# It installs a toolchain with both standard libraries under target/, with micromamba.
set -eu
cd -- "$(dirname -- "$0")/.."
toolchain=$PWD/target/other-systems/toolchain

[ -x "$toolchain/bin/cargo" ] || micromamba create -qy -p "$toolchain" -c conda-forge \
    rust=1.96.0 rust-std-x86_64-pc-windows-msvc rust-std-aarch64-apple-darwin

# Run by its own path: cargo would look for a subcommand in ~/.cargo/bin first.
PATH=$toolchain/bin:$PATH "$toolchain/bin/cargo-clippy" clippy --locked --all-targets --target-dir target/other-systems \
    --target x86_64-pc-windows-msvc --target aarch64-apple-darwin -- -D warnings
