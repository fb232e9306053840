#!/bin/sh
# Usage: scripts/package.sh [TARGET]
# Builds the binary that is shipped, for this machine or a Rust target, and makes in target/packages/:
#   handoff                          the binary (handoff.exe for Windows)
#   handoff-vVERSION-TARGET.tar.gz   the binary with the installers and the docs (.zip for Windows)
#   npm/NAME-OS-CPU-VERSION.tgz      the binary as an npm package
#   npm/NAME-VERSION.tgz             the npm launcher, which is the same for every target
set -eu
cd -- "$(dirname -- "$0")/.."

# Each Rust target that is released, and what npm calls it.
platforms='
x86_64-unknown-linux-gnu linux-x64
aarch64-unknown-linux-gnu linux-arm64
x86_64-apple-darwin darwin-x64
aarch64-apple-darwin darwin-arm64
x86_64-pc-windows-msvc win32-x64
aarch64-pc-windows-msvc win32-arm64
'
target=${1:-$(rustc --print host-tuple)}
platform=$(echo "$platforms" | sed -n "s/^$target //p")
if [ -z "$platform" ]; then
    echo "package.sh: $target is not released; add it to the list in this script." >&2
    exit 2
fi
os=${platform%-*}
version=$(cargo pkgid | sed 's/.*[@#]//')
name=$(node -p 'require("./npm/package.json").name')
out=$PWD/target/packages
stage=$out/stage

build() {
    built=$(scripts/build.sh "$target")
    binary=${built##*/}
    rm -rf "$out"
    mkdir -p "$out/npm" "$stage"
    cp "$built" "$out"
}

pack_archive() {
    folder=handoff-v$version-$target
    mkdir "$stage/$folder"
    cp -R "$out/$binary" install.sh install.cmd install.ps1 README.md LICENSE docs "$stage/$folder"
    if [ "$os" = win32 ]; then
        (cd "$stage" && 7z a "../$folder.zip" "$folder")
    else
        tar -czf "$out/$folder.tar.gz" -C "$stage" "$folder"
    fi
}

pack_platform() (
    mkdir -p "$stage/platform/bin"
    cp "$out/$binary" "$stage/platform/bin"
    cp LICENSE "$stage/platform"
    cd "$stage/platform"
    echo '{ "license": "MIT", "preferUnplugged": true }' >package.json
    npm pkg set name="$name-$platform" version="$version" description="The $platform binary of $name" \
        "os[]=$os" "cpu[]=${platform#*-}"
    npm pack --silent --pack-destination ../../npm
)

pack_launcher() (
    cp -R npm "$stage/launcher"
    cp README.md LICENSE "$stage/launcher"
    cd "$stage/launcher"
    for each in $(echo "$platforms" | cut -d ' ' -f 2); do
        set -- "$@" "optionalDependencies.$name-$each=$version"
    done
    npm pkg set version="$version" "$@"
    npm pack --silent --pack-destination ../../npm
)

build
pack_archive
pack_platform
pack_launcher
rm -r "$stage"
