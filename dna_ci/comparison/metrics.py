"""From the scores of an experiment's items to the value of each metric, and to pass or fail.

An answer that never came is not dropped. Each metric is worked out twice, with every such answer
at its best and at its worst, and a gate is decided only when both agree.
"""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain
from operator import attrgetter
from typing import NamedTuple

from dna_ci.comparison.report import Gate
from dna_ci.model.case import Case
from dna_ci.model.sample import Sample, Score
from dna_ci.model.suite import SCORES, Metric

_Z = 1.959964  # For 95% confidence.
# Sums of floats are off in their last digits, which must not turn a tie into a miss.
_DIGITS = 12
_UNANSWERED = attrgetter("unanswered")


class Sampled(NamedTuple):
    """One item, and its samples."""

    case: Case
    samples: list[Sample]

    @property
    def labels(self) -> list[str]:
        return [check.label for check in self.case.checks]


class Range(NamedTuple):
    low: float
    high: float


_PASS, _FAIL = Range(1.0, 1.0), Range(0.0, 0.0)


class Measure(NamedTuple):
    range: Range
    value: float | None  # With each missing answer at its worst. None when that says nothing.
    items: int

    @property
    def interval(self) -> tuple[float, float] | None:
        """Wilson's interval for a rate. Repeats of an item are no new evidence about others."""
        if self.value is None:
            return None
        return _wilson(self.range.low, self.items).low, _wilson(self.range.high, self.items).high


def measure(
    items: Sequence[Sampled], metric: Metric, label: str | None = None, repeat: int = 1
) -> Measure:
    """Works a metric out. With a label, only that evaluator and the items that it checks count."""
    ranges = Counter(
        tuple([_range(case, sample, metric, label) for sample in samples])
        for case, samples in items
        if applies(case, label)
    )
    if not ranges:
        return Measure(Range(0, 0), None, 0)

    def at(end: int) -> float:
        alike = ([[each[end] for each in own]] * times for own, times in ranges.items())
        return combined([*chain.from_iterable(alike)], metric, repeat)

    low, high = at(0), at(1)
    is_exact = (each.low == each.high for own in ranges for each in own)
    known = any(is_exact) if metric in SCORES else high < math.inf
    worst = low if metric in SCORES else high
    return Measure(Range(low, high), worst if known else None, ranges.total())


def mean_of(case: Case, samples: Sequence[Sample], metric: Metric) -> float | None:
    """The score of one item, with each missing answer at its worst. None if all are missing."""
    if all(map(_UNANSWERED, samples)):
        return None
    return round(_mean([_range(case, each, metric, None).low for each in samples]), _DIGITS)


def combined(items: Sequence[Sequence[float]], metric: Metric, repeat: int) -> float:
    """A metric from each item's values. A cost is that of `repeat` answers to each."""
    if metric == "p95_latency":
        return _p95([value for values in items for value in values])
    total = math.fsum(map(_mean, items))
    return round(total * repeat if metric == "cost" else total / len(items), _DIGITS)


def applies(case: Case, label: str | None) -> bool:
    return label is None or any(check.label == label for check in case.checks)


def value_of(metric: Metric, label: str | None, case: Case, sample: Sample) -> float | None:
    """What one sample comes to. None when that is not known."""
    low, high = _range(case, sample, metric, label)
    return low if low == high and sample.status != "skipped" else None


