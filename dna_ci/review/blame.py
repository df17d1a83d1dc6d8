"""From changed text in a prompt to the line of today's files that changed it."""

import re
from bisect import bisect_right
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from dna_ci.model.prompt import Span
from dna_ci.review.lines import Replacement, changes
from dna_ci.review.rows import Rows
from dna_ci.sources.holdings import Part

OLD, NEW = 0, 1  # The two sides, as positions in a pair.


class FileLine(NamedTuple):
    path: str
    line: int


class FileDiff:
    """One source file at the base and today. None is a file that is not there."""

    def __init__(self, old: bytes | None, new: bytes | None) -> None:
        self.changed = old != new
        self.is_new = old is None
        self.is_gone = new is None
        self._data = old, new

    @cached_property
    def lines(self) -> list[list[str]]:
        split = (data.splitlines() if data else [] for data in self._data)
        return [[line.decode(errors="replace") for line in lines] for lines in split]

    @cached_property
    def changes(self) -> list[Replacement]:
        return changes(*self.lines) if self.changed else []

    def edited(self, side: int, line: int) -> bool:
        change = self._change_before(side, line)
        return change is not None and line - 1 in change[side]

    def today(self, side: int, line: int) -> int:
        """Where a line is now or, if it was deleted, what took its place."""
        if side == NEW or self.is_gone:
            return line
        if change := self._change_before(OLD, line):
            if line - 1 in change.old:
                line = change.new.start + max(min(line - change.old.start, len(change.new)), 1)
            else:
                line += change.new.stop - change.old.stop
        return max(min(line, len(self.lines[NEW])), 1)

    def _change_before(self, side: int, line: int) -> Replacement | None:
        at = bisect_right(self.changes, line - 1, key=lambda change: change[side].start)
        return self.changes[at - 1] if at else None


