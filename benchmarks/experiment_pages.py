"""Times the Experiments pages of `dna-ci serve`, with 10,000 items and 10,000 ledger entries.

python -m benchmarks.experiment_pages [FOLDER]

The target is a Python function, so that no model's speed is in the figures. With a FOLDER, the
repository is kept there and used again.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import requests
from tabulate import tabulate

from benchmarks import dataset, ledger

SIZE = 10_000
AT = "scope=.dna/bench&name=quality"
PAGES = (
    "",
    "new",
    f"show?{AT}",
    f"run?{AT}&run=1",
    f"run?{AT}&run=1&q=limit+77&outcome=failed",
    f"run?{AT}&run=1&page=200",
    f"run?{AT}&run=ledger-{SIZE + 1}",
    f"compare?{AT}",
    f"compare?{AT}&q=limit+77",
    f"recorded?entry={SIZE + 1}",
)
APP = """class App:
    def run(self, target, case, **_):
        return "You can export 2,000 rows. " + "That is what the documentation says. " * 10
"""
DNA_CI = (sys.executable, "-m", "dna_ci")
LIVE = ("--target", "app=python:app:App", "--max-calls", "1000000")


def seconds(folder: Path, words: str) -> float:
    began = time.perf_counter()
    done = subprocess.run([*DNA_CI, *words.split(), *LIVE], cwd=folder, capture_output=True)
    assert done.returncode in (0, 23), done.stderr
    return time.perf_counter() - began


def build(folder: Path) -> None:
    dataset.make(folder, "csv", SIZE)
    spec = {"dataset": "goldens", "target": {"type": "app"}}
    spec |= {"evaluators": [{"type": "reference_match"}]}
    gate = {"metric": "pass_rate", "threshold": 0.01}
    dataset.write(folder / ".dna" / "bench", "Experiment", "quality", gate=gate, **spec)
    (folder / "app.py").write_text(APP)
    ledger.git(folder, "checkout", "-q", "-B", "main")
    ledger.git(folder, "add", "-A")
    ledger.git(
        folder,
        "-c",
        "user.name=dev",
        "-c",
        "user.email=dev@example.invalid",
        "commit",
        "-qm",
        "Add the app",
    )
    ledger.git(folder, "fast-import", "--quiet", stdin=b"".join(ledger.history(SIZE)))
    for words in ("check --record", "experiment run quality", "experiment run quality"):
        seconds(folder, words)


def milliseconds(url: str) -> float:
    began = time.perf_counter()
    requests.get(url).raise_for_status()
    return (time.perf_counter() - began) * 1000


def main(folder: Path) -> None:
    if not (folder / ".git").exists():
        build(folder)
    with subprocess.Popen(
        [*DNA_CI, "serve"], cwd=folder, stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            assert server.stdout
            root = server.stdout.readline().strip()
            times = [
                [milliseconds(f"{root}experiments/{page}") for _ in range(6)] for page in PAGES
            ]
        finally:
            server.terminate()
    rows = [
        (page or "index", own[0], median(own[1:])) for page, own in zip(PAGES, times, strict=True)
    ]
    print(tabulate(rows, ("Page", "First (ms)", "Median of 5 (ms)"), "github", floatfmt=".0f"))
    print(f"eval gate --last: {seconds(folder, 'eval gate quality --last'):.1f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1] if sys.argv[1:] else scratch))
