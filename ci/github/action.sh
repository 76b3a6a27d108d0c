#!/usr/bin/env bash
# The steps of action.yml.
set -euo pipefail

readonly program=$RUNNER_TEMP/gainsay-program
export PATH=$program/bin:$PATH GAINSAY_STATE_DIR=$RUNNER_TEMP/gainsay-state
# GitHub drops a job summary of more than 1 MiB.
readonly summary_bytes=1000000

if [[ -n ${GITEA_ACTIONS:-} ]]; then
  export GITEA_SERVER_URL=$GITHUB_SERVER_URL GITEA_TOKEN=${GH_TOKEN:-}
fi

fail() {
  echo "::error::$1" >&2
  exit 2
}

output() { echo "$1=$2" >>"$GITHUB_OUTPUT"; }

# The token stays off the command line, which other processes can read.
api() {
  curl --fail --silent --show-error --retry 3 --header @- "${@:2}" \
    "$GITHUB_API_URL/repos/$GITHUB_REPOSITORY/$1" <<<"Authorization: Bearer $GH_TOKEN"
}

sum_of() { (sha256sum 2>/dev/null || shasum -a 256) <"$1" | cut -d ' ' -f 1; }

# The event `workflow_run` names no pull request of a fork, but only its branch and commit.
pull_request_of_run() {
  local branch commit
  branch=$(jq -r '.workflow_run | "\(.head_repository.owner.login):\(.head_branch)"' "$GITHUB_EVENT_PATH")
  commit=$(jq -r .workflow_run.head_sha "$GITHUB_EVENT_PATH")
  api pulls --get --data state=open --data-urlencode "head=$branch" |
    jq -er --arg commit "$commit" 'first(.[] | select(.head.sha == $commit)).html_url' ||
    fail "No open pull request is at the commit that started this run."
}

identify() {
  local address=${INPUT_PULL_REQUEST:-}
  if [[ -z $address && ${GITHUB_EVENT_NAME:-} == workflow_run ]]; then
    address=$(pull_request_of_run)
  fi
  [[ -n $address ]] || fail "This event has no pull request. Name one with the input pull-request."
  output address "$address"
  output number "${address##*/}"

  # An action in a local folder has no ref.
  if [[ -z ${GAINSAY_RELEASE:-} && ${ACTION_REF:-} =~ ^([0-9a-f]{40})?$ ]]; then
    cd "$GITHUB_ACTION_PATH"
    output sources "$(find Cargo.lock Cargo.toml crates -type f | sort |
      git hash-object --stdin-paths | git hash-object --stdin)"
  fi
}

download() {
  local version
  version=$(sed -n 's/^version = "\(.*\)"$/\1/p' "$GITHUB_ACTION_PATH/Cargo.toml")
  sh "$GITHUB_ACTION_PATH/ci/install.sh" \
    "${GAINSAY_RELEASE:-$GITHUB_SERVER_URL/$ACTION_REPOSITORY/releases/download/v$version}" "$program/bin"
}

# In the checkout, Cargo would obey the settings of the change under review.
build() {
  cd "$GITHUB_ACTION_PATH"
  cargo install --locked --path crates/gainsay --root "$program" --target-dir "$RUNNER_TEMP/gainsay-build"
}

has_namespaces() { unshare --user --map-root-user --mount --net --pid --fork --mount-proc true 2>/dev/null; }

# With user namespaces, the built-in sandbox gives each run a loopback address, and needs no
# bubblewrap. Ubuntu restricts them. Only a machine that is thrown away after the job is changed.
sandbox() {
  has_namespaces && return
  if [[ ${RUNNER_OS:-} == Linux && ${RUNNER_ENVIRONMENT:-} == github-hosted ]]; then
    sudo -n sysctl -q -w kernel.apparmor_restrict_unprivileged_userns=0 || true
    has_namespaces && return
  fi
  echo "::warning::This runner allows no user namespaces, so a test that starts a server will fail." \
    "See \"Without user namespaces\" in gainsay's docs/security.md."
}

# Runs a command with the workflow's own flags. The runner takes none of its output for a command.
quietly() {
  local key words word flags=() code=0
  words=$(xargs printf '%s\n' <<<"${INPUT_ARGS:-}")
  while IFS= read -r word; do
    [[ -z $word ]] || flags+=("$word")
  done <<<"$words"
  key=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
  echo "::stop-commands::$key"
  "$@" ${flags[@]+"${flags[@]}"} 2>&1 </dev/null || code=$?
  echo "::$key::"
  return "$code"
}

# Runs a command that gives a verdict, and shows its report.
judge() {
  local page=$RUNNER_TEMP/gainsay-report.md stem=${INPUT_REPORT%.json} code=0
  rm -f "$INPUT_REPORT"
  quietly gainsay "$@" "$INPUT_PULL_REQUEST" --json-out "$INPUT_REPORT" --out "$page" \
    --html-out "$stem.html" --sarif-out "$stem.sarif" || code=$?
  [[ -f $INPUT_REPORT ]] || return $((code ? code : 2))

  gainsay show --format annotations
  head -c "$summary_bytes" "$page" >>"$GITHUB_STEP_SUMMARY"
  output sha256 "$(sum_of "$INPUT_REPORT")"
  output outcome "$(sed -n 's/^  "outcome": "\([a-z-]*\)",$/\1/p' "$INPUT_REPORT")"
  return "$code"
}

post() {
  # Any job of a run can replace any of its artifacts, but not another job's outputs.
  [[ -z ${INPUT_SHA256:-} || $(sum_of "$INPUT_REPORT") == "$INPUT_SHA256" ]] ||
    fail "The report is not the one that the review wrote."
  local command=(gainsay post --yes --from "$INPUT_REPORT" --to "$INPUT_PULL_REQUEST")
  [[ -z ${INPUT_STATUS:-} ]] || command=(with_status "${command[@]}")
  quietly "${command[@]}"
}

# Posts, and puts the verdict on the commit that it is about.
with_status() {
  local posted status
  posted=$("$@" --format json) || return
  status=$(jq --arg name "$INPUT_STATUS" '{
    context: $name, description: .outcome, target_url: .address,
    state: (if .outcome == "ready" or .outcome == "ready-with-fixes" then "success" else "failure" end)
  }' <<<"$posted")
  api "statuses/$(jq -r .head <<<"$posted")" --header 'Content-Type: application/json' \
    --data "$status" --output /dev/null || return
  output outcome "$(jq -r .outcome <<<"$posted")"
}

run() {
  case $INPUT_COMMAND in
    review) judge review --since last ;;
    check | prove) judge "$INPUT_COMMAND" ;;
    post) post ;;
    *) fail "The input command must be review, check, prove or post." ;;
  esac
}

"$1"
