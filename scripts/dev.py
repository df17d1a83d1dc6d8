"""Set up `.venv` when it is missing or out of date, then run a task in it.

usage: python3 scripts/dev.py demo|serve|test|lint|bench [ARGUMENTS]
"""

import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")

# For each task, what to install and the Python commands to run.
TASKS = {
    "demo": (".", ["examples/demo.py"]),
    "serve": (".[serve]", ["examples/dashboard_demo.py"]),
    "test": (".[test]", ["-m pytest -n auto"]),
    "lint": (".[lint]", ["-m ruff check .", "-m ruff format --check .", "-m mypy"]),
    "bench": (".[test]", ["-m benchmarks.run"]),
}


def run(*command: object) -> None:
    with subprocess.Popen([str(word) for word in command], cwd=ROOT) as process:
        while process.returncode is None:
            with suppress(KeyboardInterrupt):  # The task gets Ctrl-C too, and tidies up.
                process.wait()
    if process.returncode:
        sys.exit(process.returncode)


def install(requirement: str) -> None:
    stamp = VENV / f"installed{requirement}"
    wanted = (ROOT / "pyproject.toml").read_bytes()
    if not (stamp.exists() and stamp.read_bytes() == wanted):
        print(f"Installing {requirement} into {VENV}", flush=True)
        run(sys.executable, "-m", "venv", VENV)
        run(PYTHON, "-m", "pip", "install", "--quiet", "--editable", requirement)
        stamp.write_bytes(wanted)


def main() -> None:
    if len(sys.argv) < 2 or sys.argv[1] not in TASKS:
        sys.exit(__doc__)
    requirement, commands = TASKS[sys.argv[1]]
    install(requirement)
    for command in commands:
        run(PYTHON, *command.split(), *sys.argv[2:])


if __name__ == "__main__":
    main()
