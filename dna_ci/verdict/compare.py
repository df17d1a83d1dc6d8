"""A case or a diagnostic now, against the same one in its baseline."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import NamedTuple, TypeVar

from dna_ci.compare.report import BaselineKind, Drop, Evidence
from dna_ci.evals.runs import change_between
from dna_ci.evals.values import Change, Job, Result, Status
from dna_ci.model.diagnostic import Diagnostic

_Key = TypeVar("_Key")


class Recorded(NamedTuple):
    """A result from a pin or the ledger, which cannot be run again."""

    status: Status
    passed: int = 0  # Out of `total` samples. A pin holds one.
    total: int = 1
    failed_checks: frozenset[tuple[str, str]] = frozenset()  # Each is (type, str(value)).


class Pairing(NamedTuple):
    head: Job
    before: Job | Recorded | None  # None when the baseline does not hold the case.
    baseline: BaselineKind


class Judged(NamedTuple):
    result: Result
    baseline_status: Status | None
    change: Change
    baseline: BaselineKind
    failed_before: frozenset[tuple[str, str]] = frozenset()
    evidence: Evidence | None = None


class Settled(NamedTuple):
    """The live cases of one suite, in the order given. None is a case of another shard."""

    cases: tuple[Judged | None, ...]
    drop: Drop | None = None


def recorded(result: Result) -> Recorded:
    failed = frozenset((row.type, str(row.value)) for row in result.checks if not row.passed)
    return Recorded(result.status, int(result.status == "passed"), 1, failed)


def judge(result: Result, before: Recorded | None, baseline: BaselineKind) -> Judged:
    """The verdict on a case that gives the same result each time it runs."""
    status = before.status if before else None
    failed = before.failed_checks if before else frozenset()
    return Judged(result, status, change_between(status, result.status), baseline, failed)


def mark_new(
    found: Sequence[Diagnostic],
    before: Iterable[Diagnostic],
    standing: Callable[[], Collection[tuple[str, str]]],
) -> tuple[Diagnostic, ...]:
    """`standing` gives the path and label of each of today's documents."""
    in_place = Counter((old.path, old.document, old.code, old.subject) for old in before)
    stayed = [_take(in_place, (d.path, d.document, d.code, d.subject)) for d in found]
    # A fault moves only with its document. One that was mended excuses no namesake elsewhere.
    left = [*in_place.elements()]
    there = standing() if left else ()
    moved = Counter(key[1:] for key in left if key[:2] not in there)
    return tuple(
        d._replace(new=not (old or _take(moved, (d.document, d.code, d.subject))))
        for d, old in zip(found, stayed, strict=True)
    )


def _take(counts: Counter[_Key], key: _Key) -> bool:
    counts[key] -= 1
    return counts[key] >= 0
