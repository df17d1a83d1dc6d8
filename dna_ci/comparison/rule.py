"""The sequential rule: which samples to draw, and when they show that a case broke.

`drops.py` has its second question, and `thresholds.py` its third. None of the three knows of
models, files or reports, so `benchmarks/simulate.py` can measure them as they are.
"""

import math
from collections.abc import Collection, Iterable, Iterator, Sequence

from dna_ci.comparison.drops import Fall, falls, lead_of
from dna_ci.comparison.significance import odds_of_break
from dna_ci.comparison.trials import Conclusion, Need, Sampler, Trial, fill, mean, pairs

# At most this share of the changes that alter no pass rate is blocked by a run's suites.
FALSE_ALARMS = 0.01
CRITICAL_SAMPLES = 10
_FOR_CASES = 0.5  # The part of that budget that goes to single cases, and not to whole suites.
_FIRST_LOOK, _DEEPEST_LOOK = 26, 8  # Samples of a suite in all, and at most of one case.
_RECORD, _DEEPEST_RECORD = 300, 10
_STEPS = (2, 3, 4, 6, 8, 10, 13, 16, 20, 25, 32, 40, 48)  # The pairs at which a case is looked at.
_ODDS_WORTH_FOLLOWING = 0.4
_SUSPECT_PAIRS = 10
_CRITICAL_PAIRS = 20
_PAIRS_FOR_IMPROVEMENT = 3
_THIN_RECORD = 6  # Fewer samples than this can never show that a case only partly broke.
_LEAST_RUN = 16  # Of failures, against such a record.
# Once a suite has dropped the run is red in any case, and these only say which case to name.
_ODDS_AFTER_DROP, _PAIRS_AFTER_DROP = 100.0, 16
# Fewer broken cases than this explain a drop, unless the rest have such a lead without them.
_MANY_BROKEN, _LEAD_OF_THE_REST = 8, 2.0
# With no baseline, by how many the failures must be ahead or behind, and when to stop waiting.
_FAILS_BY, _PASSES_BY, _MOST_ALONE = 4, 2, 21


def first_look(cases: int, *, in_legs: bool = False) -> int:
    """How often each case of a suite is sampled before anything has failed.

    The legs of a matrix each see only a part of a drop, so they look twice as hard.
    """
    return min(max(round(_FIRST_LOOK * (1 + in_legs) / max(cases, 1)), 1), _DEEPEST_LOOK)


def record_size(cases: int) -> int:
    """How many samples of each case of a suite `--record` stores."""
    return min(math.ceil(_RECORD / max(cases, 1)), _DEEPEST_RECORD)


def opening(trials: Iterable[Trial]) -> Iterator[Need]:
    """The samples that are drawn whatever comes of them."""
    for trial in trials:
        yield trial, "head", trial.depth
        if trial.against == "base":
            yield trial, "base", 1
            yield from pairs(trial, _SUSPECT_PAIRS * trial.suspect)
        elif trial.suspect:
            yield trial, "head", _SUSPECT_PAIRS


def decide(
    trials: Sequence[Trial],
    suites: Sequence[Sequence[Trial]],
    sample: Sampler,
    part: float = 1.0,
) -> list[Fall | None]:
    """Sets each trial's finding, and gives each suite's drop.

    These trials get a `part` of the budget for false alarms, as one leg of a matrix does.
    """
    budget = FALSE_ALARMS * part
    fill(opening(trials), sample)
    fill((need for trial in trials for need in _second_look(trial)), sample)
    # One case that looks worse is no matter for the suite as a whole.
    groups = [suite if sum(map(_looks_worse, suite)) > 1 else () for suite in suites]
    for_cases = budget * (_FOR_CASES if suites else 1)
    drops = falls(groups, sample, (budget - for_cases) / max(1, sum(map(bool, groups))), part)
    doomed = {trial for suite, drop in zip(suites, drops, strict=True) if drop for trial in suite}
    _follow(trials, doomed, sample, for_cases)
    return [drop and _unless_explained(drop) for drop in drops]


def _second_look(trial: Trial) -> Iterator[Need]:
    """A single failure of the base may be a fluke, which must not hide a break."""
    if trial.against == "base" and 0 in trial.samples["head"] and not trial.lacks("base"):
        yield trial, "base", max(trial.depth, 1 if any(trial.samples["base"]) else 2)


def _looks_worse(trial: Trial) -> bool:
    if 0 not in trial.samples["head"]:
        return False
    base = trial.answers("base")
    return bool(base) and mean(base) > mean(trial.answers("head"))


