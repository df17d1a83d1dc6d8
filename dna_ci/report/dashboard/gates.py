"""The dashboard's words for a gate."""

from dna_ci.comparison.history import Attempt, whole_value
from dna_ci.comparison.report import Gate
from dna_ci.report import sentences
from dna_ci.report.text import plain


def value(gate: Gate) -> str:
    """Nothing where answers were missing, since those would count as failures."""
    found = whole_value(gate)
    return "" if found is None else sentences.measure(gate, found)


def shortfall(attempt: Attempt) -> str:
    """Why a bar refused a version."""
    return "; ".join(dict.fromkeys(_short(gate) for gate in attempt.gates if not gate.passed))


def _short(gate: Gate) -> str:
    metric = sentences.labelled(plain(sentences.gate_metric(gate)), gate.tenant)
    if not value(gate):
        return f"{metric} has no value: {gate.reason or 'answers were missing'}"
    return f"{metric} is {value(gate)} and must be {sentences.gate_need(gate)}"
