"""Matches the rows of a filled prompt with those of its template."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

from dna_ci.model.case import Case
from dna_ci.model.prompt import Prompt, Span, plain_prompt
from dna_ci.sources.prompt_files import fill

_REACH = 50  # How many rows of a template, such as a branch not taken, may be passed over.
_MOST_PAIRS = 25_000_000


def as_tested(template: Prompt, case: Case) -> Prompt:
    """What an offline case reads. The `line` of each span counts the template's rows."""
    if not case.subject.is_filled:
        variables = case.target.ref.vars if case.target.type == "file" else None
        return template if variables is None else fill(template, variables)
    if (text := case.subject.prompt or "") == template.text:
        return template
    rows = [*_sources(template.text.split("\n"), text.split("\n"))]
    spans = plain_prompt(template.name, text).spans
    placed = tuple(Span(span.start, span.end, span.path, rows[span.line - 1] + 1) for span in spans)
    return Prompt(template.name, text, lambda: placed)


def _sources(written: Sequence[str], filled: Sequence[str]) -> Iterator[int]:
    """For each filled row, in order, the written row that it most likely came from."""
    blocks: Sequence[tuple[str, int, int, int, int]] = [("", 0, len(written), 0, len(filled))]
    if len(written) * len(filled) <= _MOST_PAIRS:
        blocks = SequenceMatcher(None, written, filled).get_opcodes()
    for kind, start, end, first, last in blocks:
        if kind == "equal":
            yield from range(start, end)
            continue
        at = start if start < end else max(start - 1, 0)
        for row in filled[first:last]:
            words, near = _words(row), range(at, min(at + _REACH, end))
            at = max(near, key=lambda n: _likeness(words, written[n]), default=at)
            yield at


def _likeness(words: set[str], row: str) -> tuple[int, bool]:
    """With no word in common, a row that prints a variable is the likeliest."""
    prints = re.search(r"\{[^%#]", row) is not None
    return len(words & _words(re.sub(r"\{[^{}]*\}", "", row))), prints


def _words(row: str) -> set[str]:
    return set(re.findall(r"\w+", row))
