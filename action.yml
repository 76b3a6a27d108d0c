name: gainsay
description: Reviews or checks a pull request, proves a review, or posts one. See docs/ci.md.

inputs:
  command:
    description: "`review`, `check`, `prove` or `post`."
    default: review
  args:
    description: More flags for that command, quoted as in a shell.
    default: ""
  report:
    description: The JSON report, which `post` reads. The others write it, with a .html and a .sarif file beside it.
    default: ${{ runner.temp }}/gainsay-report.json
  sha256:
    description: For `post`, the sum that the report must have.
    default: ""
  status:
    description: "For `post`, the name of a commit status that gets the verdict. It needs `statuses: write`."
    default: ""
  pull-request:
    description: The pull request's address. On `workflow_run`, it is looked up.
    default: ${{ github.event.pull_request.html_url }}
  token:
    description: A token that may read pull requests or, for `post`, write to them.
    default: ${{ github.token }}

outputs:
  outcome:
    description: The outcome, such as `ready` or `not-ready`.
    value: ${{ steps.gainsay.outputs.outcome }}
  report:
    description: The path of the JSON report.
    value: ${{ inputs.report }}
  sha256:
    description: The sum of the report that was written.
    value: ${{ steps.gainsay.outputs.sha256 }}
  pull-request:
    description: The pull request's address.
    value: ${{ steps.identify.outputs.address }}

# Inputs reach the script as variables, never as part of its text.
# Caches are used only on `pull_request`, where each pull request has its own. On other events, a job
# that runs a stranger's code would share one with the jobs that have secrets.
runs:
  using: composite
  steps:
    - id: identify
      shell: bash
      env:
        ACTION_REF: ${{ github.action_ref }}
        INPUT_PULL_REQUEST: ${{ inputs.pull-request }}
        GH_TOKEN: ${{ inputs.token }}
      run: bash "$GITHUB_ACTION_PATH/ci/github/action.sh" identify

    - if: steps.identify.outputs.sources == ''
      shell: bash
      env:
        ACTION_REPOSITORY: ${{ github.action_repository }}
      run: bash "$GITHUB_ACTION_PATH/ci/github/action.sh" download

    # A build is saved before any code under review can run.
    - id: program
      if: steps.identify.outputs.sources != '' && github.event_name == 'pull_request'
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/gainsay-program
        key: gainsay-program-${{ runner.os }}-${{ runner.arch }}-${{ steps.identify.outputs.sources }}
    - if: steps.identify.outputs.sources != '' && steps.program.outputs.cache-hit != 'true'
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/ci/github/action.sh" build
    - if: steps.program.outcome == 'success' && steps.program.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/gainsay-program
        key: ${{ steps.program.outputs.cache-primary-key }}

    - if: inputs.command != 'post'
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/ci/github/action.sh" sandbox

    - id: journal
      if: inputs.command == 'review' && github.event_name == 'pull_request'
      uses: actions/cache/restore@v4
      with:
        path: |
          ${{ runner.temp }}/gainsay-state/journal.sqlite*
          ${{ runner.temp }}/gainsay-state/store/*/placeholder-key
        key: gainsay-journal-${{ steps.identify.outputs.number }}-${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: gainsay-journal-${{ steps.identify.outputs.number }}-

    - id: gainsay
      shell: bash
      env:
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_REPORT: ${{ inputs.report }}
        INPUT_SHA256: ${{ inputs.sha256 }}
        INPUT_STATUS: ${{ inputs.status }}
        INPUT_PULL_REQUEST: ${{ steps.identify.outputs.address }}
        GH_TOKEN: ${{ inputs.token }}
      run: bash "$GITHUB_ACTION_PATH/ci/github/action.sh" run

    - if: always() && steps.journal.outcome == 'success'
      uses: actions/cache/save@v4
      with:
        path: |
          ${{ runner.temp }}/gainsay-state/journal.sqlite*
          ${{ runner.temp }}/gainsay-state/store/*/placeholder-key
        key: ${{ steps.journal.outputs.cache-primary-key }}
