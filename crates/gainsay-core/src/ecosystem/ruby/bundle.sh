#!/bin/sh
# Stands in for `bundle` where the user has never made a bundle, and runs the gems as they are.
if [ "$1" = exec ] && [ ! -f Gemfile.lock ]; then
  shift
  exec "$@"
fi
exec ruby -e 'load Gem.activate_bin_path("bundler", "bundle")' -- "$@"
