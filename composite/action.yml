# Written by scripts/write_actions.py.
name: dna-ci without Docker
description: Validate DNA scopes, run their evals, and block a change that breaks an agent.
branding:
  icon: git-pull-request
  color: purple

inputs:
  command:
    description: "What follows dna-ci on a command line. Default: check."
    default: check
  github_token:
    description: "The token for fetching, commenting and the ledger. Default: the job's."
    default: ${{ github.token }}
  path:
    description: "Where the scopes are. Default: $DNA_BASE_DIR, else every .dna folder."
  scope:
    description: "Only this scope. One a line."
  suite:
    description: "Only this suite. One a line."
  case:
    description: "Only this case or item. Such a run decides no gate, and is no whole verdict. One a line."
  base:
    description: "What the change is measured against. Default: from the event, else the merge base."
  default_branch:
    description: "The branch to trust, when it cannot be discovered."
  baseline:
    description: "auto, pinned, none, or the name of a pin. Default: auto."
  fail_on:
    description: "What blocks besides regressions: new-failure, failure, weakened, warning. Or none. Default: regression."
  comment:
    description: "When to comment on the pull request. One of always, on-change, never. Default: on-change."
  comment_key:
    description: "Gives this job a comment of its own."
  comment_author:
    description: "The login that the token comments as, if it cannot tell."
  json:
    description: "Print JSON on stdout. Default: false."
  report:
    description: "Write the JSON report to a file."
  junit:
    description: "Write JUnit XML to a file."
  html:
    description: "Write the HTML report to a file."
  record:
    description: "On the default branch, add the run to the ledger. Default: false."
  target:
    description: "Register a live target: TYPE=python:MODULE:NAME, TYPE=command:CMD or TYPE=URL. One a line, as TYPE=WHERE."
  target_header:
    description: "Send a URL target a header whose value is in an environment variable. One a line, as TYPE=HEADER:VARIABLE."
  base_target:
    description: "How to reach the base's app: TYPE=URL, or TYPE=command:CMD to run in a checkout of it. One a line, as TYPE=WHERE."
  base_target_header:
    description: "Send the base's URL this header, and not those of the change's. One a line, as TYPE=HEADER:VARIABLE."
  target_paths:
    description: "The files of a target's app. While none of them changes, its cases can be unaffected. One a line, as TYPE=GLOB."
  check:
    description: "Register the code of a custom check: NAME=python:MODULE:NAME or NAME=command:CMD. One a line, as NAME=WHERE."
  offline:
    description: "Skip live cases, and say so. Default: false."
  dry_run:
    description: "Print the calls that a run would make, and make none. Default: false."
  concurrency:
    description: "Calls at once. Default: 8."
  timeout:
    description: "The time limit for one call, in seconds. Default: 120.0."
  max_calls:
    description: "Stop after this many calls. Default: 5000."
  max_cost:
    description: "Stop after spending this many US dollars."
  price:
    description: "A model's price in US dollars per million tokens. One a line, as MODEL=IN/OUT."
  cache:
    description: "The reply cache. Default: the user's cache folder."
  no_cache:
    description: "Neither read nor write cached replies. Default: false."
  shard:
    description: "Run one job of a matrix, for `dna-ci merge`."
  ca_bundle:
    description: "A PEM file of more certificates to trust, for HTTP and git."

outputs:
  verdict:
    description: "pass, regression, invalid, undecided or gate_breach."
    value: ${{ steps.run.outputs.verdict }}
  exit_code:
    description: "0, 1, 2, 3 or 23."
    value: ${{ steps.run.outputs.exit_code }}
  regressions:
    description: "How many cases regressed. Set by check and merge, once they have a result."
    value: ${{ steps.run.outputs.regressions }}
  report_path:
    description: "The JSON report, relative to the workspace."
    value: ${{ steps.run.outputs.report_path }}

