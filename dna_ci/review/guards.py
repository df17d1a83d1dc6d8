"""Whether any case would notice a deletion from a prompt.

Running every check on every deletion would cost their product. So a deletion is first compared
with the text that each check rests on, and only the checks that it may affect are run.
"""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from math import inf
from typing import TypeGuard

from dna_ci.checks.patterns import search
from dna_ci.checks.text import Contains, Length, Matches, TextCheck
from dna_ci.errors import Invalid
from dna_ci.model.case import Case, Check
from dna_ci.model.prompt import Prompt
from dna_ci.model.sample import Transcript
from dna_ci.review.alignment import as_tested
from dna_ci.review.rows import Cut, Rows, apply
from dna_ci.run.runner import Runner
from dna_ci.run.scoring import Scorer

_BUCKET = 1024  # Characters of the prompt that share a list of the checks resting on them.
# Signs that a pattern may depend on text outside its match, and that it may match a line break.
# Each errs on the safe side: a pattern that has one is run on every deletion.
_LOOKS_AROUND = r"\(\?[=!<>(]|[*+?}]\+"
_SPANS_LINES = r"\\[^\WbBdwS]|\[\^|\(\?[a-z]*s|[\0-\n]"
_REPEATS_SPACE = r"\)\s*[*+{]|\[\]?(?:\\.|[^\]\\])*?\\s"  # In a group, or in a class.


class Guards:
    """The offline cases that test one prompt. Only those that pass on it can notice anything."""

    def __init__(self, prompt: Prompt, cases: Iterable[Case], runner: Runner) -> None:
        self.prompt = prompt
        by_variables: dict[object, list[Case]] = {}
        for case in cases:
            variables = case.target.ref.vars if case.target.type == "file" else None
            alike = case.subject.prompt if case.subject.is_filled else variables
            by_variables.setdefault(alike, []).append(case)
        self._watches: list[tuple[Prompt, _Watch]] = []
        self.passing = 0
        for group in by_variables.values():
            with suppress(Invalid):
                tested = as_tested(prompt, group[0])
                held = (_runnable(case, runner.scorer).on(tested.text) for case in group)
                passing = [case for case in held if runner.once(case).status == "passed"]
                self.passing += len(passing)
                self._watches.append((tested, _Watch(tested, passing, runner.scorer)))

    def notice(self, cuts: Sequence[Cut]) -> bool:
        """`cuts` are in order."""
        return any(watch.notices(self._carried(cuts, tested)) for tested, watch in self._watches)

    @cached_property
    def _rows(self) -> Rows:
        return Rows(self.prompt)

    def _carried(self, cuts: Sequence[Cut], filled: Prompt) -> Sequence[Cut]:
        """Cuts of whole lines of a file, in that file with its variables filled in."""
        if filled is self.prompt:
            return cuts

        def line_start(line: int) -> int:
            at = bisect_left(filled.spans, line, key=lambda span: span.line)
            return filled.spans[at].start if at < len(filled.spans) else len(filled.text)

        def carried(offset: int) -> int:
            if offset == len(self.prompt.text):
                return len(filled.text)
            line = self._rows.at(offset) + 1
            is_start = offset == 0 or self.prompt.text[offset - 1] == "\n"
            return line_start(line) if is_start else max(line_start(line + 1) - 1, line_start(line))

        return [Cut(carried(cut.start), carried(cut.end)) for cut in cuts]


