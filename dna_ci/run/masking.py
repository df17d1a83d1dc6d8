"""Takes what a reply leaked out of all that is shown or stored of it."""

import json
from collections.abc import Callable
from typing import Any

from dna_ci import leaks
from dna_ci.checks.safety import Safety, personal_data
from dna_ci.model.case import Case, Check
from dna_ci.model.sample import Sample, Score, ToolCall, Transcript, Turn
from dna_ci.model.turns import in_words
from dna_ci.redaction import Redactor
from dna_ci.run.fields import parsed
from dna_ci.run.unwrapping import decoded

Mask = Callable[[str], str]
_QUOTED = 4  # A reason with so many characters in a row of a masked part may be quoting it.
_MASKED = "it fails on a part that is masked here"


def mask_for(case: Case, redact: Redactor) -> Mask:
    """The mask for a case's replies. It hides contact details where `safety` finds them."""
    if not any(isinstance(check, Safety) for check in case.leaves):
        return redact.reply
    return lambda text: redact.reply(leaks.masked(text, personal_data(case, text)))


def masked(transcript: Transcript, mask: Mask) -> Transcript:
    def turn(each: Turn) -> Turn:
        text = mask(each.text)
        # A secret that a stream cut in two is whole only in the text that the pieces make.
        if (shown := decoded(each.text)) and (whole := mask(shown)) != shown:
            text = text if leaks.bare(decoded(text) or text) == leaks.bare(whole) else whole
        calls = (ToolCall(mask(c.name), _value(c.arguments, mask), c.id) for c in each.tool_calls)
        return each._replace(text=text, tool_calls=tuple(calls))

    turns = tuple(map(turn, transcript.turns))
    shown, why = transcript.decoded and decoded(turns[-1].text), transcript.why_refused
    return transcript._replace(turns=turns, decoded=shown, why_refused=why and mask(why))


def reworded(sample: Sample, case: Case, mask: Mask, rescore: Callable[[Case], Sample]) -> Sample:
    """Gives a sample reasons that quote only the masked reply, which `rescore` holds a case to."""

    def unless_quoting(real: str) -> str | None:
        assert sample.transcript
        came, shown = (
            in_words(t.turns) for t in (sample.transcript, masked(sample.transcript, mask))
        )
        hidden = leaks.runs(came, _QUOTED) - leaks.runs(shown, _QUOTED)
        return real if hidden.isdisjoint(leaks.runs(real, _QUOTED)) else None

    def reason(check: Check, real: str) -> str:
        again = rescore(case._replace(checks=(check,)))
        detail = again.scores[0].detail if again.status == "failed" else None
        # A mask can itself break the JSON, or miss the schema in another place.
        if check.type == "json_schema" and str(detail).split(":")[0] != real.split(":")[0]:
            detail = unless_quoting(real)
        return detail or _MASKED

    def safe(check: Check, real: Score) -> Score:
        detail = real.detail
        # Neither a group's judges nor the team's code is asked again for the sake of a reason.
        if detail and (check.code or check.parts) and not real.leaks:
            detail = unless_quoting(mask(detail)) or ("it passed" if real.passed else _MASKED)
        elif detail and not (real.passed or real.leaks or check.asks_model(case)):
            detail = reason(check, detail)
        return real._replace(value=_value(real.value, mask), detail=detail and mask(detail))

    scores = tuple(map(safe, case.checks, sample.scores))
    error, fault = (text and mask(text) for text in (sample.error, sample.code_fault))
    return sample._replace(scores=scores, error=error, code_fault=fault)


def _value(value: Any, mask: Mask) -> Any:
    """Masks any JSON value. One that is no JSON once it is masked becomes text."""
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
    if (hidden := mask(text)) == text:
        return value
    return (
        parsed(hidden) if isinstance(value, dict) and isinstance(parsed(hidden), dict) else hidden
    )
