"""Checks beyond plain text. Each gives a score and a reason, and is imported when first used."""

from collections.abc import Callable, Mapping
from importlib import import_module
from typing import Any, cast

from dna_ci.errors import Invalid
from dna_ci.evals.values import Check, CheckResult, Job, Reply

# Takes a target, a system prompt, a question, and a test of whether a reply can be read.
Judge = Callable[[Mapping[str, Any], str, str, Callable[[Reply], bool]], Reply]
Problem = tuple[str, str]  # A message and a hint.

JUDGE_KEYS = (
    *("model", "provider", "temperature", "max_tokens", "max_completion_tokens"),
    *("seed", "reasoning_effort", "response_format"),
)
# The keys that each type reads. Its module has the type's name, and `evaluate` and `problems`.
EVALUATORS: dict[str, tuple[str, ...]] = {
    "llm_judge": ("template", "rubric", "context", "threshold", *JUDGE_KEYS),
    "reference_match": ("value", "threshold"),
    "safety": JUDGE_KEYS,
    "is_json": (),
    "json_schema": ("schema",),
    "tool_called": ("name", "value", "arguments"),
    "max_latency": ("value",),
}
_TEXT_KEYS = ("value", "case_sensitive")


def needs_model(check: Check) -> bool:
    return check["type"] == "llm_judge" or (check["type"] == "safety" and "model" in check)


def evaluate(check: Check, job: Job, reply: Reply, judge: Judge | None) -> CheckResult:
    """Raises Invalid for a check that cannot work, and Undecided when its judge gave no answer."""
    module = import_module(f"{__name__}.{check['type']}")
    for message, hint in module.problems(check, job.spec):
        raise Invalid(message, hint)
    return cast(CheckResult, module.evaluate(check, job, reply, judge))


def problems(check: Check, spec: Mapping[str, Any]) -> list[Problem]:
    """What is wrong with a check of any type, beyond what its schema can say."""
    kind = check["type"]
    keys = EVALUATORS.get(kind, _TEXT_KEYS)
    found = []
    for key in check:
        if key != "type" and key not in keys:
            hint = f"remove it; {kind} takes {', '.join(keys) or 'no other key'}"
            found.append((f"{key!r} has no effect on a check of type {kind}", hint))
    if kind in EVALUATORS:
        found += import_module(f"{__name__}.{kind}").problems(check, spec)
    return found


def outcome(check: Check, passed: bool, reason: str, value: str | None = None) -> CheckResult:
    """The result of a check that has no score between 0 and 1."""
    return CheckResult(check["type"], passed, float(passed), value, reason)
