"""Looks in a reply for a phrase: each word that carries meaning, in order and not denied."""

import re
from collections.abc import Iterator
from functools import cached_property, lru_cache
from typing import NamedTuple

from dna_ci.checks.matching import vocabulary as words
from dna_ci.checks.matching.amounts import Amounts, amounts_of
from dna_ci.checks.matching.names import NameSearch
from dna_ci.checks.matching.presence import missing_keys
from dna_ci.checks.matching.prose import Prose
from dna_ci.checks.matching.retractions import Setting, retraction
from dna_ci.checks.matching.spelling import plain
from dna_ci.checks.matching.terms import MEANINGFUL, Term

_FILLERS = words.ARTICLES | words.BE | words.WEAK_PREPOSITIONS
_FILLERS |= {"do", "does", "did", "has", "have", "had", "can", "will", "my", "our", "your", "and"}
_HYPHEN = re.compile(r"(?<=[A-Za-z])-(?=[A-Za-z])")
_RANGE = re.compile(r"(?:(?<=\d)|(?<=\d[ap]m)|(?<=\d [ap]m))(?:-| - )(?=[$€£]?\d)")
_DENIED = "¬"


class _Marked(NamedTuple):
    key: str  # With a mark if the term is denied.
    term: Term
    place: int  # Among the terms of its text.


class _Keys(NamedTuple):
    text: str  # Keys, each between two spaces.
    places: list[int]

    @classmethod
    def of(cls, marked: list[_Marked]) -> "_Keys":
        return cls(_line([each.key for each in marked]), [each.place for each in marked])

    @property
    def affirmed(self) -> str:
        return self.text.replace(_DENIED, "")

    def spans(self, phrase: str) -> Iterator[tuple[int, int]]:
        """The start and the end, among the terms, of each place that has the phrase."""
        at, counted, first, size = -1, 0, 0, phrase.count(" ") - 1
        while self.places and (at := self.text.find(phrase, at + 1)) >= 0:
            first, counted = first + self.text.count(" ", counted, at), at
            yield self.places[first], self.places[first + size - 1] + 1


class Wording:
    """A text as lines of keys, in which to find a phrase is to find a substring."""

    def __init__(self, text: str) -> None:
        self.prose = Prose(text)
        self._marked = list(_marked(self.prose))

    @cached_property
    def _gist(self) -> _Keys:
        """Without fillers, and without negations, since what they deny is marked."""
        return _Keys.of([each for each in self._marked if not _is_filler(each.term)])

    @cached_property
    def _whole(self) -> _Keys:
        return _Keys.of([each for each in self._marked if each.term.key not in words.ARTICLES])

    @cached_property
    def _unhyphenated(self) -> "Wording | None":
        """With "email" for "e-mail", and "3 to 5" for "3-5"."""
        text = plain(self.prose.text)
        joined = _RANGE.sub(" to ", _HYPHEN.sub("", text))
        return Wording(joined) if joined != text else None

    @cached_property
    def _needs_every_word(self) -> bool:
        """True where a small word bears the sense, as in "in stock", "log in" and "I cannot"."""
        terms = [each.term for each in self._marked]
        if not self.prose.meaningful or _is_filler(terms[-1]):
            return True
        if terms[0].key in words.WEAK_PREPOSITIONS and terms[1].role == "word":
            return True
        return any(term.role == "negation" for term in terms) and _DENIED not in self._gist.text

    def holds(self, fact: "Wording", setting: Setting) -> bool:
        if not fact._whole.places:  # It is an article alone, such as the answer "A".
            return {each.term.text for each in fact._marked} <= {
                each.term.text for each in self._marked
            }
        if self._holds(fact, setting):
            return True
        return (self._unhyphenated or self)._holds(fact._unhyphenated or fact, setting)

    def in_place_of(self, fact: "Wording", setting: Setting) -> str | None:
        """What it says instead of a fact that it lacks, where that can be told."""
        for start, end in self._spans(fact):
            return repr(retraction(self.prose, start, end, setting))
        if not fact._needs_every_word and fact._gist.affirmed in self._gist.affirmed:
            return "the opposite"
        if amounts := amounts_of(fact.prose.terms):
            said = Amounts(fact.prose, self.prose)
            rivals = (said.in_place_of(amount) for amount in amounts if not said.holds(amount))
            return next((repr(rival.text) for rival in rivals if rival), None)
        if "name" in fact.prose.roles:
            search = NameSearch(fact.prose, self.prose, set(), missing_keys(fact.prose, self.prose))
            return next((repr(change.said) for change in search.changes()), None)
        return None

    def _holds(self, fact: "Wording", setting: Setting) -> bool:
        return not all(retraction(self.prose, *span, setting) for span in self._spans(fact))

    def _spans(self, fact: "Wording") -> Iterator[tuple[int, int]]:
        if fact._needs_every_word:
            yield from self._whole.spans(fact._whole.text)
        else:
            yield from self._gist.spans(fact._gist.text)
            for phrase in fact._turned():
                yield from self._whole.spans(phrase)

    def _turned(self) -> Iterator[str]:
        """The sentences that say the same as a short phrase: "shipping is free"."""
        keys = self._gist.text.split()
        if 1 < len(keys) < 4 and all(term.role == "word" for term in self.prose.meaningful):
            yield from (_line([*keys[1:], verb, keys[0]]) for verb in ("is", "are"))


@lru_cache(maxsize=1024)
def fact_of(text: str) -> Wording:
    return Wording(text)


def _marked(prose: Prose) -> Iterator[_Marked]:
    """Each term but punctuation."""
    negative = {clause.sentence for clause in prose.clauses if clause.negative}
    places = (place for place, term in enumerate(prose.terms) if term.role != "stop")
    for clause in prose.clauses:
        for at, (term, place) in enumerate(zip(clause.terms, places, strict=False)):
            by = clause.denied.get(at)
            # "No refund without a receipt" does not deny the receipt.
            is_denied = by and not (by == "without" and clause.sentence in negative)
            if is_denied or at in clause.hedged:
                yield _Marked(_DENIED + term.key, term, place)
            elif term.role != "pause" or term.key.isalpha():
                yield _Marked(term.key, term, place)


def _is_filler(term: Term) -> bool:
    return term.role == "negation" or (term.role not in MEANINGFUL and term.key in _FILLERS)


def _line(keys: list[str]) -> str:
    return f" {' '.join(keys)} "
