# Starts forks.yml. A fork can change this file, so it has no secret and hands nothing on.
name: gainsay trigger
on: pull_request

permissions: {}

jobs:
  trigger:
    if: github.event.pull_request.head.repo.full_name != github.repository
    runs-on: ubuntu-latest
    steps:
      - run: echo 'The workflow "gainsay for forks" reviews this commit.'
