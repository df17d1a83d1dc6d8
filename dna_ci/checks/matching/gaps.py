"""Finds new words that have the very neighbours of missing ones, and so replace them."""

from collections.abc import Iterator, Set
from itertools import groupby, takewhile
from typing import NamedTuple

from dna_ci.checks.matching import vocabulary as words
from dna_ci.checks.matching.placing import Change
from dna_ci.checks.matching.prose import Prose
from dna_ci.checks.matching.terms import MEANINGFUL, STOP, Term, written

_LONGEST_FILLER = 6


class Gap(NamedTuple):
    """A run of a reference's words that a reply lacks. `STOP` stands for an edge of its clause."""

    before: Term
    terms: list[Term]
    after: Term

    @property
    def is_name(self) -> bool:
        return any(term.role == "name" and term.key not in words.KINDS for term in self.terms)

    @property
    def is_caseless(self) -> bool:
        """In a script without capitals any word may be a name."""
        return any(term.key[0].isalpha() and term.key.upper() == term.key for term in self.terms)


def filled_gaps(reference: Prose, reply: Prose, missing: Set[str]) -> Iterator[Change]:
    for gap in _gaps(reference, missing):
        if _may_not_be_filled(gap, reference, reply) and (filler := _filler(gap, reference, reply)):
            yield Change(written(gap.terms), written(filler))


def _gaps(reference: Prose, missing: Set[str]) -> Iterator[Gap]:
    for clause in reference.clauses if missing else ():
        parts = groupby(clause.terms, lambda term: term.role != "number" and term.key in missing)
        runs = [(False, [STOP]), *((is_gap, list(run)) for is_gap, run in parts), (False, [STOP])]
        for at, (is_gap, run) in enumerate(runs):
            if is_gap:
                yield Gap(runs[at - 1][1][-1], run, runs[at + 1][1][0])


def _may_not_be_filled(gap: Gap, reference: Prose, reply: Prose) -> bool:
    """A sentence may swap an ordinary word for a synonym. A short answer has no word to spare."""
    sides = {gap.before.role, gap.after.role}
    if gap.is_name and "name" in sides and not reply.is_lower_case:
        return False  # It is a part of a name, and a first name may stand alone before any word.
    if reference.is_statement:
        return (gap.is_name or gap.is_caseless) and sides != {"stop"}
    return bool(sides & MEANINGFUL) or gap.before.key == "," or gap.before.key in words.PREPOSITIONS


def _filler(gap: Gap, reference: Prose, reply: Prose) -> list[Term] | None:
    def is_new(term: Term) -> bool:
        is_known = term.root in reference.roots or term.key in words.KINDS
        return term.role in MEANINGFUL and not is_known

    step = -1 if gap.before is STOP else 1
    near, far = (gap.before, gap.after)[::step]
    for row in reply.beside(near.key, step, _LONGEST_FILLER + 1):
        new = list(takewhile(is_new, row[:-1]))
        if not new or (far is not STOP and row[len(new)].key != far.key):
            continue
        # An ordinary word counts only where it fills the gap exactly.
        fits = len(new) <= len(gap.terms) and (
            far is not STOP or row[len(new)].role not in MEANINGFUL
        )
        is_opening = step < 0 and reference.is_statement
        if new[0].role == "name" or gap.is_caseless or (fits and not is_opening):
            return new[::step]
    return None
