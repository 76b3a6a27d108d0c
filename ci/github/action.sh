#!/usr/bin/env bash
# The steps of action.yml.
set -euo pipefail

export PATH=$RUNNER_TEMP/gainsay-program/bin:$PATH GAINSAY_STATE_DIR=$RUNNER_TEMP/gainsay-state
# GitHub drops a job summary of more than 1 MiB.
readonly summary_bytes=1000000

identify() {
  cd "$GITHUB_ACTION_PATH"
  local hash
  hash=$(find Cargo.lock Cargo.toml crates -type f | sort | git hash-object --stdin-paths |
    git hash-object --stdin)
  printf 'hash=%s\npull=%s\n' "$hash" "${INPUT_PULL_REQUEST##*/}" >>"$GITHUB_OUTPUT"
}

# In the checkout, Cargo would obey the settings of the change under review.
install() {
  cd "$GITHUB_ACTION_PATH"
  cargo install --locked --path crates/gainsay --root "$RUNNER_TEMP/gainsay-program" \
    --target-dir "$RUNNER_TEMP/gainsay-build"
}

# Runs gainsay with the workflow's own flags. The runner takes none of its output for a command.
quietly() {
  local key words word flags=() code=0
  words=$(xargs printf '%s\n' <<<"${INPUT_ARGS:-}")
  while IFS= read -r word; do
    [[ -z $word ]] || flags+=("$word")
  done <<<"$words"
  key=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
  echo "::stop-commands::$key"
  gainsay "$@" ${flags[@]+"${flags[@]}"} 2>&1 </dev/null || code=$?
  echo "::$key::"
  return "$code"
}

review() {
  local page=$RUNNER_TEMP/gainsay-report.md stem=${INPUT_REPORT%.json} code=0
  rm -f "$INPUT_REPORT"
  quietly review "$INPUT_PULL_REQUEST" --since last --json-out "$INPUT_REPORT" --out "$page" \
    --html-out "$stem.html" --sarif-out "$stem.sarif" || code=$?
  [[ -f $INPUT_REPORT ]] || return $((code ? code : 2))

  gainsay show --format annotations
  head -c "$summary_bytes" "$page" >>"$GITHUB_STEP_SUMMARY"
  sed -n 's/^  "outcome": "\([a-z-]*\)",$/outcome=\1/p' "$INPUT_REPORT" >>"$GITHUB_OUTPUT"
  return "$code"
}

post() {
  quietly post --yes --from "$INPUT_REPORT" --to "$INPUT_PULL_REQUEST"
}

if [[ -z ${INPUT_PULL_REQUEST:-} && $1 != install ]]; then
  echo "::error::This event has no pull request. Name one with the input pull-request."
  exit 2
fi
case $1 in
  identify) identify ;;
  install) install ;;
  review) review ;;
  post) post ;;
  *) echo "::error::The input command must be review or post." && exit 2 ;;
esac
