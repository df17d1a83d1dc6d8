"""Times live verdicts against a noisy model whose reply times vary: python -m benchmarks.live

The ideal is the sum of the times of the calls, over the concurrency.
This needs the test dependencies.
"""

import argparse
import asyncio
import json
import os
import random
import re
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from statistics import fmean, median
from typing import NamedTuple
from unittest import mock

from tabulate import tabulate

from benchmarks import timing
from benchmarks.simulate import dataset, one_to, typical
from dna_ci.comparison import settle
from tests.support import virtual
from tests.support.chance import by_chance, chancy_bar, chancy_suite, with_rates
from tests.support.live import CHANGE, LLM
from tests.support.model import Call, wrapped
from tests.support.project import Project

HEADINGS = ("Run", "Cases", "Concurrency", "Red", "Time", "Ratio", "Worst", "Calls", "Spare")
APP = {"type": "app"}


class Row(NamedTuple):
    name: str
    write: Callable
    before: list[float]
    after: list[float]
    command: tuple[str, ...] = ("check",)
    target: dict = LLM


class Timed(NamedTuple):
    seconds: float
    busy: float  # The sum of the times of the calls.
    calls: int
    needed: int | None  # The cache counts these, and it holds no reply of an app.
    code: int


def rows(size):
    rates, talks = typical(size), partial(chancy_suite, turns=3)
    broken, gate = one_to(0, rates), ("eval", "gate", "quality")
    met, missed = ((dataset(rate) * size)[:size] for rate in (0.85, 0.75))
    return [
        Row("Suite, unchanged", chancy_suite, rates, rates),
        Row("Suite, one case broken", chancy_suite, rates, broken),
        Row("Conversations, unchanged", talks, rates, rates),
        Row("Conversations, one broken", talks, rates, broken),
        Row("Gate, met", chancy_bar, met, met),
        Row("Gate, missed", chancy_bar, met, missed),
        Row("`eval gate`, missed", chancy_bar, missed, missed, gate),
        Row("`eval gate`, met in one round", chancy_bar, [1] * size, [1] * size, gate),
        Row("URL app, suite, unchanged", chancy_suite, rates, rates, target=APP),
        Row("URL app, suite, one broken", chancy_suite, rates, broken, target=APP),
        Row("URL app, conversations", talks, rates, rates, target=APP),
        Row("URL app, gate, met", chancy_bar, met, met, target=APP),
    ]


class Server:
    """A call that the client gives up counts for the time until then."""

    def __init__(self, seed, seconds):
        self._script, self._chance, self._seconds = by_chance(seed), random.Random(seed), seconds
        self.spans = []

    async def answer(self, reader, writer):
        with suppress(asyncio.IncompleteReadError, ConnectionError, asyncio.CancelledError):
            while head := await reader.readuntil(b"\r\n\r\n"):
                sent = await reader.readexactly(int(re.search(rb"(?i)length: (\d+)", head)[1]))
                call = Call(head.split()[1].decode(), {}, json.loads(sent))
                body = json.dumps(wrapped(call, self._script(call)).body)
                delay = self._seconds * self._chance.lognormvariate(0, virtual.SIGMA)
                self.spans.append((time.perf_counter(), delay))
                await asyncio.sleep(delay)
                writer.write(f"HTTP/1.1 200 OK\r\nContent-Length: {len(body)}\r\n\r\n".encode())
                writer.write(body.encode())
        writer.close()


def app_options(row, url):
    both = ("--target", f"app={url}/head", "--base-target", f"app={url}/base")
    return both if row.target == APP else ()


