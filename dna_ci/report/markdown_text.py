"""Untrusted text in Markdown. Code spans and fences are the only escape that every forge honours:
a backslash stops markup, but not a mention or an issue link.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from urllib.parse import quote

from dna_ci.compare.report import DiffLine, Shift
from dna_ci.report.plain import inert
from dna_ci.report.text import Span, Text, clip, count, marked, shared_start, shown

_DIFF_LINES = 60
_DIFF_WIDTH = 400
# GitHub's parser gives up on a code span whose delimiter is very long.
_LONGEST_RUN = 16
_RUN = re.compile("`+")
# A quoted phrase or a word, with the punctuation round it.
_TOKEN = re.compile(r"""(\(?)(?:(['"`])((?:(?!\2).){1,300})\2|(\S+?))([.,;:?)]{0,3})(?=\s|$)""")
# Words and small numbers that no forge turns into a link, as it does `GH-1` or a commit's hash.
_HARMLESS = re.compile(
    r"(?!.*[a-fA-F]{7})[^\W\d_]+(?:['’-][^\W\d_]+)*|[>≥≤=–—]|[0-9]{1,6}(?:[.,/][0-9]{1,6}){0,2}%?"
)


@dataclass(frozen=True, slots=True)
class Links:
    blob_url: str | None = None  # The head commit's files, as in `.../OWNER/REPO/blob/SHA`.
    run_url: str | None = None
    merge_url: str | None = None  # The test merge's files, for lines that the head does not have.
    shifts: Mapping[tuple[str, int], Shift] = field(default_factory=dict)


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


def _span(span: Span, links: Links) -> str:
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


def _place(span: Span, links: Links) -> str:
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
    """A saved report can name any address, so only one in this repository becomes a link."""
    repository = (links.blob_url or "").rpartition("/blob/")[0]
    inside = url.removeprefix(repository)
    return bool(repository and inside != url and re.fullmatch(r"/\w+/\d+#[\w-]+", inside))


def _short_runs(text: str) -> str:
    return _RUN.sub(lambda run: clip(run[0], _LONGEST_RUN), text) if "`" in text else text


def _delimiter(text: str, shortest: int) -> str:
    return "`" * max([shortest, *(len(run) + 1 for run in _RUN.findall(text))])
