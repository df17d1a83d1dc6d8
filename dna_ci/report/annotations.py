"""What needs attention as a flat list, and as workflow commands on a pull request's lines."""

from collections.abc import Iterator
from typing import NamedTuple

from dna_ci.comparison.exit_code import Finding, Standing, blocks, blocks_alone, gate_blocks
from dna_ci.comparison.report import Report, Shift
from dna_ci.report import sentences
from dna_ci.report.headline import overridden
from dna_ci.report.plain import inert
from dna_ci.report.tally import Tally
from dna_ci.report.text import Text, clip, names, plain, prose
from dna_ci.wording import count

# GitHub shows ten of each level for a step, and cuts a message at 4,096 characters.
_MOST = 10
_LONGEST = 4000
_TITLES: dict[Standing, str] = {
    "leak": "Leak",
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


def render(report: Report) -> list[str]:
    """Errors for what blocks, then warnings, then a notice of how many were left out."""
    tally = Tally(report)
    levels: dict[str, list[Alert]] = {"error": [], "warning": []}
    shifts = {shift[:2]: shift for shift in report.shifts}
    for alert in (*general_alerts(tally), *_case_alerts(tally)):
        level = "error" if alert.blocking and not overridden(tally) else "warning"
        levels[level].append(_on_head(alert, shifts.get((alert.path, alert.line))))
    lines = [_command(level, alert) for level, found in levels.items() for alert in found[:_MOST]]
    left_out = [
        count(len(found) - _MOST, f"more {level}")
        for level, found in levels.items()
        if found[_MOST:]
    ]
    if left_out:
        said = f"{' and '.join(left_out)} left out of the annotations; see the job summary"
        lines.append(_command("notice", Alert(False, "dna-ci", (said,))))
    return lines


def _on_head(alert: Alert, shift: Shift | None) -> Alert:
    """Moves an alert to its line in the pull request's head, where GitHub will put it."""
    if shift is None:
        return alert
    if shift.head_path:
        return alert._replace(path=shift.head_path, line=shift.head_line)
    where = f"\nat {alert.path}:{alert.line} in the test merge"
    return alert._replace(path="", text=(*alert.text, where))


def _command(level: str, alert: Alert) -> str:
    place = f"file={_property(alert.path)},line={max(alert.line, 1)}," if alert.path else ""
    return f"::{level} {place}title={_property(alert.title)}::{_data(plain(alert.text), _LONGEST)}"


def _data(text: str, most: int) -> str:
    return inert(clip(text, most)).replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")


def _property(text: str) -> str:
    return _data(text, 500).replace(":", "%3A").replace(",", "%2C")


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
            blocking = gate.passed is None or gate_blocks(report, gate)
            yield Alert(blocking, title, sentences.gate_summary(gate), gate.path, gate.line)
    yield from _item_alerts(tally)
    for suite in report.suites:
        if suite.drop:
            text = sentences.drop_text(report, suite, suite.drop)
            yield Alert(blocks(report, "regression"), f"Suite-wide drop: {suite.suite}", text)
    for weak in report.weakened:
        text = sentences.weakened_text(weak)
        yield Alert(
            "weakened" in report.fail_on, f"Weakened: {weak.case}", text, weak.path, weak.line
        )


def _item_alerts(tally: Tally) -> Iterator[Alert]:
    report, leaks = tally.report, tally.leaks[len(tally.of("leak")) :]
    for _, item in (*leaks, *tally.critical_items, *tally.broken_items):
        blocking = blocks_alone(item) and blocks(report, "regression")
        title = f"{'Leak' if item.leaks else 'Broken item'}: {item.case}"
        yield Alert(blocking, title, sentences.case_summary(report, item), item.path, item.line)


def _case_alerts(tally: Tally) -> Iterator[Alert]:
    """The results of single cases, after the source lines that caused them, where the fix goes."""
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
