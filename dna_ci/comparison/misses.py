"""Says whether a gate that is missed in `check` is the change's doing."""

from collections import Counter
from collections.abc import Collection, Hashable, Iterator, Sequence
from functools import cached_property
from itertools import compress
from typing import NamedTuple

from dna_ci.comparison import gates, metrics, thresholds
from dna_ci.comparison.baselines import Pair
from dna_ci.comparison.drops import falls
from dna_ci.comparison.hearing import models_of
from dna_ci.comparison.items import measure_name
from dna_ci.comparison.outcome import Outcome
from dna_ci.comparison.pairing import Comparison
from dna_ci.comparison.report import Blame, Gate
from dna_ci.comparison.sampling import Sampling
from dna_ci.comparison.trials import Trial, mean
from dna_ci.errors import DnaCiError
from dna_ci.model.case import Case, Check
from dna_ci.model.diagnostic import Note
from dna_ci.model.sample import Sample
from dna_ci.model.suite import SCORES, Condition, Suite
from dna_ci.run.runner import Runner

# A few more tokens in the prompt raise every cost, which must not block a gate that was missed.
_SAME_COST = 1.05

Bases = Sequence[Sequence[Sample]]  # One for each item that is replayed, or none at all.


def base_samples(outcome: Outcome, runner: Runner, fresh: bool) -> Bases:
    """Unless a gate is missed they only give context, so they may be left out."""
    suite = outcome.comparison.suite
    bases = tuple(p.before for p in outcome.comparison.pairs if isinstance(p.before, Case))
    has_value = runner.options.dry_run or any(gate.value is not None for gate in outcome.gates)
    draws = ((case, number) for case in bases for number in range(suite.repeat))
    if not (bases and has_value and (runner.options.dry_run or runner.fits(draws, fresh))):
        return ()
    rounds, there = suite.repeat, suite._replace(cases=bases)
    try:
        if any(gate.passed is False for gate in outcome.gates):
            least = min(outcome.rounds, thresholds.ROUNDS_TO_COMPARE)
            rounds, _ = gates.rounds_until_clear(there, least, runner, fresh, sparing=True)
        return [tuple(own) for _, own in gates.sampled(there, rounds, runner, fresh)]
    except DnaCiError:
        return ()


def with_blame(
    outcome: Outcome, bases: Bases, runner: Runner, fresh: bool, share: float
) -> Outcome:
    """Adds the base's value to each gate, and the blame to each miss.

    `share` is the chance of a false alarm for one gate.
    """
    found = []
    for condition, gate in zip(outcome.comparison.suite.gates, outcome.gates, strict=True):
        if condition.metric == "regressions":
            found.append(gate._replace(blame="worse") if gate.passed is False else gate)
            continue
        sides = _Sides(outcome, condition, bases, runner, fresh)
        gate = gate._replace(base_value=sides.base_value())
        if gate.passed is False and gate.value is not None:
            blame = sides.blame(gate, share)
            gate = gate._replace(blame=blame, old=blame == "old")
            gate = gate._replace(blame="new-items") if gate.old and sides.was_met_before() else gate
            if gate.blame == "new-items":
                _note_if_bar(outcome.comparison, runner)
        found.append(gate)
    return outcome._replace(gates=tuple(found))


def _note_if_bar(comparison: Comparison, runner: Runner) -> None:
    if (suite := comparison.suite).quality_bar and not comparison.tenant:
        message = f"{suite.name!r} is a quality bar, so once the new items are merged its miss"
        hint = "improve the agent, or keep the items as drafts until it passes them"
        runner.note(Note("notice", f"{message} will stop {suite.agent} from being published", hint))


class _Item(NamedTuple):
    """One item's values for one gate. A side that has none is empty."""

    pair: Pair
    base: Sequence[float]
    head: Sequence[float]


