#!/bin/sh
# Configures as `cmake -S . -B FOLDER` does, with the options of the user's build folder.
scripts=$(find . -path "./$4" -prune -o \( -name CMakeLists.txt -o -name '*.cmake' \) -type f \
  -exec cksum {} + | sort | cksum)
# The cache would keep an option's former default.
[ "$scripts" = "$(cat "$4/.scripts" 2>/dev/null)" ] || rm -f "$4/CMakeCache.txt"
mkdir -p "$4" && echo "$scripts" >"$4/.scripts"
options=$HOME/.gainsay/options${PWD#"$GAINSAY_TREE"}/cmake
# shellcheck source=/dev/null
[ ! -f "$options" ] || . "$options"
exec cmake --no-warn-unused-cli -Wno-dev --log-level=WARNING "$@"
