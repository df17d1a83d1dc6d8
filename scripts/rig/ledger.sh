# shellcheck shell=bash
# Publishing, forcing and overriding against Gitea, with the ledger pushed to it.

# add_bar FOLDER: on `main`, a quality bar that `feature` misses. It needs no model.
add_bar() {
  git -C "$1" checkout -q main
  cat >"$1/.dna/shop/quality.yaml" <<YAML
apiVersion: dna-ci/v1
kind: Dataset
metadata: {name: goldens}
spec:
  agent: clerk
  items: [{name: window, input: "How long do I have?"}]
---
apiVersion: dna-ci/v1
kind: Experiment
metadata: {name: quality}
spec:
  agent: clerk
  dataset: goldens
  target: {type: prompt}
  evaluators: [{type: contains, value: 30 days}]
  gate: {metric: pass_rate, threshold: 1}
  quality_bar: true
YAML
  commit "$1" "Add the quality bar"
  git -C "$1" checkout -q feature
  git -C "$1" rebase -q main
}

# check_out BRANCH: the folder `clone`, at depth 1 and with no credentials.
check_out() {
  rm -rf clone
  git clone -q --depth 1 --branch "$1" "file://$WORK/shop" clone
  git -C clone remote set-url origin "$SERVER/dev/shop"
}

# as TOKEN WORD...: dna-ci in that folder.
as() {
  GITHUB_TOKEN=$1 GITHUB_SERVER_URL=$SERVER GITHUB_API_URL=$API GITHUB_REPOSITORY=dev/shop \
    env -C clone dna-ci "${@:2}"
}

# check_pull_request TOKEN
check_pull_request() {
  wait_for pull_request_is_at "$(git -C shop rev-parse feature)"
  check_out feature
  pull_request_event shop dev/shop >event.json
  GITHUB_EVENT_NAME=pull_request GITHUB_EVENT_PATH=$WORK/event.json as "$1" check
}

# ask_override TOKEN: comments as that user, and runs what the `issue_comment` workflow runs.
ask_override() {
  local body
  body=$(jq -n --arg sha "$(git -C shop rev-parse feature)" '{body: "/dna-ci override \($sha) Agreed with legal"}')
  TOKEN=$1 api POST /repos/dev/shop/issues/1/comments "$body" |
    jq '{comment: ., issue: {number: 1, pull_request: {}}, repository: {default_branch: "main"}}' >comment.json
  check_out main
  GITHUB_EVENT_NAME=issue_comment GITHUB_EVENT_PATH=$WORK/comment.json as "$TOKEN" override
}

audited() { as "$TOKEN" audit --json --action "$1" | jq '.entries | length'; }

publish_on_gitea() {
  local writer=$1 writers=()
  check_out main
  for _ in {1..20}; do
    as "$writer" agent publish clerk >/dev/null &
    writers+=($!)
  done
  for pid in "${writers[@]}"; do wait "$pid" || fail "a publish failed"; done
  same "publishes" "$(audited publish)" 20
  ok "twenty publishes at once are all in the ledger"

  check_out feature
  exits 23 as "$writer" agent publish clerk
  exits 23 as "$writer" agent publish clerk --force --reason "In a hurry"
  has "contributor (write) does not have"
  exits 0 as "$writer" prompt clerk --live
  has "30 days"
  exits 0 as "$TOKEN" agent publish clerk --force --reason "Agreed with legal"
  exits 0 as "$writer" agent evidence clerk
  has "dev (owner): Agreed with legal"
  ok "a miss is refused, and only the repository's admin can force it"
}

override_on_gitea() {
  local writer=$1 reader=$2
  exits 23 ask_override "$writer"
  exits 23 check_pull_request "$reader"
  has "contributor (write) does not have"
  exits 0 ask_override "$TOKEN"
  exits 0 check_pull_request "$reader"
  has "Agreed with legal"
  ok "an admin's comment lifts the block, for a job that cannot write"
  exits 23 check_pull_request "$writer"
  ok "a token that Gitea does not show the role to lifts nothing"

  sleep 1 # Gitea keeps times to the second.
  api PATCH "/repos/dev/shop/issues/comments/$(jq .comment.id comment.json)" \
    "$(jq '{body: (.comment.body + ", edited")}' comment.json)" >/dev/null
  exits 23 check_pull_request "$TOKEN"
  has "was edited"
  exits 0 ask_override "$TOKEN"
  exits 0 check_pull_request "$TOKEN"
  git -C shop commit -q --allow-empty -m "One more"
  push shop feature
  exits 23 check_pull_request "$TOKEN"
  ok "an edit voids it, and so does a new push"
}

step_ledger() {
  start_gitea
  make_shop shop
  add_bar shop
  open_pull_request shop
  local writer reader
  writer=$(add_user contributor)
  api PUT /repos/dev/shop/collaborators/contributor '{"permission": "write"}'
  reader=$("${GITEA[@]}" admin user generate-access-token -u dev -t reader --scopes read:issue,read:repository --raw)

  publish_on_gitea "$writer"
  override_on_gitea "$writer" "$reader"
  exits 0 as "$reader" audit --verify
  ok "$(cat "$OUT")"
}
