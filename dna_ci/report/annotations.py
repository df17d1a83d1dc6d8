"""Workflow commands that put findings on the lines of a pull request."""

from dna_ci.compare.report import Report, Shift
from dna_ci.report.alerts import Alert, case_alerts, general_alerts
from dna_ci.report.headline import overridden
from dna_ci.report.plain import inert
from dna_ci.report.tally import Tally
from dna_ci.report.text import clip, count, plain

# GitHub shows ten of each level for a step, and cuts a message at 4,096 characters.
_MOST = 10
_LONGEST = 4000


def render(report: Report) -> list[str]:
    """Errors for what blocks, then warnings, then a notice of how many were left out."""
    tally = Tally(report)
    levels: dict[str, list[Alert]] = {"error": [], "warning": []}
    shifts = {shift[:2]: shift for shift in report.shifts}
    for alert in (*general_alerts(tally), *case_alerts(tally)):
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
    """GitHub puts an annotation on the pull request's head, whatever was checked out."""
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
