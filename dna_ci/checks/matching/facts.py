"""Looks in a reply for a phrase: each word that carries meaning, in order and not denied."""

import re
from collections.abc import Iterator
from functools import cached_property, lru_cache

from dna_ci.checks.matching import vocabulary as words
from dna_ci.checks.matching.amounts import Amounts, amounts_of
from dna_ci.checks.matching.names import NameSearch
from dna_ci.checks.matching.presence import missing_keys
from dna_ci.checks.matching.prose import Prose
from dna_ci.checks.matching.spelling import plain
from dna_ci.checks.matching.terms import MEANINGFUL, Term

_FILLERS = words.ARTICLES | words.BE | words.WEAK_PREPOSITIONS
_FILLERS |= {"do", "does", "did", "has", "have", "had", "can", "will", "my", "our", "your", "and"}
_HYPHEN = re.compile(r"(?<=[A-Za-z])-(?=[A-Za-z])")
_DENIED = "¬"


class Wording:
    """A text as lines of keys, in which to find a phrase is to find a substring."""

    def __init__(self, text: str) -> None:
        self.prose = Prose(text)
        self._marked = list(_marked(self.prose))

    @cached_property
    def _gist(self) -> str:
        """Without fillers, and without negations, since what they deny is marked."""
        return _line([key for key, term in self._marked if not _is_filler(term)])

    @cached_property
    def _whole(self) -> str:
        return _line([key for key, term in self._marked if term.key not in words.ARTICLES])

    @cached_property
    def _unhyphenated(self) -> "Wording | None":
        text, hyphens = _HYPHEN.subn("", plain(self.prose.text))
        return Wording(text) if hyphens else None

    @cached_property
    def _needs_every_word(self) -> bool:
        """True where a small word bears the sense, as in "in stock", "log in" and "I cannot"."""
        terms = [term for _, term in self._marked]
        if not self.prose.meaningful or _is_filler(terms[-1]):
            return True
        if terms[0].key in words.WEAK_PREPOSITIONS and terms[1].role == "word":
            return True
        return any(term.role == "negation" for term in terms) and _DENIED not in self._gist

    def holds(self, fact: "Wording") -> bool:
        if self._holds(fact):
            return True
        return (self._unhyphenated or self)._holds(fact._unhyphenated or fact)

    def in_place_of(self, fact: "Wording") -> str | None:
        """What it says instead of a fact that it lacks, where that can be told."""
        if not fact._needs_every_word and _affirmed(fact._gist) in _affirmed(self._gist):
            return "the opposite"
        if amounts := amounts_of(fact.prose.terms):
            said = Amounts(fact.prose, self.prose)
            rivals = (said.in_place_of(amount) for amount in amounts if not said.holds(amount))
            return next((repr(rival.text) for rival in rivals if rival), None)
        if "name" in fact.prose.roles:
            search = NameSearch(fact.prose, self.prose, set(), missing_keys(fact.prose, self.prose))
            return next((repr(change.said) for change in search.changes()), None)
        return None

    def _holds(self, fact: "Wording") -> bool:
        if not fact._whole.strip():  # It is an article alone, such as the answer "A".
            return {term.text for _, term in fact._marked} <= {
                term.text for _, term in self._marked
            }
        if fact._needs_every_word:
            return fact._whole in self._whole
        return fact._gist in self._gist or any(each in self._whole for each in fact._turned())

    def _turned(self) -> Iterator[str]:
        """The sentences that say the same as a short phrase: "shipping is free"."""
        keys = self._gist.split()
        if 1 < len(keys) < 4 and all(term.role == "word" for term in self.prose.meaningful):
            yield from (_line([*keys[1:], verb, keys[0]]) for verb in ("is", "are"))


@lru_cache(maxsize=1024)
def fact_of(text: str) -> Wording:
    return Wording(text)


def _marked(prose: Prose) -> Iterator[tuple[str, Term]]:
    """Each term but punctuation, after its key, which has a mark if the term is denied."""
    negative = {clause.sentence for clause in prose.clauses if clause.negative}
    for clause in prose.clauses:
        for at, term in enumerate(clause.terms):
            by = clause.denied.get(at)
            # "No refund without a receipt" does not deny the receipt.
            is_denied = by and not (by == "without" and clause.sentence in negative)
            if is_denied or at in clause.hedged:
                yield _DENIED + term.key, term
            elif term.role != "pause" or term.key.isalpha():
                yield term.key, term


def _is_filler(term: Term) -> bool:
    return term.role == "negation" or (term.role not in MEANINGFUL and term.key in _FILLERS)


def _affirmed(line: str) -> str:
    return line.replace(_DENIED, "")


def _line(keys: list[str]) -> str:
    return f" {' '.join(keys)} "
