"""A Report's cases, sorted once into the groups that every format speaks of."""

from collections.abc import Iterable

from dna_ci.comparison.exit_code import (
    Finding,
    Standing,
    blocks,
    blocks_alone,
    exit_before_override,
    findings,
    gate_blocks,
    standing,
)
from dna_ci.comparison.report import CaseReport, Gate, Report
from dna_ci.comparison.unchecked import UNAFFECTED_GATES
from dna_ci.model.case import BUILT_IN_TARGETS, OFFLINE_TARGETS

# How a note starts that tells of live cases which the change affects and which were not run.
_HELD_BACK = ("--offline skipped", "dry run")
_BROKE: tuple[Standing, ...] = ("regression", "no-baseline")


class Tally:
    def __init__(self, report: Report) -> None:
        self.report = report
        self.code = exit_before_override(report)
        present = {standing(case) for suite in report.deciding for case in suite.cases}
        self._found = {kind: findings(report.deciding, kind) for kind in present}
        fine = self.of("fine")
        self.passed = [found for found in fine if found.case.status == "passed"]
        self.improved = [found for found in self.passed if found.case.change == "improvement"]
        for_tenants = {(s.scope, c.case) for s in report.suites if s.tenant for c in s.cases}
        idle = (found for found in fine if found.case.status == "unaffected")
        self.unaffected = [f for f in idle if (f.suite.scope, f.case.case) not in for_tenants]
        self.skipped = [found for found in fine if is_skipped(found.case)]
        self.worse = [found for found in self.of("old-failure") if new_checks(found.case)]
        self.ran = [*self.passed, *(f for kind in present - {"fine"} for f in self.of(kind))]
        self.held_back = any(note.message.startswith(_HELD_BACK) for note in report.notes)
        self.has_unaffected_gates = any(
            n.message.startswith(UNAFFECTED_GATES) for n in report.notes
        )
        self.drops = [suite for suite in report.suites if suite.drop]
        gated = () if report.only_cases else report.experiments
        self.leaks = [*self.of("leak"), *findings(gated, "leak")]
        # An item may be critical in only one of its experiment's two definitions.
        self.critical_items = [f for kind in _BROKE for f in findings(gated, kind, blocks_alone)]
        named = {(f.suite.base_dir, f.suite.scope, f.case.case) for f in self.critical_items}
        self.broken_items = [
            f
            for f in findings(gated, "regression")
            if (f.suite.base_dir, f.suite.scope, f.case.case) not in named
        ]
        self.touched = _touched(report)
        # The scopes that the change left alone, while it did something to another.
        self.idle = frozenset(report.scopes if self.touched else ()) - self.touched
        self.gates = [gate for gate in report.gates if gate.scope not in self.idle]
        self.deleted = {hunk.path for hunk in report.hunks if hunk.deleted}
        self.many_scopes = len({(suite.base_dir, suite.scope) for suite in report.suites}) > 1

    def of(self, kind: Standing) -> list[Finding]:
        return self._found.get(kind, [])

    def here(self, found: Iterable[Finding]) -> list[Finding]:
        """Those in the scopes that the change did something to, if there are any."""
        return [each for each in found if each.suite.scope not in self.idle]

    @property
    def has_pass(self) -> bool:
        """Whether a case or gate passed, or else nothing needed to run and all is sound."""
        if self.passed or self.ran or self.held_back:
            return bool(self.passed)
        is_clean = all(found.severity != "error" for found in self.report.diagnostics)
        return bool(self.unaffected or self.report.gates) or is_clean


def _touched(report: Report) -> frozenset[str]:
    """The scopes in which anything differs from the base. With no base, that is all of them."""

    def has_news(case: CaseReport) -> bool:
        kind = standing(case)
        if kind not in ("fine", "old-failure") or blocks(report, kind) or new_checks(case):
            return True
        moved = case.change != "unchanged" and case.baseline != "none"
        # A model is asked, or held back, only when the change reaches it. An app always is.
        is_due = case.evidence or (case.status == "skipped" and case.baseline_status is None)
        return moved or bool(is_due and case.target_type in BUILT_IN_TARGETS)

    def is_routine(gate: Gate) -> bool:
        """Whether it is an app's, and stands as it did."""
        is_app = (gate.scope, gate.experiment) in apps and gate.defined_by == "trusted"
        return is_app and bool(gate.passed or gate.old) and not gate_blocks(report, gate)

    items = ((each, item) for each in report.experiments for item in each.cases)
    apps = {(e.scope, e.suite) for e, item in items if item.target_type not in BUILT_IN_TARGETS}
    if report.base.sha is None or report.only_cases:
        return frozenset((*report.scopes, *(suite.scope for suite in report.suites)))
    folders = {part for found in report.diagnostics if found.new for part in scopes_in(found.path)}
    return frozenset(
        (
            *(each.scope for each in report.prompts),
            *(each.scope for each in report.agents),
            *(each.scope for each in report.weakened),
            *(each.scope for each in report.gates if not is_routine(each)),
            *(e.scope for e in report.experiments if any(map(_broke, e.cases))),
            *(suite.scope for suite in report.suites if suite.drop),
            *(suite.scope for suite in report.suites if any(map(has_news, suite.cases))),
            *folders.intersection(report.scopes),
        )
    )


def _broke(item: CaseReport) -> bool:
    return item.change == "regression" or item.unanswered or blocks_alone(item)


def scopes_in(path: str) -> list[str]:
    """The names that the scope of a file may have."""
    return path.removesuffix(".dna-ci.yaml").split("/")


def shares_scope_names(report: Report) -> bool:
    """Whether the same scope stands in several folders, as it can in a monorepo."""
    scopes = {(suite.scope, suite.base_dir) for suite in report.suites}
    return len(scopes) > len({scope for scope, _ in scopes})


def is_skipped(case: CaseReport) -> bool:
    """Leaves out a case that this change removed or skipped, which is reported as weakened."""
    return case.status == "skipped" and case.change != "removed"


def is_live(case: CaseReport) -> bool:
    return (
        case.target_type not in OFFLINE_TARGETS
        or bool(case.evidence)
        or case.status == "unaffected"
    )


def new_checks(case: CaseReport) -> int:
    """How many of a case's failed checks did not fail in its baseline."""
    return sum(failure.new for failure in case.failures)
