"""Times whole processes, taking turns so that a busy moment slows every one of them alike."""

import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import median

ROOT = Path(__file__).resolve().parents[1]
DNA_CI = str(Path(sys.executable).with_name("dna-ci"))
ENV = {k: v for k, v in os.environ.items() if not k.startswith(("GITHUB_", "DNA_", "INPUT_"))}
# Both tools are timed with their bytecode compiled, as they are once installed.
ENV.pop("PYTHONDONTWRITEBYTECODE", None)


@dataclass(frozen=True)
class Command:
    words: tuple[str, ...]
    folder: Path
    env: tuple[tuple[str, str], ...] = ()
    exit_code: int = 0


@dataclass(frozen=True)
class Timing:
    seconds: float
    megabytes: float
    cpu_seconds: float

    @property
    def ms(self) -> str:
        return f"{self.seconds * 1000:,.0f}"


def cli(folder: Path, words: str, exit_code: int = 0) -> Command:
    return Command((DNA_CI, *words.split()), folder, exit_code=exit_code)


def action(folder: Path, words: str, exit_code: int = 0) -> Command:
    program = (sys.executable, "-I", str(ROOT / "entrypoint.py"))
    return Command(program, folder, (("INPUT_COMMAND", words),), exit_code)


def library(folder: Path, scope: str = "bench") -> Command:
    run = f"run_suite(Kernel(), {scope!r}, 'all')['spec']"
    code = f"from dna_ci import Kernel, run_suite; s = {run}; assert s['passed'] == s['total']"
    return Command((sys.executable, "-I", "-c", code), folder)


def once(command: Command) -> Timing:
    started = time.perf_counter()
    process = subprocess.Popen(
        command.words,
        cwd=command.folder,
        env={**ENV, **dict(command.env)},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - started
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != command.exit_code:
        sys.exit(f"{command} exited {process.returncode}")
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return Timing(seconds, megabytes, usage.ru_utime + usage.ru_stime)


def side_by_side(commands: list[Command], rounds: int) -> list[Timing]:
    """The median of each command, after one round that warms the file cache."""
    runs = [[once(command) for command in commands] for _ in range(rounds + 1)][1:]
    return [
        Timing(
            median(run.seconds for run in each),
            max(run.megabytes for run in each),
            median(run.cpu_seconds for run in each),
        )
        for each in zip(*runs, strict=True)
    ]
