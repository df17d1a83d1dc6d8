"""The pull request comment and the job summary, within a budget of bytes."""

from dna_ci.compare.report import Report
from dna_ci.report import outline
from dna_ci.report.headline import first_line, tone
from dna_ci.report.markdown_text import Links, code, diff, inline, link
from dna_ci.report.tally import Tally
from dna_ci.report.text import Block, Diff, Entry, Row, Section, Text

__all__ = ["Links", "code", "render"]

_ICONS = {"good": "✅", "warn": "⚠️", "bad": "❌"}
_LEFT_OUT = "… and {:,} more, left out for lack of room"
_GAP = "\n\n"


def render(report: Report, links: Links, *, budget: int) -> str:
    """Details that do not fit are left out whole and counted. The verdict always stays."""
    tally = Tally(report)
    verdict = f"### {_ICONS[tone(tally)]} {inline(first_line(tally), links)}"
    closing = _closing(tally, links)
    drafts = [_Draft(section, links) for section in outline.sections(tally)]
    room = budget - _size(verdict, *closing, *(draft.frame() for draft in drafts))
    if room < 0:
        return _without_details(verdict, closing, sum(d.section.size for d in drafts), budget)
    # Each section has a share first, so that a long list cannot crowd out the diff that caused it.
    share = room // (len(drafts) or 1)
    room -= sum(draft.fill(share) for draft in drafts)
    for draft in sorted(drafts, key=lambda draft: draft.section.folded):
        room -= draft.fill(room)
    return _GAP.join([verdict, *(draft.frame() for draft in drafts), *closing]) + "\n"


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


def _size(*parts: str) -> int:
    return sum(len(part.encode()) + len(_GAP) for part in parts)


class _Draft:
    """A section that takes entries for as long as there is room."""

    def __init__(self, section: Section, links: Links) -> None:
        self.section = section
        self._links = links
        self._entries = map(self._entry, section.entries)
        self._taken: list[str] = []
        self._waiting: str | None = None

    def fill(self, room: int) -> int:
        """Returns the bytes used."""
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
        parts = [body, _LEFT_OUT.format(left_out) if left_out else ""]
        if section.folded:
            parts = [f"<details><summary>{section.title}</summary>", *parts, "</details>"]
        elif section.title and not section.columns:
            parts.insert(0, f"**{section.title}**")
        return _GAP.join(filter(None, parts))

    def _entry(self, entry: Entry) -> str:
        return "".join(map(self._block, entry))

    def _block(self, block: Block) -> str:
        if isinstance(block, Diff):
            return f"{diff(block.lines)}\n"
        if isinstance(block, Row):
            return f"{self._row(block.cells)}\n"
        text = inline(block.text, self._links)
        return f"{'  ' * (block.depth - 1)}- {text}\n" if block.depth else f"\n{text}\n"

    def _row(self, cells: tuple[Text, ...]) -> str:
        escaped = (inline(cell, self._links).replace("|", "\\|") for cell in cells)
        return f"| {' | '.join(escaped)} |"
