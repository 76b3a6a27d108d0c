# Reviews pull requests from forks. This event has secrets, so nothing is checked out and no code runs.
# Copy it to .github/workflows, and put gainsay's repository and a commit in place of OWNER and REF.
name: gainsay for forks
on: pull_request_target

permissions: {}
concurrency:
  group: gainsay-forks-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  review:
    if: github.event.pull_request.head.repo.full_name != github.repository
    runs-on: ubuntu-latest
    permissions:
      contents: read
      issues: read
      pull-requests: read
    outputs:
      outcome: ${{ steps.review.outputs.outcome }}
    steps:
      - id: review
        uses: OWNER/gainsay@REF
        with:
          args: --model anthropic --no-run --max-cost 2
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
    steps:
      - uses: actions/download-artifact@v5
        with:
          name: gainsay
          path: review
      - uses: OWNER/gainsay@REF
        with:
          command: post
          report: review/gainsay-report.json
