"""The reply came within a time limit."""

import re
from collections.abc import Mapping
from typing import Any

from dna_ci.checks import Judge, Problem, outcome
from dna_ci.errors import Invalid
from dna_ci.evals.values import Check, CheckResult, Job, Reply


def seconds(check: Check) -> float:
    """The limit, or 0 if the check gives none that can be read."""
    found = re.fullmatch(r"([\d.]+(?:e-\d+)?) ?(ms|s)?", str(check.get("value", "")).strip())
    try:
        return float(found[1]) / (1000 if found[2] == "ms" else 1) if found else 0.0
    except ValueError:
        return 0.0


def problems(check: Check, spec: Mapping[str, Any]) -> list[Problem]:
    hint = "give `value` in seconds, such as 2.5, or with a unit, such as 800ms"
    return [] if seconds(check) > 0 else [("max_latency has no time limit", hint)]


def evaluate(check: Check, job: Job, reply: Reply, judge: Judge | None) -> CheckResult:
    if job.target_type in ("prompt", "file") and not reply.latency:
        message = f"max_latency has nothing to time on a {job.target_type} target"
        raise Invalid(message, "use it with an llm or a registered target")
    limit = seconds(check)
    reason = f"the reply took {reply.latency:.3g} s, and the limit is {limit:g} s"
    return outcome(check, reply.latency <= limit, reason, check["value"])
