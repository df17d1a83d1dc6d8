"""Whether any case would notice a deletion from a prompt.

Running every check on every deletion would cost their product. So a deletion is first compared
with the text that each check rests on, and only the checks that it may affect are run.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from math import inf
from typing import NamedTuple

from dna_ci.checks.patterns import search
from dna_ci.checks.text import TEXT_CHECKS, ignores_case
from dna_ci.errors import Invalid
from dna_ci.evals.prompt_files import fill
from dna_ci.evals.scoring import run_offline
from dna_ci.evals.values import Check, Job, Result
from dna_ci.model.prompt import Prompt
from dna_ci.review.reach import line_breaks
from dna_ci.review.rows import Cut, Rows, apply

Run = Callable[[Job], Result]

_BUCKET = 1024  # Characters of the prompt that share a list of the checks resting on them.
_MARGIN = 2  # `\b` looks one character past a match, and `$` two.


class _Guard(NamedTuple):
    job: Job
    check: Check


class Guards:
    """The offline cases that test one prompt. Only those that pass on it can notice anything."""

    def __init__(self, prompt: Prompt, jobs: Iterable[Job], run: Run) -> None:
        self._prompt = prompt
        by_variables: dict[str, list[Job]] = {}
        for job in jobs:
            by_variables.setdefault(repr(_variables(job)), []).append(job)
        self._watches: list[tuple[Prompt, _Watch]] = []
        self.passing = 0
        for group in by_variables.values():
            with suppress(Invalid):
                variables = _variables(group[0])
                tested = prompt if variables is None else fill(prompt, variables)
                held = (_on(job, tested.text) for job in group)
                passing = [job for job in held if run(job).status == "passed"]
                self.passing += len(passing)
                self._watches.append((tested, _Watch(tested, passing)))

    def notice(self, cuts: Sequence[Cut]) -> bool:
        """`cuts` are in order."""
        return any(watch.notices(self._carried(cuts, tested)) for tested, watch in self._watches)

    def _carried(self, cuts: Sequence[Cut], filled: Prompt) -> Sequence[Cut]:
        """Cuts of whole lines of a file, in that file with its variables filled in."""
        if filled is self._prompt:
            return cuts

        def line_start(line: int) -> int:
            at = bisect_left(filled.spans, line, key=lambda span: span.line)
            return filled.spans[at].start if at < len(filled.spans) else len(filled.text)

        def carried(offset: int) -> int:
            if offset == len(self._prompt.text):
                return len(filled.text)
            span = self._prompt.span_at(offset)
            return line_start(span.line) if offset == span.start else line_start(span.line + 1) - 1

        return [Cut(carried(cut.start), carried(cut.end)) for cut in cuts]


def _variables(job: Job) -> dict[str, object] | None:
    return job.target.get("vars") if job.target_type == "file" else None


def _on(job: Job, text: str) -> Job:
    return job if job.prompt == text else job._replace(prompt=text)


class _Watch:
    def __init__(self, prompt: Prompt, passing: Iterable[Job]) -> None:
        self._rows = Rows(prompt)
        self._text = prompt.text
        self._always: list[_Guard] = []
        self._resting: dict[int, list[tuple[int, int, _Guard]]] = {}
        self._forbidding: dict[int, list[_Guard]] = {}  # By the line breaks in a match.
        self._bounds: dict[str, tuple[float, _Guard]] = {}
        seen = set()
        for job in passing:
            for check in job.spec["checks"]:
                if check["type"] not in TEXT_CHECKS:
                    self._always.append(_Guard(job, check))
                elif (key := (check["type"], check.get("value"), ignores_case(check))) not in seen:
                    seen.add(key)
                    self._file(_Guard(job, check))

    def notices(self, cuts: Sequence[Cut]) -> bool:
        edited = None
        for job, check in self._suspects(cuts):
            edited = apply(self._text, cuts) if edited is None else edited
            alone = job._replace(prompt=edited, spec={**job.spec, "checks": [check]})
            if run_offline(alone).status != "passed":
                return True
        return False

    def _file(self, guard: _Guard) -> None:
        kind, value = guard.check["type"], str(guard.check.get("value"))
        if kind.endswith("length"):
            # The room that is left before the check fails.
            room = abs(len(self._text) - int(guard.check["value"]))
            if room < self._bounds.get(kind, (inf,))[0]:
                self._bounds[kind] = room, guard
            return
        breaks = line_breaks(value) if kind.endswith("regex") else value.count("\n")
        if kind.startswith("not_") and breaks is not None and breaks != inf:
            self._forbidding.setdefault(int(breaks), []).append(guard)
        elif kind in ("contains", "regex") and breaks is not None and (at := self._match(guard)):
            start, end = at[0] - _MARGIN, at[1] + _MARGIN
            for bucket in _buckets(start, end):
                self._resting.setdefault(bucket, []).append((start, end, guard))
        else:
            self._always.append(guard)

    def _match(self, guard: _Guard) -> tuple[int, int] | None:
        value, folded = str(guard.check["value"]), ignores_case(guard.check)
        if guard.check["type"] == "regex":
            return search(value, self._text, folded)
        text, value = (self._lowered, value.lower()) if folded else (self._text, value)
        start = text.find(value)
        # Lowering can change a text's length, and so every position in it.
        return (start, start + len(value)) if len(text) == len(self._text) else None

    @cached_property
    def _lowered(self) -> str:
        return self._text.lower()

    def _suspects(self, cuts: Sequence[Cut]) -> Iterator[_Guard]:
        for cut in cuts:
            for bucket in _buckets(cut.start, cut.end):
                resting = self._resting.get(bucket, ())
                yield from (g for start, end, g in resting if start < cut.end and cut.start < end)
        growth = sum(len(cut.text) - (cut.end - cut.start) for cut in cuts)
        room, guard = self._bounds.get("max_length" if growth > 0 else "min_length", (inf, None))
        if guard and abs(growth) > room:
            yield guard
        yield from self._always
        for breaks, guards in self._forbidding.items():
            # What is forbidden can only appear where the deletion brought two texts together.
            seam = self._around(cuts, breaks + 1)
            yield from (guard for guard in guards if _may_hold(seam, guard.check))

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


def _buckets(start: int, end: int) -> range:
    return range(max(start, 0) // _BUCKET, end // _BUCKET + 1)


def _may_hold(text: str, check: Check) -> bool:
    value, folded = str(check["value"]), ignores_case(check)
    if check["type"] == "not_contains":
        return value.casefold() in text.casefold() if folded else value in text
    try:
        return search(value, text, folded) is not None
    except Invalid:
        return True