class _Sides:
    """One gate's values on the base and on the change."""

    def __init__(
        self, outcome: Outcome, condition: Condition, bases: Bases, runner: Runner, fresh: bool
    ) -> None:
        self._outcome, self._condition, self._runner, self._fresh = (
            outcome,
            condition,
            runner,
            fresh,
        )
        self._suite, self._metric = outcome.comparison.suite, condition.metric
        self._label = gates.label_of(self._suite, condition)
        self._bases = list(self._at_base(bases))

    def base_value(self) -> float | None:
        pairs = zip(self._outcome.comparison.pairs, self._bases, strict=True)
        known = [*filter(None, self._bases)]
        if not known or any(base == () and isinstance(p.before, Case) for p, base in pairs):
            return None
        return metrics.combined(known, self._metric, self._suite.repeat)

    def blame(self, gate: Gate, share: float) -> Blame:
        compared = [item for item in self._items if item.base and item.head]
        has_record = self._outcome.comparison.pairs[0].baseline == "ledger"
        if not (compared or self._could_compare() or (has_record and self._all_new)):
            return "no-baseline"
        if _is_stricter(self._outcome, self._condition):
            return "stricter"
        was_met = not compared or self._merit([item.base for item in compared]) >= self._limit
        if compared and self._is_worse(compared, gate, was_met, share):
            return "worse"
        lost = (item for item in self._items if item.pair.before and not (item.base and item.head))
        if any(item.base or (isinstance(item.pair.before, Case) and item.head) for item in lost):
            self._note_unknown()
        if was_met and any(item.pair.before is None for item in self._items):
            return "new-items"
        return "unclear" if was_met else "old"

    def was_met_before(self) -> bool:
        """Whether the base meets the gate without the items that the change adds or edits."""
        comparison = self._outcome.comparison
        if not (comparison.former and comparison.is_own) or comparison.former.errors:
            return False
        olds = {case.asked for case in comparison.former.cases}
        known = [item for item in self._items if item.base]
        kept = [item.base for item in known if item.pair.case.asked in olds]
        return 0 < len(kept) < len(known) and self._merit(kept) >= self._limit

    def _at_base(self, bases: Bases) -> Iterator[tuple[float, ...] | None]:
        """For each item, the values of its baseline. None where the gate does not read it."""
        name, replayed = measure_name(self._metric, self._label), iter(bases)
        for case, before, _, _ in self._outcome.comparison.pairs:
            if isinstance(before, Case):
                values = self._values(before, next(replayed)) if bases else ()
            else:
                values = before.values_of(name) if before else ()
            yield values if metrics.applies(case, self._label) else None

    @cached_property
    def _items(self) -> list[_Item]:
        sides = zip(self._outcome.comparison.pairs, self._bases, self._outcome.items, strict=True)
        return [_Item(p, base, self._values(*head)) for p, base, head in sides if base is not None]

    def _values(self, case: Case, samples: Sequence[Sample]) -> tuple[float, ...]:
        counted = samples if metrics.applies(case, self._label) else ()
        return tuple([v for sample in counted if (v := self._value(case, sample)) is not None])

    def _value(self, case: Case, sample: Sample) -> float | None:
        """Beside the base, a refusal or a cut-off reply is a failure, as it is for a case."""
        if self._metric in SCORES and sample.transcript and not sample.is_complete:
            return 0.0
        return metrics.value_of(self._metric, self._label, case, sample)

    def _could_compare(self) -> bool:
        """Whether the base lacks only answers. One whose model the change replaces may be gone."""
        return any(
            item.base
            or (
                isinstance(before, Case)
                and (before.subject.on_base_app or models_of(before) == models_of(case))
            )
            for item in self._items
            for case, before in [item.pair[:2]]
        )

    @property
    def _all_new(self) -> bool:
        return all(item.pair.before is None for item in self._items)

    @property
    def _limit(self) -> float:
        return self._condition.threshold * (1 if self._metric in SCORES else -1)

    def _merit(self, items: Sequence[Sequence[float]]) -> float:
        """The metric, with the sign that makes more better."""
        value = metrics.combined(items, self._metric, self._suite.repeat)
        return value if self._metric in SCORES else -value

    def _is_worse(self, items: Sequence[_Item], gate: Gate, was_met: bool, share: float) -> bool:
        was, now = self._merit([i.base for i in items]), self._merit([i.head for i in items])
        if now >= was * (_SAME_COST if self._metric == "cost" and not was_met else 1):
            return False
        if not any(self._runner.is_live(item.pair.case) for item in items):
            return True
        # An item that broke was proved on its own. That explains a fall, unless others make up.
        fallen = {item.pair.case.name for item in items if mean(item.head) < mean(item.base)}
        cases = self._outcome.report.cases if self._outcome.report else ()
        broke = sum(case.change == "regression" for case in cases if case.case in fallen)
        mended = Counter(case.change for case in cases)["improvement"]
        is_new_miss = was_met and not gate.close
        if self._metric in SCORES and broke > (0 if is_new_miss else mended):
            return True
        return self._fell(items, share)

    def _fell(self, items: Sequence[_Item], share: float) -> bool:
        """Puts the rule's second question to the gate's values."""

        def merit(value: float) -> float:
            if self._metric in SCORES:
                return value
            return -max(value, self._condition.threshold if self._metric == "p95_latency" else 0)

        def read(case: Case, sample: Sample) -> float | None:
            return None if (value := self._value(case, sample)) is None else merit(value)

        # Items that share a reply fail together, so the one that fell most speaks for all.
        voters: dict[Hashable, _Item] = {}
        for item in sorted(items, key=lambda item: merit(mean(item.head)) - merit(mean(item.base))):
            voters.setdefault(self._runner.reply_of(item.pair.case), item)
        sampling, trials = Sampling(self._runner, self._fresh, read), []
        for (case, before, *_), base, head in voters.values():
            there = before if isinstance(before, Case) else None
            trial = Trial("base" if there else "record", len(head), map(merit, base))
            trial.samples["head"] += map(merit, head)
            trials.append(sampling.add(trial, case, there))
        [fall] = falls([trials], sampling, share)
        if not fall and any(trial.lacks("head", "fresh_head", "fresh_base") for trial in trials):
            self._note_unknown()
        return fall is not None

    def _note_unknown(self) -> None:
        said = f"{self._suite.name!r} misses its gate, and answers are missing"
        hint = "run it again, with room in --max-calls"
        self._runner.note(Note("undecided", f"{said} to compare it with the base", hint))


