"""The JSON report. Its keys are the fields of the Report and its parts."""

from typing import Any

from dna_ci.compare.exit_code import exit_code
from dna_ci.compare.report import FORMAT, Report
from dna_ci.documents.typed_json import encode


def to_json(report: Report) -> dict[str, Any]:
    return {"format": FORMAT, **outcome(report), **encode(report)}


def outcome(report: Report) -> dict[str, Any]:
    """The keys that follow from a report's facts."""
    code = exit_code(report)
    return {"verdict": code.name.lower(), "exit_code": int(code)}
