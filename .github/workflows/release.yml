# A tag such as v0.1.0 makes a draft release, with binaries for Linux and macOS.
name: release
on:
  push:
    tags: ["v[0-9]*"]

permissions: {}

jobs:
  build:
    strategy:
      matrix:
        include:
          # The oldest images, since a binary needs a C library as new as its builder's.
          - { runner: ubuntu-22.04, target: x86_64-unknown-linux-gnu }
          - { runner: ubuntu-22.04-arm, target: aarch64-unknown-linux-gnu }
          - { runner: macos-15, target: aarch64-apple-darwin }
          - { runner: macos-15-intel, target: x86_64-apple-darwin }
    runs-on: ${{ matrix.runner }}
    permissions:
      contents: read
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Build with the version of Rust that the manifest names
        run: |
          rust=$(sed -n 's/^rust-version = "\(.*\)"$/\1/p' Cargo.toml)
          rustup toolchain install "$rust" --profile minimal
          cargo "+$rust" build --release --locked --package gainsay --target "$TARGET"
      - name: Check that the binary starts, and has the tag's version
        run: |
          test "$("target/$TARGET/release/gainsay" --version)" = "gainsay ${GITHUB_REF_NAME#v}"
      - name: Pack
        run: |
          name=gainsay-$GITHUB_REF_NAME-$TARGET
          mkdir "$name"
          cp -R "target/$TARGET/release/gainsay" README.md LICENSE-* docs "$name"
          tar -czf "$name.tar.gz" "$name"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: gainsay-*.tar.gz
          if-no-files-found: error

  publish:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
      - env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum gainsay-*.tar.gz >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes \
            gainsay-*.tar.gz SHA256SUMS
