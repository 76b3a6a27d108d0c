#!/bin/sh
# Configures as `meson setup FOLDER` does, with the options of the user's build folder.
scripts=$(cat meson.build meson.options meson_options.txt 2>/dev/null | cksum)
# The folder would keep an option's former default. Ninja sees to all other changes.
[ "$scripts" != "$(cat "$2/.scripts" 2>/dev/null)" ] || exit 0
rm -rf "$2"
options=$HOME/.gainsay/options${PWD#"$GAINSAY_TREE"}/meson
# shellcheck source=/dev/null
[ ! -f "$options" ] || . "$options"
meson "$@" && echo "$scripts" >"$2/.scripts"
