"""The sequential rule: which samples to draw, and when they amount to a regression."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Literal

from dna_ci.comparison.report import Drop, Evidence
from dna_ci.comparison.significance import CASE_SHARE, Round, odds_of_break, sign_test, suite_share

ROUNDS = 3
MOST_PAIRS = 24
_LEAD_WORTH_FOLLOWING = 0.4  # Passes a pair by which the base is ahead.
_WORTH_ANOTHER_ROUND = 0.2  # A suite's p-value.
_PAIRS_FOR_IMPROVEMENT = 3
# Once a suite has dropped the run is red in any case, and these odds only say which case to name.
_ODDS_AFTER_DROP = 100.0

Side = Literal["base", "head"]
Conclusion = Literal["open", "same", "broken", "improved", "unanswered"]


class Trial:
    """One case's samples so far. None is a sample that got no answer."""

    def __init__(self, base: Iterable[bool] = (), *, recorded: bool = False) -> None:
        self.base: list[bool | None] = list(base)
        self.head: list[bool | None] = []
        self.recorded = recorded  # The base is one result from the past, and cannot be sampled.
        self.finding: Conclusion = "open"

    @property
    def pairs(self) -> list[Round]:
        both = zip(self.base, self.head, strict=False)
        return [(base, head) for base, head in both if base is not None and head is not None]

    @property
    def evidence(self) -> Evidence:
        base, head = (
            [each for each in side if each is not None] for side in (self.base, self.head)
        )
        noisy = len(set(base)) > 1 or len(set(head)) > 1
        first = self.pairs[0] if None not in (self.base[0], self.head[0]) else None
        return Evidence(sum(base), len(base), sum(head), len(head), noisy, first)


Wanted = Sequence[tuple[Trial, Side, int]]  # Each names a sample by its number, from 0.
Sampler = Callable[[Wanted], Sequence[bool | None]]


def decide(
    trials: Sequence[Trial], suites: Sequence[Sequence[Trial]], sample: Sampler, cases: int
) -> list[Drop | None]:
    """Sets each trial's finding, and gives each suite's drop.

    `cases` share the budget for false alarms. They outnumber `trials` in one leg of a matrix.
    """
    _fill(trials, 1, sample)
    share = suite_share(suites)
    drops = [_drop(suite, 1, share) for suite in suites]
    doomed = {trial for suite, drop in zip(suites, drops, strict=True) if drop for trial in suite}
    depth, waiting = 1, list(trials)
    while waiting:
        for trial in waiting:
            odds = _ODDS_AFTER_DROP if trial in doomed else cases / CASE_SHARE
            trial.finding = _finding(trial, odds)
        depth, waiting = depth + 1, [trial for trial in waiting if trial.finding == "open"]
        _fill(waiting, depth, sample)
    return [
        drop or _resample(suite, share, sample) for suite, drop in zip(suites, drops, strict=True)
    ]


def _fill(trials: Iterable[Trial], depth: int, sample: Sampler) -> None:
    wanted: list[tuple[Trial, Side, int]] = []
    for trial in trials:
        wanted += [(trial, "head", number) for number in range(len(trial.head), depth)]
        if not trial.recorded:
            wanted += [(trial, "base", number) for number in range(len(trial.base), depth)]
    for (trial, side, _), passed in zip(wanted, sample(wanted) if wanted else (), strict=True):
        (trial.head if side == "head" else trial.base).append(passed)


def _finding(trial: Trial, odds: float) -> Conclusion:
    if None in trial.head or (None in trial.base and not trial.head[0]):
        return "unanswered"
    if trial.recorded:
        return _against_record(trial, odds)
    if trial.head[0]:
        if set(trial.base) != {False} or not all(trial.head):
            return "same"
        return "improved" if len(trial.head) == _PAIRS_FOR_IMPROVEMENT else "open"
    base, head, pairs = trial.base.count(True), trial.head.count(True), len(trial.head)
    if odds_of_break(base, head, pairs) >= odds:
        return "broken"
    # One pair is too few to give up on: the base's own failure may be the fluke.
    hopeless = pairs > 1 and base - head < _LEAD_WORTH_FOLLOWING * pairs
    return "same" if hopeless or pairs == MOST_PAIRS else "open"


def _against_record(trial: Trial, odds: float) -> Conclusion:
    """A case that passes half the time or more fails N samples in a row once in 2**N."""
    if not trial.base[0]:
        return "improved" if trial.head[0] else "same"
    if any(trial.head):
        return "same"
    return "broken" if len(trial.head) >= math.log2(odds) else "open"


def _resample(suite: Sequence[Trial], share: float, sample: Sampler) -> Drop | None:
    """Further rounds, while the cases that did not break outright still look worse."""
    rest = [trial for trial in suite if trial.finding in ("same", "improved")]
    replayed = [trial for trial in rest if not trial.recorded and None not in trial.base]
    for rounds in range(2, ROUNDS + 1):
        if not replayed or _tested(rest, rounds - 1).p_value > _WORTH_ANOTHER_ROUND:
            break
        _fill(replayed, rounds, sample)
        for trial in replayed:
            if None in trial.base or None in trial.head:
                trial.finding = "unanswered"
        if drop := _drop(rest, rounds, share):
            return drop
    return None


def _drop(suite: Sequence[Trial], rounds: int, share: float) -> Drop | None:
    looks = 1 if all(trial.recorded for trial in suite) else ROUNDS
    tested = _tested(suite, rounds)
    return tested if tested.p_value < share / looks else None


def _tested(suite: Sequence[Trial], rounds: int) -> Drop:
    return sign_test(pair for trial in suite for pair in trial.pairs[:rounds])
