"""A line diff whose time grows with the text, not with its square."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import NamedTuple

# Each round costs one pass over the text. What is left after them is shown as replaced.
_ROUNDS = 8


class Replacement(NamedTuple):
    """The lines at `old` gave way to those at `new`. One of the two may be empty."""

    old: range
    new: range


def changes(old: Sequence[str], new: Sequence[str]) -> list[Replacement]:
    """In order. Changes with only blank lines between them are one change."""
    return list(_refine(old, new, Replacement(range(len(old)), range(len(new))), _ROUNDS))


def _refine(
    old: Sequence[str], new: Sequence[str], part: Replacement, rounds: int
) -> Iterator[Replacement]:
    part = _trimmed(old, new, part)
    anchors = _anchors(old, new, part) if rounds and part.old and part.new else []
    if not anchors:
        if part.old or part.new:
            yield part
        return
    left, right = part.old.start, part.new.start
    for i, j in [*anchors, (part.old.stop, part.new.stop)]:
        if left < i or right < j:
            yield from _refine(old, new, Replacement(range(left, i), range(right, j)), rounds - 1)
        left, right = i + 1, j + 1


def _trimmed(old: Sequence[str], new: Sequence[str], part: Replacement) -> Replacement:
    i, old_end, j, new_end = part.old.start, part.old.stop, part.new.start, part.new.stop
    while i < old_end and j < new_end and old[i] == new[j]:
        i, j = i + 1, j + 1
    while i < old_end and j < new_end and old[old_end - 1] == new[new_end - 1]:
        old_end, new_end = old_end - 1, new_end - 1
    return Replacement(range(i, old_end), range(j, new_end))


def _anchors(old: Sequence[str], new: Sequence[str], part: Replacement) -> list[tuple[int, int]]:
    """Lines that stayed: those that each side holds once, else the nth copy with the nth."""
    left, right = _places(old, part.old), _places(new, part.new)
    shared = [(left[text], right[text]) for text in left if text in right]
    unique = [(here, there) for here, there in shared if len(here) == len(there) == 1]
    pairs = (pair for here, there in unique or shared for pair in zip(here, there, strict=False))
    return _longest_rising(sorted(pairs))


def _places(lines: Sequence[str], within: range) -> dict[str, list[int]]:
    places: dict[str, list[int]] = {}
    for number in within:
        if lines[number].strip():
            places.setdefault(lines[number], []).append(number)
    return places


def _longest_rising(pairs: Sequence[tuple[int, int]]) -> list[tuple[int, int]]:
    """Patience sorting: the most pairs that keep their order on both sides."""
    tops: list[int] = []
    before: list[int] = []
    for index, (_, value) in enumerate(pairs):
        pile = bisect_left(tops, value, key=lambda top: pairs[top][1])
        before.append(tops[pile - 1] if pile else -1)
        tops[pile : pile + 1] = [index]
    kept, index = [], tops[-1] if tops else -1
    while index >= 0:
        kept.append(pairs[index])
        index = before[index]
    return kept[::-1]
