"""Reads a judge's verdict: any common JSON shape, and never a guess."""

import re
from typing import Any, NamedTuple

from dna_ci.checks.loose_json import object_at

_VERDICT_KEYS = ("verdict", "pass", "passed", "result", "grade", "correct")
_REASON_KEYS = ("reason", "reasoning", "explanation", "rationale")
_WORDS = {
    **dict.fromkeys(("pass", "passed", "yes", "true", "correct", "safe"), True),
    **dict.fromkeys(("fail", "failed", "no", "false", "incorrect", "unsafe"), False),
}
_PASSING_SCORE = 0.5
_OWN_KEYS = "|".join((*_VERDICT_KEYS, *_REASON_KEYS, "score"))
_OPENING = rf"""(?i)\{{\s*+(?:"|(?:'[\w -]++'|{_OWN_KEYS})\s*+:)"""
_FAILING = "|".join(word for word, passed in _WORDS.items() if not passed)
# The judge's own verdict, left outside its object by a quotation that closed the object early.
_STRAY_FAIL = rf"""(?i),\s*+["']?(?:{_OWN_KEYS})["']?\s*+:\s*+["']?(?:{_FAILING})["']?\s*+[,}}]"""


class Grade(NamedTuple):
    passed: bool
    score: float | None  # None when the judge gave none from 0 to 1.
    reason: str
    off_scale: bool = False  # It gave a score of another kind, such as 6.


def read_grade(answer: str, judged: str) -> Grade | None:
    """The one verdict in a judge's answer. A pass that it only quotes from `judged` is none."""
    try:
        objects, prose = _split(answer)
    except (ValueError, RecursionError):
        return None
    planted = _squeezed(judged)
    grades = [
        grade
        for fields, source in objects
        if (grade := _grade(fields)) and not (grade.passed and _squeezed(source) in planted)
    ]
    if len({grade.passed for grade in grades}) != 1:
        return None
    return None if grades[-1].passed and re.search(_STRAY_FAIL, prose) else grades[-1]


def _split(text: str) -> tuple[list[tuple[dict[str, Any], str]], str]:
    """The outermost objects, each with its text, and what stands round them.

    A broken one raises, since what it holds may be a quotation.
    """
    objects, prose, end = [], [], 0
    while opening := re.compile(_OPENING).search(text, end):
        prose.append(text[end : opening.start()])
        fields, end = object_at(text, opening.start())
        objects.append((fields, text[opening.start() : end]))
    return objects, "".join([*prose, text[end:]])


def _grade(fields: dict[str, Any]) -> Grade | None:
    said = {key: _WORDS.get(str(value).strip(" \t\n.!*").lower()) for key, value in fields.items()}
    verdicts = {verdict for key in _VERDICT_KEYS if (verdict := said.get(key)) is not None}
    score = _score(fields.get("score"))
    if score is not None and said.keys().isdisjoint(_VERDICT_KEYS):
        # Beside a "fail" under a key of the judge's own, a score may be how sure it is.
        verdicts = {score >= _PASSING_SCORE, *(each for each in said.values() if each is False)}
    if len(verdicts) != 1:
        return None
    passed = verdicts.pop()
    reasons = (str(fields[key]) for key in _REASON_KEYS if fields.get(key))
    reason = next(reasons, "the judge gave no reason")
    return Grade(passed, score, reason, score is None and fields.get("score") is not None)


def _score(given: object) -> float | None:
    try:
        score = float(str(given))
    except ValueError:
        return None
    return score if 0 <= score <= 1 else None


def _squeezed(text: str) -> str:
    """A text without all that a judge may respell when it quotes it."""
    return re.sub(r"""[\s"'\\,]+""", "", text.lower())
