"""Replies graded by `reference_match`, and tables of them."""

from dna_ci.checks import parse_check
from dna_ci.model.case import Case, Scenario
from dna_ci.model.sample import Transcript


def graded(reply, check=None, **spec):
    case = Case("case", None, spec, None, None, None, Scenario.parse(spec))
    written = {"type": "reference_match", **(check or {})}
    return parse_check(written).score(case, Transcript.of(reply), None)


def pairs(table):
    """Reads lines of a reference and its replies. An indented line goes on from the last."""
    rows = (line.split(" | ") for line in table.replace("\n    ", " ").strip().splitlines())
    return [(wanted, reply) for wanted, *replies in rows for reply in replies]
