# A tag such as v0.2.0 makes a draft release, with every package for Linux and macOS.
name: release
on:
  push:
    tags: ["v[0-9]*"]

permissions: {}

jobs:
  build:
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel]
    runs-on: ${{ matrix.runner }}
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Check that the manifest has the tag's version, and tells cargo binstall where to look
        run: |
          grep -Fx "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml
          grep -Fx "repository = \"$GITHUB_SERVER_URL/$GITHUB_REPOSITORY\"" crates/gainsay/Cargo.toml
      - uses: ./.github/actions/prepare
      - run: |
          bash .ci/install-packaging
          PATH=$PATH:$GAINSAY_CI_TOOLS/packaging/bin packaging/build dist
          bash .ci/check-packages dist
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.runner }}
          path: dist
          if-no-files-found: error

  publish:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
      - env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          # Each machine packs the same launcher for npm.
          for file in ./*/gainsay-*; do mv "$file" .; done
          sha256sum gainsay-* >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes gainsay-* SHA256SUMS
