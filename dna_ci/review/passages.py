"""A prompt's paragraphs and rules, and what deleting each from its source does to the prompt."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

from dna_ci.model.prompt import Prompt, Span
from dna_ci.review.rows import Cut, Rows, apply

_LIST_ITEM = re.compile(r"\s*([-*+•]|\d+[.)])\s")

# A file, a line, and a count: one line of YAML can hold several paragraphs.
Origin = tuple[str, int, int]
ValueRows = list[range]  # The rows of each paragraph of one value, such as a skill's instruction.


class Piece(NamedTuple):
    """A paragraph or rule. Its origin is the same in every prompt that holds it."""

    origin: Origin
    text: str
    cuts: tuple[Cut, ...]  # In order. There are several when the source is used several times.

    @property
    def path(self) -> str:
        return self.origin[0]


def pieces(prompt: Prompt) -> list[Piece]:
    """In the prompt's order. Text with no letter or digit, such as a ruler, is left out."""
    rows = Rows(prompt)
    unwritten: dict[tuple[str, int], list[Span]] = {}
    for span in prompt.spans:
        if not span.written:
            unwritten.setdefault((span.path, span.line), []).append(span)
    texts: dict[Origin, str] = {}
    cuts: dict[Origin, set[Cut]] = {}
    for origin, block, index in _origins(rows):
        text = prompt.text[rows.starts[block[index].start] : rows.end(block[index][-1])]
        if any(map(str.isalnum, text)):
            texts.setdefault(origin, text)
            cut = _deletion(rows, block, index)
            derived = _descriptions(rows, block, cut, unwritten.get(origin[:2], []))
            cuts.setdefault(origin, set()).update([cut, *derived])
    return [
        Piece(origin, text, _trimmed(prompt.text, cuts[origin])) for origin, text in texts.items()
    ]


def _origins(rows: Rows) -> Iterator[tuple[Origin, ValueRows, int]]:
    seen: Counter[tuple[str, int]] = Counter()
    for block in _blocks(rows):
        if not _is_rule(rows, block[0].start):
            seen.clear()
        for index, paragraph in enumerate(block):
            owner = rows.owner(paragraph.start)
            place = owner.path, owner.line
            yield (*place, seen[place]), block, index
            # A line that a template repeats with other values in it is still one line.
            parts = rows.parts(paragraph.start)
            seen[place] += all((s.path, s.line) == place for s in parts if s.written)
        after = block[-1].stop
        if after >= len(rows.texts) or not _is_rule(rows, after):
            seen.clear()


def _blocks(rows: Rows) -> list[ValueRows]:
    blocks: list[ValueRows] = []
    last = None
    for row in rows.filled(range(len(rows.texts))):
        if _is_label(rows, row):
            last = None
            continue
        if last is None or not _same_value(rows, last, row):
            blocks.append([range(row, row + 1)])
        elif _same_paragraph(rows, last, row):
            blocks[-1][-1] = range(blocks[-1][-1].start, row + 1)
        else:
            blocks[-1].append(range(row, row + 1))
        last = row
    return blocks


def _is_label(rows: Rows, row: int) -> bool:
    """Whether a row is a layout's heading or description, or has nothing that a file spells out."""
    parts = rows.parts(row)
    if parts[0].written:
        return False
    return rows.texts[row].startswith(("## ", "_")) or not any(part.written for part in parts)


def _is_rule(rows: Rows, row: int) -> bool:
    """Whether a layout made this row an item of a list."""
    return rows.texts[row].startswith("- ") and not rows.parts(row)[0].written


def _same_value(rows: Rows, last: int, row: int) -> bool:
    """Whether the line breaks between two rows lead from one to the other in their source too."""
    owner, breaks = rows.owner(row), rows.spans(rows.end(last), rows.starts[row])
    if not _owns_break(rows, last) or not all(s.written and s.path == owner.path for s in breaks):
        return False
    steps = [b.line - a.line for a, b in pairwise([*breaks, owner])]
    # Folded YAML spends one more line than it yields line breaks.
    return set(steps) <= {0, 1} or (not any(steps[:-1]) and steps[-1] == row - last + 1)


def _same_paragraph(rows: Rows, last: int, row: int) -> bool:
    if row > last + 1 or _LIST_ITEM.match(rows.texts[row]):
        return False
    # Folded YAML turns the blank line between two paragraphs into a single line break.
    return rows.owner(row).line - rows.prompt.span_at(rows.end(last)).line < 2


def _deletion(rows: Rows, block: ValueRows, index: int) -> Cut:
    """A paragraph goes with the blank lines after it; the last one, with those before it."""
    text, own = rows.prompt.text, block[index]
    start, end = rows.starts[own.start], rows.end(own[-1])
    if index and (index + 1 == len(block) or block[index - 1].stop == own.start):
        return Cut(rows.end(block[index - 1][-1]), end)
    if index + 1 < len(block):
        return Cut(start, rows.starts[block[index + 1].start])
    own_break = end < len(text) and (_is_rule(rows, own.start) or _owns_break(rows, own[-1]))
    return Cut(start, end + own_break)


def _owns_break(rows: Rows, row: int) -> bool:
    """Whether a row's line break was written with its text, and not by a template around it."""
    found = rows.prompt.span_at(rows.end(row))
    return found.written and any(
        s.line == found.line and s.path == found.path for s in rows.parts(row)
    )


def _trimmed(text: str, cuts: Iterable[Cut]) -> tuple[Cut, ...]:
    """In order. A prompt that ends in no line break still ends in none once its end is cut."""
    kept, end = sorted(cuts), len(text)
    while kept and kept[-1].end >= end and not kept[-1].text and not text.endswith("\n"):
        end = len(text[: min(kept.pop().start, end)].rstrip("\n"))
    return (*kept, Cut(end, len(text))) if end < len(text) else tuple(kept)


def _descriptions(rows: Rows, block: ValueRows, cut: Cut, spans: list[Span]) -> Iterator[Cut]:
    """A description that was derived from the deleted text is derived anew from the rest."""
    if not spans:
        return
    text, start = rows.prompt.text, rows.starts[block[0].start]
    body = text[start : rows.end(block[-1][-1])]
    old = rows.prompt.summaries(body)
    new = rows.prompt.summaries(apply(body, [Cut(max(cut.start - start, 0), cut.end - start)]))
    for span in spans if old != new else ():
        for was, now in zip(old, new, strict=True):
            at = text.find(was, span.start, span.end)
            if was and at >= 0:
                end = at + len(was)
                in_layout = text[at - 1 : at] == "_" and text.startswith("_\n\n", end)
                yield Cut(at - 1, end + 3) if in_layout and not now else Cut(at, end, now)
                break
