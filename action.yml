name: gainsay
description: Reviews a pull request, or posts a review on it. See docs/ci.md.

inputs:
  command:
    description: "`review` or `post`."
    default: review
  args:
    description: More flags for that command, quoted as in a shell.
    default: ""
  report:
    description: The JSON report, which `review` writes, with a .html and a .sarif file beside it, and `post` reads.
    default: ${{ runner.temp }}/gainsay-report.json
  pull-request:
    description: The pull request's address.
    default: ${{ github.event.pull_request.html_url }}
  token:
    description: A token that may read pull requests or, for `post`, write to them.
    default: ${{ github.token }}

outputs:
  outcome:
    description: The review's outcome, such as `ready` or `not-ready`.
    value: ${{ steps.gainsay.outputs.outcome }}
  report:
    description: The path of the JSON report.
    value: ${{ inputs.report }}

runs:
  using: composite
  steps:
    - id: source
      shell: bash
      env:
        INPUT_PULL_REQUEST: ${{ inputs.pull-request }}
      run: bash "$GITHUB_ACTION_PATH/ci/github/action.sh" identify

    # It is saved before any code under review can run.
    - id: program
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/gainsay-program
        key: gainsay-program-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.hash }}
    - if: steps.program.outputs.cache-hit != 'true'
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/ci/github/action.sh" install
    - if: steps.program.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/gainsay-program
        key: ${{ steps.program.outputs.cache-primary-key }}

    - id: journal
      if: inputs.command == 'review'
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/gainsay-state/journal.sqlite*
        key: gainsay-journal-${{ steps.source.outputs.pull }}-${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: gainsay-journal-${{ steps.source.outputs.pull }}-

    # Inputs reach the script as variables, never as part of its text.
    - id: gainsay
      shell: bash
      env:
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_REPORT: ${{ inputs.report }}
        INPUT_PULL_REQUEST: ${{ inputs.pull-request }}
        GH_TOKEN: ${{ inputs.token }}
      run: bash "$GITHUB_ACTION_PATH/ci/github/action.sh" "$INPUT_COMMAND"

    - if: always() && inputs.command == 'review' && steps.journal.outcome == 'success'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/gainsay-state/journal.sqlite*
        key: ${{ steps.journal.outputs.cache-primary-key }}
