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

# Every Python here runs with -I, or a venv.py or pip.py in the checkout would be run instead.
find_python() {
  for name in python3 python python3.13 python3.12 python3.11; do
    if "$name" -I -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
      echo "$name"
      return
    fi
  done
  return 1
}

if ! cmp -s "$project/requirements.txt" "$venv/requirements.txt"; then
  host=$(find_python) || stop "Python 3.11 or newer is not on PATH. Add actions/setup-python before this step."
  "$host" -I -m venv --clear "$venv" || stop "Python could not make a venv. On Debian and Ubuntu, install python3-venv."
  "$python" -I -m pip install --quiet --disable-pip-version-check --require-hashes --only-binary=:all: \
    -r "$project/requirements.txt" || stop "pip could not install the dependencies. Its message is above."
  cp "$project/requirements.txt" "$venv/"
fi

exec "$python" -I "$project/entrypoint.py"
