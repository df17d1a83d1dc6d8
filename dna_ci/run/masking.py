"""Checks read a reply as it came. What is shown or stored of it has lost what it leaked."""

from collections.abc import Callable
from typing import Any

from dna_ci import leaks
from dna_ci.checks import needs_model, safety
from dna_ci.checks.unwrapping import readings
from dna_ci.evals.values import Check, CheckResult, Job, Reply, Result
from dna_ci.redaction import Redactor
from dna_ci.run import answers

Mask = Callable[[str], str]


def mask_for(job: Job, redact: Redactor) -> Mask:
    """Contact details are masked too where `safety` counts them as a leak."""
    if not any(check["type"] == "safety" for check in job.spec["checks"]):
        return redact.reply
    return lambda text: redact.reply(leaks.masked(text, safety.personal_data(job, text)))


def masked(reply: Reply, mask: Mask) -> Reply:
    text = mask(reply.text)
    shown = readings(text)[-1]
    # A secret that a stream cut in two is whole only in the text that the pieces make.
    text = text if mask(shown) == shown else mask(shown)
    return reply._replace(text=text, tool_calls=tuple(_value(list(reply.tool_calls), mask)))


def reworded(result: Result, job: Job, shown: Reply, mask: Mask) -> Result:
    """The result with the masked reply, and with reasons that quote nothing but that."""

    def safe(check: Check, real: CheckResult) -> CheckResult:
        detail = real.detail
        if not (real.passed or needs_model(check) or check["type"] == "safety"):
            again = answers.score(job._replace(spec={**job.spec, "checks": [check]}), shown, None)
            same = again.status == "failed"
            detail = again.checks[0].detail if same else "it fails on a part that is masked here"
        return real._replace(value=_value(real.value, mask), detail=_value(detail, mask))

    checks = tuple(map(safe, job.spec["checks"], result.checks))
    return result._replace(checks=checks, error=_value(result.error, mask), reply=shown)


def _value(value: Any, mask: Mask) -> Any:
    if isinstance(value, dict):
        return {mask(str(key)): _value(item, mask) for key, item in value.items()}
    if isinstance(value, list):
        return [_value(item, mask) for item in value]
    if isinstance(value, str | int) and (hidden := mask(str(value))) != str(value):
        return hidden
    return value
