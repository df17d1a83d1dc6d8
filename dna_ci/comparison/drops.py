"""The rule's second question: did a group of cases get worse as a whole?"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from dna_ci.comparison.significance import Values, chance_of, lead
from dna_ci.comparison.trials import Need, Sampler, Trial, fill, pairs

# The pairs in all after which a group is looked at, and the lead that is worth drawing them for.
_LOOKS = ((10, 0.85), (28, 1.25), (72, 1.4), (192, 1.6), (448, 1.9), (768, 2.3))
_MOST_ROUNDS = 48
# Most harmless changes are never followed up, which pays for half of the looks.
_SPLIT = len(_LOOKS) // 2
_ROUNDS_AGAINST_RECORD = range(4, 11)
_SAMPLES_AGAINST_RECORD = 512


class Fall(NamedTuple):
    """The evidence that a group got worse."""

    p_value: float
    trials: Sequence[Trial]  # Those that were sampled for it.
    sides: Sequence[tuple[Values, Values]]  # The base's and the head's samples of each.


class _Look(NamedTuple):
    rounds: int
    worth: float


def falls(
    groups: Sequence[Sequence[Trial]], sample: Sampler, share: float, part: float = 1.0
) -> list[Fall | None]:
    """Follows up each group that looks worse. `share` is the chance of a false alarm in each.

    A group's trials have had their first look, and all have the same kind of baseline. One leg of
    a matrix sees only a `part` of a group's lead, so it follows up a smaller one.
    """
    tests = [_Test(group, share, max(math.sqrt(part), 0.5)) for group in groups]
    while waiting := [test for test in tests if test.is_worth_more()]:
        fill((need for test in waiting for need in test.needs()), sample)
        for test in waiting:
            test.look()
    return [test.fall for test in tests]


def lead_of(trials: Sequence[Trial]) -> float:
    """The base's lead in all the samples so far."""
    first = [(trial.answers("base"), trial.answers("head")) for trial in trials]
    return lead([*first, *map(_fresh, trials)])


def _fresh(trial: Trial, rounds: int | None = None) -> tuple[list[float], list[float]]:
    return trial.answers("fresh_base")[:rounds], trial.answers("fresh_head")[:rounds]


class _Test:
    def __init__(self, group: Sequence[Trial], share: float, scale: float) -> None:
        self._group = group = [trial for trial in group if not trial.lacks("base", "head")]
        self._replayed = any(trial.against == "base" for trial in group)
        if self._replayed:
            # A case that gave the same result every time on both sides would only cost calls.
            self._followed = [t for t in group if len({*t.samples["base"], *t.samples["head"]}) > 1]
            self._looks = _looks(len(self._followed))
        else:
            # A record cannot be drawn again, so it must not also choose the cases that count.
            self._followed, self._looks = group, _look_at_record(group)
        self._limit, self._scale = share / _SPLIT, scale
        self.fall: Fall | None = None

    def is_worth_more(self) -> bool:
        if self.fall or not self._looks:
            return False
        is_lost = any(trial.lacks("head", "fresh_head", "fresh_base") for trial in self._followed)
        return not is_lost and lead_of(self._group) >= self._looks[0].worth * self._scale

    def needs(self) -> Iterator[Need]:
        rounds = self._looks[0].rounds
        for trial in self._followed:
            if self._replayed:
                yield from pairs(trial, rounds)
            else:
                yield trial, "head", rounds

    def look(self) -> None:
        rounds = self._looks.pop(0).rounds
        if self._replayed:
            sides = [_fresh(trial, rounds) for trial in self._followed]
        else:
            sides = [(trial.base, trial.head[:rounds]) for trial in self._followed]
        if (p_value := chance_of(lead(sides))) < self._limit:
            self.fall = Fall(p_value, self._followed, sides)


def _looks(cases: int) -> list[_Look]:
    rounds: dict[int, float] = {}
    for size, worth in _LOOKS if cases else ():
        rounds.setdefault(min(math.ceil(size / cases), _MOST_ROUNDS), worth)
    return [_Look(*each) for each in rounds.items()]


def _look_at_record(group: Sequence[Trial]) -> list[_Look]:
    """One look, at no fewer samples than the record has: a lone failure must not weigh too much."""
    if not group:
        return []
    least, most = _ROUNDS_AGAINST_RECORD[0], _ROUNDS_AGAINST_RECORD[-1]
    recorded = min(max(len(trial.base) for trial in group), most)
    return [_Look(max(recorded, min(least, _SAMPLES_AGAINST_RECORD // len(group))), _LOOKS[0][1])]
