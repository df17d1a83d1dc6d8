#!/usr/bin/env python3
"""Compare dna-ci's prompts with DNA's own on seeded random scopes. Not run in CI.

    python -m scripts.differential --oracle PYTHON [--scopes 500] [--seed 0] [--keep DIR]

PYTHON is an interpreter that has dna-sdk 0.80.0. Exits 1 if any prompt differs.
"""

from __future__ import annotations

import argparse
import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from dna_ci.files.folder import Folder
from dna_ci.files.tree import Tree
from dna_ci.sources.dna.compose.composer import ComposeError, Composer
from dna_ci.sources.dna.folder import DnaFolder
from dna_ci.sources.dna.parser import Parser
from scripts.random_scopes import NAMES, TENANT, random_scope

QUESTIONS = [
    {"scope": "s", "agent": agent, "tenant": tenant}
    for tenant in (None, TENANT)
    for agent in (None, *NAMES)
]


def write_case(case: Path, seed: int) -> Path:
    for path, data in random_scope(seed).items():
        (case / path).parent.mkdir(parents=True, exist_ok=True)
        (case / path).write_bytes(data)
    (case / "expected.json").write_text(json.dumps({"prompts": QUESTIONS}))
    return case


def differences(case: Path, rows: list[dict[str, str]]) -> Iterator[str]:
    composer = Composer(DnaFolder(Tree(Folder(case)), ".dna", Parser()))
    for row in rows:
        try:
            ours = {"prompt": composer.prompt(row["scope"], row["agent"], row["tenant"]).text}
        except ComposeError as error:
            # A scope that does not load fails in DNA with whatever exception comes first.
            ours = {"error": row.get("error", "") if error.name == "LoadError" else error.name}
        theirs = {key: row[key] for key in ("prompt", "error") if key in row}
        if ours != theirs:
            question = f"seed {case.name}, agent {row['agent']}, tenant {row['tenant']}"
            yield f"{question}\n  DNA:    {theirs}\n  dna-ci: {ours}"


def compare(root: Path, oracle: str, seeds: range) -> int:
    cases = [write_case(root / str(seed), seed) for seed in seeds]
    command = [oracle, "-B", str(Path(__file__).with_name("record_prompts.py")), "record", *cases]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"the oracle failed:\n{done.stderr[-2000:]}")
    answers = {c: json.loads((c / "expected.json").read_bytes())["prompts"] for c in cases}
    found = [text for case, rows in answers.items() for text in differences(case, rows)]
    rows = [row for case in cases for row in answers[case]]
    composed = sum("prompt" in row for row in rows)
    totals = f"{len(cases)} scopes, {composed} prompts, {len(rows) - composed} errors"
    print(*found, f"{totals}: {len(found)} differences", sep="\n")
    return 1 if found else 0


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--oracle", required=True, metavar="PYTHON")
    parser.add_argument("--scopes", type=int, default=500)
    parser.add_argument("--seed", type=int, default=0, help="the first scope's")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="leave the scopes in a new folder")
    args = parser.parse_args()
    seeds = range(args.seed, args.seed + args.scopes)
    with tempfile.TemporaryDirectory() as scratch:
        return compare(args.keep or Path(scratch), args.oracle, seeds)


if __name__ == "__main__":
    sys.exit(main())
