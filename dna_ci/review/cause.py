"""Why a check fails: the text that comes closest to it, and the edit that did it."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from itertools import takewhile

from dna_ci.checks.patterns import search
from dna_ci.checks.text import Contains, Equals, Length, Matches, TextCheck
from dna_ci.comparison.report import Cause, Hunk
from dna_ci.errors import Invalid
from dna_ci.model.case import Check
from dna_ci.model.prompt import Prompt
from dna_ci.review.blame import NEW, OLD
from dna_ci.review.diff import Edit, PromptDiff
from dna_ci.review.rows import Rows

_WORD = re.compile(r"\w+")
_PATTERN_SYNTAX = re.compile(r"\\.|\(\?\w*|\{[\d,]*\}")
_CLOSE_ENOUGH = 0.5  # The share of a check's words that a row must have to be its nearest.
_MOST_ROWS = 200  # A word in more rows than this tells them apart too little to be worth its time.


class Causes:
    """Explains the failures on one prompt. `diff` is None when that prompt did not change."""

    def __init__(
        self,
        prompt: Prompt,
        diff: PromptDiff | None,
        hunks: Sequence[Hunk],
        filled: Callable[[Prompt], Prompt] = lambda prompt: prompt,
    ) -> None:
        """`filled` gives either side's prompt as the case read it."""
        self._filled = filled
        self._now = diff.sides[NEW] if diff else Rows(prompt)
        self._diff = diff
        self._edits = diff.edits if diff else []
        self._hunks = hunks
        self._tested: dict[tuple[Rows, bool], tuple[Rows, Sequence[int]]] = {}

    def of_check(self, check: Check) -> Cause | None:
        if isinstance(check, Contains | Matches):
            return self._forbidden(check) if check.negative else self._missing(check)
        if isinstance(check, Equals):
            return self._different(check)
        if isinstance(check, Length):
            return self._most_growth(1 if check.negative else -1)
        if isinstance(check, TextCheck):
            return self._reworded(check)
        return self.of_reply(check)

    def of_reply(self, check: Check) -> Cause | None:
        """A reply cannot be traced, so this names a hunk only when one stands out."""
        if isinstance(check, Contains | Matches):
            side = NEW if check.negative else OLD
            if found := self._edit_of_match(side, check):
                return self._cause(None, found[0], side, found[1])
        if len({self._hunks[edit.hunk].path for edit in self._edits}) != 1:
            return None
        # Of several edits to one file, none can be singled out, but the file can.
        first = self._edits[0]
        return Cause(None, *self._place(first), None if self._edits[1:] else first.hunk)

    def _missing(self, check: TextCheck) -> Cause | None:
        wanted = check.wanted
        if isinstance(check, Matches):
            wanted = _PATTERN_SYNTAX.sub(" ", wanted)
        # Of several lines, the first that is not there says most.
        lines = wanted.split("\n")
        wanted = next((line for line in lines if line not in self._now.prompt.text), wanted)
        if self._diff and (found := self._edit_of_match(OLD, check)):
            edit, rows = found
            was = " ".join(self._diff.sides[OLD].texts[row] for row in rows)
            heir = self._closest(was, edit.rows[NEW]) if was else None
            if heir is not None:
                return self._cause(heir, edit, NEW, [heir])
            filled = self._now.filled(edit.rows[NEW])
            nearest = filled[0] if len(filled) == 1 else self._nearest(wanted)
            return self._cause(nearest, edit, OLD, rows)
        nearest = self._nearest(wanted)
        return None if nearest is None else self._unchanged(nearest)

    def _reworded(self, check: TextCheck) -> Cause | None:
        """A rule can also be undone by a line that is added to it, or by a part that is cut."""
        tested, own = self._as_tested(self._now, lowered=False)
        span = check.remains(tested.prompt.text)
        rows = range(own[tested.at(span[0])], own[tested.at(span[1])] + 1) if span else range(0)
        old, new = self._edit_of_match(OLD, check), self._edit_at(NEW, rows)
        if new and new[1] and (not old or not old[1] or old[0] == new[0]):
            return self._cause(new[1][0], new[0], NEW, new[1])
        return self._missing(check)

    def _forbidden(self, check: TextCheck) -> Cause | None:
        rows = self._match(self._now, check)
        first = next(iter(self._now.filled(rows)), None)
        if found := self._edit_at(NEW, rows):
            edit, own = found
            return self._cause(own[0] if own else first, edit, NEW, own)
        return None if first is None else self._unchanged(first)

    def _different(self, check: TextCheck) -> Cause | None:
        wanted, folded = check.wanted, check.ignore_case
        tested, own = self._as_tested(self._now, lowered=folded)
        pairs = zip(tested.texts, (wanted.lower() if folded else wanted).split("\n"), strict=False)
        same = sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], pairs))
        row = own[min(same, len(tested.texts) - 1)]
        if not self._edits:
            return self._unchanged(row)
        edit = next((e for e in self._edits if e.change.new.stop >= row), self._edits[-1])
        return self._cause(row, edit)

    def _most_growth(self, sign: int) -> Cause | None:
        if not self._edits:
            return None
        best = max(self._growth, key=lambda found: sign * found[0])
        return self._cause(None, best[1]) if sign * best[0] > 0 else None

    @cached_property
    def _growth(self) -> list[tuple[int, Edit]]:
        def size(edit: Edit, side: int) -> int:
            assert self._diff
            return sum(len(self._diff.sides[side].texts[row]) + 1 for row in edit.rows[side])

        return [(size(edit, NEW) - size(edit, OLD), edit) for edit in self._edits]

    def _edit_of_match(self, side: int, check: TextCheck) -> tuple[Edit, list[int]] | None:
        return (
            self._edit_at(side, self._match(self._diff.sides[side], check)) if self._diff else None
        )

    def _edit_at(self, side: int, rows: Sequence[int]) -> tuple[Edit, list[int]] | None:
        """The edit that best overlaps or else touches some rows, with the rows that it has."""
        if not rows or not self._diff:
            return None
        first = bisect_left(self._edits, rows[0], key=lambda edit: edit.change[side].stop)
        last = bisect_right(self._edits, rows[-1] + 1, key=lambda edit: edit.change[side].start)
        wanted = set(self._diff.sides[side].filled(rows))
        near = [
            (edit, sorted(wanted.intersection(edit.rows[side]))) for edit in self._edits[first:last]
        ]
        if overlapping := [found for found in near if found[1]]:
            return overlapping[0]
        return near[0] if near and len(rows) > 1 else None

    def _match(self, rows: Rows, check: TextCheck) -> range:
        """The rows that hold a check's first match."""
        value, folded = check.wanted, check.ignore_case
        try:
            if isinstance(check, Matches):
                tested, own = self._as_tested(rows, lowered=False)
                found = search(value, tested.prompt.text, folded)
                start, end = found or (-1, -1)
            elif not isinstance(check, Contains):
                tested, own = self._as_tested(rows, lowered=False)
                start, end = check.grounds(tested.prompt.text) or (-1, -1)
            else:
                tested, own = self._as_tested(rows, lowered=folded)
                value = value.lower() if folded else value
                start = tested.prompt.text.find(value)
                end = start + len(value)
        except Invalid:
            return range(0)
        return range(own[tested.at(start)], own[tested.at(end)] + 1) if start >= 0 else range(0)

    def _as_tested(self, rows: Rows, *, lowered: bool) -> tuple[Rows, Sequence[int]]:
        """The text that a check sees, and for each of its rows the prompt's own."""
        if (rows, lowered) not in self._tested:
            prompt = self._filled(rows.prompt)
            own: Sequence[int] = range(len(rows.texts))
            if prompt is not rows.prompt:
                own = [*(span.line - 1 for span in prompt.spans), own[-1]]
            text = prompt.text.lower() if lowered else prompt.text
            self._tested[rows, lowered] = Rows(Prompt(prompt.name, text, prompt.trace)), own
        return self._tested[rows, lowered]

    def _cause(
        self, nearest: int | None, edit: Edit, side: int = NEW, rows: Sequence[int] = ()
    ) -> Cause:
        """A long hunk starts far from the rows in question, so their own line is named."""
        path, line = self._place(edit)
        edited = self._diff.blame.edited(side, rows) if self._diff else []
        line = next((place.line for place in edited if place.path == path), line)
        text = None if nearest is None else self._now.texts[nearest].strip() or None
        return Cause(text, path, line, edit.hunk)

    def _place(self, edit: Edit) -> tuple[str, int]:
        return self._hunks[edit.hunk].path, self._hunks[edit.hunk].line

    def _unchanged(self, row: int) -> Cause | None:
        if not (text := self._now.texts[row].strip()):
            return None
        owner = self._now.owner(row)
        return Cause(text, owner.path, owner.line)

    def _nearest(self, wanted: str) -> int | None:
        words = _words(wanted)
        votes: Counter[int] = Counter()
        for word in words:
            votes.update(self._index.get(word, ())[:_MOST_ROWS])
        return self._best(words, sorted(row for row, _ in votes.most_common(20)))

    def _closest(self, wanted: str, rows: Sequence[int]) -> int | None:
        if len(rows) <= _MOST_ROWS:
            return self._best(_words(wanted), rows)
        nearest = self._nearest(wanted)
        return nearest if nearest is not None and rows[0] <= nearest <= rows[-1] else None

    def _best(self, words: Sequence[str], rows: Iterable[int]) -> int | None:
        """The row with most of the words and then, among equals, the fewest others."""
        wanted = set(words)
        held = ((_words(self._now.texts[row]), row) for row in rows)
        scores = [(len(wanted.intersection(found)), -len(found), -row) for found, row in held]
        shared, others, row = max(scores, default=(0, 0, 0))
        return (
            -row if shared and shared >= _CLOSE_ENOUGH * min(len(wanted), max(-others, 6)) else None
        )

    @cached_property
    def _index(self) -> dict[str, list[int]]:
        index: dict[str, list[int]] = {}
        for row, text in enumerate(self._now.texts):
            for word in _words(text):
                index.setdefault(word, []).append(row)
        return index


def _words(text: str) -> list[str]:
    return list(dict.fromkeys(_WORD.findall(text.lower())))
