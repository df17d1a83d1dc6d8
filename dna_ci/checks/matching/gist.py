"""The words that bear the sense of a rule, in one form for each way to say them."""

import re
from collections.abc import Sequence
from copy import copy
from functools import lru_cache, partial
from itertools import pairwise
from typing import NamedTuple

from dna_ci.checks.matching import rule_words as rules
from dna_ci.checks.matching import vocabulary as words
from dna_ci.checks.matching.prose import Prose
from dna_ci.checks.matching.spelling import bare, plain, root
from dna_ci.checks.matching.terms import MEANINGFUL, STOP, Term, written

_PHRASES = [(re.compile(rf"(?i)\b(?:{a})\b"), b) for a, b in rules.PHRASES.items()]
_FIXED = {bare(word) for word in rules.LIMITS | rules.HEDGES}
FILLERS = {*map(bare, rules.FILLERS), "#", "even"}
_HYPHEN = re.compile(r"(?<=[a-z]-) (?=[a-z])")
_CANNOT = re.compile(r"\bCan(?:not|['’]t)\b")  # `plain` would lose its capital.
_REACH_OF_ONLY = 5


def _stem(key: str) -> str:
    return key if key.endswith("ee") else root(key)  # An employee is no employer.


_SYNONYMS = {_stem(bare(word)): _stem(bare(first)) for word, first in rules.SYNONYMS.items()}
_ONLY = _stem("only")


class Sense(NamedTuple):
    """A term that a rule cannot do without."""

    key: str  # The same for each way to say it.
    at: int  # Its place among all the terms.
    is_fixed: bool  # It is a number, a negation or a limit, which cannot come, go or move.


class Gist:
    def __init__(self, text: str) -> None:
        self.text, said = text, _HYPHEN.sub("", plain(_CANNOT.sub("Never", text)))
        for pattern, usual in _PHRASES:
            said = pattern.sub(partial(_in_same_case, usual), said)
        self.prose = Prose(said)
        self._read(self.prose.terms)

    def quote(self, senses: Sequence[Sense]) -> str:
        return repr(written([self.terms[sense.at] for sense in senses]))

    def with_only_as_in(self, other: "Gist") -> "Gist | None":
        """Before a verb, "only" bears on what follows: "only use tabs" is "use only tabs"."""
        if not 0 < self.keys.count(_ONLY) == other.keys.count(_ONLY):
            return None
        terms = [*self.terms]
        places = (
            [at for at, key in enumerate(each.keys) if key == _ONLY] for each in (self, other)
        )
        for own, wanted in zip(*places, strict=True):
            at = self.senses[own].at
            if steps := self._hop(own, other, wanted):
                terms.insert(self.senses[own + steps].at, terms.pop(at))
            elif steps := other._hop(wanted, self, own):
                terms.insert(self.senses[own - steps].at, terms.pop(at))
        moved = copy(self)
        moved._read(terms)
        return moved if terms != self.terms else None

    def _hop(self, at: int, later: "Gist", to: int) -> int:
        """The number of senses, a verb first, that follow "only" here and precede it there."""
        fitting = (
            n
            for n in range(1, min(to, _REACH_OF_ONLY) + 1)
            if self.keys[at + 1 : at + 1 + n] == later.keys[to - n : to]
        )
        if not (steps := next(fitting, 0)):
            return 0
        first, *rest = self.terms[self.senses[at].at + 1 : self.senses[at + steps].at + 1]
        # In "only managers approve" and "only staff can approve", it bears on the subject.
        is_plural = first.text.lower() in (f"{first.key}s", f"{first.key}es")
        is_subject = is_plural or (first.role == "small" and first.key != "be")
        is_subject = is_subject or any(t.role == "stop" or t.key in words.AUXILIARIES for t in rest)
        return 0 if is_subject else steps

    def _read(self, terms: list[Term]) -> None:
        self.terms = terms
        pairs = enumerate(pairwise([*terms, STOP]))
        self.senses = [found for at, pair in pairs if (found := _sense(at, *pair))]
        self.keys = [sense.key for sense in self.senses]


gist_of = lru_cache(maxsize=1024)(Gist)


def _in_same_case(usual: str, phrase: re.Match[str]) -> str:
    text = phrase.expand(usual)
    return text.capitalize() if phrase[0][0].isupper() else text


def _sense(at: int, term: Term, after: Term) -> Sense | None:
    if term.role == "negation":
        key = "not" if term.key in words.NEGATIONS else term.key
        # One that ends a sentence does not deny what the next one says.
        return Sense(key + "." * (after.role == "stop"), at, True)
    if term.role == "unit" and term.text in words.AUXILIARIES - {"am"}:  # "Has" is no hectares.
        return None
    if term.role in ("number", "unit"):
        return Sense(term.key, at, True)
    is_fixed = term.key in _FIXED
    if not is_fixed and (term.role not in MEANINGFUL or term.key in FILLERS):
        return None
    key = _stem(term.key)
    return Sense(_SYNONYMS.get(key, key), at, is_fixed)
