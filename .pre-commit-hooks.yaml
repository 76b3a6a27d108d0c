- id: gainsay
  name: gainsay
  description: Reviews the commits that are being pushed.
  entry: ci/pre-push.sh
  language: script
  stages: [pre-push]
  always_run: true
  pass_filenames: false
  verbose: true
  minimum_pre_commit_version: 3.2.0
