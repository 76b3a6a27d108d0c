# Runs the tests on Linux and macOS. Those that need what .ci/run installs say that they were skipped.
name: test
on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, macos-15]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: ./.github/actions/prepare
      - name: The sandbox passes its self-test, and the system's compiler and Python work in it
        env:
          GAINSAY_TEST_NO_SKIP: "1"
        run: cargo test --locked --test cli -- system_tools
      - if: ${{ !cancelled() }}
        run: cargo test --locked --no-fail-fast -- --include-ignored --skip benchmark_overhead --skip page_speed
