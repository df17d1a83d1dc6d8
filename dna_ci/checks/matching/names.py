"""Finds where a reply puts another name in the place of a reference's."""

from collections.abc import Iterator, Set
from itertools import takewhile

from dna_ci.checks.matching import vocabulary as words
from dna_ci.checks.matching.clauses import Clause
from dna_ci.checks.matching.placing import Change, usurper
from dna_ci.checks.matching.prose import MOST_PLACES, Prose, runs
from dna_ci.checks.matching.terms import Term, written

_LONGEST_NAME = 6


class NameSearch:
    """Looks at what a reply has where each name of a reference should be."""

    def __init__(self, reference: Prose, reply: Prose, asked: Set[str], missing: Set[str]) -> None:
        self.reference, self.reply, self.asked, self.missing = reference, reply, asked, missing

    def changes(self) -> Iterator[Change]:
        for clause in self.reference.clauses:
            for name in runs(clause.terms, *self.reference.name_roles):
                if rival := self._rival(clause, name):
                    yield Change(written(name), written(rival))

    def _rival(self, clause: Clause, name: list[Term]) -> list[Term] | None:
        own = [term for term in name if term.key not in words.KINDS] or name
        if all(term.key in self.missing for term in own):
            is_needed = own[0].role == "name" and own[0].root not in self.reference.bracketed
            return self._stranger(clause, own) if is_needed else None
        if 1 < len(name) <= _LONGEST_NAME and (namesake := self._namesake(name)):
            return namesake
        if qualified := self._qualified(name[0]):
            return qualified
        return self._usurper(clause, own) if self.reference.is_statement else None

    def _qualified(self, first: Term) -> list[Term] | None:
        """As "New Mexico" for "Mexico", if the reply never has the name alone."""
        if first.role != "name" or self.reply.keys.isdisjoint(words.QUALIFIERS):
            return None
        leads = [lead for [lead] in self.reply.beside(first.key, -1, 1)]
        new = [lead for lead in leads if lead.key in words.QUALIFIERS and lead.text.istitle()]
        is_other = new and new == leads and new[0].key not in self.reference.keys
        return [new[0], first] if is_other else None

    def _stranger(self, clause: Clause, name: list[Term]) -> list[Term] | None:
        """Another name in a reply that has no part of the right one."""
        if not (self.reference.is_statement or self.reference.is_list):
            return None  # "Lyon" may stand for "Lyon, France" beside any other name.
        for near in *self.reply.about(clause.roots), *self.reply.clauses[:MOST_PLACES]:
            for other in runs(near.terms, "name"):
                is_asked = other[-1].root in self.asked and name[-1].root not in self.asked
                if other[-1].root not in self.reference.roots and not is_asked:
                    return other
        return None

    def _namesake(self, name: list[Term]) -> list[Term] | None:
        """A name that shares a part with this one and differs in another, if none fits better."""
        rest = [term.key for term in name[1:]]
        for row in self.reply.beside(name[0].key, 1, len(rest)):
            if [term.key for term in row] == rest:
                return None
        mentions = [mention for term in name for mention in self._mentions(term)]
        shares = [_shared(name, mention) for mention in mentions]
        most = max(shares, default=0)
        if most == len(name):
            return None
        closest = (each for each, shared in zip(mentions, shares, strict=True) if shared == most)
        return next((mention for mention in closest if _differs(name, mention)), None)

    def _mentions(self, term: Term) -> Iterator[list[Term]]:
        """Each name in the reply of which the term is a part."""
        before, after = (self.reply.beside(term.key, step, _LONGEST_NAME) for step in (-1, 1))
        for left, right in zip(before, after, strict=True):
            first, last = (list(takewhile(self._is_part, side)) for side in (left, right))
            yield [*reversed(first), term, *last]

    def _is_part(self, term: Term) -> bool:
        is_ours = term.role in self.reference.name_roles and term.key in self.reference.keys
        return term.role == "name" or is_ours

    def _usurper(self, clause: Clause, name: list[Term]) -> list[Term] | None:
        def is_right(other: Clause) -> bool:
            return any(term.root in other.roots for term in name)

        def rival_in(other: Clause) -> Term | None:
            names = (term for term in other.terms if term.role == "name")
            return next((term for term in names if term.root not in clause.roots), None)

        rival = usurper(self.reference, clause, self.reply, is_right, rival_in)
        return [rival] if rival else None


def _shared(name: list[Term], mention: list[Term]) -> int:
    return sum(
        any(one.key == other.key or _shortens(one, other) for other in mention) for one in name
    )


def _differs(name: list[Term], mention: list[Term]) -> bool:
    """Whether each has a word that the other lacks, on the same side of one that they share."""
    ours, theirs = [term.key for term in name], [term.key for term in mention]
    if words.PLACES.intersection(ours).difference(theirs) and not set(theirs) <= set(ours):
        return True  # Lake Victoria is not Victoria Falls.
    shared = [key for key in ours if key in theirs][-1]
    at, place = ours.index(shared), theirs.index(shared)
    for left, right in (name[:at], mention[:place]), (name[at + 1 :], mention[place + 1 :]):
        gone = [term for term in left if term.key not in theirs and term.key not in words.KINDS]
        new = [term for term in right if term.key not in ours and term.key not in words.KINDS]
        if gone and new and not any(_shortens(one, other) for one in gone for other in new):
            return True
    return False


def _shortens(one: Term, other: Term) -> bool:
    """Whether one is the other's initial or short form, as Bill is of William."""
    short, long = sorted((one, other), key=lambda term: len(term.key))
    if words.NICKNAMES.get(one.text.lower(), one) == words.NICKNAMES.get(other.text.lower()):
        return True
    is_initials = short.text.isupper() and len(short.key) < min(4, len(long.key))
    return is_initials and short.key[0] == long.key[0]
