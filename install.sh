#!/bin/sh
# Puts handoff in ~/.local/bin (or HANDOFF_BIN_DIR) and runs `handoff install` with the options given.
# It uses the binary that lies beside it, as in a release archive, or else builds one with cargo.
set -eu

here=$(CDPATH='' cd -- "$(dirname -- "$0")" && pwd)
bin=${HANDOFF_BIN_DIR:-$HOME/.local/bin}
binary=$here/handoff

if [ ! -f "$binary" ]; then
    if ! command -v cargo >/dev/null 2>&1; then
        echo "install.sh: cargo was not found. Install Rust with rustup, or use a release archive, which has the binary." >&2
        exit 2
    fi
    target=${CARGO_TARGET_DIR:-$here/target}
    cargo build --profile from-source --locked --manifest-path "$here/Cargo.toml" --target-dir "$target"
    binary=$target/from-source/handoff
fi

for option in "$@"; do
    case $option in
    --dry-run | --help | -h)
        echo "A real run would first copy the binary to $bin." >&2
        exec "$binary" install --as-if-at "$bin/handoff" "$@"
        ;;
    esac
done

# By rename, so that a hook that fires meanwhile runs a whole binary.
mkdir -p -- "$bin"
cp -- "$binary" "$bin/.handoff.new"
chmod -- 755 "$bin/.handoff.new"
mv -f -- "$bin/.handoff.new" "$bin/handoff"
exec "$bin/handoff" install "$@"
