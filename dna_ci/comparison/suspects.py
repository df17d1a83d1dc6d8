"""What a run found broken, as marks that its comment hands on to the next run.

Anyone who can edit the comment can write these, so they only ever ask for more samples.
"""

import re
from collections.abc import Collection, Iterator

from dna_ci.comparison.exit_code import blocks_alone, gate_blocks, standing
from dna_ci.comparison.report import Report
from dna_ci.model.digests import digest

_MOST = 400
_LINE = "<!-- dna-ci broken: {} -->"


def mark(scope: str, suite: str | None, case: str | None) -> str:
    """Names a suite or an experiment as a whole, or a case or an item in whichever holds it."""
    return digest([scope, suite, case])[:8]


def marks_in(comment: str) -> list[str]:
    """Reads the last line alone, which no reply that the comment quotes can be."""
    found = re.fullmatch(_LINE.format("([0-9a-f ]*)"), comment.rstrip().rpartition("\n")[2])
    return found[1].split()[:_MOST] if found else []


def closing_line(report: Report, earlier: Collection[str]) -> str:
    """An earlier mark stays until a run has an answer for what it names."""
    found = list(_judged(report))
    settled = {each for each, _ in found}
    marks = [
        *(each for each, is_broken in found if is_broken),
        *(m for m in earlier if m not in settled),
    ]
    return _LINE.format(" ".join(list(dict.fromkeys(marks))[:_MOST])) if marks else ""


def _judged(report: Report) -> Iterator[tuple[str, bool]]:
    """The mark of all that the run had an answer for, and whether it is broken. Wholes first."""
    for gate in (gate for gate in report.gates if gate.passed is not None):
        yield mark(gate.scope, gate.experiment, None), gate_blocks(report, gate)
    for suite in () if report.only_cases else report.suites:
        if suite.drop or not any(c.unanswered or c.status == "skipped" for c in suite.cases):
            yield mark(suite.scope, suite.suite, None), bool(suite.drop)
    for suite in (*report.suites, *report.experiments):
        for case in (c for c in suite.cases if not (c.unanswered or c.status == "skipped")):
            is_broken = case.evidence and standing(case) in ("regression", "no-baseline")
            yield mark(suite.scope, None, case.case), bool(is_broken or blocks_alone(case))
