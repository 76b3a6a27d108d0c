#!/bin/sh
# Runs `./configure` once, with the options that the user gave it. Make sees to later changes.
[ ! -f config.status ] || [ ! -f Makefile ] || exit 0
[ -f configure ] || autoreconf --install || exit
options=$HOME/.gainsay/options${PWD#"$GAINSAY_TREE"}/configure
# shellcheck source=/dev/null
[ ! -f "$options" ] || . "$options"
exec sh ./configure --quiet "$@"
