"""Puts the rule's questions to a rehearsal, in the order in which `settle` asks them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple

from dna_ci.comparison import gates, items, rule, thresholds
from dna_ci.comparison.drops import falls
from dna_ci.comparison.foresight import Forecaster
from dna_ci.comparison.gate_edits import is_edited
from dna_ci.comparison.guesses import Columns, Rehearsal
from dna_ci.comparison.hearing import Hearing
from dna_ci.comparison.outcome import Mode
from dna_ci.comparison.pairing import Comparison
from dna_ci.comparison.sampling import passed
from dna_ci.comparison.thresholds import Limit
from dna_ci.comparison.trials import Trial, mean
from dna_ci.model.case import Case
from dna_ci.run.runner import Draw, Runner

_GOLDEN = 0.6180339887  # Its multiples, less their whole parts, are evenly spread.


@contextmanager
def looking_ahead(
    hearing: Hearing,
    for_suites: float,
    ready: Sequence[Comparison],
    for_a_gate: float,
    runner: Runner,
    mode: Mode,
) -> Iterator[Callable[[Sequence[Comparison]], None]]:
    """Draws ahead for the suites, and for the gated experiments that are `ready`.

    Gives a function to tell which of those remain. The numbers are parts of the budgets for false
    alarms.
    """
    forecaster = Forecaster(runner, mode.fresh)
    forecaster.courses = [suites := CasesCourse(hearing, for_suites, forecaster)]
    known: dict[int, tuple[Comparison, GatesCourse]] = {}

    def expect(gated: Sequence[Comparison]) -> None:
        live = [each for each in gated if any(map(runner.may_draw_ahead, each.suite.cases))]
        for each in (each for each in live if id(each.pairs) not in known):
            known[id(each.pairs)] = each, GatesCourse(each, runner, mode, for_a_gate, forecaster)
        forecaster.courses = [suites, *(known[id(each.pairs)][1] for each in live)]

    # An update would replace items, so nothing is drawn ahead for their old forms.
    expect(() if any(map(is_edited, ready)) else ready)
    with runner.caller.looking_ahead(forecaster):
        yield expect


def telling_first(draws: Sequence[Draw], hearing: Hearing) -> list[Draw]:
    """Orders a first round so that its start says most about what will follow.

    A failure at the head takes longest to follow up, so the base goes last. Cases are mixed, since
    those that are written together often fail together.
    """
    bases = {id(hearing.sides(trial)[1]) for trial in hearing.trials}
    places = [(id(case) in bases, at * _GOLDEN % 1) for at, (case, _) in enumerate(draws)]
    return [draws[at] for at in sorted(range(len(draws)), key=places.__getitem__)]


class CasesCourse:
    """The cases of suites, or the items of an experiment. It is made before they are sampled."""

    def __init__(self, hearing: Hearing, part: float, forecaster: Forecaster) -> None:
        self._part, self._groups = part, [group for _, group in hearing.groups]
        self._trials = {
            trial: (trial.copy(), forecaster.columns(*hearing.sides(trial), passed))
            for trial in hearing.trials
        }

    def __call__(self, rehearsal: Rehearsal, depth: int = 1) -> bool:
        """Says whether any broke."""
        copies, sides = {}, {}
        for trial, (unsampled, columns) in self._trials.items():
            if not _is_plain(unsampled, columns, depth, rehearsal):
                copies[trial] = copy = unsampled.copy()
                copy.depth, sides[copy] = max(copy.depth, depth), columns
        groups = [[copies[trial] for trial in group if trial in copies] for group in self._groups]
        rule.decide([*sides], groups, rehearsal.sampler(sides), self._part)
        return any(trial.finding == "broken" for trial in sides)


def _is_plain(trial: Trial, columns: Columns, depth: int, rehearsal: Rehearsal) -> bool:
    """Whether it passes its first look, and so ends there. Most do, and the rule is slower."""
    if trial.against == "record" or trial.suspect:
        return False
    value = partial(rehearsal.value, columns)
    if trial.against == "base" and value(columns.base, 0) != 1:
        return False
    return all(value(columns.head, n) == 1 for n in range(max(trial.depth, depth)))


class _Bar(NamedTuple):
    limit: Limit
    items: Sequence[Columns]


class GatesCourse:
    """One gated experiment."""

    def __init__(
        self, gated: Comparison, runner: Runner, mode: Mode, part: float, forecaster: Forecaster
    ) -> None:
        suite, self._share = gated.suite, rule.FALSE_ALARMS * part
        self._repeat, self._least = suite.repeat, gates.least_rounds(gated, mode)
        self._is_compared = gates.is_compared(gated, runner, mode)
        bases = {p.case: p.before for p in gated.pairs if isinstance(p.before, Case)}
        self._is_replayed = bool(bases) and (mode.purpose == "check" or bool(gated.tenant))
        self._bars = []
        self._known: dict[object, tuple[int, list[Limit]]] = {}  # What took no guess.
        for limit, sampling in gates.limits_of(suite, runner, mode.fresh).values():
            cases = (sampling.sides(trial)[0] for trial in limit.trials)
            columns = [forecaster.columns(c, bases.get(c), sampling.read) for c in cases]
            self._bars.append(_Bar(limit, columns))
        hearing = items.hearing_of(gated, suite.repeat, (), runner, mode)
        self._items = CasesCourse(hearing, part / (1 + self._is_replayed), forecaster)

    def __call__(self, rehearsal: Rehearsal) -> None:
        rounds, heads = self._rounds(rehearsal, self._least, on_base=False)
        if self._is_compared and rounds < thresholds.ROUNDS_TO_COMPARE and _missed(heads):
            least = thresholds.ROUNDS_TO_COMPARE
            rounds, heads = self._rounds(rehearsal, least, on_base=False)
        missed, bases = _missed(heads), list[Limit]()
        if self._is_replayed:
            least = min(rounds, thresholds.ROUNDS_TO_COMPARE)
            _, bases = self._rounds(rehearsal, least, on_base=True, goes_on=bool(missed))
        if not self._items(rehearsal, rounds):
            for at in (at for at in missed if bases and _level(bases[at]) > _level(heads[at])):
                sides = _paired(self._bars[at], bases[at], heads[at])
                falls([[*sides]], rehearsal.sampler(sides), self._share)

    def _rounds(
        self, rehearsal: Rehearsal, least: int, *, on_base: bool, goes_on: bool = True
    ) -> tuple[int, list[Limit]]:
        if known := self._known.get(asked := (least, on_base, goes_on)):
            return known
        limits, guesses = [], rehearsal.guesses
        for limit, columns in self._bars:
            sides = {Trial(): each for each in columns}
            limits.append(
                (limit._replace(trials=[*sides]), rehearsal.sampler(sides, on_base=on_base))
            )
        rounds = thresholds.sample_until_clear(limits, least, self._repeat, lambda _: goes_on)
        found = rounds, [limit for limit, _ in limits]
        if rehearsal.guesses == guesses:
            self._known[asked] = found
        return found


def _level(limit: Limit) -> float:
    return mean([mean(values) for t in limit.trials if (values := t.head)] or [limit.threshold])


def _missed(limits: Sequence[Limit]) -> list[int]:
    return [at for at, limit in enumerate(limits) if _level(limit) < limit.threshold]


def _paired(bar: _Bar, base: Limit, head: Limit) -> Mapping[Trial, Columns]:
    sides = {}
    for columns, theirs, ours in zip(bar.items, base.trials, head.trials, strict=True):
        trial = Trial("base", len(ours.head), theirs.head)
        trial.samples["head"] += ours.head
        sides[trial] = columns
    return sides
