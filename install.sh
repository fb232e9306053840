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
    binary=$(sh "$here/scripts/build.sh")
fi

ensure_starts() {
    "$1" --version >/dev/null && return
    echo "install.sh: $binary does not start here, so nothing was changed. $2" >&2
    exit 2
}
advice="Use the archive for this system ($(uname -sm)), or install from a checkout."

for option in "$@"; do
    case $option in
    --dry-run | --help | -h)
        ensure_starts "$binary" "$advice If macOS blocked it as a download, a real run installs a copy without that mark."
        echo "A real run would first copy the binary to $bin." >&2
        exec "$binary" install --as-if-at "$bin/handoff" "$@"
        ;;
    esac
done

new=$bin/.handoff.new
mkdir -p -- "$bin"
trap 'rm -f -- "$new"' EXIT
rm -f -- "$new"
# Only the bytes: cp would carry along the quarantine that macOS puts on a browser's downloads.
cat -- "$binary" >"$new"
chmod -- 755 "$new"
ensure_starts "$new" "$advice"
# By rename, so that a hook that fires meanwhile runs a whole binary.
mv -f -- "$new" "$bin/handoff"
exec "$bin/handoff" install "$@"
