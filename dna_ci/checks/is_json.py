"""The whole reply is one JSON value."""

import json
from collections.abc import Mapping
from typing import Any, NoReturn

from dna_ci.checks import Judge, Problem, outcome
from dna_ci.evals.values import Check, CheckResult, Job, Reply


def problems(check: Check, spec: Mapping[str, Any]) -> list[Problem]:
    return []


def evaluate(check: Check, job: Job, reply: Reply, judge: Judge | None) -> CheckResult:
    try:
        parse(reply.text)
    except ValueError as error:
        return outcome(check, False, str(error))
    return outcome(check, True, "the reply is JSON")


def parse(text: str) -> Any:
    """As strict as the program that will read the reply. The ValueError gives the reason."""
    try:
        return json.loads(text, parse_constant=_refuse)
    except (ValueError, RecursionError) as error:
        cause = "it is inside a code fence" if text.lstrip().startswith("```") else error
        raise ValueError(f"the reply is not JSON: {cause}") from None


def _refuse(constant: str) -> NoReturn:
    raise ValueError(f"{constant} is not a JSON number")
