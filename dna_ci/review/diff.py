"""What changed between two versions of a prompt, as hunks that prompts share."""

from collections.abc import Callable, Iterator, Sequence
from typing import Literal, NamedTuple

from dna_ci.comparison.report import DiffLine, Hunk
from dna_ci.model.prompt import Prompt
from dna_ci.review.blame import NEW, OLD, Blame, FileDiff, FileLine
from dna_ci.review.lines import Replacement, changes
from dna_ci.review.rows import Rows
from dna_ci.sources.holdings import Part

_CONTEXT = 2  # Rows on each side of a change.
_OPS: tuple[Literal["-"], Literal["+"]] = ("-", "+")

_OldAndNew = tuple[list[int], list[int]]  # Rows of the old prompt, and of the new one.


class Edit(NamedTuple):
    """Where a hunk lies in one prompt."""

    hunk: int
    rows: _OldAndNew
    change: Replacement  # The run of changed rows that it is part of.


class PromptDiff(NamedTuple):
    sides: tuple[Rows, Rows]
    edits: list[Edit]
    sources: tuple[str, ...]
    blame: Blame


class Differ:
    """Compares prompts. An edit that reaches several of them is one hunk."""

    def __init__(self, file: Callable[[str], FileDiff]) -> None:
        self.hunks: list[Hunk] = []
        self._file = file
        self._positions: dict[object, int] = {}
        self._repeats: dict[object, tuple[int, list[FileLine]]] = {}

    def compare(
        self, before: Prompt, after: Prompt, documents: Callable[[], Sequence[Part]]
    ) -> PromptDiff:
        sides = Rows(before), Rows(after)
        blame = Blame(sides, self._file, documents)
        edits: list[Edit] = []
        sources: set[str] = set()
        for change in changes(sides[OLD].texts, sides[NEW].texts):
            for edit, places in self._edits(sides, change, blame):
                edits.append(edit)
                sources.update(place.path for place in places)
        changed = [path for path in sources if self._file(path).changed]
        return PromptDiff(sides, edits, tuple(sorted(changed or sources)), blame)

    def _edits(
        self, sides: tuple[Rows, Rows], change: Replacement, blame: Blame
    ) -> list[tuple[Edit, list[FileLine]]]:
        """Tracing is most of the cost, and an edit that was met before is known from one side."""
        side = NEW if sides[NEW].filled(change.new) else OLD
        spans = (
            span for row in sides[side].filled(change[side]) for span in sides[side].parts(row)
        )
        lines = tuple(FileLine(span.path, span.line) for span in spans)
        key = (lines, *(tuple(sides[s].texts[row] for row in change[s]) for s in (OLD, NEW)))
        if key in self._repeats:
            hunk, places = self._repeats[key]
            return [(Edit(hunk, (list(change.old), list(change.new)), change), places)]
        moved = blame.moved  # First, since tracing the base is what finds the files that moved.
        found = [
            (Edit(self._position(sides, rows, change, places[0]), rows, change), places)
            for rows, places in _by_source(sides, change, blame)
        ]
        # Only a file's own edit is sure to have the same cause in every prompt.
        (edit, places), *others = found
        own = blame.edited(side, change[side])
        if not others and places[0] in own and moved.isdisjoint(place.path for place in places):
            self._repeats[key] = edit.hunk, places
        return found

    def _position(
        self, sides: tuple[Rows, Rows], rows: _OldAndNew, change: Replacement, place: FileLine
    ) -> int:
        # Which blank rows come with an edit depends on what follows it in each prompt.
        texts = [tuple(sides[s].texts[row] for row in sides[s].filled(rows[s])) for s in (OLD, NEW)]
        key = (place, *texts)
        if key not in self._positions:
            self._positions[key] = len(self.hunks)
            lines = tuple(_lines(sides, rows, change, place.path))
            self.hunks.append(Hunk(*place, lines, self._file(place.path).is_gone))
        return self._positions[key]


def _by_source(
    sides: tuple[Rows, Rows], change: Replacement, blame: Blame
) -> list[tuple[_OldAndNew, list[FileLine]]]:
    """Neighbouring rows can have changed for different reasons."""
    origins = _by_origin(sides, change)
    if not origins:
        return [((list(change.old), list(change.new)), blame.spacing(change))]
    merged: dict[tuple[str, bool], tuple[_OldAndNew, list[FileLine]]] = {}
    for origin, rows in origins.items():
        places = blame.places(origin, rows, origins)
        # An edit to a file's own text stands apart from what its settings bring in or take out.
        own_text = origin == places[0].path and origin not in blame.moved
        kept, known = merged.setdefault((places[0].path, own_text), (([], []), []))
        # The file's own text knows its line better than the text that it displaced.
        known[:] = [*places, *known] if origin == places[0].path else [*known, *places]
        for side in (OLD, NEW):
            kept[side][:] = sorted([*kept[side], *rows[side]])
    return list(merged.values())


def _by_origin(sides: tuple[Rows, Rows], change: Replacement) -> dict[str, _OldAndNew]:
    """The changed rows by the file that holds their text. A blank row goes with its neighbour."""
    owners = [
        {row: sides[side].owner(row).path for row in sides[side].filled(change[side])}
        for side in (OLD, NEW)
    ]
    groups: dict[str, _OldAndNew] = {}
    for side in (OLD, NEW) if any(owners) else ():
        path = next(iter((owners[side] or owners[1 - side]).values()))
        for row in change[side]:
            path = owners[side].get(row, path)
            groups.setdefault(path, ([], []))[side].append(row)
    return groups


def _lines(
    sides: tuple[Rows, Rows], rows: _OldAndNew, change: Replacement, path: str
) -> Iterator[DiffLine]:
    after = sides[NEW]
    above = range(change.new.start - 1, -1, -1)[:_CONTEXT]
    below = range(change.new.stop, len(after.texts))[:_CONTEXT]
    yield from reversed(_context(sides, above, change.old.start - change.new.start, path))
    for side in (OLD, NEW):
        yield from (DiffLine(_OPS[side], sides[side].texts[row]) for row in rows[side])
    yield from _context(sides, below, change.old.stop - change.new.stop, path)


def _context(sides: tuple[Rows, Rows], rows: range, shift: int, path: str) -> list[DiffLine]:
    """Unchanged rows from the hunk's own file, since the rest differs from prompt to prompt."""
    before, after = sides
    lines: list[DiffLine] = []
    for row in rows:
        text = after.texts[row]
        unchanged = 0 <= row + shift < len(before.texts) and before.texts[row + shift] == text
        if not unchanged or (text.strip() and after.owner(row).path != path):
            break
        lines.append(DiffLine(" ", text))
    while lines and not lines[-1].text.strip():
        lines.pop()
    return lines
