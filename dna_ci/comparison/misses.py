"""Says whether a gate that is missed in `check` is the change's doing."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from dna_ci.comparison import gates, metrics
from dna_ci.comparison.baselines import Pair
from dna_ci.comparison.drops import falls
from dna_ci.comparison.items import measure_name
from dna_ci.comparison.outcome import Outcome
from dna_ci.comparison.report import Blame, Gate
from dna_ci.comparison.sampling import Sampling
from dna_ci.comparison.trials import Trial
from dna_ci.errors import DnaCiError
from dna_ci.model.case import Case
from dna_ci.model.diagnostic import Note
from dna_ci.model.sample import Sample
from dna_ci.model.suite import SCORES, Condition
from dna_ci.run.runner import Runner

# A few more tokens in the prompt raise every cost, which must not block a gate that was missed.
_SAME_COST = 1.05


class _Item(NamedTuple):
    """One item's values for one gate. Those of the base are empty where it has none."""

    pair: Pair
    base: Sequence[float]
    head: Sequence[float]


def with_blame(outcome: Outcome, runner: Runner, fresh: bool, share: float) -> Outcome:
    """Adds the base's value to each gate, and the blame to each miss.

    `share` is the chance of a false alarm for one gate.
    """
    bases, found = _base_samples(outcome, runner, fresh), []
    for condition, gate in zip(outcome.comparison.suite.gates, outcome.gates, strict=False):
        items = [] if condition.metric == "regressions" else [*_items(outcome, condition, bases)]
        compared = [item for item in items if item.base]
        if compared and (len(compared) == len(items) or not bases):
            repeat = outcome.comparison.suite.repeat
            value = metrics.combined([item.base for item in compared], condition.metric, repeat)
            gate = gate._replace(base_value=value)
        if gate.passed is False and gate.value is not None:
            blame = _blame(outcome, condition, gate, items, runner, fresh, share)
            gate = gate._replace(blame=blame, old=blame == "old")
        found.append(gate)
    return outcome._replace(gates=(*found, *outcome.gates[len(found) :]))


def _base_samples(outcome: Outcome, runner: Runner, fresh: bool) -> dict[Case, list[Sample]]:
    """Unless a gate is missed they only give context, so they may be left out."""
    suite = outcome.comparison.suite
    bases = tuple(p.before for p in outcome.comparison.pairs if isinstance(p.before, Case))
    has_value = runner.options.dry_run or any(gate.value is not None for gate in outcome.gates)
    draws = ((case, number) for case in bases for number in range(suite.repeat))
    if not (bases and has_value and (runner.options.dry_run or runner.fits(draws, fresh))):
        return {}
    rounds, there = suite.repeat, suite._replace(cases=bases)
    try:
        if any(gate.passed is False for gate in outcome.gates):
            rounds, _ = gates.rounds_until_clear(suite, bases, rounds, runner, fresh)
        return dict(gates.sampled(there, rounds, runner, fresh))
    except DnaCiError:
        return {}


def _items(
    outcome: Outcome, condition: Condition, bases: dict[Case, list[Sample]]
) -> Iterator[_Item]:
    metric, label = condition.metric, gates.label_of(outcome.comparison.suite, condition)

    def values(case: Case, samples: Sequence[Sample]) -> list[float]:
        counted = samples if metrics.applies(case, label) else ()
        found = (metrics.value_of(metric, label, case, sample) for sample in counted)
        return [value for value in found if value is not None]

    for pair, (case, samples) in zip(outcome.comparison.pairs, outcome.items, strict=True):
        if not metrics.applies(case, label):
            continue
        if isinstance(before := pair.before, Case):
            base: Sequence[float] = values(before, bases.get(before, ()))
        else:
            base = before.values_of(measure_name(metric, label)) if before else ()
        yield _Item(pair, base, values(case, samples))


def _blame(
    outcome: Outcome,
    condition: Condition,
    gate: Gate,
    items: Sequence[_Item],
    runner: Runner,
    fresh: bool,
    share: float,
) -> Blame:
    comparison, former = outcome.comparison, outcome.comparison.former
    if condition.metric == "regressions":
        return "worse"
    if not (compared := [item for item in items if item.base and item.head]):
        return "no-baseline"
    if (comparison.is_own and not comparison.tenant) and not (
        former and any(g.asks_as_much_as(condition) for g in former.gates)
    ):
        return "stricter"
    sign, repeat = 1 if condition.metric in SCORES else -1, comparison.suite.repeat
    was, now = (
        sign * metrics.combined([item[side] for item in compared], condition.metric, repeat)  # type: ignore[misc]
        for side in (1, 2)
    )
    was_met = was >= sign * condition.threshold
    if now >= was * (_SAME_COST if condition.metric == "cost" and not was_met else 1):
        is_worse = False
    elif any(runner.is_live(item.pair.case) for item in compared):
        # An item that broke was proved on its own, and is enough to explain a clear miss.
        cases = outcome.report.cases if outcome.report else ()
        broke = was_met and not gate.close and any(c.change == "regression" for c in cases)
        is_worse = broke or _fell(outcome, condition, compared, runner, fresh, share)
    else:
        is_worse = True
    if not is_worse and any(isinstance(i.pair.before, Case) and not i.base for i in items):
        _note_unknown(gate, runner)
    return "worse" if is_worse else "unclear" if was_met else "old"


def _fell(
    outcome: Outcome,
    condition: Condition,
    items: Sequence[_Item],
    runner: Runner,
    fresh: bool,
    share: float,
) -> bool:
    """Puts the rule's second question to a gate's values."""
    metric, label = condition.metric, gates.label_of(outcome.comparison.suite, condition)

    def merit(value: float) -> float:
        if metric in SCORES:
            return value
        return -max(value, condition.threshold) if metric == "p95_latency" else -value

    def read(case: Case, sample: Sample) -> float | None:
        value = metrics.value_of(metric, label, case, sample)
        return None if value is None else merit(value)

    sampling, trials = Sampling(runner, fresh, read), []
    for (case, before, *_), base, head in items:
        there = before if isinstance(before, Case) else None
        trial = Trial("base" if there else "record", len(head), map(merit, base))
        trial.samples["head"] += map(merit, head)
        trials.append(sampling.add(trial, case, there))
    [fall] = falls([trials], sampling, share)
    if not fall and any(trial.lacks("head", "fresh_head", "fresh_base") for trial in trials):
        _note_unknown(gates.open_gate(outcome.comparison, condition), runner)
    return fall is not None


def _note_unknown(gate: Gate, runner: Runner) -> None:
    message = (
        f"{gate.experiment!r} misses its gate, and answers are missing to compare it with the base"
    )
    runner.note(Note("undecided", message, "run it again, with room in the budget"))
