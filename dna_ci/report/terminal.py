"""The report for a terminal or a CI log."""

from collections.abc import Iterable, Iterator, Sequence

from dna_ci.comparison.report import Gate, Report
from dna_ci.model.diagnostic import Diagnostic
from dna_ci.report import outline, sentences, tables
from dna_ci.report.changes import Changes
from dna_ci.report.headline import first_line, tone
from dna_ci.report.plain import inert, table
from dna_ci.report.tally import Tally
from dna_ci.report.text import Block, Cells, Diff, Line, Section, Text, bare, clip, marked, plain

# Past this many lines the verdict has scrolled away, so it is said again.
_SCREEN = 40
_WIDEST = 10_000  # Longer than any paragraph. One line of a prompt can fill a whole CI log.
_MARKS = {"good": "✓", "warn": "!", "bad": "✗"}
_COLOURS = {
    "bad": "31",
    "warn": "33",
    "good": "32",
    "-": "31",
    "+": "32",
    " ": "2",
    "subject": "1",
    "title": "1",
    "quote": "36",
    "place": "4",
    "file": "2",
}


def render(report: Report, *, colour: bool) -> str:
    tally = Tally(report)
    mood = tone(tally)
    verdict = _paint(f"{_MARKS[mood]} {plain(first_line(tally))}", mood, colour)
    body = _sections(outline.sections(tally), colour)
    footer = [_text(text, colour) for text in (outline.footer(tally), outline.reproduce(report))]
    again = ["", verdict] if len(body) > _SCREEN else []
    return _lines([verdict, *(["", *body, ""] if body else []), *footer, *again])


def render_diagnostics(diagnostics: Iterable[Diagnostic], *, colour: bool) -> str:
    lines = (line for found in diagnostics for line in sentences.diagnostic_lines(found))
    return _lines(_text(("  " * (line.depth - 1), *line.text), colour) for line in lines)


def render_prompts(report: Report, *, colour: bool) -> str:
    """Empty when no prompt changed."""
    return render_sections(Changes(report).sections(), colour=colour)


def render_gates(gates: Sequence[Gate], *, colour: bool) -> str:
    return render_sections(tables.gate_sections(gates, "Base"), colour=colour)


def render_sections(sections: Iterable[Section], *, colour: bool) -> str:
    return _lines(_sections(sections, colour))


def _lines(lines: Iterable[str]) -> str:
    return "".join(f"{line}\n" for line in lines)


def _paint(text: str, style: str, colour: bool) -> str:
    # Even unstyled text is wrapped, so that two pieces cannot join into a workflow command.
    return f"\x1b[{_COLOURS.get(style, '0')}m{inert(text)}\x1b[0m" if colour else inert(text)


def _text(text: Text, colour: bool) -> str:
    if not colour:
        return inert(plain(text))
    return "".join(
        part if isinstance(part, str) else _paint(bare(part), part.style, True) for part in text
    )


def _sections(sections: Iterable[Section], colour: bool) -> list[str]:
    lines: list[str] = []
    for section in sections:
        if not section.size:
            continue
        lines.append("")
        if section.title:
            lines.append(_paint(section.title, "title", colour))
        lines += _table(section, colour) if section.columns else _list(section.blocks(), colour)
    return lines[1:]


def _list(blocks: Sequence[Block], colour: bool) -> Iterator[str]:
    for at, block in enumerate(blocks):
        if at and isinstance(blocks[at - 1], Diff):
            yield ""
        if isinstance(block, Line):
            yield _text(("      " if block.depth == 2 else "  ", *block.text), colour)
        elif isinstance(block, Diff):
            for line in block.lines:
                text = marked(line._replace(text=clip(line.text, _WIDEST))).replace("\n", "\\n")
                yield _paint(f"    {text}", line.op, colour)


def _table(section: Section, colour: bool) -> list[str]:
    rows = [section.columns, *(row.cells for row in section.blocks() if isinstance(row, Cells))]
    lines = table(([_text(cell, colour) for cell in row] for row in rows), numbers=True)
    return [f"  {line}" for line in lines]