class _Watch:
    """Files each check, as a case of its own, under the edits that could make it fail."""

    def __init__(self, prompt: Prompt, passing: Iterable[Case], scorer: Scorer) -> None:
        self._rows, self._text, self._scorer = Rows(prompt), prompt.text, scorer
        self._always: list[Case] = []
        self._resting: dict[int, list[tuple[int, int, Case]]] = {}
        self._forbidding: dict[int, list[tuple[TextCheck, Case]]] = {}  # By their line breaks.
        self._bounds: dict[bool, tuple[float, Case]] = {}  # By whether growth breaks it.
        seen = set()
        for case in passing:
            for check in _each_needed(case.checks):
                if not (isinstance(check, TextCheck) and check in seen):
                    seen.add(check)
                    self._file(check, case._replace(checks=(check,)))

    def notices(self, cuts: Sequence[Cut]) -> bool:
        edited = None
        for case in self._suspects(cuts):
            edited = edited or Transcript.of(apply(self._text, cuts))
            sample = self._scorer.score(case.on(edited.text), edited)
            if sample.status != "passed" and not sample.code_fault:
                return True
        return False

    def _file(self, check: Check, case: Case) -> None:
        if isinstance(check, Length):
            room = abs(len(self._text) - int(check.value))  # What is left before it fails.
            if room < self._bounds.get(check.negative, (inf,))[0]:
                self._bounds[check.negative] = room, case
        elif isinstance(check, Contains) and check.negative:
            self._forbidding.setdefault(check.wanted.count("\n"), []).append((check, case))
        elif _is_local(check) and check.negative and (breaks := _breaks(check.wanted)) is not None:
            self._forbidding.setdefault(breaks, []).append((check, case))
        elif at := self._match(check):
            for bucket in _buckets(*at):
                self._resting.setdefault(bucket, []).append((*at, case))
        else:
            self._always.append(case)

    def _match(self, check: Check) -> tuple[int, int] | None:
        """The stretch of text that is enough to make a check pass."""
        if _is_local(check) and not check.negative:
            span = search(check.wanted, self._text, check.ignore_case)
            return span and (span[0] - 2, span[1] + 2)  # `$` may look past a final line break.
        if not isinstance(check, Contains):
            span = check.grounds(self._text) if isinstance(check, TextCheck) else None
            return span and (span[0] - 2, span[1] + 2)
        folded = check.ignore_case
        text, value = (
            (self._lowered, check.wanted.lower()) if folded else (self._text, check.wanted)
        )
        start = text.find(value)
        # Lowering can change a text's length, and so every position in it.
        return (start - 1, start + len(value) + 1) if len(text) == len(self._text) else None

    @cached_property
    def _lowered(self) -> str:
        return self._text.lower()

    def _suspects(self, cuts: Sequence[Cut]) -> Iterator[Case]:
        for cut in cuts:
            for bucket in _buckets(cut.start, cut.end):
                resting = self._resting.get(bucket, ())
                yield from (g for start, end, g in resting if start < cut.end and cut.start < end)
        growth = sum(len(cut.text) - (cut.end - cut.start) for cut in cuts)
        room, guard = self._bounds.get(growth > 0, (inf, None))
        if guard and abs(growth) > room:
            yield guard
        yield from self._always
        for breaks, guards in self._forbidding.items():
            # What is forbidden can only appear where the deletion brought two texts together.
            seam = self._around(cuts, breaks + 1)
            folded = seam.casefold()
            for check, case in guards:
                is_pattern = isinstance(check, Matches)
                if _may_match(check, seam) if is_pattern else check.wanted.casefold() in folded:
                    yield case

    def _around(self, cuts: Sequence[Cut], reach: int) -> str:
        """The edited text, from `reach` rows of text before the cuts to as many after them."""
        first = self._walk(self._rows.at(cuts[0].start), -1, reach)
        last = self._walk(self._rows.at(max(cut.end for cut in cuts)), 1, reach)
        start = self._rows.starts[first]
        moved = (Cut(cut.start - start, cut.end - start, cut.text) for cut in cuts)
        return apply(self._text[start : self._rows.starts[last + 1]], moved)

    def _walk(self, row: int, step: int, reach: int) -> int:
        texts = self._rows.texts
        while reach and 0 <= row + step < len(texts):
            row += step
            reach -= bool(texts[row].strip())
        return row


def _runnable(case: Case, scorer: Scorer) -> Case:
    """A case without the checks whose code is not registered. Its others still guard."""
    if not case.code:
        return case
    kept = (check for check in case.checks if scorer.registered.issuperset(check.code))
    return case._replace(checks=tuple(kept))


def _each_needed(checks: Iterable[Check]) -> Iterator[Check]:
    """The checks that must all pass, with the parts of an `all_of` in its place."""
    for check in checks:
        yield from _each_needed(check.parts) if check.type == "all_of" else [check]


def _is_local(check: Check) -> TypeGuard[Matches]:
    return isinstance(check, Matches) and not re.search(_LOOKS_AROUND, check.wanted)


def _breaks(pattern: str) -> int | None:
    """How often a match can pass from one row of text to the next, if that has a limit."""
    gaps = pattern.count(r"\s")
    is_endless = gaps and re.search(_REPEATS_SPACE, pattern)
    return None if is_endless or re.search(_SPANS_LINES, pattern.replace(r"\s", " ")) else gaps


def _may_match(check: TextCheck, text: str) -> bool:
    with suppress(Invalid):  # One that is too slow is left to the scorer, which reports it.
        return check.failure(text) is not None
    return True


def _buckets(start: int, end: int) -> range:
    return range(max(start, 0) // _BUCKET, end // _BUCKET + 1)
