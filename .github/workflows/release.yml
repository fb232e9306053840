# A tag such as v0.2.0 drafts a release with each system's archive, the npm packages and their checksums.
# Nothing has been published yet, only Linux x64 has been packaged, and no workflow has run on GitHub.
#
# 1. Before the first release, put an npm name that you own in npm/package.json. A scope, as in @you/handoff, keeps
#    others from taking the platform packages' names.
# 2. Set the version in Cargo.toml and .claude-plugin/plugin.json, run `cargo check` for Cargo.lock, and commit.
# 3. Run .ci/run, which also installs the Linux packages in scratch homes.
# 4. Push the tag vVERSION.
# 5. Download the draft's files, and install from them on each system that you have.
# 6. Run `npm publish --access public FILE` for each platform's package, and then for the launcher, so that it never
#    names a package that is not there.
# 7. Publish the draft. The Linux binary holds glibc, which is under the LGPL: whoever gets the binary must also be
#    able to get this source, to link it again.
name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      matrix:
        include:
          - { os: ubuntu-latest, target: x86_64-unknown-linux-gnu }
          - { os: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu }
          - { os: macos-latest, target: aarch64-apple-darwin }
          - { os: macos-latest, target: x86_64-apple-darwin }
          - { os: windows-latest, target: x86_64-pc-windows-msvc }
          - { os: windows-latest, target: aarch64-pc-windows-msvc }
    runs-on: ${{ matrix.os }}
    env:
      TARGET: ${{ matrix.target }}
      RUSTUP_TOOLCHAIN: "1.95"
    steps:
      - uses: actions/checkout@v6
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --target "$TARGET"
      - name: The tag names the version in Cargo.toml
        run: test "v$(cargo pkgid | sed 's/.*[@#]//')" = "$GITHUB_REF_NAME"
      - run: scripts/package.sh "$TARGET"
      - if: runner.os == 'Linux'
        run: HANDOFF_TEST_PACKAGES=$PWD/target/packages cargo test --locked --test it -- --ignored packages
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.target }}
          path: |
            target/packages/handoff-v*
            target/packages/npm/

  draft:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          path: built
      # Every job packs the launcher. Linux's is copied last, as Windows packs it without the executable bit.
      - run: mkdir release && cp built/*/handoff-v* release && find built -name '*.tgz' -exec cp {} release ';'
      - run: cp built/x86_64-unknown-linux-gnu/npm/* release
      - run: sha256sum -- * > ../SHA256SUMS
        working-directory: release
      - run: gh release create "$GITHUB_REF_NAME" --draft --repo "$GITHUB_REPOSITORY" release/* SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
