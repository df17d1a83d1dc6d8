"""Finds a number or a name that a reply holds, but says of something else."""

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import NamedTuple

from dna_ci.checks.matching import vocabulary as words
from dna_ci.checks.matching.clauses import Clause
from dna_ci.checks.matching.prose import Prose
from dna_ci.checks.matching.terms import STOP, Term, written

# After these, the order of two things does not matter.
_SYMMETRIC = words.BE | {"and", "or", ",", "with"}


class Change(NamedTuple):
    """Something of a reference that a reply may not alter, and what it says there, if anything."""

    wanted: str
    said: str = ""

    @property
    def reason(self) -> str:
        if self.said:
            return f"says {self.said!r} in place of {self.wanted!r}"
        return f"missing {self.wanted!r}"


def usurper(
    reference: Prose,
    clause: Clause,
    reply: Prose,
    is_right: Callable[[Clause], bool],
    rival_in: Callable[[Clause], Term | None],
) -> Term | None:
    """A rival whose clause is more like the reference's than any that has the right value."""
    context = _context(clause)
    fits = [(len(context & other.roots), other) for other in reply.about(clause.roots)]
    right = max((fit for fit, other in fits if is_right(other)), default=0)
    for fit, other in fits:
        if fit > right and fit * 2 >= len(context) and (rival := rival_in(other)):
            homes = (_context(home) for home in reference.about({rival.root}))
            if (
                len(context) < 2
                and clause.terms[0].key == "and"
                and rival.key not in reference.keys
            ):
                continue  # "And takes 2 days" does not say what does.
            # The reference may give the rival a clause of its own, which the reply has moved.
            if all(len(home & other.roots) * len(context) < fit * len(home) for home in homes):
                return rival
    return None


def _context(clause: Clause) -> set[str]:
    """What a clause is about: its ordinary words, and its names too if it has a number."""
    common = {term.root for term in clause.terms if term.role == "word"}
    names = {term.root for term in clause.terms if term.role == "name"}
    has_number = any(term.role == "number" for term in clause.terms)
    return common | names if has_number else common


def swaps(reference: Prose, reply: Prose) -> Iterator[Change]:
    """Two names or numbers that changed places, as in "from Paris to London"."""
    for clause in reference.clauses if len(reference.terms) > 2 else ():
        for role in ("name", "number"):
            led = [
                (before.key, term)
                for before, term in pairwise([STOP, *clause.terms])
                if term.role == role != before.role and before.key not in _SYMMETRIC
            ]
            for (first_lead, first), (second_lead, second) in pairwise(led):
                if first_lead != second_lead and first.key != second.key:
                    firsts, seconds = _leads(reply, first), _leads(reply, second)
                    is_kept = first_lead in firsts or second_lead in seconds
                    if first_lead in seconds and second_lead in firsts and not is_kept:
                        yield Change(written([first]), written([second]))


def _leads(reply: Prose, term: Term) -> set[str]:
    return {before.key for [before] in reply.beside(term.key, -1, 1)}
