"""Cuts terms into clauses, and finds what each negation denies."""

from collections.abc import Iterator
from typing import NamedTuple

from dna_ci.checks.matching import vocabulary as words
from dna_ci.checks.matching.terms import MEANINGFUL, STOP, Term, written

_LONGEST_CLAUSE = 60  # So that comparing two clauses takes a bounded time.
_ENDS_A_DENIAL = (
    (words.PREPOSITIONS - {"of", "to"}) | words.EXCEPTIONS | {"before", "over", "under"}
)


class Clause(NamedTuple):
    terms: list[Term]
    roots: frozenset[str]  # Those of the terms that carry meaning.
    denied: dict[int, str]  # The places in `terms` that are denied, and the word that does it.
    negative: bool  # The whole of it is denied, and not just one phrase.
    sentence: int

    @property
    def words(self) -> set[str]:
        """The roots of all its terms, less a "for" or "after" that sets no limit."""
        padded = [STOP, *self.terms, STOP]
        return {
            term.root
            for before, term, after in zip(padded, self.terms, padded[2:], strict=False)
            if (term.key != "for" or after.role == "number")
            and (term.key != "after" or before.role != "unit")
        }

    @property
    def text(self) -> str:
        return written(self.terms[self.terms[0].role == "pause" :])

    @property
    def denials(self) -> dict[str, str]:
        """Each root that it holds only in denial, and the word that denies it."""
        if not self.denied:
            return {}
        held = {term.root for at, term in enumerate(self.terms) if at not in self.denied}
        found = {self.terms[at].root: word for at, word in self.denied.items()}
        return {root: word for root, word in found.items() if root not in held}


def clauses_of(terms: list[Term]) -> list[Clause]:
    return [_clause(part, sentence) for part, sentence in _cut(terms)]


def _cut(terms: list[Term]) -> Iterator[tuple[list[Term], int]]:
    """Each clause, which begins with its conjunction, and the number of its sentence."""
    start = sentence = 0
    for at, term in enumerate([*terms, STOP]):
        role = term.role
        ends = role == "stop" or (role == "pause" and not _carries_on(terms, start, at))
        if ends or at - start >= _LONGEST_CLAUSE:
            if at > start:
                yield terms[start:at], sentence
            start = at + (role == "stop")
            sentence += role == "stop"


def _carries_on(terms: list[Term], start: int, at: int) -> bool:
    """Whether a negation reaches past a pause, as in "not true that" and "is not, however,"."""
    recent = [term.key for term in terms[max(start, at - 4) : at + 2]]
    return "not" in recent[:-2] and (terms[at].key == "that" or "however" in recent)


def _clause(terms: list[Term], sentence: int) -> Clause:
    roots = frozenset([term.root for term in terms if term.role in MEANINGFUL])
    denied: dict[int, str] = {}
    negative = False
    for at, term in enumerate(terms):
        if term.role != "negation" or not _denies(terms, at):
            continue
        before = terms[at - 1].key if at else ""
        is_phrase = term.key in words.WITHOUT or (term.key == "no" and before in words.PREPOSITIONS)
        negative = negative or (before in words.BE if term.key == "non" else not is_phrase)
        for place in _scope(terms, at):
            if term.key == "non" and place in denied:
                del denied[place]
                negative = False
            else:
                denied[place] = "without" if is_phrase and term.key != "instead" else term.key
    return Clause(terms, roots, denied, negative, sentence)


def _denies(terms: list[Term], at: int) -> bool:
    """False for "No" as an answer, and for an idiom such as "not only"."""
    if terms[at].key not in words.NEGATIONS:
        return True
    if at + 1 == len(terms):
        return terms[at].key != "no"
    following = terms[at + 1].key
    return following not in words.IDIOMS or (following == "question" and terms[at].key != "no")


def _scope(terms: list[Term], at: int) -> Iterator[int]:
    """The places that a negation denies: up to the next preposition, or else a single word."""
    is_short = terms[at].key == "non" or terms[at].key in words.FOREIGN_NEGATIONS
    begun = False
    for place in range(at + 1, len(terms)):
        term = terms[place]
        if term.key in _ENDS_A_DENIAL and (begun or term.key in words.EXCEPTIONS):
            return
        if begun and terms[at].key == "no" and term.key in words.AUXILIARIES:
            return
        if term.role in MEANINGFUL:
            yield place
            begun = True
            if is_short:
                return