runs:
  using: composite
  steps:
    - id: restore
      if: >-
        inputs.cache == '' && inputs.no_cache != 'true' && inputs.offline != 'true'
        && github.event_name != 'pull_request_target'
        && github.event_name != 'workflow_run'
        && (inputs.command == '' || startsWith(inputs.command, 'check') || startsWith(inputs.command, 'eval') || startsWith(inputs.command, 'experiment') || startsWith(inputs.command, 'judge'))
        && (!github.event.pull_request.head.repo.full_name || github.event.pull_request.head.repo.full_name == github.repository)
      uses: actions/cache/restore@v5
      continue-on-error: true
      with:
        path: ${{ runner.temp }}/dna-ci-replies
        key: dna-ci-replies-${{ github.job }}-${{ strategy.job-index }}-${{ github.run_id }}
        restore-keys: |
          dna-ci-replies-${{ github.job }}-${{ strategy.job-index }}-
          dna-ci-replies-
    - id: run
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/run.sh"
      env:
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_GITHUB_TOKEN: ${{ inputs.github_token }}
        INPUT_PATH: ${{ inputs.path }}
        INPUT_SCOPE: ${{ inputs.scope }}
        INPUT_SUITE: ${{ inputs.suite }}
        INPUT_CASE: ${{ inputs.case }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_DEFAULT_BRANCH: ${{ inputs.default_branch }}
        INPUT_BASELINE: ${{ inputs.baseline }}
        INPUT_FAIL_ON: ${{ inputs.fail_on }}
        INPUT_COMMENT: ${{ inputs.comment }}
        INPUT_COMMENT_KEY: ${{ inputs.comment_key }}
        INPUT_COMMENT_AUTHOR: ${{ inputs.comment_author }}
        INPUT_JSON: ${{ inputs.json }}
        INPUT_REPORT: ${{ inputs.report }}
        INPUT_JUNIT: ${{ inputs.junit }}
        INPUT_HTML: ${{ inputs.html }}
        INPUT_RECORD: ${{ inputs.record }}
        INPUT_TARGET: ${{ inputs.target }}
        INPUT_TARGET_HEADER: ${{ inputs.target_header }}
        INPUT_BASE_TARGET: ${{ inputs.base_target }}
        INPUT_BASE_TARGET_HEADER: ${{ inputs.base_target_header }}
        INPUT_TARGET_PATHS: ${{ inputs.target_paths }}
        INPUT_CHECK: ${{ inputs.check }}
        INPUT_OFFLINE: ${{ inputs.offline }}
        INPUT_DRY_RUN: ${{ inputs.dry_run }}
        INPUT_CONCURRENCY: ${{ inputs.concurrency }}
        INPUT_TIMEOUT: ${{ inputs.timeout }}
        INPUT_MAX_CALLS: ${{ inputs.max_calls }}
        INPUT_MAX_COST: ${{ inputs.max_cost }}
        INPUT_PRICE: ${{ inputs.price }}
        INPUT_CACHE: ${{ inputs.cache }}
        INPUT_NO_CACHE: ${{ inputs.no_cache }}
        INPUT_SHARD: ${{ inputs.shard }}
        INPUT_CA_BUNDLE: ${{ inputs.ca_bundle }}
    - id: save
      if: >-
        always() && steps.restore.outcome != 'skipped' && steps.run.outputs.save_as != ''
        && github.event_name != 'pull_request_target'
        && github.event_name != 'workflow_run'
        && !contains(inputs.target, 'python:') && !contains(inputs.target, 'command:')
        && !contains(inputs.base_target, 'python:') && !contains(inputs.base_target, 'command:')
        && !contains(inputs.check, 'python:') && !contains(inputs.check, 'command:')
        && !contains(inputs.command, 'python:') && !contains(inputs.command, 'command:')
      uses: actions/cache/save@v5
      continue-on-error: true
      with:
        path: ${{ runner.temp }}/dna-ci-replies
        key: dna-ci-replies-${{ github.job }}-${{ strategy.job-index }}-${{ steps.run.outputs.save_as }}
