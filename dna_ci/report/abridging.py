"""Keeps a JSON report small enough to be read back, at the cost of replies and never of a fact."""

import json
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

from dna_ci import limits
from dna_ci.comparison.report import Answer, CaseReport, Report, SuiteReport
from dna_ci.documents.typed_json import encode, redacted
from dna_ci.model.diagnostic import Note
from dna_ci.model.sample import BROKEN
from dna_ci.report.text import clip

_ROOM = 0.95  # The rest is for what is added to the JSON afterwards.
_INDENTED = 3  # Indenting makes JSON at most so many times as long.
_LONGEST = 300


def within_limit(report: Report) -> dict[str, Any]:
    """The report as JSON's types, less as much as it takes."""
    stored: dict[str, Any] = encode(report)
    for said, shorten in _STEPS:
        if _fits(stored):
            break
        suites, items = (_mapped(each, shorten) for each in (report.suites, report.experiments))
        report = report._replace(suites=suites, experiments=items)
        message = f"To stay under {limits.REPORT_BYTES // 2**20} MiB, this report {said}."
        stored = encode(report.noted(Note("info", message, "`check --html` keeps every reply")))
    return stored


def _fits(stored: object) -> bool:
    def size(indent: int | None) -> int:
        return len(json.dumps(stored, indent=indent, ensure_ascii=False).encode(errors="replace"))

    room, least = limits.REPORT_BYTES * _ROOM, size(None)
    return least * _INDENTED <= room or (least <= room and size(2) <= room)


def _mapped(
    suites: Sequence[SuiteReport], shorten: Callable[[CaseReport], CaseReport]
) -> tuple[SuiteReport, ...]:
    return tuple(suite._replace(cases=tuple(map(shorten, suite.cases))) for suite in suites)


def _counted(answers: Sequence[Answer]) -> tuple[Answer, ...]:
    times = Counter[Any]()
    for answer in answers:
        times[answer.status] += answer.times
    return tuple(Answer(status, number) for status, number in times.items())


def _one_sample(case: CaseReport) -> CaseReport:
    here, there = ((*side[:1], *_counted(side[1:])) for side in (case.answers, case.base_answers))
    return case._replace(answers=here, base_answers=there)


def _no_answers(case: CaseReport) -> CaseReport:
    return case._replace(input=None, expected=(), answers=(), base_answers=())


def _failures_only(case: CaseReport) -> CaseReport:
    return case if case.status in BROKEN else _no_answers(case)


def _cut(case: CaseReport) -> CaseReport:
    texts = ("input", "expected", "output", "base_output", "transcript", "answers", "base_answers")
    whole = {key: getattr(case, key) for key in texts}
    return case._replace(**redacted(whole, lambda text: clip(text, _LONGEST)))


def _no_replies(case: CaseReport) -> CaseReport:
    return _no_answers(case)._replace(output=None, base_output=None, transcript=())


_STEPS = (
    ("has the text of one sample for each side of a case", _one_sample),
    ("has replies only for the cases that did not pass", _failures_only),
    ("has replies only for the cases that did not pass, and cuts them short", _cut),
    ("has no questions or replies", _no_replies),
)