def decide(
    gate: Gate, items: Sequence[Sampled], metric: Metric, label: str | None, repeat: int
) -> Gate:
    """Fills in the outcome of a gate that so far holds only its definition."""
    found = measure(items, metric, label, repeat)
    if not found.items:
        reason = f"{label} applies to no item" if items else "the dataset has no approved item"
        return gate._replace(passed=False, reason=reason)
    threshold = round(gate.threshold, _DIGITS)
    meets = {end >= threshold if metric in SCORES else end <= threshold for end in found.range}
    passed = meets.pop() if len(meets) == 1 else None
    if passed and not any(item.labels for item in items) and metric in SCORES:
        return gate._replace(passed=False, reason="nothing is checked on any item")
    # Even a threshold of 0 is not met by a target that never answered.
    if passed and (found.value is None or not any(map(_has_answer, items))):
        passed = None if any(map(_lost, items)) or found.value is None else False
    return gate._replace(
        value=found.range.low if found.value is None and passed is False else found.value,
        passed=passed,
        interval=found.interval if metric == "pass_rate" else None,
        items=found.items,
        unanswered=sum(map(_lost, items)),
        failed_items=tuple(_failed(items, label)) if metric in SCORES else (),
        reason=_reason(items, metric, passed),
    )


def why_unanswered(items: Sequence[Sampled]) -> str | None:
    lost = [next(r for r in item.samples if r.unanswered) for item in items if _lost(item)]
    return f"{len(lost):,} of {len(items):,} could not be run: {lost[0].error}" if lost else None


def status(item: Sampled) -> str:
    """`failed` when any of its samples did."""
    statuses = {sample.status for sample in item.samples}
    return "failed" if "failed" in statuses else "passed" if statuses <= {"passed"} else "error"


def _lost(item: Sampled) -> bool:
    return any(map(_UNANSWERED, item.samples))


def _has_answer(item: Sampled) -> bool:
    return any(sample.is_complete for sample in item.samples)


def _reason(items: Sequence[Sampled], metric: Metric, passed: bool | None) -> str | None:
    if (lost := why_unanswered(items)) or passed:
        return lost
    errors = (sample.error for item in items for sample in item.samples if sample.error)
    if passed is None and metric == "cost":
        return "a model has no price; give it with --price MODEL=IN/OUT"
    unchecked = sum(not item.labels for item in items) if metric in SCORES else 0
    blank = f"{unchecked:,} of {len(items):,} had nothing to check" if unchecked else None
    return next(errors, blank)


def _failed(items: Sequence[Sampled], label: str | None) -> Iterable[str]:
    for item in items:
        if not label and status(item) == "passed":
            continue
        ranges = (_range(item.case, each, "pass_rate", label) for each in item.samples)
        if applies(item.case, label) and not all(each.high for each in ranges):
            yield item.case.name


def scores_of(case: Case, sample: Sample) -> dict[str, Score]:
    """A sample's scores by label. Empty when the reply could not be scored."""
    whole = len(sample.scores) == len(case.checks)
    return {c.label: s for c, s in zip(case.checks, sample.scores, strict=True)} if whole else {}


def _range(case: Case, sample: Sample, metric: Metric, label: str | None) -> Range:
    if metric == "p95_latency":
        return _exactly(sample.transcript.latency) if sample.transcript else Range(0, math.inf)
    if metric == "cost":
        return Range(0, math.inf) if sample.cost is None else _exactly(sample.cost)
    if sample.unanswered:
        return Range(0, 1)
    if metric == "pass_rate" and not label:
        return _PASS if sample.status == "passed" else _FAIL
    if not sample.scores or len(sample.scores) != len(case.checks):
        return _FAIL
    if not label:
        return _exactly(_mean([each.score for each in sample.scores]))
    own = scores_of(case, sample)[label]
    return _exactly(own.passed if metric == "pass_rate" else own.score)


def _exactly(value: float) -> Range:
    return Range(float(value), float(value))


def _mean(values: Sequence[float]) -> float:
    return math.fsum(values) / len(values)


def _p95(values: Sequence[float]) -> float:
    """The nearest rank, so that the value is one that was seen."""
    return sorted(values)[(95 * len(values) + 99) // 100 - 1]


def _wilson(rate: float, size: int) -> Range:
    centre = rate + _Z**2 / (2 * size)
    spread = _Z * math.sqrt(rate * (1 - rate) / size + _Z**2 / (4 * size**2))
    return Range(*(abs(round((centre + s) / (1 + _Z**2 / size), 4)) for s in (-spread, spread)))
