"""Times every page of `dna-ci serve`, with 10,000 items and 10,000 entries in the ledger.

python -m benchmarks.dashboard [--size 10000] [--forms csv yaml] [--rounds 3]

The pages are found by following links and search forms. It exits 1 if one takes over a second.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from html.parser import HTMLParser
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from urllib.parse import parse_qsl, urldefrag, urlencode, urljoin, urlsplit

import requests
from tabulate import tabulate

from benchmarks import dataset, shapes
from benchmarks.timing import DNA_CI, ENV, cli, once
from dna_ci.files.repository import Repository
from dna_ci.ledger.entry import Draft, Entry
from dna_ci.ledger.store import Ledger
from dna_ci.redaction import Redactor

LIMIT_SECONDS = 1.0
AT_THE_START = "/ (the moment that the server starts)"
CLERK = ".dna/bench/clerk.yaml"


def build(folder: Path, form: str, size: int) -> Path:
    """The newest run, refusal and publish, and the two kept runs, each have all the items."""
    small = dataset.make(folder / "small", form, 20)
    large = dataset.make(folder / "large", form, size)
    make_history(shapes.edit(small, CLERK, "Caps", "Bounds"))  # A version to roll back to.
    with ledger_of(small) as past, ledger_of(large) as ledger:
        drafts = [again(entry, past) for entry in past.entries()]
        ledger.append(*islice(cycle(drafts), size - len(drafts)))
    make_history(large)
    once(cli(large, "experiment run quality"))
    once(cli(shapes.edit(large, CLERK, "19,000", "many"), "experiment run quality"))
    once(cli(large, "dataset add goldens --input Hello --tag new --draft"))
    return large


def make_history(folder: Path) -> None:
    once(cli(folder, "agent bar clerk quality"))
    shapes.commit(shapes.edit(folder, CLERK, "20,000", "unlimited"))
    once(cli(folder, "agent publish clerk", exit_code=23))
    shapes.commit(shapes.edit(folder, CLERK, "unlimited", "20,000"))
    once(cli(folder, "check --record"))
    once(cli(folder, "agent publish clerk"))


def again(entry: Entry, ledger: Ledger) -> Draft:
    attached = {name: ledger.attachment(entry, name) for name in entry.attachments}
    who = entry.actor, entry.scope, entry.agent, entry.commit
    return Draft(entry.action, *who, entry.data, tuple(entry.keys), attached)


@contextmanager
def ledger_of(folder: Path) -> Iterator[Ledger]:
    repository = Repository(str(folder), os.environ)
    yield Ledger(repository, Redactor())
    repository.close()


class Links(HTMLParser):
    """The addresses that a page leads to. A search form leads to a search for one word."""

    def __init__(self, text: str) -> None:
        super().__init__()
        self.found: list[str] = []
        self._form: tuple[str, dict[str, str]] | None = None
        self._select = ""
        self.feed(text)

    def handle_starttag(self, tag: str, attributes: list) -> None:
        given = dict(attributes)
        if tag == "a" and given.get("href"):
            self.found.append(given["href"])
        elif tag == "form" and given.get("method", "get") == "get":
            self._form = given.get("action", ""), {}
        elif tag == "select":
            self._select = given.get("name", "")
        elif self._form and tag == "option":
            self._form[1].setdefault(self._select, given.get("value", ""))
        elif self._form and tag == "input" and "name" in given:
            self._form[1][given["name"]] = given.get("value") or "7" * (given["name"] == "q")

    def handle_endtag(self, tag: str) -> None:
        if tag == "form" and self._form:
            self.found.append(f"{self._form[0]}?{urlencode(self._form[1])}")
            self._form = None


def kind_of(url: str, root: str) -> str:
    """Addresses that differ only in their values, or in a filter, are one kind of page."""
    parts = urlsplit(url.removeprefix(root))
    keys = {key for key, _ in parse_qsl(parts.query)}
    return re.sub(r"\d+", "N", f"/{parts.path}") + (
        " (search)" if "q" in keys else " (page)" if "page" in keys else ""
    )


def fetch(url: str) -> tuple[float, str]:
    started = time.perf_counter()
    answer = requests.get(url)
    seconds = time.perf_counter() - started
    answer.raise_for_status()
    return seconds, answer.text


def crawl(root: str, rounds: int, each_kind: int = 4) -> dict[str, list[float]]:
    """For each kind of page, the seconds of each answer to its first few addresses."""
    times = {AT_THE_START: [fetch(root)[0]]}
    waiting, known = [root], {root}
    for url in waiting:
        if len(found := times.setdefault(kind_of(url, root), [])) < each_kind * rounds:
            answers = [fetch(url) for _ in range(rounds)]
            found += (seconds for seconds, _ in answers)
            links = (urldefrag(urljoin(url, href)).url for href in Links(answers[0][1]).found)
            new = dict.fromkeys(link for link in links if link.startswith(root))
            waiting += (link for link in new if link not in known)
            known.update(new)
    return times


@contextmanager
def serving(folder: Path) -> Iterator[str]:
    output = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
    with subprocess.Popen([DNA_CI, "serve"], cwd=folder, env=ENV, **output) as server:
        try:
            yield server.stdout.readline().strip()
        finally:
            server.terminate()


def cell(seconds: list[float]) -> str:
    return f"{median(seconds) * 1000:,.0f} / {max(seconds) * 1000:,.0f}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=10_000)
    parser.add_argument("--forms", nargs="+", choices=dataset.SIZES, default=["csv", "yaml"])
    parser.add_argument("--rounds", type=int, default=3)
    args, columns = parser.parse_args(), []
    for form in args.forms:
        with tempfile.TemporaryDirectory() as scratch:
            ENV["XDG_CACHE_HOME"] = scratch
            with serving(build(Path(scratch), form, args.size)) as root:
                columns.append(crawl(root, args.rounds))
    kinds = sorted(columns[0])
    rows = [[f"`{kind}`", *(cell(times[kind]) for times in columns)] for kind in kinds]
    header = ["Page", *(f"{form} (ms, median / slowest)" for form in args.forms)]
    print(tabulate(rows, header, "github", disable_numparse=True))
    slow = [kind for kind in kinds if any(max(times[kind]) > LIMIT_SECONDS for times in columns)]
    print(f"\nOver a second: {', '.join(slow) or 'none'}")
    return int(bool(slow))


if __name__ == "__main__":
    sys.exit(main())