def _is_stricter(outcome: Outcome, condition: Condition) -> bool:
    """Whether the change adds a gate, or asks more of the agent under one that was there."""
    comparison = outcome.comparison
    suite, former = comparison.suite, comparison.former
    if comparison.tenant or not comparison.is_own:
        return False
    if not (former and any(gate.asks_as_much_as(condition) for gate in former.gates)):
        return True
    if condition.metric == "cost":
        return not former.errors and _answers(suite) > _answers(former)
    added = {*suite.common.checks} - {*former.common.checks}
    is_more = len(suite.common.checks) > len(former.common.checks)
    if not (is_more and condition.metric in SCORES and condition.evaluator is None):
        return False
    without = metrics.measure([_without(item, added) for item in outcome.items], condition.metric)
    return without.range.low >= condition.threshold


def _without(item: metrics.Sampled, checks: Collection[Check]) -> metrics.Sampled:
    kept = [check not in checks for check in item.case.checks]

    def rescored(sample: Sample) -> Sample:
        scores = tuple(compress(sample.scores, kept))
        is_fine = scores and all(score.passed for score in scores)
        return sample._replace(status="passed" if is_fine else sample.status, scores=scores)

    case = item.case._replace(checks=tuple(compress(item.case.checks, kept)))
    return metrics.Sampled(case, list(map(rescored, item.samples)))


def _answers(suite: Suite) -> int:
    return len(suite.cases) * suite.repeat
