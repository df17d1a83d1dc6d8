"""A Report as a flat list of what needs attention, for formats that have no sections."""

from collections.abc import Iterator
from typing import NamedTuple

from dna_ci.compare.exit_code import Finding, Standing, blocks
from dna_ci.report import sentences
from dna_ci.report.tally import Tally
from dna_ci.report.text import Text, count, names, prose

_TITLES: dict[Standing, str] = {
    "regression": "Regression",
    "no-baseline": "Failing case with no baseline",
    "new-failure": "New failing case",
    "old-failure": "Old failure",
    "unanswered": "No answer",
}


class Alert(NamedTuple):
    blocking: bool
    title: str
    text: Text
    path: str = ""
    line: int = 1


def general_alerts(tally: Tally) -> Iterator[Alert]:
    """Everything but the results of single cases."""
    report = tally.report
    for note in report.notes:
        if note.level in ("invalid", "undecided"):
            yield Alert(True, note.level.capitalize(), _hinted(note.message, note.hint))
    for found in report.diagnostics:
        if found.new:
            blocking = found.severity == "error" or "warning" in report.fail_on
            yield Alert(
                blocking, found.code, _hinted(found.message, found.hint), found.path, found.line
            )
    for gate in report.gates:
        if not gate.passed:
            title = f"Gate: {sentences.gate_name(gate)}"
            yield Alert(True, title, sentences.gate_summary(gate), gate.path, gate.line)
    for suite in report.suites:
        if suite.drop:
            text = sentences.drop_text(report, suite.suite, suite.drop)
            yield Alert(blocks(report, "regression"), f"Suite-wide drop: {suite.suite}", text)
    for weak in report.weakened:
        text = sentences.weakened_text(weak)
        yield Alert(
            "weakened" in report.fail_on, f"Weakened: {weak.case}", text, weak.path, weak.line
        )


def case_alerts(tally: Tally) -> Iterator[Alert]:
    """Source lines come first: that is where the reviewer is looking, and where the fix goes."""
    report = tally.report
    yield from _source_alerts(tally)
    for kind, title in _TITLES.items():
        blocking = blocks(report, kind) or kind == "unanswered"
        for found in tally.worse if kind == "old-failure" and not blocking else tally.of(kind):
            case = found.case
            line = next((failure.line for failure in sentences.ranked(case)), case.line)
            text = sentences.case_summary(report, case)
            yield Alert(blocking, f"{title}: {case.case}", text, case.path, line)


def _source_alerts(tally: Tally) -> Iterator[Alert]:
    broken: dict[tuple[str, int], dict[int, Finding]] = {}
    for found in tally.of("regression"):
        for failure in found.case.failures:
            cause = failure.cause
            if cause and cause.path and (cause.hunk is not None or not cause.nearest):
                place = (cause.path, cause.line or 1)
                broken.setdefault(place, {})[id(found)] = found
    blocking = blocks(tally.report, "regression")
    for place, findings in sorted(broken.items(), key=lambda item: -len(item[1])):
        first, *others = (found.case for found in findings.values())
        text = sentences.case_summary(tally.report, first)
        if others:
            text += ("\nAlso broken here: ", *names([case.case for case in others], 10))
        yield Alert(blocking, f"Cause of {count(len(findings), 'regression')}", text, *place)


def _hinted(message: str, hint: str | None) -> Text:
    return (prose(message), "\nhint: ", prose(hint)) if hint else (prose(message),)
