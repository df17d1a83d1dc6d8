# shellcheck shell=bash
# The Dockerfile, built and run by podman with its storage in the scratch folder.

BASE_IMAGE=localhost/python:3.13-slim
RUNNER_UID=1001

use_podman() {
  need_packages buildah mmdebstrap podman runc
  export CONTAINERS_CONF=$RIG/containers.conf CONTAINERS_STORAGE_CONF=$RIG/storage.conf
  cat >"$CONTAINERS_CONF" <<CONF
[containers]
netns = "host"
default_ulimits = ["nofile=4096:4096", "nproc=4096:4096"]
[engine]
runtime = "runc"
pull_policy = "never"
cgroup_manager = "cgroupfs"
events_logger = "file"
tmp_dir = "$RIG/podman"
CONF
  printf '[storage]\ndriver = "overlay"\ngraphroot = "%s/graph"\nrunroot = "%s/run"\n' "$RIG" "$RIG" >"$CONTAINERS_STORAGE_CONF"
  podman image exists "$BASE_IMAGE" || make_base_image
}

# Debian's Python 3.13 stands in for the official image, so that no image registry is needed.
# It holds this machine's CA bundle: never publish it.
make_base_image() {
  # shellcheck disable=SC2016
  mmdebstrap --quiet --variant=minbase --include=python3,python3-venv,ca-certificates \
    --customize-hook='chroot "$1" python3 -m venv /usr/local' \
    --customize-hook='upload /etc/ssl/certs/ca-certificates.crt /etc/pip-ca.crt' trixie base.tar
  podman import -q --change 'ENV PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin' \
    --change 'ENV PIP_CERT=/etc/pip-ca.crt' base.tar "$BASE_IMAGE" >/dev/null
  rm base.tar
}

# build_image [FLAG...]
build_image() { exits 0 podman build --pull=never --network=host -t dna-ci "$@" "$SRC"; }

megabytes() { echo $(($(podman image inspect --format '{{.Size}}' "$1") / 1000000)); }

# in_container FLAG... IMAGE [ARGUMENT...]
in_container() { podman run --rm --pull=never -v "$WORK/shop:/github/workspace" "$@"; }

fingerprint() { tar -C "$1" --sort=name -c . | sha256sum; }

step_image() {
  use_podman
  SECONDS=0
  build_image --no-cache
  ok "built in $SECONDS s; $(megabytes dna-ci) MB, of which the base is $(megabytes "$BASE_IMAGE") MB"
  podman image prune -f >/dev/null

  make_shop shop
  plant_modules shop
  mkdir runner && touch runner/{output,summary}
  chown -R "$RUNNER_UID:$RUNNER_UID" shop runner
  local before
  before=$(fingerprint shop/.git)

  exits 1 in_container -v "$WORK/runner:/github/file_commands" \
    -e GITHUB_ACTIONS=true -e GITHUB_WORKSPACE=/github/workspace -e PYTHONPATH=. \
    -e GITHUB_OUTPUT=/github/file_commands/output -e GITHUB_STEP_SUMMARY=/github/file_commands/summary \
    -e INPUT_FAIL-ON=regression,warning -e INPUT_JUNIT=out/deep/junit.xml dna-ci
  has refund-window
  has refund-window runner/summary
  has refund-window shop/out/deep/junit.xml
  same "the verdict output" "$(output verdict runner/output)" regression
  same "the report" "$(jq -r .verdict "shop/$(output report_path runner/output)")" regression
  exits 0 in_container -e INPUT_FAIL-ON=none dna-ci
  ok "as root, with inputs: the regression is caught and the outputs are set"

  exits 0 in_container -e INPUT_COMMAND="dashboard out/site" dna-ci
  exits 1 in_container dna-ci eval run all --save
  exits 0 in_container dna-ci init
  same "files left to root" "$(find shop ! -uid "$RUNNER_UID")" ""
  ok "everything that root wrote belongs to the workspace's owner"

  exits 1 in_container --user "$RUNNER_UID:$RUNNER_UID" dna-ci check --html out/report.html
  has refund-window shop/out/report.html
  exits 1 in_container --user 4242:4242 --passwd=false --unsetenv HOME dna-ci
  has refund-window
  exits 0 in_container --entrypoint "" dna-ci sh -c 'dna-ci validate'
  ok "as the owner, as a user with no home or write access, and from a shell"

  same ".git" "$(fingerprint shop/.git)" "$before"
  ok ".git is untouched"

  exits 0 in_container dna-ci agent publish clerk
  same "files left to root" "$(find shop ! -uid "$RUNNER_UID")" ""
  exits 0 in_container dna-ci audit --verify
  ok "the ledger is written as the workspace's owner"
}
