"""A prompt's paragraphs and rules, and what deleting each from its source does to the prompt."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from dna_ci.compose.entries import derive_description
from dna_ci.compose.mustache import escape
from dna_ci.compose.prompt import Prompt, Span
from dna_ci.verdict.rows import Cut, Rows, apply

_LIST_ITEM = re.compile(r"\s*([-*+•]|\d+[.)])\s")

# A file, a line, and a count: one line of YAML can hold several paragraphs.
Origin = tuple[str, int, int]
Block = list[range]  # The rows of each paragraph of one value, such as a skill's instruction.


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
    return [Piece(origin, text, tuple(sorted(cuts[origin]))) for origin, text in texts.items()]


def _origins(rows: Rows) -> Iterator[tuple[Origin, Block, int]]:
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


def _blocks(rows: Rows) -> list[Block]:
    blocks: list[Block] = []
    last = None
    for row in rows.filled(range(len(rows.texts))):
        if not rows.parts(row)[0].written and not _is_rule(rows, row):
            last = None  # A layout's heading or description.
            continue
        if last is None or not _same_value(rows, last, row):
            blocks.append([range(row, row + 1)])
        elif _same_paragraph(rows, last, row):
            blocks[-1][-1] = range(blocks[-1][-1].start, row + 1)
        else:
            blocks[-1].append(range(row, row + 1))
        last = row
    return blocks


def _is_rule(rows: Rows, row: int) -> bool:
    """Whether a layout made this row an item of a list."""
    return rows.texts[row].startswith("- ") and not rows.parts(row)[0].written


def _same_value(rows: Rows, last: int, row: int) -> bool:
    path = rows.owner(last).path
    between = rows.spans(rows.end(last), rows.starts[row])
    return rows.owner(row).path == path and all(s.written and s.path == path for s in between)


def _same_paragraph(rows: Rows, last: int, row: int) -> bool:
    if row > last + 1 or _LIST_ITEM.match(rows.texts[row]):
        return False
    # Folded YAML turns the blank line between two paragraphs into a single line break.
    return rows.owner(row).line - rows.prompt.span_at(rows.end(last) - 1).line < 2 or (
        len(rows.parts(row)) > 1 and rows.parts(row)[0].line - rows.parts(last)[-1].line == 1
    )


def _deletion(rows: Rows, block: Block, index: int) -> Cut:
    """A paragraph goes with the blank lines after it; the last one, with those before it."""
    text, own = rows.prompt.text, block[index]
    start, end = rows.starts[own.start], rows.end(own[-1])
    if index and (index + 1 == len(block) or block[index - 1].stop == own.start):
        return Cut(rows.end(block[index - 1][-1]), end)
    if index + 1 < len(block):
        return Cut(start, rows.starts[block[index + 1].start])
    if end == len(text):
        return Cut(len(text[:start].rstrip("\n")), end)
    own_break = _is_rule(rows, own.start) or rows.prompt.span_at(end).written
    return Cut(start, end + own_break)


def _descriptions(rows: Rows, block: Block, cut: Cut, spans: list[Span]) -> Iterator[Cut]:
    """A description that was derived from the deleted text is derived anew from the rest."""
    if not spans:
        return
    text, start = rows.prompt.text, rows.starts[block[0].start]
    body = text[start : rows.end(block[-1][-1])]
    old = derive_description(body)
    new = derive_description(apply(body, [Cut(max(cut.start - start, 0), cut.end - start)]))
    for span in spans if old != new else ():
        for was, now in ((escape(old), escape(new)), (old, new)):
            at = text.find(was, span.start, span.end)
            if was and at >= 0:
                end = at + len(was)
                in_layout = text[at - 1 : at] == "_" and text.startswith("_\n\n", end)
                yield Cut(at - 1, end + 3) if in_layout and not now else Cut(at, end, now)
                break
