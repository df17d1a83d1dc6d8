"""Threads that never hold up an exit, which those of `concurrent.futures` would."""

import os
import sys
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from functools import partial
from queue import Empty, SimpleQueue
from threading import Event, Thread, get_ident
from typing import Any, TextIO, TypeVar

from dna_ci.errors import Undecided

if sys.platform != "win32":
    import resource

T = TypeVar("T")
R = TypeVar("R")

# After Ctrl-C, replies that are about to arrive have been paid for and are worth a short wait.
_GRACE_SECONDS = 0.7
# The address space that the two threads of a call may reserve, for their stacks and their heaps.
_BYTES_FOR_A_CALL = 256 * 2**20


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
    """Does the work on threads, and gives the results in order.

    `report` is told now and then how many are done.
    """
    waiting = deque(enumerate(items))
    results: dict[int, R] = {}
    crashes: list[BaseException] = []

    threads: list[Thread] = []
    allowed = min(concurrency, len(items), _room_for_calls())

    def drain(number: int) -> None:
        while not (stop.is_set() or crashes) and number < allowed:
            try:
                place, item = waiting.popleft()
            except IndexError:
                return
            try:
                results[place] = work(item)
            except BaseException as crash:
                crashes.append(crash)

    def start_all() -> None:
        nonlocal allowed
        while len(threads) < allowed:
            if thread := _started(partial(drain, len(threads))):
                threads.append(thread)
            else:  # Each call needs a second thread, for its time limit.
                allowed = max(len(threads) // 2, 1)
                break
        if items and not threads:
            raise _no_thread()

    _run_to_end(start_all, threads, stop, lambda: report(len(results)))
    if crashes:
        raise crashes[0]
    return [results[place] for place in range(len(items))]


def _room_for_calls() -> int:
    if sys.platform == "win32":
        return sys.maxsize
    limits = (resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA))
    room = min((limit for limit in limits if limit != resource.RLIM_INFINITY), default=sys.maxsize)
    return max(room // _BYTES_FOR_A_CALL, 1)


def _started(run: Callable[[], None]) -> Thread | None:
    """None when the system has no more threads to give."""
    thread = Thread(target=run, daemon=True)
    try:
        thread.start()
    except RuntimeError:
        return None
    return thread


def _no_thread() -> Undecided:
    return Undecided("the system gives this job no thread", "raise its limit on processes")


def _run_to_end(
    start: Callable[[], None], threads: Sequence[Thread], stop: Event, tick: Callable[[], None]
) -> None:
    try:
        start()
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

    deadline = time.monotonic() + seconds
    while not _started(run):
        if time.monotonic() > deadline:
            raise _no_thread()
        time.sleep(0.01)
    try:
        result = done.get(timeout=seconds)
    except Empty:
        raise TimedOut(who, seconds) from None
    if isinstance(result, BaseException):
        raise result
    return result[0]


class _MaskedLines:
    """A stream that holds each thread's line back until it ends, so as to mask it whole."""

    def __init__(self, stream: TextIO, mask: Callable[[str], str]) -> None:
        self._stream, self._mask = stream, mask
        self._begun: dict[int, list[str]] = {}

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        lines, end, rest = text.rpartition("\n")
        if end:
            self._stream.write(self._mask("".join((*self._begun.pop(get_ident(), ()), lines, end))))
        if rest:
            self._begun.setdefault(get_ident(), []).append(rest)
        return len(text)

    def writelines(self, lines: Iterable[str]) -> None:
        self.write("".join(lines))

    def finish(self) -> None:
        for thread in list(self._begun):
            self._stream.write(self._mask("".join(self._begun.pop(thread, ()))))


@contextmanager
def printing_to_stderr(mask: Callable[[str], str]) -> Iterator[None]:
    """Masks a Python target's output, and keeps it and that of its child processes off stdout."""
    sys.stdout.flush()
    stdout, masked = os.dup(1), _MaskedLines(sys.stderr, mask)
    try:
        os.dup2(2, 1)
        with redirect_stdout(masked), redirect_stderr(masked):
            yield
    finally:
        os.dup2(stdout, 1)
        os.close(stdout)
        masked.finish()
