#!/bin/sh
# Usage: scripts/test-under-wine.sh [ARGUMENTS_FOR_CARGO_TEST]
# Lints and builds the Windows binary and its tests, and runs them under Wine with a scratch prefix, a cleared
# environment and no network. It needs Debian's wine, wine64 and gcc-mingw-w64-x86-64-win32.
set -eu
cd -- "$(dirname -- "$0")/.."

cargo_for_windows() {
    command=$1 && shift
    scripts/other-toolchain.sh cargo "$command" --locked --profile quick -Zbuild-std --target x86_64-pc-windows-gnu "$@"
}
cargo_for_windows build --all-targets

scratch=$(mktemp -d)
# Without the overrides, Wine would offer to download Mono and Gecko, and add desktop menus.
# One test at a time, as Wine starts a process slowly, and now and then fails to start two at once.
cat >"$scratch/run" <<END
#!/bin/sh
exec env -i HOME="$scratch" TMPDIR="$scratch" WINEPREFIX="$scratch/prefix" PATH=/usr/bin:/bin LANG=C.UTF-8 \\
    WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml,winemenubuilder.exe=' WINEPATH="Z:$scratch/git" \\
    INSTA_WORKSPACE_ROOT="Z:$PWD" INSTA_UPDATE=no RUST_TEST_THREADS=1 unshare --net --map-root-user "\$@"
END
chmod +x "$scratch/run"
trap '"$scratch/run" wineserver --kill || true; rm -rf "$scratch"' EXIT

mkdir "$scratch/git" "$scratch/temp"
"$scratch/run" wine wineboot --init
for variable in TEMP TMP; do
    "$scratch/run" wine reg add 'HKCU\Environment' /f /v $variable /d "$(echo "Z:$scratch/temp" | tr / '\134')"
done
x86_64-w64-mingw32-gcc -shared -o "$scratch/prefix/drive_c/windows/system32/bcryptprimitives.dll" \
    tests/windows/bcryptprimitives.c -ladvapi32
x86_64-w64-mingw32-gcc -municode -o "$scratch/git/git.exe" tests/windows/git.c

export CARGO_TARGET_X86_64_PC_WINDOWS_GNU_RUNNER="$scratch/run wine"
cargo_for_windows test --no-fail-fast "$@"
