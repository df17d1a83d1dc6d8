"""A composed prompt, and where each part of it came from."""

import sys
from bisect import bisect_right
from collections.abc import Callable
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Final, NamedTuple

from dna_ci import limits
from dna_ci.errors import Invalid


class Span(NamedTuple):
    """The characters `start:end` of a prompt. A span never runs past the end of a line.

    The exception is a text of hundreds of thousands of lines, which is one span.
    """

    start: int
    end: int
    path: str
    line: int
    # False for what a layout adds or a value that no file spells out, such as a default. The
    # path and line are then those of the document that called for it.
    written: bool = True


class Prompt:
    def __init__(
        self,
        name: str,
        text: str,
        trace: Callable[[], tuple[Span, ...]],
        summaries: Callable[[str], tuple[str, ...]] = lambda body: (),
    ) -> None:
        self.name: Final = name  # The agent's, or the path of a plain prompt file.
        self.text: Final = text
        # Most runs only check the text, so the sources are traced when first asked for.
        self.trace: Final = trace
        # The spellings of the description that its source derives from a document's body.
        self.summaries: Final = summaries

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Prompt) and (self.name, self.text) == (other.name, other.text)

    def __hash__(self) -> int:
        return hash((self.name, self.text))

    @cached_property
    def spans(self) -> tuple[Span, ...]:
        """In order, and covering the whole text."""
        return self.trace()

    def span_at(self, offset: int) -> Span:
        """The span that holds a character of a prompt that is not empty."""
        return self.spans[max(bisect_right(self.spans, offset, key=lambda s: s.start) - 1, 0)]


class Allowance:
    """The memory that the prompts of one commit may take together."""

    def __init__(self) -> None:
        self._used = 0

    @property
    def exceeded(self) -> bool:
        return self._used > limits.ALL_PROMPTS_BYTES

    def spend(self, text: str) -> None:
        self._used += sys.getsizeof(text)
        self.check()

    def check(self) -> None:
        if self.exceeded:
            message = f"the prompts take more than {limits.ALL_PROMPTS_BYTES // 2**20} MiB in all"
            raise Invalid(message, "shorten them, or check one scope at a time with --scope")


def plain_prompt(path: str, text: str) -> Prompt:
    """A file's text as a prompt."""
    return Prompt(path, text, lambda: _line_spans(path, text))


def _line_spans(path: str, text: str) -> tuple[Span, ...]:
    if text.count("\n") > limits.BUNDLE_LINES:
        return (Span(0, len(text), path, 1, written=False),)
    starts = [0, *accumulate(len(line) + 1 for line in text.split("\n")[:-1])]
    lines = enumerate(pairwise([*starts, len(text)]), 1)
    return tuple(Span(start, end, path, line) for line, (start, end) in lines if end > start)
