# shellcheck shell=bash
# Both actions in a workflow, run by act.

# write_workflow ACTION KEY: a job that prints what four uses of the action gave.
write_workflow() {
  cat <<YAML
on:
  pull_request:
    types: [opened, synchronize, reopened, edited]
  merge_group:
jobs:
  gate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - id: check
        uses: $1
        continue-on-error: true
        with:
          scope: shop
          fail_on: regression,warning
          shard: 1/1
      - id: merge
        uses: $1
        continue-on-error: true
        with:
          command: merge \${{ steps.check.outputs.report_path }}
          comment_key: $2
      - id: validate
        uses: $1
        with:
          command: validate
      - id: usage
        uses: $1
        continue-on-error: true
        with:
          offline: perhaps
      - run: |
          grep -q refund-window "\${{ steps.check.outputs.report_path }}"
          echo "check: \${{ steps.check.outcome }} \${{ steps.check.outputs.verdict }} \${{ steps.check.outputs.exit_code }} \${{ steps.check.outputs.regressions }}"
          echo "others: \${{ steps.merge.outputs.verdict }} \${{ steps.validate.outputs.verdict }} \${{ steps.usage.outputs.verdict }}"
YAML
}

# start_act WORKFLOW JOB_IMAGE [EVENT]. act itself gets an empty network; its containers reach Gitea.
start_act() {
  exits 0 unshare -n env -i -C shop PATH="$PATH" HOME="$WORK/home" ACT_DISABLE_VERSION_CHECK=1 \
    DOCKER_HOST="unix://$RIG/podman.sock" act "${3:-pull_request}" -W "$WORK/$1" -e "$WORK/event.json" \
    -P ubuntu-latest="$2" --action-offline-mode --pull=false --rebuild=false --rm --no-cache-server \
    --local-repository "actions/cache@v5=$SRC/scripts/rig/cache" --container-options "-v $WORK/caches:/caches" \
    --container-daemon-socket - --artifact-server-addr 127.0.0.1 --cache-server-addr 127.0.0.1 \
    -s GITHUB_TOKEN="$TOKEN" --env GITHUB_REPOSITORY=dev/shop \
    --env GITHUB_API_URL="$API" --env GITHUB_SERVER_URL="$SERVER"
}

# run_act ACTION NAME JOB_IMAGE
run_act() {
  write_workflow "$1" "$2" >"$2.yml"
  start_act "$2.yml" "$3"
  cp "$OUT" "$2.log"
  has "check: failure regression 1 1"
  has "others: regression pass invalid"
  has "Summary - "
  comments '.[-1].body' >"$2.md"
  has "$2" "$2.md"
  has refund-window "$2.md"
  ok "uses: $1 sets its outputs, writes the summary and comments"
}

# live_job EVENT [TARGET]: a new job whose one case calls the model, and fails.
live_job() {
  cat >live.yml <<YAML
on: [push, workflow_run]
jobs:
  live:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - uses: ./composite
        continue-on-error: true
        with:
          command: eval run live --scope live
          target: "${2:-}"
        env:
          OPENAI_BASE_URL: http://127.0.0.1:$((RIG_PORT + 1))
          OPENAI_API_KEY: key-of-the-rig
YAML
  start_act live.yml act-dockeraction:latest "$1"
  echo "$(grep -c POST model.log) $(find caches -type f | wc -l)"
}

cache_under_act() {
  serve model.log python "$SRC/scripts/rig/model.py" $((RIG_PORT + 1))
  jq -n '{name: "live", model: "openai:any", cases: [{name: "bye", input: "Hi", checks: [{type: "contains", value: "Bye"}]}]}' \
    >shop/dna-ci.yaml
  commit shop "Add a live case"
  same "calls and caches under workflow_run" "$(live_job workflow_run)" "1 0"
  same "calls and caches with code" "$(live_job push app=command:true)" "2 0"
  same "calls and caches after a red job" "$(live_job push)" "3 1"
  same "calls and caches after the next job" "$(live_job push)" "3 1"
  ok "the replies reach the next job, unless the first registered code or was privileged"
}

step_act() {
  use_podman
  rm -f "$RIG/podman.sock"
  serve podman.log podman system service --time=0 "unix://$RIG/podman.sock"
  wait_for podman --url "unix://$RIG/podman.sock" version
  start_gitea

  make_shop shop
  cp -R "$SRC"/{action.yml,composite,Dockerfile,.dockerignore,dna_ci,entrypoint.py,requirements.txt} shop/
  plant_modules shop
  commit shop "Add the action"
  git -C shop remote add origin "$SERVER/dev/shop"
  open_pull_request shop
  pull_request_event shop dev/shop >event.json
  mkdir home caches

  # With the last run's image gone, act builds the Dockerfile once.
  podman rmi --force --ignore act-dockeraction >/dev/null
  run_act ./ docker-action "$BASE_IMAGE"
  # The job's container needs Python and git, and the image that act has just built has both.
  run_act ./composite composite-action act-dockeraction:latest
  cache_under_act
}
