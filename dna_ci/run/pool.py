"""Does tasks on threads that never hold up an exit, which those of `concurrent.futures` would."""

import sys
import time
from collections.abc import Callable, Hashable, Iterable, Sequence
from threading import Condition, Event
from typing import Generic, TypeVar

from dna_ci.errors import Undecided
from dna_ci.run.agenda import Agenda, Task
from dna_ci.run.workers import no_thread, started

if sys.platform != "win32":
    import resource

K = TypeVar("K", bound=Hashable)
R = TypeVar("R")

# After Ctrl-C, replies that are about to arrive have been paid for and are worth a short wait.
_GRACE_SECONDS = 0.7
# The address space that the two threads of a call may reserve, for their stacks and their heaps.
_BYTES_FOR_A_CALL = 256 * 2**20
_TICK_SECONDS = 0.02


class Pool(Generic[K, R]):
    """`work` is told whether its task is needed, or done ahead.

    `tick` runs now and then on the thread that waits, and is given the tasks that have ended. It
    may give the seconds for which it should not run again.
    """

    def __init__(
        self,
        work: Callable[[K, bool], R],
        concurrency: int,
        stop: Event,
        tick: Callable[[list[tuple[Task[K], R]]], float | None] = lambda _: None,
    ) -> None:
        self.agenda = Agenda[K, R]()
        self._work, self._stop, self._tick = work, stop, tick
        self._allowed = min(concurrency, _room_for_calls())
        self._changed = Condition()
        self._threads = 0
        self._ended: list[tuple[Task[K], R]] = []
        self._crashes: list[BaseException] = []
        self._next_tick = 0.0

    def run(self, keys: Sequence[K]) -> list[R]:
        """Gives the result of each task. Those that are done ahead may still run afterwards."""
        with self._changed:
            self.agenda.need(keys)
        try:
            self._staff()
            while self._is_busy():
                self._tick_and_rest()
        except KeyboardInterrupt:
            self._stop.set()
            with self._changed:
                self._changed.wait_for(lambda: not self._threads, _GRACE_SECONDS)
            raise
        if self._crashes:
            raise self._crashes[0]
        if not self.agenda.is_done:
            raise Undecided("the run was stopped")
        return [self.agenda.results[key] for key in keys]

    def expect(self, urgent: Iterable[K], spare: Iterable[K]) -> None:
        with self._changed:
            self.agenda.expect(urgent, spare)
        self._staff()

    def _is_busy(self) -> bool:
        def is_over() -> bool:
            return self.agenda.is_done or not self._threads

        with self._changed:
            return not self._changed.wait_for(is_over, self._next_tick - time.monotonic())

    def _tick_and_rest(self) -> None:
        with self._changed:
            ended, self._ended = self._ended, []
        rest = max(self._tick(ended) or 0, _TICK_SECONDS)
        self._next_tick = time.monotonic() + rest

    def _staff(self) -> None:
        """Starts a thread for each task that waits, as far as that is allowed."""
        for _ in range(self.agenda.size):
            with self._changed:
                if self._threads >= self._allowed or not self.agenda.size:
                    return
                if started(self._drain):
                    self._threads += 1
                elif not self._threads:
                    raise no_thread()
                else:  # Each call needs a second thread, for its time limit.
                    self._allowed = max(self._threads // 2, 1)

    def _drain(self) -> None:
        while task := self._take():
            try:
                result = self._work(*task)
            except BaseException as crash:
                self._crashes.append(crash)
                continue
            with self._changed:
                self.agenda.finish(task, result)
                self._ended.append((task, result))
                if self.agenda.is_done:
                    self._changed.notify()

    def _take(self) -> Task[K] | None:
        """None ends the thread."""
        with self._changed:
            may = self._threads <= self._allowed and not (self._stop.is_set() or self._crashes)
            if not (task := self.agenda.take() if may else None):
                self._threads -= 1
                self._changed.notify()
            return task


def _room_for_calls() -> int:
    if sys.platform == "win32":
        return sys.maxsize
    limits = (resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA))
    room = min((limit for limit in limits if limit != resource.RLIM_INFINITY), default=sys.maxsize)
    return max(room // _BYTES_FOR_A_CALL, 1)
