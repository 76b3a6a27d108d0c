# Reviews pull requests from forks, with proofs. No job has both a secret and the fork's code.
# Copy it and fork-trigger.yml to .github/workflows on the default branch, and put gainsay's
# repository and a release's tag in place of OWNER and REF. Add no step that checks out the change.
name: gainsay for forks
on:
  workflow_run:
    workflows: [gainsay trigger]
    types: [completed]

permissions: {}
concurrency:
  group: gainsay-${{ github.event.workflow_run.head_repository.full_name }}-${{ github.event.workflow_run.head_branch }}
  cancel-in-progress: true

jobs:
  # It has the model's key, and runs no code.
  review:
    if: >-
      github.event.workflow_run.event == 'pull_request' &&
      github.event.workflow_run.conclusion == 'success' &&
      github.event.workflow_run.head_repository.full_name != github.repository
    runs-on: ubuntu-latest
    permissions:
      contents: read
      issues: read
      pull-requests: read
    outputs:
      pull-request: ${{ steps.review.outputs.pull-request }}
      sha256: ${{ steps.review.outputs.sha256 }}
    steps:
      - id: review
        uses: OWNER/gainsay@REF
        with:
          args: --model anthropic --prove-later --max-calls 20
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
      - if: ${{ !cancelled() && steps.review.outputs.sha256 != '' }}
        uses: actions/upload-artifact@v4
        with:
          name: review
          path: ${{ runner.temp }}/gainsay-report.*
          overwrite: true

  # It runs the fork's code in the sandbox, and has no secret.
  prove:
    needs: review
    if: ${{ !cancelled() && needs.review.outputs.sha256 != '' }}
    runs-on: ubuntu-latest
    timeout-minutes: 60
    permissions:
      contents: read
      pull-requests: read
    steps:
      - uses: actions/download-artifact@v5
        with:
          name: review
          path: review
      # Set up your toolchain here, without a cache.
      - id: prove
        uses: OWNER/gainsay@REF
        with:
          command: prove
          pull-request: ${{ needs.review.outputs.pull-request }}
          args: --from review/gainsay-report.json --install
      - if: ${{ !cancelled() && steps.prove.outputs.outcome != '' }}
        uses: actions/upload-artifact@v4
        with:
          name: proofs
          path: ${{ runner.temp }}/gainsay-report.*
          overwrite: true

  # It may write, and posts the review whatever became of the proofs.
  post:
    needs: [review, prove]
    if: ${{ !cancelled() && needs.review.outputs.sha256 != '' }}
    runs-on: ubuntu-latest
    permissions:
      contents: read
      pull-requests: write
      statuses: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          name: review
          path: review
      - uses: actions/download-artifact@v5
        continue-on-error: true
        with:
          name: proofs
          path: proofs
      - uses: OWNER/gainsay@REF
        with:
          command: post
          pull-request: ${{ needs.review.outputs.pull-request }}
          report: review/gainsay-report.json
          sha256: ${{ needs.review.outputs.sha256 }}
          args: --proofs proofs/gainsay-report.json
          status: gainsay
