#!/bin/sh
# Usage: scripts/benchmark.sh [FOLDER_OF_TRANSCRIPTS]
# Builds the binary that is shipped, unless it is up to date, and runs benches/speed on it.
set -eu
[ $# -eq 0 ] || set -- "$(CDPATH='' cd -- "$1" && pwd)"
cd -- "$(dirname -- "$0")/.."

scripts/package.sh >/dev/null
# Only the program that does the timing is built with this profile.
HANDOFF_BENCH_BINARY=target/packages/handoff exec cargo bench --locked --profile dev --bench speed -- "$@"
