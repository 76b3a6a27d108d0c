#!/bin/sh
# Makes the current folder the repository of the delivery in "$1": its main/ on the branch `main`,
# and each commit-N/ on `work`. The commits have the same ids everywhere, and the reports name them.
set -eu
export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1
export GIT_AUTHOR_NAME=Test GIT_AUTHOR_EMAIL=test@example.com GIT_AUTHOR_DATE='@1 +0000'
export GIT_COMMITTER_NAME=Test GIT_COMMITTER_EMAIL=test@example.com GIT_COMMITTER_DATE='@1 +0000'

commit() {
    cp -R "$1/." .
    git add --all
    git commit --quiet --message "$2"
}

git init --quiet --initial-branch=main
commit "$1/main" Start
git switch --quiet --create work
for files in "$1"/commit-*; do
    commit "$files" "$(sed -n '1s/^# //p' "$1/ticket.md")"
done
