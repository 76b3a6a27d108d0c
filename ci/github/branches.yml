# Reviews pull requests from the repository's own branches, with proofs.
# Copy it to .github/workflows, and put gainsay's repository and a release's tag in place of OWNER and REF.
name: gainsay
on: pull_request

permissions: {}
concurrency:
  group: gainsay-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  review:
    if: github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-latest
    permissions:
      contents: read
      issues: read
      pull-requests: read
    outputs:
      outcome: ${{ steps.review.outputs.outcome }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      # Install the project's dependencies here, so that reproductions and tests can run.
      - id: review
        uses: OWNER/gainsay@REF
        with:
          args: --model anthropic
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
      - if: ${{ !cancelled() && steps.review.outputs.outcome != '' }}
        uses: actions/upload-artifact@v4
        with:
          name: gainsay
          path: ${{ runner.temp }}/gainsay-report.*
          overwrite: true

  post:
    needs: review
    if: ${{ !cancelled() && needs.review.outputs.outcome != '' }}
    runs-on: ubuntu-latest
    permissions:
      contents: read
      pull-requests: write
      statuses: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          name: gainsay
          path: review
      - uses: OWNER/gainsay@REF
        with:
          command: post
          report: review/gainsay-report.json
          status: gainsay
