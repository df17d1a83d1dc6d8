"""The composite step on a new runner, beside the same step with `python -m venv` and pip."""

import os
import shutil
import sys
from pathlib import Path

from benchmarks.timing import ROOT, Command, side_by_side

# A folder for each run, so that none is timed while it deletes another's.
COLD = """export RUNNER_TEMP="$(mktemp -d "$ACTION-XXXXXX")" &&
cp -R "$ACTION" "$RUNNER_TEMP/action" &&
export GITHUB_ACTION_PATH="$RUNNER_TEMP/action/composite" GITHUB_OUTPUT="$RUNNER_TEMP/output" &&
"""
WITH_PIP = """python3 -I -m venv "$RUNNER_TEMP/venv" &&
"$RUNNER_TEMP/venv/bin/python" -I -m pip install --quiet --disable-pip-version-check \
  --require-hashes --only-binary=:all: -r "$GITHUB_ACTION_PATH/../requirements.txt" &&
"$RUNNER_TEMP/venv/bin/python" -I "$GITHUB_ACTION_PATH/../entrypoint.py"
"""
AS_SHIPPED = 'bash "$GITHUB_ACTION_PATH/run.sh"'


def table(folder: Path, scratch: Path, rounds: int) -> tuple[list[str], list[list[object]]]:
    """Each run starts with no download and no bytecode, and checks the repository in `folder`."""
    action = scratch / "action"
    for name in ("composite", "dna_ci"):
        shutil.copytree(ROOT / name, action / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("entrypoint.py", "requirements.txt"):
        shutil.copy(ROOT / name, action)
    env = {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "ACTION": str(action),
        "PIP_NO_CACHE_DIR": "1",
    }
    commands = [
        Command(("bash", "-c", COLD + script), folder, tuple(env.items()))
        for script in (WITH_PIP, AS_SHIPPED)
    ]
    pip, ours = side_by_side(commands, rounds)
    row = [pip.ms, f"{ours.ms} ({pip.seconds / ours.seconds:.1f}x)"]
    return ["A venv with pip (ms)", "`composite/run.sh` (ms)"], [row]
