"""The outline's sections as HTML, with each diff side by side."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby, zip_longest

from dna_ci.compare.report import DiffLine
from dna_ci.report import page
from dna_ci.report.text import Block, Diff, Line, Row, Section, Span, Text, shared_start, shown

_WORDS = re.compile(r"\w+|\W")


def inline(text: Text) -> str:
    return "".join(page.escape(part) if isinstance(part, str) else _span(part) for part in text)


def section(found: Section) -> str:
    blocks = [block for entry in found.entries for block in entry]
    if found.columns:
        rows = ([*map(inline, block.cells)] for block in blocks if isinstance(block, Row))
        body = page.table([*map(inline, found.columns)], rows, "numbers")
    else:
        body = listing(blocks)
    if found.folded:
        return f"<details><summary>{page.escape(found.title)}</summary>\n{body}</details>"
    return f"<h3>{page.escape(found.title)}</h3>\n{body}" if found.title else body


def listing(blocks: Sequence[Block]) -> str:
    parts = []
    for listed, run in groupby(blocks, lambda block: isinstance(block, Line) and block.depth > 0):
        body = "\n".join(map(_block, run))
        parts.append(f"<ul>{body}</ul>" if listed else body)
    return "\n".join(parts)


def _block(block: Block) -> str:
    if isinstance(block, Diff):
        head = "<thead><tr><th>Before</th><th>After</th></tr></thead>"
        return f'<table class="diff">{head}<tbody>{"".join(_rows(block.lines))}</tbody></table>'
    assert isinstance(block, Line)
    if not block.depth:
        return f"<p>{inline(block.text)}</p>"
    return ('<li class="detail">' if block.depth == 2 else "<li>") + f"{inline(block.text)}</li>"


def _span(span: Span) -> str:
    if span.style in ("bad", "warn", "good"):
        return f'<strong class="{span.style}">{page.escape(span.text)}</strong>'
    if span.style == "prose":
        return page.escape(shown(span))
    code = page.code(shown(span))
    return f"<strong>{code}</strong>" if span.style == "subject" else code


def _rows(lines: Sequence[DiffLine]) -> Iterator[str]:
    for same, group in groupby(lines, lambda line: line.op == " "):
        run = list(group)
        if same:
            yield from (f"<tr>{f'<td>{page.escape(line.text)}&#10;</td>' * 2}</tr>" for line in run)
            continue
        for old, new in zip_longest(*([line for line in run if line.op == op] for op in "-+")):
            yield f"<tr>{_cell(old, new, 'old', 'del')}{_cell(new, old, 'new', 'ins')}</tr>"


def _cell(line: DiffLine | None, other: DiffLine | None, side: str, tag: str) -> str:
    """One side of a changed line, with the words that differ from the other side marked."""
    if line is None:
        return '<td class="none"></td>'
    words, others = _WORDS.findall(line.text), _WORDS.findall(other.text if other else "")
    start = shared_start(words, others)
    end = len(words) - shared_start(words[start:][::-1], others[start:][::-1])
    before, changed, after = (
        page.escape("".join(part)) for part in (words[:start], words[start:end], words[end:])
    )
    flag = page.badge("unguarded", "warn") if line.unguarded else ""
    return f'<td class="{side}">{before}<{tag}>{changed}</{tag}>{after}{flag}&#10;</td>'
