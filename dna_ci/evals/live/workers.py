"""Threads that never hold up an exit, which those of `concurrent.futures` would."""

import time
from collections import deque
from collections.abc import Callable, Sequence
from queue import Empty, SimpleQueue
from threading import Event, Thread
from typing import TypeVar

from dna_ci.errors import Undecided

T = TypeVar("T")
R = TypeVar("R")

# After Ctrl-C, replies that are about to arrive have been paid for and are worth a short wait.
_GRACE_SECONDS = 0.7


class TimedOut(Undecided):
    def __init__(self, who: str, seconds: float) -> None:
        super().__init__(f"{who} gave no answer within {seconds:g} s", "raise --timeout")


def each(
    work: Callable[[T], R],
    items: Sequence[T],
    concurrency: int,
    stop: Event,
    report: Callable[[int], None],
) -> list[R]:
    """The results in order. `report` is told now and then how many are done."""
    waiting = deque(enumerate(items))
    results: dict[int, R] = {}
    crashes: list[BaseException] = []

    def drain() -> None:
        while not (stop.is_set() or crashes):
            try:
                place, item = waiting.popleft()
            except IndexError:
                return
            try:
                results[place] = work(item)
            except BaseException as crash:
                crashes.append(crash)

    threads = [Thread(target=drain, daemon=True) for _ in range(min(concurrency, len(items)))]
    _run_to_end(threads, stop, lambda: report(len(results)))
    if crashes:
        raise crashes[0]
    return [results[place] for place in range(len(items))]


def _run_to_end(threads: Sequence[Thread], stop: Event, tick: Callable[[], None]) -> None:
    try:
        for thread in threads:
            thread.start()
        for thread in threads:
            while thread.is_alive():
                thread.join(0.1)
                tick()
    except KeyboardInterrupt:
        stop.set()
        deadline = time.monotonic() + _GRACE_SECONDS
        for thread in filter(Thread.is_alive, threads):
            thread.join(max(0, deadline - time.monotonic()))
        raise


def within(seconds: float, who: str, work: Callable[[], R]) -> R:
    """Gives up on work that overruns. A socket's own timeout starts anew with every byte."""
    done: SimpleQueue[tuple[R] | BaseException] = SimpleQueue()

    def run() -> None:
        try:
            done.put((work(),))
        except BaseException as error:
            done.put(error)

    Thread(target=run, daemon=True).start()
    try:
        result = done.get(timeout=seconds)
    except Empty:
        raise TimedOut(who, seconds) from None
    if isinstance(result, BaseException):
        raise result
    return result[0]
