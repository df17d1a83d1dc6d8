# shellcheck shell=bash
# A real forge on loopback, and the pull request comment on it.

SERVER=http://127.0.0.1:$RIG_PORT
API=$SERVER/api/v1
# Gitea refuses to run as root.
GITEA=(setpriv --reuid=nobody --regid=nogroup --clear-groups
  env -i PATH=/usr/bin:/bin "HOME=$RIG/gitea" USER=nobody "$RIG_TOOLS/bin/gitea" -c "$RIG/gitea/app.ini")

# Starts an empty Gitea, and sets TOKEN to that of its user `dev`.
start_gitea() {
  rm -rf "$RIG/gitea" && mkdir "$RIG/gitea"
  cat >"$RIG/gitea/app.ini" <<CONF
WORK_PATH = $RIG/gitea
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = $RIG_PORT
ROOT_URL = $SERVER/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
[security]
INSTALL_LOCK = true
[cron.update_checker]
ENABLED = false
[actions]
ENABLED = false
CONF
  chown -R nobody "$RIG/gitea"
  exits 0 "${GITEA[@]}" migrate
  TOKEN=$(add_user dev)
  serve gitea.log "${GITEA[@]}" web
  wait_for api GET /user
}

# add_user NAME: prints the new user's token.
add_user() {
  exits 0 "${GITEA[@]}" admin user create --username "$1" --email "$1@example.invalid" \
    --random-password --must-change-password=false
  "${GITEA[@]}" admin user generate-access-token -u "$1" --scopes all --raw
}

# api METHOD PATH [JSON]
api() { curl -sSf -X "$1" -H "Authorization: Bearer $TOKEN" ${3:+--json "$3"} "$API$2"; }

# push FOLDER BRANCH...
push() { git -C "$1" -c http.extraheader="Authorization: token $TOKEN" push -q "$SERVER/dev/shop.git" "${@:2}" 2>/dev/null; }

# open_pull_request FOLDER: makes it the repository dev/shop, with `feature` as pull request 1.
open_pull_request() {
  api POST /user/repos '{"name": "shop", "default_branch": "main", "private": true}' >/dev/null
  push "$1" main feature
  # Gitea learns of a pushed branch a moment later.
  wait_for api POST /repos/dev/shop/pulls '{"title": "Loosen the refund rule", "head": "feature", "base": "main"}'
}

pull_request_is_at() { [ "$(api GET /repos/dev/shop/pulls/1 | jq -r .head.sha)" = "$1" ]; }

# run_job FOLDER TOKEN [PODMAN FLAG...]: the image on a depth-1 checkout of the pull request that
# holds no credentials, started as a runner starts it.
run_job() {
  wait_for pull_request_is_at "$(git -C "$1" rev-parse feature)"
  rm -rf job && mkdir job && touch job/{output,summary}
  git clone -q --depth 1 --branch feature "file://$(realpath "$1")" job/workspace
  git -C job/workspace remote set-url origin "$SERVER/dev/shop"
  pull_request_event "$1" dev/shop >job/event.json
  chown -R "$RUNNER_UID:$RUNNER_UID" job
  podman run --rm --pull=never -v "$WORK/job:/github" -e GITHUB_ACTIONS=true \
    -e GITHUB_WORKSPACE=/github/workspace -e GITHUB_OUTPUT=/github/output -e GITHUB_STEP_SUMMARY=/github/summary \
    -e GITHUB_EVENT_NAME=pull_request -e GITHUB_EVENT_PATH=/github/event.json -e GITHUB_REF=refs/pull/1/head \
    -e GITHUB_SHA="$(git -C "$1" rev-parse feature)" -e GITHUB_REPOSITORY=dev/shop \
    -e GITHUB_SERVER_URL="$SERVER" -e GITHUB_API_URL="$API" -e INPUT_GITHUB_TOKEN="$2" "${@:3}" dna-ci
}

# screenshot FILE: the page of pull request 1.
screenshot() {
  need_packages chromium fonts-noto-color-emoji
  api PATCH /repos/dev/shop '{"private": false}' >/dev/null
  exits 0 chromium --headless --no-sandbox --disable-gpu --disable-quic --no-first-run \
    --disable-background-networking --disable-component-update --disable-sync \
    --host-resolver-rules='MAP * ~NOTFOUND, EXCLUDE 127.0.0.1' --user-data-dir="$WORK/chromium" \
    --window-size=1280,1100 --screenshot="$WORK/$1" "$SERVER/dev/shop/pulls/1"
  [ -s "$WORK/$1" ] || fail "Chromium wrote no screenshot"
  ok "look at $WORK/$1"
}

comments() { api GET /repos/dev/shop/issues/1/comments | jq -r "$1"; }

step_comment() {
  use_podman
  build_image
  start_gitea
  make_shop shop
  open_pull_request shop

  local reader id
  reader=$("${GITEA[@]}" admin user generate-access-token -u dev -t reader --scopes read:issue,read:repository --raw)
  exits 1 run_job shop "$reader"
  has "pull-requests: write"
  has refund-window job/summary
  same "comments" "$(comments length)" 0
  ok "a read-only token costs the comment, and not the verdict or the summary"

  exits 1 run_job shop "$TOKEN"
  same "comments" "$(comments length)" 1
  comments '.[0].body' >blocked.md
  has refund-window blocked.md
  id=$(comments '.[0].id')
  ok "the base is fetched from a private repository, and the comment is posted"
  screenshot blocked.png

  sed -i 's/case by case/for 30 days, and later case by case/' "shop/$SKILL"
  commit shop "Keep the 30 days"
  push shop feature
  exits 0 run_job shop "$TOKEN"
  same "comment ids" "$(comments '.[].id')" "$id"
  comments '.[0].body' >passed.md
  has "$(git -C shop rev-parse --short=7 feature)" passed.md
  ok "the second run edits the same comment"
  screenshot passed.png
}
