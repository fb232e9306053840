#!/bin/sh
# Usage: scripts/build.sh [TARGET]
# Builds the binary that is shipped, for this machine or a Rust target, and prints its path.
set -eu
here=$(CDPATH='' cd -- "$(dirname -- "$0")/.." && pwd)
target=${1:-$(rustc --print host-tuple)}
folder=${CARGO_TARGET_DIR:-$here/target}
name=handoff

set --
case $target in
# glibc, because under musl Rust cannot read when a folder was created, by which a renamed project is known.
# Static and at a fixed address (which gives up the randomising of its code's place),
# so that a hook neither loads libraries nor applies relocations. Some
# distributions keep the static C library in a package of its own, and cc then prints the bare name.
*-linux-gnu)
    if [ "$(cc -print-file-name=libc.a)" != libc.a ]; then
        set -- -C target-feature=+crt-static -C relocation-model=static
    fi
    ;;
*-windows-*) set -- -C target-feature=+crt-static && name=handoff.exe ;;
esac
cargo rustc --locked --release --bin handoff --manifest-path "$here/Cargo.toml" --target "$target" \
    --target-dir "$folder" -- "$@" >&2
echo "$folder/$target/release/$name"
