#!/bin/sh
# Usage: scripts/test-under-wine.sh [FILTER]
# Builds the Windows binary and tests/windows, and runs them under Wine with a scratch prefix, a cleared
# environment and no network. It needs Debian's wine, wine64 and gcc-mingw-w64-x86-64-win32.
set -eu
cd -- "$(dirname -- "$0")/.."

# conda-forge has no standard library for this target, so it is built from source.
tests=$(RUSTC_BOOTSTRAP=1 scripts/other-toolchain.sh cargo test --locked --no-run --test windows --profile quick \
    -Zbuild-std --target x86_64-pc-windows-gnu --message-format json-render-diagnostics |
    sed -n 's/.*"executable":"\([^"]*\/deps\/windows-[^"]*\)".*/\1/p')
[ -n "$tests" ]

scratch=$(mktemp -d)
in_scratch() {
    # Without the overrides, Wine would offer to download Mono and Gecko, and add desktop menus.
    env -i HOME="$scratch" TMPDIR="$scratch" WINEPREFIX="$scratch/prefix" PATH=/usr/bin:/bin LANG=C.UTF-8 WINEDEBUG=-all \
        WINEDLLOVERRIDES='mscoree,mshtml,winemenubuilder.exe=' unshare --net --map-root-user "$@"
}
trap 'in_scratch wineserver --kill || true; rm -rf "$scratch"' EXIT

in_scratch wine wineboot --init
x86_64-w64-mingw32-gcc -shared -o "$scratch/prefix/drive_c/windows/system32/bcryptprimitives.dll" \
    tests/windows/bcryptprimitives.c -ladvapi32
# One at a time, as Wine starts a process slowly and a hook has a deadline.
in_scratch wine "$tests" --test-threads 1 "$@"
