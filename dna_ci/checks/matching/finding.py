"""Finds the passages of a long text that may state a rule, and reads no other part of it."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice, pairwise, takewhile
from typing import NamedTuple

from dna_ci.checks.matching.rules import difference
from dna_ci.checks.matching.spelling import UNSPACED
from dna_ci.checks.matching.statements import (
    CONTEXT,
    Statement,
    around,
    joined,
    statements,
    statements_at,
)
from dna_ci.checks.matching.vocabulary import SMALL

_WORD = re.compile(rf"[{UNSPACED}]|[^\W_{UNSPACED}]+")
_STRIKE = re.compile(r"(?<!~)~~(?!~)")
_MOST_CLUES, _MOST_PLACES, _MOST_WINDOWS, _MOST_PASSAGES = 24, 200, 8, 12
_SPARE_STATEMENTS = 3  # Wrapping may cut a rule into so many more.
_LIKE_ENOUGH = 0.5


class Whereabouts(NamedTuple):
    """What a text makes of a rule."""

    passage: Statement | None  # The one that states it or else comes nearest, if any is near.
    change: str | None  # None if the rule is kept.


def find(rule: str, text: str) -> Whereabouts:
    if passage := next(stating(rule, text), None):
        return Whereabouts(passage, None)
    nearest = next(iter(resembling(rule, text)), None)
    return Whereabouts(
        nearest, (nearest and _change(_as_read(rule), nearest, text)) or "it is gone"
    )


def stating(rule: str, text: str) -> Iterator[Statement]:
    """Each passage that states a rule, the literal ones first. Some may overlap."""
    wanted = _as_read(rule)
    for at in islice(_places(wanted, text), _MOST_PLACES):
        passage = statements_at(text, at, at + len(wanted))
        if passage and _change(wanted, passage, text) is None:
            yield passage
    for passage in _shortlist(wanted, text).fullest:
        if _change(wanted, passage, text) is None:
            yield passage


def resembling(rule: str, text: str) -> Sequence[Statement]:
    """The passages that have half of a rule's words or its row's first cell, the likest first."""
    return _shortlist(_as_read(rule), text).likest


def _change(rule: str, passage: Statement, text: str) -> str | None:
    found = difference(rule, passage.text)
    if found or "<!--" in rule or "~~" in rule:
        return found
    middle = (passage.start + passage.end) // 2
    opening = text.rfind("<!--", 0, middle)
    if opening >= 0 and text.find("-->", opening) >= middle:
        return "it is commented out"
    line = text[max(text.rfind("\n", 0, middle), middle - CONTEXT, 0) : middle]
    is_struck = len(_STRIKE.findall(line)) % 2 and _STRIKE.search(text, middle, middle + CONTEXT)
    return "it is struck out" if is_struck else None


class _Candidate(NamedTuple):
    passage: Statement
    held: float  # The share of the rule's words that it has.
    likeness: float  # The same, but that words of its own count against it.


class _Shortlist(NamedTuple):
    fullest: Sequence[Statement]  # Those that have the most of the rule's words.
    likest: Sequence[Statement]


# A failed check, its explanation and `accept` all ask about the same rule.
@lru_cache(maxsize=4096)
def _shortlist(rule: str, text: str) -> _Shortlist:
    likest = sorted(_passages(rule, text), key=lambda each: -each.likeness)
    fullest = sorted(likest, key=lambda each: -each.held)
    near = [c for c in likest if c.held >= _LIKE_ENOUGH or _is_same_row(rule, c.passage.text)]
    near.sort(key=lambda each: _remoteness(rule, each))
    return _Shortlist(*([c.passage for c in own[:_MOST_PASSAGES]] for own in (fullest, near)))


def _remoteness(rule: str, candidate: _Candidate) -> tuple[float, ...]:
    """A row is known by its first cells or its label, since its values may move to another."""
    text = candidate.passage.text
    ours, theirs = _cells(rule), _cells(text)
    same = _same_start(ours, theirs)
    spare = abs(len(ours) - len(theirs)) if same else 0
    return -same, spare, -candidate.likeness, -_same_start(rule.split(), text.split())


def _is_same_row(rule: str, text: str) -> bool:
    return rule.startswith("|") and _same_start(_cells(rule), _cells(text)) > 0


def _cells(text: str) -> list[str]:
    return [cell.strip() for cell in re.split(r"\||: ", text)]


def _same_start(ours: Sequence[str], theirs: Sequence[str]) -> int:
    same = takewhile(lambda pair: pair[0] == pair[1], zip(ours, theirs, strict=False))
    return sum(bool(part) for part, _ in same)


@lru_cache(maxsize=1024)
def _as_read(rule: str) -> str:
    return " ".join(each.text for each in statements(rule)) or rule


@lru_cache(maxsize=2)
def _lowered(text: str) -> str:
    return text.replace("İ", "i").lower()  # That letter alone would grow, and move all the rest.


def _places(part: str, text: str) -> Iterator[int]:
    at = text.find(part)
    while at >= 0:
        yield at
        at = text.find(part, at + max(len(part), 1))


@lru_cache(maxsize=4096)
def _stems(text: str) -> tuple[str, ...]:
    """The words that matter, cut roughly, which is much quicker than reading them."""
    found = _WORD.findall(text.lower())
    return tuple(word[:5].removesuffix("s") for word in found if word not in SMALL)


def _passages(rule: str, text: str) -> list[_Candidate]:
    """Each run of statements that is near a clue, and in which every one adds to the likeness."""
    wanted, total, found = Counter(_stems(rule)), len(_stems(rule)), {}
    longest = len(statements(rule)) + _SPARE_STATEMENTS
    for at in _windows(rule, text):
        near = around(text, at - len(rule), at + 2 * len(rule))
        stems = [_stems(each.text) for each in near]
        for first in (index for index, own in enumerate(stems) if wanted.keys() & own):
            lacking, shared, size = dict(wanted), 0, 0
            for last in range(first, min(first + longest, len(near))):
                before, size = shared, size + len(stems[last])
                for stem in filter(lacking.get, stems[last]):
                    lacking[stem] -= 1
                    shared += 1
                if shared > before or len(stems[last]) <= 1:  # A lone word may be mistyped.
                    passage, likeness = joined(near[first : last + 1]), 2 * shared / (total + size)
                    found[passage] = _Candidate(passage, shared / total, likeness)
    return list(found.values())


def _windows(rule: str, text: str) -> list[int]:
    """The places of a rule's rarest words and pairs of words that have most of the rest nearby."""
    lowered, own = _lowered(text), _WORD.findall(rule.lower())
    single = dict.fromkeys(word[:6] for word in own if word not in SMALL)
    clues = [*islice(single, _MOST_CLUES), *islice(map(" ".join, pairwise(own)), _MOST_CLUES)]
    places = sorted(([*islice(_places(clue, lowered), _MOST_PLACES)] for clue in clues), key=len)
    reach = len(rule) + 20

    def clues_near(at: int) -> int:
        stretch = " ".join(lowered[max(at - reach, 0) : at + reach].split())
        return len([clue for clue in clues if clue in stretch])

    rarest = islice((at for each in places for at in each), _MOST_PLACES)
    chosen: list[int] = []
    for at in sorted(rarest, key=clues_near, reverse=True):
        if len(chosen) < _MOST_WINDOWS and all(abs(at - other) > CONTEXT / 2 for other in chosen):
            chosen.append(at)
    return chosen
