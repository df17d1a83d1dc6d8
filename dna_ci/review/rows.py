"""A prompt, line by line."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from dna_ci.model.prompt import Prompt, Span


class Cut(NamedTuple):
    """The characters `start:end` of a prompt give way to `text`."""

    start: int
    end: int
    text: str = ""


class Rows:
    """A row is a line of the prompt, counted from 0. A "line" is always one of a source file."""

    def __init__(self, prompt: Prompt) -> None:
        self.prompt = prompt
        self.texts = prompt.text.split("\n")

    @cached_property
    def starts(self) -> list[int]:
        return list(accumulate((len(text) + 1 for text in self.texts), initial=0))

    @cached_property
    def paths(self) -> set[str]:
        return {span.path for span in self.prompt.spans}

    @cached_property
    def written(self) -> set[tuple[str, int]]:
        """The source lines whose text is in the prompt."""
        return {(span.path, span.line) for span in self.prompt.spans if span.written}

    @cached_property
    def _span_starts(self) -> list[int]:
        return [span.start for span in self.prompt.spans]

    def at(self, offset: int) -> int:
        return min(bisect_right(self.starts, offset), len(self.texts)) - 1

    def end(self, row: int) -> int:
        """Where a row's text ends, before its line break."""
        return self.starts[row + 1] - 1

    def filled(self, rows: Iterable[int]) -> list[int]:
        """Those of the rows that are not blank."""
        return [row for row in rows if self.texts[row].strip()]

    def spans(self, start: int, end: int) -> Sequence[Span]:
        """The spans that hold any of the characters `start:end`."""
        first = max(bisect_right(self._span_starts, start) - 1, 0)
        return self.prompt.spans[first : bisect_left(self._span_starts, end)]

    def parts(self, row: int) -> Sequence[Span]:
        """The spans of a row's text."""
        return self.spans(self.starts[row], self.end(row))

    def owner(self, row: int) -> Span:
        """The span that gives most of a row that is not blank."""
        parts = self.parts(row)
        if len(parts) == 1:
            return parts[0]
        # A layout opens its rows itself, and what it puts into them says whose they are.
        layout = None if parts[0].written else parts[0].path
        most = max(parts, key=lambda s: (s.written, s.path != layout, s.end - s.start))
        # YAML can fold several lines into one row, which then starts at the first of them.
        at = parts.index(most)
        while at and _follows(parts[at], parts[at - 1]):
            at -= 1
        return parts[at]

    def cut(self, row: int) -> Cut:
        """What deletes one row."""
        if row + 1 < len(self.texts):
            return Cut(self.starts[row], self.starts[row + 1])
        return Cut(max(self.starts[row] - 1, 0), self.end(row))


def _follows(span: Span, other: Span) -> bool:
    return other.written and span.path == other.path and span.line - other.line in (0, 1)


def apply(text: str, cuts: Iterable[Cut]) -> str:
    """The text after cuts that are in order."""
    pieces, done = [], 0
    for cut in cuts:
        pieces += [text[done : cut.start], cut.text]
        done = max(done, cut.end)
    return "".join([*pieces, text[done:]])
