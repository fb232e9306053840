#!/bin/sh
# Type-checks and lints the Windows and macOS code, tests included, from Linux. Nothing is linked or run.
set -eu

# Not `cargo clippy`: cargo would look for that subcommand in ~/.cargo/bin first.
exec "$(dirname -- "$0")/other-toolchain.sh" cargo-clippy clippy --locked --all-targets --profile quick \
    --target x86_64-pc-windows-msvc --target aarch64-apple-darwin -- -D warnings