async def really(row, repo, words, seed, seconds):
    """A whole process with an empty cache. A second one counts the replies that were needed."""

    async def run():
        process = await asyncio.create_subprocess_exec(
            *(timing.DNA_CI, *words, "--cache", cache, *app_options(row, url)),
            cwd=repo.path,
            env={**timing.ENV, **virtual.ENV, "OPENAI_BASE_URL": url, "no_proxy": "127.0.0.1"},
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.DEVNULL,
        )
        return json.loads((await process.communicate())[0])["usage"], process.returncode

    model = Server(seed, seconds)
    async with await asyncio.start_server(model.answer, "127.0.0.1", 0, backlog=1024) as server:
        url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/v1"
        with tempfile.TemporaryDirectory() as cache:
            started = time.perf_counter()
            cold, code = await run()
            ended = time.perf_counter()
            busy = sum(min(delay, ended - start) for start, delay in model.spans)
            timed = Timed(ended - started, busy, len(model.spans), None, code)
            if row.target == APP:
                return timed
            warm, again = await run()
    was_cut_short = cold["calls"] >= int(words[words.index("--max-calls") + 1])
    if (warm["calls"] and not was_cut_short) or again != code:
        sys.exit(f"seed {seed}: {cold} and exit {code} were followed by {warm} and exit {again}")
    return timed._replace(needed=warm["cached"])


def virtually(row, repo, words, seed):
    """The time is in medians of a call, and the client itself takes none."""
    apps = app_options(row, virtual.ENV["OPENAI_BASE_URL"])
    with tempfile.TemporaryDirectory() as cache:
        with virtual.Clock(seed).running(virtual.by_number(seed)) as clock:
            code = repo.run(*words, "--cache", cache, *apps, env=virtual.ENV).code
        needed = None if apps else len(os.listdir(cache))
        return Timed(clock.now, clock.busy, clock.calls, needed, code)


def measured(row, repo, concurrency, args):
    budget = ("--max-calls", str(50 * len(row.before)))  # The default, for 100 cases.
    words = (*row.command, "--json", "--concurrency", str(concurrency), *budget)
    runs = [
        virtually(row, repo, words, seed)
        if args.virtual
        else asyncio.run(really(row, repo, words, seed, args.seconds))
        for seed in range(args.seed, args.seed + args.runs)
    ]
    if failed := [run.code for run in runs if run.code not in (0, 1, 23)]:
        sys.exit(f"{row.name} exited {failed[0]}")
    ratios = [run.seconds * concurrency / run.busy for run in runs]
    return (
        *(row.name, len(row.before), concurrency),
        f"{sum(run.code != 0 for run in runs)} of {len(runs)}",
        f"{fmean(run.seconds for run in runs):.1f}",
        *(f"{ratio:.2f}x" for ratio in (median(ratios), max(ratios))),
        f"{fmean(run.calls for run in runs):,.0f}",
        "–" if row.target == APP else f"{fmean(r.calls - r.needed for r in runs):,.0f}",
    )


def arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, nargs="+", default=[100])
    parser.add_argument("--concurrency", type=int, nargs="+", default=[32])
    parser.add_argument("--only", default="", help="the runs whose names hold this")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--seed", type=int, default=1000)
    parser.add_argument("--seconds", type=float, default=0.5, help="the median time of a call")
    parser.add_argument("--virtual", action="store_true", help="use a virtual clock")
    parser.add_argument("--in-turn", action="store_true", help="with --virtual, draw nothing ahead")
    return parser.parse_args()


def main():
    args, table = arguments(), []
    for who in ("AUTHOR", "COMMITTER"):
        os.environ.update({f"GIT_{who}_NAME": "dev", f"GIT_{who}_EMAIL": "dev@example.com"})
    least = sys.maxsize if args.in_turn else settle.LEAST_TO_DRAW_AHEAD
    for row in (row for size in args.cases for row in rows(size) if args.only in row.name):
        with (
            tempfile.TemporaryDirectory() as folder,
            mock.patch.object(settle, "LEAST_TO_DRAW_AHEAD", least),
        ):
            repo = row.write(Project(Path(folder)).init(), row.before, row.target)
            repo.commit()
            with_rates(repo.branch(), row.after, CHANGE)
            table += (measured(row, repo, concurrency, args) for concurrency in args.concurrency)
    print(tabulate(table, HEADINGS, "github", disable_numparse=True))


if __name__ == "__main__":
    main()
