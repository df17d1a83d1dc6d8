"""Finds the text that now stands where a check's expected text stood."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher

from dna_ci.checks import parse_check
from dna_ci.checks.matching.finding import resembling
from dna_ci.checks.matching.spelling import UNSPACED
from dna_ci.checks.matching.statements import Statement, statements_at
from dna_ci.checks.text import TextCheck

REWRITABLE = ("keeps", "contains", "equals")
_TOKEN = re.compile(rf"\d+(?:[.,:]\d+)+|[^\W{UNSPACED}]+|\S")
_LONGEST_DIFF = 5000  # In characters. Lining two texts up takes the square of their length.


def heir(check: TextCheck, old: str | None, new: str) -> str | None:
    """The value that a failing check should have on `new`, or None if its text is gone.

    `old` is the base's prompt, which tells the edited rule from a similar one that was there.
    """
    if check.type == "equals":
        return new
    place = _place(check, old) if old else None
    before = old[place[0] : place[1]] if old and place else check.wanted
    home = statements_at(old, *place) if old and place else None
    whole = old[home.start : home.end] if old and home else before
    for passage in resembling(whole, new):
        if not (old and home) or _came_from(passage, home, old):
            offset = place[0] - home.start if place and home else 0
            now = new[passage.start : passage.end]
            part = _carried(whole, max(offset, 0), offset + len(before), now)
            return _best(check, _forms(check, passage, now, part, whole == before), old, new)
    return None


def _place(check: TextCheck, text: str) -> tuple[int, int] | None:
    spaced = r"\s+".join(map(re.escape, check.wanted.split()))
    grounds = check.grounds(text)
    flags = re.IGNORECASE if check.ignore_case else 0
    found = re.compile(spaced, flags).search(text, *(grounds or ()))
    return found.span() if found else grounds


def _came_from(passage: Statement, home: Statement, old: str) -> bool:
    """Whether nothing else in the old text is more like it."""
    likest = next(iter(resembling(passage.text, old)), home)
    return likest.text == home.text or (likest.start < home.end and home.start < likest.end)


def _carried(was: str, start: int, end: int, now: str) -> str:
    """What a stretch of one text has become in another."""
    old, new = ([*_TOKEN.finditer(text[:_LONGEST_DIFF])] for text in (was, now))
    own = {at for at, token in enumerate(old) if token.start() < end and start < token.end()}
    found: list[int] = []
    matcher = SequenceMatcher(None, [t[0] for t in old], [t[0] for t in new], autojunk=False)
    for kind, first, last, low, high in matcher.get_opcodes():
        shared = own.intersection(range(first, last))
        if kind == "equal" or last - first == high - low:
            found += (low + at - first for at in shared)
        elif shared and len(was) <= end - start and not (first and last < len(old)):
            # With nothing around it to go by, a word at its edge stands for one word.
            size = min(len(shared), high - low)
            found += range(low, low + size) if first else range(high - size, high)
        elif shared:
            found += range(low, high)
    return now[new[min(found)].start() : new[max(found)].end()] if found else ""


def _forms(
    check: TextCheck, passage: Statement, now: str, part: str, is_whole: bool
) -> Iterator[str]:
    """The values that would do, with the one most like the old value first."""
    if check.type == "keeps":
        is_sentence = is_whole and not check.wanted[:1].islower() and not check.wanted[0].isdigit()
        yield from (passage.text,) if is_sentence else (" ".join(part.split()), passage.text)
    else:
        yield from (part, now)


def _best(check: TextCheck, forms: Iterator[str], old: str | None, new: str) -> str | None:
    """One that passes and, if any does, that fails on the old text and so proves the edit."""

    def passes(value: str, text: str) -> bool:
        twin = parse_check({**check.written, "value": value})
        return isinstance(twin, TextCheck) and twin.failure(text) is None

    passing = [value for value in forms if value and passes(value, new)]
    return min(passing, key=lambda value: bool(old and passes(value, old)), default=None)
