"""Times appending to the ledger and reading it, when it is short and when it is long.

python benchmarks/ledger.py [--sizes 10 10000] [--runs 9]
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from tabulate import tabulate

from dna_ci.files.repository import Repository
from dna_ci.ledger import layout
from dna_ci.ledger.branch import REF, commit_stream
from dna_ci.ledger.entry import Draft
from dna_ci.ledger.store import Ledger
from dna_ci.redaction import Redactor


def git(folder, *args, stdin=None):
    subprocess.run(["git", "-C", folder, *args], input=stdin, check=True)


def draft(number):
    """Fifty agents take turns, and every tenth entry stores a prompt that is new."""
    agent = f"agent-{number % 50}"
    prompt = f"Revision {number // 10}. " + "Answer from the documentation alone. " * 100
    data = {"version": f"{number:064x}", "reason": "a sentence that a person wrote " * 8}
    return Draft("note", "dev", "shop", agent, f"{number:040x}", data, (agent,), {"prompt": prompt})


def history(size):
    """One commit an entry, as appends leave them."""
    head, files = layout.Pointer(), {}
    for number in range(size):
        page = files.get(layout.page_path(number + 1), b"")
        [entry], files = layout.extend(head, page, [draft(number)], "0")
        head = layout.Pointer(entry.number, entry.hash)
        yield commit_stream(REF, files, layout.commit_message([entry]), None)


def build(folder, size, remote):
    clone = folder / "clone"
    holder = folder / "origin.git" if remote else clone
    git(folder, "init", "-q", clone)
    if remote:
        git(folder, "init", "-q", "--bare", holder)
        git(clone, "remote", "add", "origin", holder.as_uri())
    git(holder, "fast-import", "--quiet", stdin=b"".join(history(size)))
    git(holder, "gc", "--quiet")
    return clone


def opened(clone, use):
    repository = Repository(str(clone), os.environ)
    use(Ledger(repository, Redactor()))
    repository.close()


def audit(clone, *options):
    command = [sys.executable, "-m", "dna_ci", "audit", *options]
    subprocess.run(command, cwd=clone, check=True, stdout=subprocess.DEVNULL)


def milliseconds(action, runs):
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return round(median(times) * 1000)


def measure(size, remote, runs):
    with tempfile.TemporaryDirectory() as folder:
        clone = build(Path(folder), size, remote)
        actions = (
            lambda: opened(clone, lambda ledger: ledger.append(draft(size))),
            lambda: opened(clone, lambda ledger: ledger.latest("agent-3")),
            lambda: audit(clone),
            lambda: audit(clone, "--verify"),
        )
        return [milliseconds(action, runs) for action in actions]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[10, 10_000])
    parser.add_argument("--runs", type=int, default=9)
    args = parser.parse_args()
    rows = [
        ["origin" if remote else "local", size, *measure(size, remote, args.runs)]
        for remote in (False, True)
        for size in args.sizes
    ]
    timed = ("Append", "Look up", "`audit`", "`audit --verify`")
    print(tabulate(rows, ["Branch", "Entries", *(f"{name} (ms)" for name in timed)], "github"))


if __name__ == "__main__":
    main()
