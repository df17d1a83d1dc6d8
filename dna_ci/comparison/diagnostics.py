"""Tells the diagnostics that a change brought from those that its base had."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from dna_ci.comparison.baselines import ScopeChange
from dna_ci.errors import Invalid
from dna_ci.model.diagnostic import Diagnostic
from dna_ci.run.scoring import Scorer
from dna_ci.sources.validity import diagnose


def compared(changes: Sequence[ScopeChange]) -> tuple[Diagnostic, ...]:
    """Today's diagnostics, marked as new or old."""
    lost = (d for each in changes if each.replayable for d in each.head.lost_refs(each.replayable))
    found = list(dict.fromkeys([*diagnose([each.head for each in changes]), *lost]))
    before: list[Diagnostic] = []
    with suppress(Invalid):  # A base past a limit must not block its own repair.
        before = diagnose([each.base for each in changes if found and each.base])
    return _marked(found, before, changes)


def unusable(changes: Sequence[ScopeChange], scorer: Scorer) -> tuple[Diagnostic, ...]:
    """The checks that turned out not to be applicable as they ran, such as a slow pattern."""
    now = (suite for each in changes for suite in each.head.suites.values())
    then = (suite for each in changes if each.base for suite in each.base.suites.values())
    return _marked(scorer.unusable(now), scorer.unusable(then), changes)


def _marked(
    found: Sequence[Diagnostic], before: Sequence[Diagnostic], changes: Sequence[ScopeChange]
) -> tuple[Diagnostic, ...]:
    """Lets each of the base's diagnostics make at most one of today's old."""
    in_place = Counter((old.path, old.document, old.code, old.subject) for old in before)
    stayed = [_take(in_place, (d.path, d.document, d.code, d.subject)) for d in found]
    # A fault moves only with its document. One that was mended excuses no namesake elsewhere.
    left = [*in_place.elements()]
    there = {place for each in changes for place in each.head.documents()} if left else ()
    moved = Counter(key[1:] for key in left if key[:2] not in there)
    return tuple(
        d._replace(new=not (old or _take(moved, (d.document, d.code, d.subject))))
        for d, old in zip(found, stayed, strict=True)
    )


def _take(counts: Counter[Any], key: object) -> bool:
    counts[key] -= 1
    return counts[key] >= 0
