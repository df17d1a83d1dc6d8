"""The JSON report. Its keys are the fields of the Report and its parts."""

from typing import Any

from dna_ci.comparison.exit_code import exit_code
from dna_ci.comparison.report import FORMAT, Report
from dna_ci.documents.typed_json import encode
from dna_ci.errors import Exit


def to_json(report: Report) -> dict[str, Any]:
    return {"format": FORMAT, **verdict_of(exit_code(report)), **encode(report)}


def verdict_of(code: Exit) -> dict[str, Any]:
    return {"verdict": code.name.lower(), "exit_code": int(code)}