def _follow(
    trials: Sequence[Trial], doomed: Collection[Trial], sample: Sampler, budget: float
) -> None:
    """Samples each case until there is a finding."""
    # Fresh pairs owe nothing to the first look, so only the cases that it picks share the budget.
    followed = {t for t in trials if t.against == "base" and (t.suspect or _looks_worse(t))}
    odds = (len(followed) + sum(trial.against == "record" for trial in trials)) / budget
    waiting = list(trials)
    while waiting:
        needs: list[Need] = []
        for trial in waiting:
            limits = (
                (_ODDS_AFTER_DROP, _PAIRS_AFTER_DROP) if trial in doomed else (odds, _STEPS[-1])
            )
            found = _next(trial, trial in followed, *limits)
            if isinstance(found, str):
                trial.finding = found
            else:
                needs += found
        fill(needs, sample)
        waiting = [trial for trial in waiting if trial.finding == "open"]


def _next(trial: Trial, followed: bool, odds: float, most: int) -> Conclusion | Sequence[Need]:
    """A trial's finding, or else the samples that it needs."""
    if trial.lacks("head", "fresh_head", "fresh_base"):
        # With no baseline, a failure stands until further samples outweigh it.
        stands = trial.against == "nothing" and trial.head.count(0) > trial.head.count(1)
        return "broken" if stands else "unanswered"
    if trial.critical and 0 in trial.samples["head"] and not trial.lacks("base"):
        if needs := _critical(trial):
            return needs
        if 0 in trial.samples["fresh_head"] and 0 not in trial.base:
            return "broken"
    if trial.against == "nothing":
        return _alone(trial)
    if trial.against == "record":
        return _against_record(trial, odds, most)
    if trial.lacks("base"):
        return "unanswered" if 0 in trial.samples["head"] else "same"
    return _against_base(trial, odds, most) if followed else _improved(trial)


def _critical(trial: Trial) -> Sequence[Need]:
    """The samples that show whether a failure recurs, and whether the base has it too."""
    if 0 in trial.base or len(trial.samples["fresh_head"]) >= _CRITICAL_PAIRS:
        return ()
    return pairs(trial, _CRITICAL_PAIRS)[: 2 if trial.against == "base" else 1]


def _against_base(trial: Trial, odds: float, most: int) -> Conclusion | Sequence[Need]:
    base, head = trial.answers("fresh_base"), trial.answers("fresh_head")
    if head and odds_of_break(base, head) >= odds:
        return "broken"
    if head and (_is_hopeless(trial) or len(head) >= most):
        return "same"
    return pairs(trial, _step(len(head)))


def _is_hopeless(trial: Trial) -> bool:
    """A case that was flaky and now never passes takes many pairs to show any odds."""
    has_stopped = any(trial.base) and not any(trial.head)
    return not has_stopped and odds_of_break(trial.base, trial.head) < _ODDS_WORTH_FOLLOWING


def _improved(trial: Trial) -> Conclusion | Sequence[Need]:
    base, head = trial.base, trial.head
    if any(base) or not all(head):
        return "same"
    if len(base) < _PAIRS_FOR_IMPROVEMENT:
        return [(trial, "base", len(base) + 1)]
    if len(head) < _PAIRS_FOR_IMPROVEMENT:
        return [(trial, "head", _PAIRS_FOR_IMPROVEMENT)]
    return "improved"


def _against_record(trial: Trial, odds: float, most: int) -> Conclusion | Sequence[Need]:
    record, head = trial.base, trial.head
    if all(head):
        return "same" if trial.held or any(record) else "improved"
    more: list[Need] = [(trial, "head", _step(len(trial.samples["head"])))]
    if len(record) < _THIN_RECORD:
        # A case that passes half the time or more fails N samples in a row once in 2**N.
        if any(head) or not trial.held:
            return "same"
        return "broken" if len(head) >= max(math.log2(odds), _LEAST_RUN) else more
    if (found := odds_of_break(record, head)) >= odds:
        return "broken"
    return "same" if found < _ODDS_WORTH_FOLLOWING or len(head) >= most else more


def _alone(trial: Trial) -> Conclusion | Sequence[Need]:
    """With nothing to compare it with, a case is broken when it fails more often than not."""
    head = trial.head
    ahead = head.count(0) - head.count(1)
    if all(head) or ahead <= -_PASSES_BY:
        return "same"
    if ahead >= _FAILS_BY or len(head) >= _MOST_ALONE:
        return "broken" if ahead > 0 else "same"
    more = min(_FAILS_BY - ahead, _PASSES_BY + ahead)
    return [(trial, "head", len(trial.samples["head"]) + more)]


def _step(size: int) -> int:
    return next((step for step in _STEPS if step > size), size + 1)


def _unless_explained(drop: Fall) -> Fall | None:
    """A few cases that broke are named, and are no finding about the suite as well."""
    rest = [trial for trial in drop.trials if trial.finding != "broken"]
    named = len(drop.trials) - len(rest)
    return None if 0 < named < _MANY_BROKEN and lead_of(rest) < _LEAD_OF_THE_REST else drop
