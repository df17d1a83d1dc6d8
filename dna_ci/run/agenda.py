"""Which task a free worker takes next."""

from collections import OrderedDict, deque
from collections.abc import Hashable, Iterable
from typing import Generic, NamedTuple, TypeVar

K = TypeVar("K", bound=Hashable)
R = TypeVar("R")


class Task(NamedTuple, Generic[K]):
    key: K
    is_needed: bool  # Otherwise it is done ahead, in case it will be.


class Agenda(Generic[K, R]):
    """A task that was done ahead is done again once it is needed, which then takes no time.

    It has no threads and no clock, so that a simulation can drive it too.
    """

    def __init__(self) -> None:
        self.results: dict[K, R] = {}  # Of the tasks that are needed now.
        self.waiting: OrderedDict[K, None] = OrderedDict()
        self._needed: set[K] = set()
        self._running: set[K] = set()
        self._begun: set[K] = set()
        self._urgent: deque[K] = deque()
        self._spare: deque[K] = deque()
        self._again: deque[K] = deque()

    def need(self, keys: Iterable[K]) -> None:
        """Replaces the tasks that are needed."""
        self.results, self._needed = {}, set()
        self.waiting.clear()
        self._again.clear()
        for key in keys:
            self._needed.add(key)
            if key not in self._begun:
                self.waiting[key] = None
            elif key not in self._running:
                self._again.append(key)

    def expect(self, urgent: Iterable[K], spare: Iterable[K]) -> None:
        """Replaces the tasks that go before the needed ones, and those that fill idle workers."""
        self._urgent, self._spare = (
            deque(key for key in keys if key not in self._begun) for keys in (urgent, spare)
        )

    @property
    def size(self) -> int:
        """No fewer than the tasks that could start now."""
        return sum(map(len, (self._again, self._urgent, self.waiting, self._spare)))

    @property
    def is_done(self) -> bool:
        return len(self.results) == len(self._needed)

    def take(self) -> Task[K] | None:
        if self._again:
            return Task(self._again.popleft(), True)
        if (key := self._first(self._urgent)) is None:
            key = next(iter(self.waiting)) if self.waiting else self._first(self._spare)
        if key is None:
            return None
        self.waiting.pop(key, None)
        self._begun.add(key)
        self._running.add(key)
        return Task(key, key in self._needed)

    def finish(self, task: Task[K], result: R) -> None:
        self._running.discard(task.key)
        if task.is_needed:
            self.results[task.key] = result
        elif task.key in self._needed:
            self._again.append(task.key)

    def _first(self, keys: deque[K]) -> K | None:
        while keys and keys[0] in self._begun:
            keys.popleft()
        return keys.popleft() if keys else None
