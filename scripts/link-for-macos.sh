#!/bin/sh
# Lints the macOS code and links it for both processors, from Linux. That shows that every symbol resolves; nothing
# is run. It needs Python, to install zig and cargo-zigbuild under target/.
set -eu
cd -- "$(dirname -- "$0")/.."
out=$PWD/target/other-systems
zig=$out/zig

if [ ! -x "$zig/bin/cargo-zigbuild" ]; then
    python3 -m venv "$zig"
    "$zig/bin/pip" install --quiet --no-compile cargo-zigbuild==0.24.1 ziglang==0.17.1
fi
export PATH="$zig/bin:$PATH" CARGO_ZIGBUILD_CACHE_DIR="$zig/cache" ZIG_GLOBAL_CACHE_DIR="$zig/cache"

link() {
    scripts/other-toolchain.sh cargo-zigbuild zigbuild --locked --profile quick --target "$@"
}
link aarch64-apple-darwin --all-targets
link x86_64-apple-darwin -Zbuild-std
