"""From the facts of a Report to its exit code. Renderers group cases by the same rules."""

from collections.abc import Callable, Iterable
from typing import Literal, NamedTuple

from dna_ci.comparison.report import CaseReport, Gate, Report, SuiteReport
from dna_ci.errors import Exit
from dna_ci.model.diagnostic import Diagnostic, Severity
from dna_ci.model.sample import BROKEN

Standing = Literal[
    "leak", "regression", "no-baseline", "new-failure", "old-failure", "noise", "unanswered", "fine"
]

# The words of `--fail-on` under which a case of each standing blocks.
_BLOCKS_UNDER: dict[Standing, tuple[str, ...]] = {
    "leak": ("regression",),
    "regression": ("regression",),
    "no-baseline": ("regression",),
    "new-failure": ("new-failure", "failure"),
    "old-failure": ("failure",),
    "noise": ("failure",),
}


class Finding(NamedTuple):
    suite: SuiteReport  # The first suite that holds the case.
    case: CaseReport


def standing(case: CaseReport) -> Standing:
    if case.leaks:
        return "leak"
    if case.unanswered:
        return "unanswered"
    if case.change == "regression":
        return "regression"
    if case.status not in BROKEN:
        return "fine"
    if case.fluke:
        return "noise"
    if case.baseline == "none":
        return "no-baseline"
    if case.change == "added":
        return "new-failure"
    # A live case can fail a sample without the evidence adding up to a regression.
    return "old-failure" if case.baseline_status in BROKEN else "noise"


def findings(
    suites: Iterable[SuiteReport], wanted: Standing, among: Callable[[CaseReport], bool] = bool
) -> list[Finding]:
    """The cases of one standing. A case that several suites hold counts once."""
    found: dict[object, Finding] = {}
    for suite in suites:
        for case in suite.cases:
            if standing(case) == wanted and among(case):
                key = suite.base_dir, suite.scope, case.case, case.tenant
                found.setdefault(key, Finding(suite, case))
    return list(found.values())


def blocks_alone(item: CaseReport) -> bool:
    """Whether an item blocks whatever the gates say: it leaked, or is critical and broke."""
    return bool(item.leaks) or (item.critical and standing(item) in ("regression", "no-baseline"))


def is_excused(gate: Gate) -> bool:
    """Whether a gate is missed, and not by this change's doing."""
    return gate.blame in ("old", "unclear", "new-items")


def gate_blocks(report: Report, gate: Gate) -> bool:
    return gate.passed is False and (not is_excused(gate) or "failure" in report.fail_on)


def blocks(report: Report, kind: Standing) -> bool:
    """Whether cases of this standing block under the report's `fail_on`."""
    return any(word in report.fail_on for word in _BLOCKS_UNDER.get(kind, ()))


def new_diagnostics(report: Report, severity: Severity) -> list[Diagnostic]:
    return [found for found in report.diagnostics if found.new and found.severity == severity]


def exit_code(report: Report) -> Exit:
    code = exit_before_override(report)
    return Exit.PASS if report.override and code != Exit.INVALID else code


def exit_before_override(report: Report) -> Exit:
    levels = {note.level for note in report.notes}
    standings = {standing(case) for suite in report.deciding for case in suite.cases}
    if "invalid" in levels or new_diagnostics(report, "error"):
        return Exit.INVALID
    if any(gate_blocks(report, gate) for gate in report.gates):
        return Exit.GATE_BREACH
    if any(blocks(report, kind) for kind in standings) or _blocked_otherwise(report):
        return Exit.REGRESSION
    open_gate = any(gate.passed is None for gate in report.gates)
    if "undecided" in levels or "unanswered" in standings or open_gate:
        return Exit.UNDECIDED
    return Exit.PASS


def _blocked_otherwise(report: Report) -> bool:
    items = (item for experiment in report.experiments for item in experiment.cases)
    present = {
        "regression": any(suite.drop for suite in report.suites) or any(map(blocks_alone, items)),
        "weakened": bool(report.weakened),
        "warning": bool(new_diagnostics(report, "warning")),
    }
    return any(present.get(word) for word in report.fail_on)