class Blame:
    """The sources of one prompt's changes."""

    def __init__(
        self,
        sides: tuple[Rows, Rows],
        file: Callable[[str], FileDiff],
        documents: Callable[[], Sequence[Part]],
    ) -> None:
        self._sides = sides
        self._file = file
        self._load_documents = documents
        self._named: dict[str, list[FileLine]] = {}
        self._settings: dict[str, list[tuple[FileLine, str]]] = {}

    def places(
        self, origin: str, rows: Sequence[Sequence[int]], beside: Collection[str]
    ) -> list[FileLine]:
        """The line that a reviewer should go to, then any others that had a part.

        `rows` holds each side's changed rows, all from the file `origin`. `beside` names the
        origins of the rest of the same change.
        """
        edited = [*self.edited(NEW, rows[NEW]), *self.edited(OLD, rows[OLD])]
        found = self._arrival(origin, edited, beside) if origin in self.moved else edited
        return found or [self._indirect(origin, rows, beside)]

    def edited(self, side: int, rows: Sequence[int]) -> list[FileLine]:
        """For each file, the first line behind these rows that was itself edited."""
        prompt = self._sides[side]
        spans = (span for row in prompt.filled(rows) for span in prompt.parts(row))
        return self._first_edited(side, sorted(spans, key=lambda span: not span.written))

    def spacing(self, change: Replacement) -> list[FileLine]:
        """Blank rows look alike, so any between the two neighbouring texts may be meant."""
        found: list[FileLine] = []
        nearby: list[FileLine] = []
        for side in (NEW, OLD):
            prompt = self._sides[side]
            rows = range(len(prompt.texts))
            before = (row for row in rows[: change[side].start][::-1] if prompt.texts[row].strip())
            after = (row for row in rows[change[side].stop :] if prompt.texts[row].strip())
            start, end = prompt.starts[next(before, 0)], prompt.starts[next(after, rows[-1])]
            spans = sorted(prompt.spans(start, end + 1), key=lambda span: not span.written)
            found += self._first_edited(side, spans)
            nearby += [self._today(side, span) for span in spans]
        changed = [place for place in nearby if self._file(place.path).changed]
        return (found or changed or self._first_settings(self._steering) or nearby)[:1]

    def _first_edited(self, side: int, spans: Sequence[Span]) -> list[FileLine]:
        found: dict[str, FileLine] = {}
        for span in spans:
            if span.path not in found and self._file(span.path).edited(side, span.line):
                found[span.path] = self._today(side, span)
        return list(found.values())

    def _today(self, side: int, span: Span) -> FileLine:
        return FileLine(span.path, self._file(span.path).today(side, span.line))

    @cached_property
    def moved(self) -> set[str]:
        """The files that entered or left the prompt whole."""
        return self._sides[OLD].paths ^ self._sides[NEW].paths

    @cached_property
    def _documents(self) -> Sequence[Part]:
        return self._load_documents()

    @cached_property
    def _steering(self) -> list[str]:
        name = self._sides[NEW].prompt.name
        own = [d.path for d in self._documents if d.name == name and d.role != "steers"]
        return list(dict.fromkeys([*own, *(d.path for d in self._documents if d.role == "steers")]))

    @cached_property
    def _all_paths(self) -> list[str]:
        return list(dict.fromkeys([*self._steering, *(d.path for d in self._documents)]))

    def _arrival(
        self, origin: str, edited: Sequence[FileLine], beside: Collection[str]
    ) -> list[FileLine]:
        """Why a whole file entered or left the prompt."""
        if origin not in self._named:
            self._named[origin] = self._mention(origin)
        file, named = self._file(origin), self._named[origin]
        own = [place for place in edited if place.path == origin]
        if file.is_new:
            return [*own, *named]
        if file.is_gone:
            # A file that is still there is the better place to send a reviewer.
            return [*(named or self._rival(origin, beside)), *own]
        return named or own

    def _mention(self, origin: str) -> list[FileLine]:
        """The edited setting that names a file or its document, such as a list of skills."""
        names = [document.name for document in self._documents if document.path == origin]
        name = re.escape(names[0] if names else origin.rpartition("/")[2])
        holders = self._steering if names else self._all_paths  # Any document can hold a ref.
        pattern = re.compile(rf"(?<![\w-]){name}(?![\w-])")
        lines = (line for path in holders if path != origin for line in self._edits(path))
        return [place for place, text in lines if pattern.search(text)][:1]

    def _rival(self, origin: str, beside: Collection[str]) -> list[FileLine]:
        """An edited file whose text took the place of the origin's, or gave way to it."""
        marker = "/" + origin.rpartition("/")[2]
        is_sole = any(part.path == origin and part.role == "sole" for part in self._documents)
        for path in sorted(self.moved - {origin}, key=lambda path: (path not in beside, path)):
            # Only one soul reaches a prompt, whereas skills do not displace each other.
            if path in beside or (path.endswith(marker) and is_sole):
                file = self._file(path)
                if file.changes and not (file.is_gone and self._file(origin).is_gone):
                    return [self._first_change(path)]
        return []

    def _indirect(
        self, origin: str, rows: Sequence[Sequence[int]], beside: Collection[str]
    ) -> FileLine:
        """The likeliest edit behind text whose own lines are as they were."""
        side = NEW if self._sides[NEW].filled(rows[NEW]) else OLD
        own = self._today(side, self._sides[side].owner(self._sides[side].filled(rows[side])[0]))
        found = self._rival(origin, beside) or self._first_settings([origin, *self._steering])
        if found or self._file(origin).changed:
            return found[0] if found else own
        paths = [*self._steering, *sorted(self._sides[side].paths | self.moved), *self._all_paths]
        return next((self._first_change(path) for path in paths if self._file(path).changes), own)

    def _first_change(self, path: str) -> FileLine:
        lines = self._file(path).lines[NEW]
        return FileLine(path, max(min(self._file(path).changes[0].new.start + 1, len(lines)), 1))

    def _first_settings(self, paths: Sequence[str]) -> list[FileLine]:
        return [edits[0][0] for path in paths if (edits := self._edits(path))]

    def _edits(self, path: str) -> list[tuple[FileLine, str]]:
        """A file's edited lines, but for those that are text of the prompt."""
        if path not in self._settings:
            self._settings[path] = list(self._find_edits(path))
        return self._settings[path]

    def _find_edits(self, path: str) -> Iterator[tuple[FileLine, str]]:
        file = self._file(path)
        for side in (NEW, OLD):
            for index in (index for change in file.changes for index in change[side]):
                text = file.lines[side][index]
                if text.strip() and (path, index + 1) not in self._sides[side].written:
                    yield FileLine(path, file.today(side, index + 1)), text
