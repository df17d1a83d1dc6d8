"""Runs work under a time limit, and keeps what it prints off stdout."""

import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from queue import Empty, SimpleQueue
from threading import Thread, get_ident
from typing import Any, TextIO, TypeVar

from dna_ci.errors import Undecided

R = TypeVar("R")


class TimedOut(Undecided):
    def __init__(self, who: str, seconds: float) -> None:
        super().__init__(f"{who} gave no answer within {seconds:g} s", "raise --timeout")


def started(run: Callable[[], None]) -> Thread | None:
    """None when the system has no more threads to give."""
    thread = Thread(target=run, daemon=True)
    try:
        thread.start()
    except RuntimeError:
        return None
    return thread


def no_thread() -> Undecided:
    return Undecided("the system gives this job no thread", "raise its limit on processes")


def within(seconds: float, who: str, work: Callable[[], R]) -> R:
    """Gives up on work that overruns. A socket's own timeout starts anew with every byte."""
    done: SimpleQueue[tuple[R] | BaseException] = SimpleQueue()

    def run() -> None:
        try:
            done.put((work(),))
        except BaseException as error:
            done.put(error)

    deadline = time.monotonic() + seconds
    while not started(run):
        if time.monotonic() > deadline:
            raise no_thread()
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
