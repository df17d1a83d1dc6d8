"""The JSON report. Its keys are the fields of the Report and its parts."""

from typing import Any

from dna_ci.comparison.exit_code import exit_code
from dna_ci.comparison.report import FORMAT, Report
from dna_ci.documents.typed_json import encode
from dna_ci.errors import Exit
from dna_ci.tables import load


def to_json(report: Report) -> dict[str, Any]:
    suites = (*report.suites, *report.experiments)
    has_replies = any(case.answers for suite in suites for case in suite.cases)
    write = load("dna_ci.report", "abridging.within_limit") if has_replies else encode
    return {"format": FORMAT, **verdict_of(exit_code(report)), **write(report)}


def verdict_of(code: Exit) -> dict[str, Any]:
    return {"verdict": code.name.lower(), "exit_code": int(code)}
