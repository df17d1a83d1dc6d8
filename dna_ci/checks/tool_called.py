"""The model called a tool, with at least the given arguments."""

import json
from collections.abc import Mapping
from typing import Any

from dna_ci.checks import Judge, Problem, outcome
from dna_ci.evals.values import Check, CheckResult, Job, Reply


def problems(check: Check, spec: Mapping[str, Any]) -> list[Problem]:
    return [] if _name(check) else [("tool_called names no tool", "add `name`")]


def evaluate(check: Check, job: Job, reply: Reply, judge: Judge | None) -> CheckResult:
    name, wanted = _name(check), check.get("arguments", {})
    given = [call["arguments"] for call in reply.tool_calls if call["name"] == name]
    if any(_includes(arguments, wanted) for arguments in given):
        return outcome(check, True, f"{name} was called", name)
    if given:
        reason = f"{name} was called with {_shown(given[0])}, not {_shown(wanted)}"
    else:
        called = ", ".join(call["name"] for call in reply.tool_calls) or "no tool"
        reason = f"{name} was not called; the reply called {called}"
    return outcome(check, False, reason, name)


def _name(check: Check) -> str:
    return str(check.get("name") or check.get("value") or "")


def _includes(given: Any, wanted: Any) -> bool:
    if isinstance(wanted, dict):
        return isinstance(given, dict) and all(
            key in given and _includes(given[key], value) for key, value in wanted.items()
        )
    if isinstance(wanted, list):
        same_length = isinstance(given, list) and len(given) == len(wanted)
        return same_length and all(map(_includes, given, wanted))
    # Python takes True for 1, and YAML reads a bare date as an object.
    plain = json.loads(_shown(wanted))
    return bool(given == plain) and isinstance(given, bool) == isinstance(plain, bool)


def _shown(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=str, skipkeys=True)
