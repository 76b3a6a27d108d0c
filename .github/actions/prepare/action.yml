name: prepare
description: Installs the Rust that the manifest names, and on Linux every kind of sandbox.

runs:
  using: composite
  steps:
    - shell: bash
      run: |
        rust=$(sed -n 's/^rust-version = "\(.*\)"$/\1/p' Cargo.toml)
        rustup toolchain install "$rust" --profile minimal
        rustup default "$rust"
        echo "GAINSAY_CI_TOOLS=$RUNNER_TEMP/tools" >>"$GITHUB_ENV"
    - if: runner.os == 'Linux'
      shell: bash
      run: |
        sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
        sudo apt-get update -qq
        sudo apt-get install -qq bubblewrap
