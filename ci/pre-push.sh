#!/bin/sh
# Reviews what is being pushed. `pre-commit` says what that is, and the arguments are more flags.
set -eu

# Gets the release of this version into pre-commit's clone, which is made once for each `rev`.
install() {
    version=$(sed -n 's/^version = "\(.*\)"$/\1/p' "$clone/Cargo.toml")
    origin=$(git config --file "$clone/.git/config" remote.origin.url)
    origin=$(echo "${origin%.git}" | sed -E 's,^(ssh://)?[^/@]*@([^/:]*)(:[0-9]+/|[:/]),https://\2/,')
    sh "$clone/ci/install.sh" "${GAINSAY_RELEASE:-$origin/releases/download/v$version}" "$clone/bin"
}

if ! command -v gainsay >/dev/null; then
    clone=$(cd "$(dirname "$0")/.." && pwd)
    [ -x "$clone/bin/gainsay" ] || install
    PATH=$PATH:$clone/bin
fi

from=${PRE_COMMIT_FROM_REF:-}
to=${PRE_COMMIT_TO_REF:-${PRE_COMMIT_LOCAL_BRANCH:-}}

# `pre-commit run --hook-stage pre-push` names no commits.
[ -n "$to" ] || exec gainsay review "$@"

if [ -n "$from" ] && ! git merge-base --is-ancestor "$from" "$to"; then
    # After a rebase, start at the latest commit that the remote has on any branch.
    # shellcheck disable=SC2046 # Each word is a commit.
    from=$(git merge-base "$to" "$from" $(git rev-parse --remotes="${PRE_COMMIT_REMOTE_NAME:-origin}")) || from=
fi

[ -z "$from" ] || exec gainsay review "$from..$to" "$@"

# The remote has none of this history, so every file is new: as in a commit with no parent.
whole=$(git commit-tree --no-gpg-sign -m "Push the project" "$to^{tree}")
exec gainsay review "$whole" "$@"
