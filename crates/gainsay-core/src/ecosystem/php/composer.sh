#!/bin/sh
# Runs `composer` to list the commit's classes. Without it, the checkout's list has to serve.
command -v composer >/dev/null || exit 0
COMPOSER_DISABLE_NETWORK=1 exec composer --no-interaction --quiet "$@"
