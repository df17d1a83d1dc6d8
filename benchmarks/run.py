"""Times dna-ci beside `dna eval run`, and then on its own, and prints Markdown tables."""

import argparse
import os
import platform
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from tabulate import tabulate

from benchmarks import composite, shapes
from benchmarks.timing import ROOT, Command, action, cli, library, side_by_side

DNA = "dna-cli==0.80.0"
EVAL = "eval run all --scope bench"
CHECK = "check --json"
SIZES = {2: (1, 3), 100: (10, 20), 1000: (50, 100)}  # Cases: agents and skills.
COMMANDS = (EVAL, "validate", "prompt --scope bench", "check", "diff", "coverage")


def install_dna(python: str) -> str:
    venv = ROOT / ".rig" / "dna"
    if not (venv / "bin/dna").exists():
        if subprocess.run(f"{python} -V", shell=True, capture_output=True).returncode:
            sys.exit(f"{DNA} needs Python 3.12: give its path with --python")
        subprocess.run([python, "-m", "venv", venv], check=True)
        subprocess.run([venv / "bin/pip", "install", "--quiet", DNA], check=True)
    return str(venv / "bin/dna")


def show(title: str, header: list[str], rows: list[list[object]]) -> None:
    print(f"\n### {title}\n\n{tabulate(rows, header, 'github', disable_numparse=True)}", flush=True)


def changed(folder: Path) -> Path:
    """A second commit that rewords one agent and breaks no case."""
    shapes.commit(folder)
    agents = folder / shapes.SCOPE / "agents"
    if (agents / "agent-0000/AGENT.md").exists():
        shapes.edit(agents, "agent-0000/AGENT.md", "Section 1000.", "Part 1000.")
    elif (agents / "agent-0001.yaml").exists():
        shapes.edit(agents, "agent-0001.yaml", " assistant.", " assistant!")
    return shapes.commit(folder, "change")


def beside_dna(scratch: Path, args: argparse.Namespace) -> None:
    dna, rows = args.dna or install_dna(args.python), []
    for cases, size in SIZES.items():
        folder = changed(shapes.plain(scratch / f"dna-{cases}", args.seed, cases, *size))
        ours = [cli(folder, EVAL), action(folder, EVAL), library(folder), cli(folder, CHECK)]
        theirs, *times = side_by_side([Command((dna, *EVAL.split()), folder), *ours], args.rounds)
        cells = [f"{each.ms} ({theirs.seconds / each.seconds:.1f}x)" for each in times]
        rows.append([f"{cases:,}", theirs.ms, *cells])
    header = ["Cases", "`dna eval run`", "`eval run`", "`entrypoint.py`", "Library", f"`{CHECK}`"]
    show("Beside DNA (ms)", header, rows)


def scale(scratch: Path, args: argparse.Namespace) -> None:
    small, large = (
        changed(shapes.plain(scratch / f"scale-{cases}", args.seed, cases, 50, 100))
        for cases in (1000, 10_000)
    )
    rows = []
    for words in (EVAL, "check"):
        one, ten = side_by_side([cli(small, words), cli(large, words)], args.rounds)
        growth = f"{ten.seconds / one.seconds:.1f}x"
        rows.append([f"`{words.split(' all')[0]}`", one.ms, ten.ms, growth, f"{ten.megabytes:.0f}"])
    show("Scale", ["Command", "1,000 cases (ms)", "10,000 (ms)", "Growth", "Peak MB"], rows)


def review(scratch: Path, args: argparse.Namespace) -> None:
    same = shapes.commit(shapes.commit(shapes.shared_skill(scratch / "same", args.seed)), "change")
    edited = shutil.copytree(same, scratch / "edited")
    shapes.commit(shapes.edit(edited, shapes.SHARED_SKILL, "4 hours", "8 hours"), "change")
    runs = {
        "`check`, no edit": cli(same, "check"),
        "`check`, a skill edited that every agent uses": cli(edited, "check"),
        "`coverage`": cli(same, "coverage"),
    }
    times = side_by_side([*runs.values()], args.rounds)
    ratios = [f"{each.seconds / times[0].seconds:.2f}x" for each in times]
    rows = [[*row] for row in zip(runs, (each.ms for each in times), ratios, strict=True)]
    show("50 agents and 1,000 cases", ["Run", "ms", "Against no edit"], rows)


def other_shapes(scratch: Path, args: argparse.Namespace) -> None:
    makers = {
        "20 cases": lambda folder, seed: shapes.plain(folder, seed, 20, 5, 10),
        "200 tenants, 20 agents": shapes.many_tenants,
        "15 ancestors, 320 skills": shapes.deep_inheritance,
        "One prompt of 5 MB": shapes.huge_prompt,
        "20 cases among 100,000 files": shapes.monorepo,
    }
    rows = []
    for number, (name, make) in enumerate(makers.items()):
        folder = changed(make(scratch / f"shape-{number}", args.seed))
        runs = [way(folder, words) for words in COMMANDS for way in (cli, action)]
        *times, through_library = side_by_side([*runs, library(folder)], min(args.rounds, 3))
        pairs = zip(times[::2], times[1::2], strict=True)
        rows.append([name, *(f"{a.ms} / {b.ms}" for a, b in pairs), through_library.ms])
    names = [f"`{words.split(' all')[0].split(' --')[0]}`" for words in COMMANDS]
    show("Other shapes (ms, CLI / `entrypoint.py`)", ["Shape", *names, "`run_suite`"], rows)


def cold_step(scratch: Path, args: argparse.Namespace) -> None:
    folder = changed(shapes.plain(scratch / "repository", args.seed, 20, 5, 10))
    show("A cold composite step", *composite.table(folder, scratch, min(args.rounds, 5)))


def script(title: str, name: str) -> object:
    def part(*_: object) -> None:
        print(f"\n### {title}\n", flush=True)
        subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], cwd=ROOT, check=True)

    return part


PARTS = {
    "dna": beside_dna,
    "scale": scale,
    "review": review,
    "shapes": other_shapes,
    "features": script("Suite files", "features"),
    "composite": cold_step,
    "live": script("Live calls", "live"),
    "dataset": script("A large dataset", "dataset"),
    "ledger": script("The ledger", "ledger"),
    "html": script("The HTML report", "html_report"),
    "dashboard": script("The dashboard", "dashboard"),
    "simulate": script("The sequential rule", "simulate"),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument(
        "--python",
        default=sys.executable if sys.version_info >= (3, 12) else "python3.12",
        help=f"the interpreter for {DNA}",
    )
    parser.add_argument("--dna", help="a `dna` program that is already installed")
    args = parser.parse_args()
    machine = f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores"
    print(f"{machine}, Python {platform.python_version()}, seed {args.seed}")
    for name in args.only:
        with tempfile.TemporaryDirectory() as scratch:
            PARTS[name](Path(scratch), args)


if __name__ == "__main__":
    main()
