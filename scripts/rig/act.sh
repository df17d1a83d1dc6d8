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

# run_act ACTION NAME JOB_IMAGE. act itself gets an empty network; its containers reach Gitea.
run_act() {
  write_workflow "$1" "$2" >"$2.yml"
  exits 0 unshare -n env -i -C shop PATH="$PATH" HOME="$WORK/home" ACT_DISABLE_VERSION_CHECK=1 \
    DOCKER_HOST="unix://$RIG/podman.sock" act pull_request -W "$WORK/$2.yml" -e "$WORK/event.json" \
    -P ubuntu-latest="$3" --action-offline-mode --pull=false --rebuild=false --rm --no-cache-server \
    --container-daemon-socket - --artifact-server-addr 127.0.0.1 --cache-server-addr 127.0.0.1 \
    -s GITHUB_TOKEN="$TOKEN" --env GITHUB_REPOSITORY=dev/shop \
    --env GITHUB_API_URL="$API" --env GITHUB_SERVER_URL="$SERVER"
  cp "$OUT" "$2.log"
  has "check: failure regression 1 1"
  has "others: regression pass invalid"
  has "Summary - "
  comments '.[-1].body' >"$2.md"
  has "$2" "$2.md"
  has refund-window "$2.md"
  ok "uses: $1 sets its outputs, writes the summary and comments"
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
  mkdir home

  # With the last run's image gone, act builds the Dockerfile once.
  podman rmi --force --ignore act-dockeraction >/dev/null
  run_act ./ docker-action "$BASE_IMAGE"
  # The job's container needs Python and git, and the image that act has just built has both.
  run_act ./composite composite-action act-dockeraction:latest
}
