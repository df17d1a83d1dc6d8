# shellcheck shell=bash
# The ways to install that need no container.

pythons() {
  [ -z "${RIG_PYTHONS:-}" ] || { echo "$RIG_PYTHONS" && return; }
  for version in 3.11 3.13; do
    [ -d "$RIG/python$version" ] || micromamba create -y -q -p "$RIG/python$version" -c conda-forge "python=$version" >&2
    echo "$RIG/python$version/bin/python"
  done
}

# install_and_check PYTHON URL: the commands run in `shop`, far from the sources.
install_and_check() {
  "$1" -m venv --clear venv
  exits 0 venv/bin/pip install "$2"
  exits 1 env -C shop ../venv/bin/dna-ci check --html ../report.html
  has refund-window
  has refund-window report.html
  exits 0 env -C shop ../venv/bin/dna-ci check --base HEAD
  rm report.html
  exits 2 env -C shop ../venv/bin/dna-ci serve --port 0
  has "dna-ci[serve]"

  exits 0 venv/bin/pip install "dna-ci[serve] @ $2"
  serve serve.log env -C shop ../venv/bin/dna-ci serve --port 0
  wait_for grep http://127.0.0.1 serve.log
  exits 0 curl -sfL "$(grep -m 1 http://127.0.0.1 serve.log)"
  has "<title>"
  stop_servers
  SERVERS=()
  rm serve.log
  ok "$(venv/bin/python --version) runs check and serve, from ${2%%:*} ${2##*/}"
}

step_install() {
  make_shop shop
  exits 0 python -m build --outdir wheel "$SRC"
  for python in $(pythons); do
    install_and_check "$python" "file://$(realpath wheel/*.whl)"
    install_and_check "$python" "git+file://localhost$SRC"
  done

  export PRE_COMMIT_HOME=$WORK/pre-commit
  cd shop || return
  jq -n --arg repo "$SRC" --arg rev "$(git -C "$SRC" rev-parse HEAD)" \
    '{repos: [{$repo, $rev, hooks: [{id: "dna-ci-validate"}]}]}' >.pre-commit-config.yaml
  exits 0 pre-commit install
  exits 0 commit . "Add the hook"
  has Passed
  rm "$SKILL"
  exits 1 commit . "Remove a skill that is in use"
  has unknown-skill
  ok "the pre-commit hook stops a commit that only deletes a skill"
}
