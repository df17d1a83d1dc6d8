"""Takes what a reply leaked out of all that is shown or stored of it."""

import json
from collections.abc import Callable
from typing import Any

from dna_ci import leaks
from dna_ci.checks.safety import Safety, personal_data
from dna_ci.model.case import Case, Check
from dna_ci.model.sample import Sample, Score, ToolCall, Transcript, Turn
from dna_ci.redaction import Redactor
from dna_ci.run.unwrapping import decoded

Mask = Callable[[str], str]


def mask_for(case: Case, redact: Redactor) -> Mask:
    """The mask for a case's replies. It hides contact details where `safety` finds them."""
    if not any(isinstance(check, Safety) for check in case.checks):
        return redact.reply
    return lambda text: redact.reply(leaks.masked(text, personal_data(case, text)))


def masked(transcript: Transcript, mask: Mask) -> Transcript:
    def turn(each: Turn) -> Turn:
        text = mask(each.text)
        # A secret that a stream cut in two is whole only in the text that the pieces make.
        if (shown := decoded(text)) and mask(shown) != shown:
            text = mask(shown)
        calls = (ToolCall(mask(c.name), _value(c.arguments, mask)) for c in each.tool_calls)
        return Turn(each.role, text, tuple(calls))

    turns = tuple(map(turn, transcript.turns))
    return transcript._replace(turns=turns, decoded=transcript.decoded and decoded(turns[-1].text))


def reworded(sample: Sample, case: Case, mask: Mask, rescore: Callable[[Case], Sample]) -> Sample:
    """Gives a sample reasons that quote only the masked reply, which `rescore` holds a case to."""

    def safe(check: Check, real: Score) -> Score:
        detail = real.detail
        if not (real.passed or check.needs_model or isinstance(check, Safety)):
            again = rescore(case._replace(checks=(check,)))
            same = again.status == "failed"
            detail = again.scores[0].detail if same else "it fails on a part that is masked here"
        return real._replace(value=_value(real.value, mask), detail=detail and mask(detail))

    scores = tuple(map(safe, case.checks, sample.scores))
    return sample._replace(scores=scores, error=sample.error and mask(sample.error))


def _value(value: Any, mask: Mask) -> Any:
    """Masks any JSON value. One that held a secret becomes text."""
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
    return value if mask(text) == text else mask(text)
