"""Foresees the samples that the rule will ask for, so that they can be started early.

It rehearses the rule a few times, on the samples that have arrived and on guesses at the rest.
It decides nothing: a wrong forecast costs time or calls, and never changes a verdict.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cache, partial

from dna_ci.comparison.guesses import LEADS, Column, Columns, Rehearsal
from dna_ci.comparison.sampling import Reading, first_of_pair
from dna_ci.model.case import Case
from dna_ci.model.sample import Sample
from dna_ci.run.runner import Forecast, Runner, Slot

# How many of the eight rehearsals must ask for a sample before it goes first, and before it fills
# an idle worker.
URGENT, SPARE = 8, 6

Course = Callable[[Rehearsal], object]  # Asks for samples as one part of the run would.


class Forecaster:
    """A `Foresight`."""

    def __init__(self, runner: Runner, fresh: bool) -> None:
        self.courses: Sequence[Course] = ()
        self._runner, self._fresh = runner, fresh
        self._arrived: dict[Hashable, dict[int, Sample]] = defaultdict(dict)  # By a case's key.
        self._numbers: dict[Hashable, int] = {}  # Of each case, by its key.
        self._cases: list[tuple[Hashable, Case]] = []
        self._columns: dict[int, dict[Reading, Column]] = defaultdict(dict)
        self._pools: dict[Reading, list[float]] = defaultdict(list)
        self._barred: set[int] = set()
        self._failing: set[int] = set()
        self._partners: dict[int, set[int]] = defaultdict(set)

    def columns(self, head: Case, base: Case | None, read: Reading) -> Columns:
        ours, theirs = (self._column(case, read) for case in (head, base or head))
        self._partners[ours.case] |= {ours.case, theirs.case}
        self._partners[theirs.case] |= {ours.case, theirs.case}
        return Columns(ours, theirs, cache(partial(first_of_pair, head, base)))

    def __call__(self, arrived: Iterable[tuple[Slot, Sample]]) -> Forecast:
        for (key, number, fresh), sample in arrived:
            if fresh == self._fresh:
                self._arrived[key][number] = sample
                self._learn(key, number, sample)
        rehearsals = [*map(self._rehearsed, range(len(LEADS)))]
        votes, batches = Counter[tuple[int, int]](), dict[tuple[int, int], int]()
        for each in rehearsals:
            votes.update(each.guessed.keys())
            batches |= each.guessed
        likely = [d for d, times in votes.items() if times >= SPARE and d[0] not in self._barred]
        likely.sort(key=lambda draw: (-votes[draw], batches[draw]))
        urgent = [d for d in likely if votes[d] >= URGENT and d[0] in self._failing]
        most = max(len(each.guessed) for each in rehearsals)
        return Forecast(self._slots(urgent), self._slots(likely), most)

    def _column(self, case: Case, read: Reading) -> Column:
        key = self._runner.key(case)
        if (number := self._numbers.setdefault(key, len(self._cases))) == len(self._cases):
            self._cases.append((key, case))
            if not self._runner.may_draw_ahead(case):
                self._barred.add(number)
        if read not in self._columns[number]:
            self._columns[number][read] = Column(number, self._pools[read])
            for each in self._arrived[key].items():
                self._learn(key, *each)
        return self._columns[number][read]

    def _learn(self, key: Hashable, number: int, sample: Sample) -> None:
        if (case := self._numbers.get(key)) is None:
            return
        for read, column in self._columns[case].items():
            column.add(number, read(self._cases[case][1], sample))
        if sample.status != "passed":
            self._failing |= self._partners[case]

    def _rehearsed(self, number: int) -> Rehearsal:
        rehearsal = Rehearsal(number)
        for course in self.courses:
            rehearsal.batch = 0
            course(rehearsal)
        return rehearsal

    def _slots(self, draws: Sequence[tuple[int, int]]) -> dict[Slot, Case]:
        cases = ((self._cases[case], number) for case, number in draws)
        return {(key, number, self._fresh): case for (key, case), number in cases}
