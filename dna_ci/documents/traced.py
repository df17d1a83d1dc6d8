"""Text that knows the file and line of each of its parts.

The functions here take plain strings too, so one piece of code both composes and traces.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

from dna_ci import limits

SourceLine = tuple[str, int, bool]  # Path, line, and whether that line spells the text out.


class Traced(str):
    """Part `i` ends at `ends[i]` and comes from `places[i]`. No part runs past a newline."""

    ends: list[int]
    places: list[SourceLine]


class Placed:
    """A number, date or boolean with its place. It prints and tests as the value does."""

    def __init__(self, value: object, place: SourceLine) -> None:
        self.value = value
        self.place = place

    def __bool__(self) -> bool:
        return bool(self.value)

    def __repr__(self) -> str:
        return repr(self.value)

    def __str__(self) -> str:
        return str(self.value)


def plain(value: Any) -> Any:
    return value.value if type(value) is Placed else value


def traced(text: str, ends: list[int], places: list[SourceLine]) -> Traced:
    result = Traced(text)
    result.ends, result.places = ends, places
    return result


def from_lines(text: str, path: str, line: int) -> Traced:
    """Text that stands in a file from a line onward."""
    if is_too_long(text):
        return traced(text, [len(text)], [(path, line, False)])
    ends = _line_ends(text)
    return traced(text, ends, [(path, number, True) for number in range(line, line + len(ends))])


def from_place(text: str, place: SourceLine) -> Traced:
    """Text that comes from one line, however many it has itself."""
    ends = [len(text)] if is_too_long(text) else _line_ends(text)
    return traced(text, ends, [place] * len(ends))


def is_too_long(text: str) -> bool:
    """Whether to trace a text as a single part, since one for each line would fill the memory."""
    return text.count("\n") > limits.BUNDLE_LINES


def first_place(value: Any) -> SourceLine | None:
    if isinstance(value, Traced):
        return value.places[0] if value else None
    if isinstance(value, Placed):
        return value.place
    if isinstance(value, dict | list):
        children = value.values() if isinstance(value, dict) else value
        return next(filter(None, map(first_place, children)), None)
    return None


def added(text: str, *causes: Any) -> str:
    """Text that no file spells out, placed at the first of `causes` that has a place."""
    place = first_place(list(causes))
    return from_place(text, (place[0], place[1], False)) if place else text


def cut(text: str, start: int, end: int) -> str:
    if not isinstance(text, Traced) or start >= end:
        return text[start:end]
    if end - start == len(text):
        return text
    first, last = bisect_right(text.ends, start), bisect_left(text.ends, end)
    ends = [part - start for part in text.ends[first:last]]
    return traced(text[start:end], [*ends, end - start], text.places[first : last + 1])


def rstrip(text: str, characters: str | None = None) -> str:
    return cut(text, 0, len(text.rstrip(characters)))


def join(pieces: Sequence[str]) -> str:
    """`"".join`, where either every piece that is not empty is traced, or none is."""
    ends: list[int] = []
    places: list[SourceLine] = []
    for piece in pieces:
        if isinstance(piece, Traced):
            offset = ends[-1] if ends else 0
            ends += map(offset.__add__, piece.ends)
            places += piece.places
    return traced("".join(pieces), ends, places) if ends else "".join(pieces)


def replace(text: str, old: str, new: str) -> str:
    """`str.replace`, for an `old` and a `new` that hold no newline."""
    if old not in text:
        return text
    if not isinstance(text, Traced):
        return text.replace(old, new)
    matches = list(accumulate(len(between) + len(old) for between in text.split(old)[:-1]))
    ends = [end + (len(new) - len(old)) * bisect_right(matches, end) for end in text.ends]
    return traced(text.replace(old, new), ends, text.places)


def _line_ends(text: str) -> list[int]:
    if not text:
        return []
    ends = list(accumulate(len(line) + 1 for line in text.removesuffix("\n").split("\n")))
    ends[-1] = len(text)
    return ends
