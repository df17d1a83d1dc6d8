"""Runs rows of the simulation through the CLI, against a noisy model on loopback.

python -m benchmarks.simulate_cli. It needs the test dependencies.
"""

import argparse
import os
import tempfile
from pathlib import Path

from tabulate import tabulate

from benchmarks import simulate
from tests.support.chance import by_chance, chancy_bar, chancy_suite, with_rates
from tests.support.model import Model
from tests.support.project import Project

LLM = {"type": "llm", "model": "mini"}
ROWS = (
    ("The base", "Typical, 10", "None"),
    ("The base", "Typical, 10", "One case to 50%"),
    ("A record", "Typical, 10", "None"),
    ("A record", "Reliable, 5", "One case to 20%"),
    ("A gate in check", "50 items", "None, at 0.85"),
    ("A gate in check", "50 items", "0.85 to 0.75"),
    ("A gate in a publish", "50 items", "True rate 0.85"),
    ("A gate in a publish", "50 items", "True rate 0.75"),
)


def row_named(name):
    return next(row for row in simulate.rows() if row[:3] == name)


def run_once(row, repo, model, seed):
    """Whether the command that a row stands for is red in a new repository, and its calls."""
    before, after = row.run.args
    model.script, options = by_chance(seed), ["--no-cache", "--json"]
    if row.against == "A record":
        options += ["--target", f"app={model.url}/app"]
        chancy_suite(repo, before, {"type": "app"}).commit()
        repo.run("check", "--record", *options, env=model.env)
    else:
        (chancy_suite if row.against == "The base" else chancy_bar)(repo, before, LLM).commit()
    with_rates(repo.branch(), after, "Be brief.")
    command = ("agent", "publish", "clerk") if "publish" in row.against else ("check",)
    run = repo.run(*command, *options, env=model.env)
    assert run.code in (0, 1, 23), run.out + run.err
    return run.code != 0, run.json["usage"]["calls"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=40)
    trials, table = parser.parse_args().trials, []
    for who in ("AUTHOR", "COMMITTER"):
        os.environ.update({f"GIT_{who}_NAME": "dev", f"GIT_{who}_EMAIL": "dev@example.com"})
    with Model() as model, tempfile.TemporaryDirectory() as folder:
        for at, row in enumerate(map(row_named, ROWS)):
            repos = (Project(Path(folder, f"{at}-{seed}")).init() for seed in range(trials))
            runs = [run_once(row, repo, model, seed) for seed, repo in enumerate(repos)]
            red, calls = (sum(column) for column in zip(*runs, strict=True))
            simulated = "{:.1%} at {:.0f}".format(*simulate.measure(row, 2000))
            table.append((*row[:3], f"{red} of {trials} at {calls / trials:.0f}", simulated))
            model.calls.clear()
    print(tabulate(table, ("Against", "Cases", "Change", "Red at calls", "Simulated"), "github"))


if __name__ == "__main__":
    main()
