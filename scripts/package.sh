#!/bin/sh
# Usage: scripts/package.sh FOLDER_OF_THE_BINARY NAME
# Makes target/archives/NAME.tar.gz, or NAME.zip for Windows, with the installers beside the binary.
set -eu
cd -- "$(dirname -- "$0")/.."
folder=target/archives/$2

mkdir -p "$folder"
cp -R install.sh install.ps1 README.md LICENSE docs "$folder"
if [ -f "$1/handoff.exe" ]; then
    cp "$1/handoff.exe" "$folder"
    (cd target/archives && 7z a "$2.zip" "$2")
else
    cp "$1/handoff" "$folder"
    tar -czf "$folder.tar.gz" -C target/archives "$2"
fi
rm -r "$folder"
