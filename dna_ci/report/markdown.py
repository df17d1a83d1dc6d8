"""The pull request comment and the job summary, within a budget of bytes.

Untrusted text stands in code spans and fences, the only escape that every forge honours: a
backslash stops markup, but not a mention or an issue link.
"""

import re
from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple
from urllib.parse import quote

from dna_ci.comparison.report import DiffLine, Report, Shift
from dna_ci.report import outline
from dna_ci.report.headline import first_line, tone
from dna_ci.report.plain import inert
from dna_ci.report.tally import Tally
from dna_ci.report.text import (
    Block,
    Cells,
    Diff,
    Paragraphs,
    Section,
    Styled,
    Text,
    clip,
    marked,
    shared_start,
    shown,
)
from dna_ci.wording import count

_ICONS = {"good": "✅", "warn": "⚠️", "bad": "❌"}
_LEFT_OUT = "… and {:,} more, left out for lack of room"
_GAP = "\n\n"
_DIFF_LINES = 60
_DIFF_WIDTH = 400
# GitHub's parser gives up on a code span whose delimiter is very long.
_LONGEST_RUN = 16
_RUN = re.compile("`+")
# A quoted phrase or a word, with the punctuation round it.
_TOKEN = re.compile(
    r"""(\(?)(?:(['"`])((?:(?!\2).){1,300})\2|(\{".{1,300}?\}|\S+?))([.,;:?)]{0,3})(?=\s|$)"""
)
# Words and small numbers that no forge turns into a link, as it does `GH-1` or a commit's hash.
_HARMLESS = re.compile(
    r"(?!.*[a-fA-F]{7})[^\W\d_]+(?:['’-][^\W\d_]+)*|[>≥≤=–—]|[0-9]{1,6}(?:[.,/][0-9]{1,6}){0,2}%?"
)


class Links(NamedTuple):
    blob_url: str | None = None  # The head commit's files, as in `.../OWNER/REPO/blob/SHA`.
    run_url: str | None = None
    merge_url: str | None = None  # The test merge's files, for lines that the head does not have.
    shifts: Mapping[tuple[str, int], Shift] = MappingProxyType({})


def render(report: Report, links: Links, *, budget: int) -> str:
    """The report in `budget` bytes: the verdict, the details that fit, and a count of the rest."""
    tally = Tally(report)
    verdict = f"### {_ICONS[tone(tally)]} {inline(first_line(tally), links)}"
    closing = _closing(tally, links)
    parts = [_Filling(section, links) for section in outline.sections(tally, news_only=True)]
    room = budget - _size(verdict, *closing, *(part.frame() for part in parts))
    if room < 0:
        return _without_details(verdict, closing, sum(p.section.size for p in parts), budget)
    # Each section has a share first, so that a long list cannot crowd out the diff that caused it.
    share = room // (len(parts) or 1)
    room -= sum(part.fill(share) for part in parts)
    for part in sorted(parts, key=lambda part: part.section.folded):
        room -= part.fill(room)
    return _GAP.join([verdict, *(part.frame() for part in parts), *closing]) + "\n"


def _closing(tally: Tally, links: Links) -> list[str]:
    run = [link("full report", links.run_url)] if links.run_url else []
    said = [
        inline(outline.footer(tally), links),
        *run,
        inline(outline.reproduce(tally.report), links),
    ]
    closing = [f"<sub>{' · '.join(said)}</sub>"]
    if command := outline.override_command(tally):
        closing.insert(0, f"To merge anyway, someone with permission can comment:\n{code(command)}")
    return closing


def _without_details(verdict: str, closing: list[str], left_out: int, budget: int) -> str:
    parts = [verdict]
    for part in [_LEFT_OUT.format(left_out), *closing] if left_out else closing:
        if _size(*parts, part) <= budget:
            parts.append(part)
    return _GAP.join(parts) + "\n"


def _left_out(number: int, links: Links) -> str:
    """The run's page has the job's summary and its log."""
    where = link("the run's page", links.run_url) if links.run_url else "the job's log"
    return f"{_LEFT_OUT.format(number)}; see {where}"


def _size(*parts: str) -> int:
    return sum(len(part.encode()) + len(_GAP) for part in parts)


class _Filling:
    """A section that takes entries for as long as there is room."""

    def __init__(self, section: Section, links: Links) -> None:
        self.section = section
        self._links = links
        self._entries = map(self._entry, section.entries)
        self._taken: list[str] = []
        self._waiting: str | None = None

    def fill(self, room: int) -> int:
        """Takes the entries that fit, and returns the bytes used."""
        used = 0
        while entry := self._waiting or next(self._entries, None):
            if used + _size(entry) > room:
                self._waiting = entry
                break
            self._waiting = None
            self._taken.append(entry)
            used += _size(entry)
        return used

    def frame(self) -> str:
        section = self.section
        body = "".join(self._taken).strip("\n")
        if section.columns:
            rule = "|---|" + "--:|" * (len(section.columns) - 1)
            body = f"{self._row(section.columns)}\n{rule}\n{body}".rstrip("\n")
        left_out = section.size - len(self._taken)
        parts = [body, _left_out(left_out, self._links) if left_out else ""]
        if section.folded:
            parts = [f"<details><summary>{section.title}</summary>", *parts, "</details>"]
        elif section.title and not section.columns:
            parts.insert(0, f"**{section.title}**")
        return _GAP.join(filter(None, parts))

    def _entry(self, entry: Paragraphs) -> str:
        return "".join(map(self._block, entry))

    def _block(self, block: Block) -> str:
        if isinstance(block, Diff):
            return f"{diff(block.lines)}\n"
        if isinstance(block, Cells):
            return f"{self._row(block.cells)}\n"
        text = inline(block.text, self._links)
        return f"{'  ' * (block.depth - 1)}- {text}\n" if block.depth else f"\n{text}\n"

    def _row(self, cells: tuple[Text, ...]) -> str:
        escaped = (inline(cell, self._links).replace("|", "\\|") for cell in cells)
        return f"| {' | '.join(escaped)} |"


