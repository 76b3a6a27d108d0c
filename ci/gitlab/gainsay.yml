# Reviews merge requests, and posts the review from a job of its own. See docs/ci.md.
.gainsay:
  image: $GAINSAY_IMAGE
  stage: test
  rules:
    - if: &own_branch $CI_PIPELINE_SOURCE == "merge_request_event" && $CI_MERGE_REQUEST_SOURCE_PROJECT_ID == $CI_MERGE_REQUEST_PROJECT_ID
  before_script:
    - address=$CI_MERGE_REQUEST_PROJECT_URL/-/merge_requests/$CI_MERGE_REQUEST_IID

gainsay-review:
  extends: .gainsay
  variables:
    GAINSAY_STATE_DIR: $CI_PROJECT_DIR/.gainsay-state
  cache:
    key: gainsay-$CI_MERGE_REQUEST_IID
    # The key keeps the placeholders of secrets the same, so that stored answers still apply.
    paths: [.gainsay-state/journal.sqlite*, .gainsay-state/store/*/placeholder-key]
    when: always
  script:
    # A project's own GITLAB_TOKEN would outrank one under `variables`.
    - export GITLAB_TOKEN="${GAINSAY_READ_TOKEN:?is not set, or is protected, which keeps it from merge requests}"
    - code=0
    - gainsay review "$address" --since last --json-out gainsay.json --out gainsay.md $GAINSAY_ARGS || code=$?
    - if [ -f gainsay.json ]; then gainsay show --format code-quality > gainsay-quality.json; fi
    - exit $code
  artifacts:
    when: always
    paths: [gainsay.json, gainsay.md]
    reports:
      codequality: gainsay-quality.json

gainsay-post:
  extends: .gainsay
  needs: [gainsay-review]
  rules:
    - if: *own_branch
      when: always
  # Scope GAINSAY_POST_TOKEN to this environment, and the review's job never has it.
  environment:
    name: gainsay-post
    action: prepare
  resource_group: gainsay-$CI_MERGE_REQUEST_IID
  variables:
    GIT_STRATEGY: none
  script:
    - export GITLAB_TOKEN="${GAINSAY_POST_TOKEN:?is not set, or is protected, which keeps it from merge requests}"
    - gainsay post --yes --from gainsay.json --to "$address"
