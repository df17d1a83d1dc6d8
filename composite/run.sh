#!/usr/bin/env bash
# Runs the action in a venv of its own, which later steps of the same job reuse.
set -euo pipefail

project=$GITHUB_ACTION_PATH/..
venv=$RUNNER_TEMP/dna-ci-venv
python=$venv/bin/python
if [ "${RUNNER_OS:-}" = Windows ]; then
  python=$venv/Scripts/python.exe
  # Otherwise Windows looks in the checkout first for the program of a command: target.
  export NoDefaultCurrentDirectoryInExePath=1
fi

# stop MESSAGE: ends the step as dna-ci does when it cannot decide.
stop() {
  echo "::error title=dna-ci::$1"
  printf 'verdict=undecided\nexit_code=3\n' >>"$GITHUB_OUTPUT"
  exit 3
}

# Every Python here runs with -I, so that no module of the checkout is imported. The search runs
# elsewhere, since a version manager would let a file of the checkout choose the program.
find_python() {
  cd "$RUNNER_TEMP" || return
  for name in python3 python python3.13 python3.12 python3.11; do
    "$name" -I -c 'import sys; assert sys.version_info >= (3, 11); sys.stdout.write(sys.executable)' 2>/dev/null && return
  done
  return 1
}

if ! cmp -s "$project/requirements.txt" "$venv/requirements.txt"; then
  host=$(find_python) || stop "Python 3.11 or newer is not on PATH. Add actions/setup-python before this step."
  "$host" -I "$GITHUB_ACTION_PATH/install.py" "$venv" "$python" || case $? in
    10) stop "Python could not make a venv. On Debian and Ubuntu, install python3-venv." ;;
    *) stop "pip could not install the dependencies. Its message is above." ;;
  esac
  cp "$project/requirements.txt" "$venv/"
fi

# action.yml restores this folder before the step, and saves it afterwards.
export DNA_CI_KEPT_CACHE=$RUNNER_TEMP/dna-ci-replies
exec "$python" -I "$project/entrypoint.py"