def code(text: str) -> str:
    """A code span that holds any text."""
    text = _short_runs(inert(text.replace("\n", "\\n")))
    if not text.strip():
        text = f'"{text}"'
    ticks = _delimiter(text, 1)
    padding = " " if text[0] in "` " or text[-1] in "` " else ""
    return f"{ticks}{padding}{text}{padding}{ticks}"


def inline(text: Text, links: Links) -> str:
    return "".join(part if isinstance(part, str) else _span(part, links) for part in text)


def link(label: str, url: str) -> str:
    return f"[{label}]({quote(url, safe=':/#?=&%', errors='replace')})"


def diff(lines: Sequence[DiffLine]) -> str:
    kept = _near_the_change(lines[:_DIFF_LINES])
    rows = [marked(line).replace("\n", "\\n") for line in kept]
    if len(lines) > _DIFF_LINES:
        rows.append(f" … {count(len(lines) - _DIFF_LINES, 'more line')}")
    body = _short_runs(inert("\n".join(rows)))
    fence = _delimiter(body, 3)
    return f"{fence}diff\n{body}\n{fence}"


def _near_the_change(lines: Sequence[DiffLine]) -> list[DiffLine]:
    """Long lines cut short. One that was edited keeps the part where the two versions differ."""
    sides = [[at for at, line in enumerate(lines) if line.op == op] for op in "-+"]
    starts: dict[int, int] = {}
    for pair in zip(*sides, strict=False):
        texts = [lines[at].text for at in pair]
        if max(map(len, texts)) > _DIFF_WIDTH:
            starts |= dict.fromkeys(pair, max(shared_start(*texts) - 40, 0))
    return [
        line._replace(text=clip("…" * bool(start) + line.text[start:], _DIFF_WIDTH))
        for at, line in enumerate(lines)
        for start in [starts.get(at, 0)]
    ]


def _span(span: Styled, links: Links) -> str:
    if span.style in ("bad", "warn"):
        return f"**{span.text}**"
    if span.style == "good":
        return span.text
    if span.style == "prose":
        return _prose(shown(span))
    if span.style in ("place", "file"):
        return _place(span, links)
    if span.style == "link" and _on_this_forge(span.text, links):
        return link("comment", span.text)
    return f"**{code(shown(span))}**" if span.style == "subject" else code(shown(span))


def _prose(text: str) -> str:
    """A sentence stays readable: only what it quotes, and its unusual words, become code."""
    words: list[str] = []
    for opening, _, phrase, word, closing in _TOKEN.findall(inert(text)):
        # At the start of a list item, "1." would open another list and ">" a quotation.
        opens_block = not words and (word == ">" or (closing and word.isdigit()))
        harmless = _HARMLESS.fullmatch(word) and not opens_block
        words.append(opening + (word if harmless else code(phrase or word)) + closing)
    # An empty list item would turn the line above it into a heading.
    return " ".join(words) or code("")


def _place(span: Styled, links: Links) -> str:
    files = links.blob_url
    if shift := links.shifts.get((span.text, span.line)):
        if shift.head_path:
            span = span._replace(text=shift.head_path, line=shift.head_line)
        else:
            files = links.merge_url
    parts = span.text.split("/")
    elsewhere = {"", ".", "..", ".dna-cache"} & {*parts} or ":" in parts[0]
    if not files or elsewhere or len(span.text) > 300:
        return code(shown(span))
    label = span._replace(text=parts[-1]) if span.style == "file" else span
    # A rendered file has no line anchors.
    anchor = f"{'?plain=1' if span.text.endswith('.md') else ''}#L{span.line}" if span.line else ""
    return link(code(shown(label)), f"{files}/{quote(span.text, errors='replace')}{anchor}")


def _on_this_forge(url: str, links: Links) -> bool:
    """Whether an address is in this repository. A saved report can name any other."""
    repository = (links.blob_url or "").rpartition("/blob/")[0]
    inside = url.removeprefix(repository)
    return bool(repository and inside != url and re.fullmatch(r"/\w+/\d+#[\w-]+", inside))


def _short_runs(text: str) -> str:
    return _RUN.sub(lambda run: clip(run[0], _LONGEST_RUN), text) if "`" in text else text


def _delimiter(text: str, shortest: int) -> str:
    return "`" * max([shortest, *(len(run) + 1 for run in _RUN.findall(text))])
