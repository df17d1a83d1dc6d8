"""The checks that an answer can be held to. Each is imported when a document first names it."""

from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any

from dna_ci.model.case import Check, Problem, Scenario
from dna_ci.tables import load

# Each type, with its module and class.
CHECKS = {
    "contains": "text.Contains",
    "not_contains": "text.Contains",
    "regex": "text.Matches",
    "not_regex": "text.Matches",
    "equals": "text.Equals",
    "keeps": "keeps.Keeps",
    "min_length": "text.Length",
    "max_length": "text.Length",
    "llm_judge": "llm_judge.LlmJudge",
    "reference_match": "reference_match.ReferenceMatch",
    "safety": "safety.Safety",
    "is_json": "is_json.IsJson",
    "json_schema": "json_schema.JsonSchema",
    "tool_called": "tools.ToolCalled",
    "tool_not_called": "tools.ToolNotCalled",
    "tool_order": "tools.ToolOrder",
    "refused": "refused.WasRefused",
    "max_latency": "max_latency.MaxLatency",
    "any_of": "groups.Group",
    "all_of": "groups.Group",
    "custom": "custom.Custom",
}


@cache
def class_of(kind: str) -> type[Check]:
    found: type[Check] = load(__name__, CHECKS[kind])
    return found


def parse_check(written: Mapping[str, Any], label: str = "") -> Check:
    """Makes a check of a mapping that its schema accepts."""
    return class_of(written["type"])(written, label)


def problems_of(check: Check, scenario: Scenario) -> Iterator[Problem]:
    yield from check.problems(scenario)
    for key in check.written:
        if key not in ("type", "label") and key not in check.keys:
            hint = f"remove it; {check.type} takes {', '.join(check.keys) or 'no other key'}"
            yield Problem(f"{key!r} has no effect on a check of type {check.type}", hint)
