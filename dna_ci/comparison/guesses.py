"""Guesses at the samples that have not arrived, from those that have."""

import hashlib
from bisect import insort
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache

from dna_ci.comparison.significance import lead
from dna_ci.comparison.trials import BASE, Sampler, Trial, Value, Wanted

# The rehearsals differ in how large a lead of the base makes them take a case's sides to differ.
LEADS = (1.2, 1.4, 1.6, 1.8, 2.0, 2.2, 2.4, 2.6)
# All cases' samples together weigh so much in a guess, where each of the case's own weighs 1.
_OF_ALL, _OF_ALL_IF_APART = 2.0, 0.3


class Column:
    """The values of one case's samples that have arrived."""

    def __init__(self, case: int, pool: list[float]) -> None:
        self.case = case  # Its number among the cases of the run.
        self.values: dict[int, Value] = {}  # By the sample's number.
        self.answers: list[float] = []
        self.pool = pool  # The answers of all cases that are read in the same way.

    def add(self, number: int, value: Value) -> None:
        if number not in self.values and value is not None:
            insort(self.answers, value)
            insort(self.pool, value)
        self.values[number] = value


class Columns:
    """Where one trial's samples come from."""

    def __init__(self, head: Column, base: Column, first: Callable[[], int]) -> None:
        self.head, self.base = head, base
        self.first = first  # Gives the number of its first fresh pair.
        self._size, self._lead, self._both = 0, 0.0, list[float]()

    def evidence(self, own: Column, lead_apart: float) -> tuple[Sequence[float], float]:
        """The case's answers that a guess at one side rests on, and the weight of all cases'."""
        base, head = self.base.answers, self.head.answers
        if self.base is self.head:
            return head, _OF_ALL
        if self._size != len(base) + len(head):
            self._both, self._lead = sorted(base + head), lead([(base, head)])
            self._size = len(self._both)
        return (own.answers, _OF_ALL_IF_APART) if self._lead > lead_apart else (self._both, _OF_ALL)


class Rehearsal:
    """One course that a run may take. It notes the samples that it had to guess."""

    def __init__(self, number: int) -> None:
        self._number = number
        self.guessed: dict[tuple[int, int], int] = {}  # For a case and a number, which batch.
        self.batch = self.guesses = 0

    def sampler(self, sides: Mapping[Trial, Columns], *, on_base: bool = False) -> Sampler:
        def sample(wanted: Sequence[Wanted]) -> list[Value]:
            self.batch += 1
            values = []
            for trial, series, number in wanted:
                columns = sides[trial]
                number += columns.first() if series.startswith("fresh") else 0
                own = columns.base if on_base or series in BASE else columns.head
                values.append(self.value(columns, own, number))
            return values

        return sample

    def value(self, columns: Columns, own: Column, number: int) -> Value:
        if number in own.values:
            return own.values[number]
        self.guesses += 1
        self.guessed.setdefault((own.case, number), self.batch)
        chance = _chances(own.case, number)[self._number]
        answers, of_all = columns.evidence(own, LEADS[self._number])
        if (at := chance * (len(answers) + of_all)) < len(answers):
            return answers[int(at)]
        pool = own.pool or [1.0]
        return pool[min(int((at - len(answers)) / of_all * len(pool)), len(pool) - 1)]


@lru_cache(maxsize=2**14)
def _chances(case: int, number: int) -> list[float]:
    """For each rehearsal, a number from 0 to 1. They are evenly spread, in a shuffled order.

    They are the same in each forecast, or every new one would be another chance to draw too much.
    """
    offset, *noise = hashlib.sha256(b"%d %d" % (case, number)).digest()
    ranks = sorted(range(len(LEADS)), key=noise.__getitem__)
    return [(rank + offset / 256) / len(LEADS) for rank in ranks]
