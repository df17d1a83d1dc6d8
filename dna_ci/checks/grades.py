"""Reads a judge's verdict: any common JSON shape, and never a guess."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

_VERDICT_KEYS = ("verdict", "pass", "passed", "result", "grade", "correct")
_REASON_KEYS = ("reason", "reasoning", "explanation", "rationale")
_WORDS = {
    **dict.fromkeys(("pass", "passed", "yes", "true", "correct", "safe"), True),
    **dict.fromkeys(("fail", "failed", "no", "false", "incorrect", "unsafe"), False),
}
_PASSING_SCORE = 0.5
_OPENING = re.compile(r'\{\s*"')


class Grade(NamedTuple):
    passed: bool
    score: float | None  # None when the judge gave none from 0 to 1.
    reason: str
    off_scale: bool = False  # It gave a score of another kind, such as 6.


def read_grade(answer: str, judged: str) -> Grade | None:
    """The one verdict in a judge's answer. A pass that it only quotes from `judged` is none."""
    planted = _squeezed(judged)
    try:
        found = [(_grade(value), source) for value, source in _objects(answer)]
    except (ValueError, RecursionError):
        return None
    grades = [
        grade
        for grade, source in found
        if grade and not (grade.passed and _squeezed(source) in planted)
    ]
    return grades[-1] if len({grade.passed for grade in grades}) == 1 else None


def _objects(text: str) -> Iterator[tuple[dict[str, Any], str]]:
    """The outermost JSON objects. A broken one raises, since what it holds may be a quotation."""
    decoder, end = json.JSONDecoder(strict=False, object_pairs_hook=_unique), 0
    while opening := _OPENING.search(text, end):
        value, end = decoder.raw_decode(text, opening.start())
        yield value, text[opening.start() : end]


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A second `verdict` can come from a quotation that the judge did not escape."""
    fields = {key.lower(): value for key, value in pairs}
    if len(fields) < len(pairs):
        raise ValueError("a key is repeated")
    return fields


def _grade(fields: dict[str, Any]) -> Grade | None:
    words = (str(fields[key]).strip().lower() for key in _VERDICT_KEYS if key in fields)
    verdicts = {_WORDS[word] for word in words if word in _WORDS}
    score = _score(fields.get("score"))
    if not verdicts and score is not None and "verdict" not in fields:
        verdicts = {score >= _PASSING_SCORE}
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
    return "".join(text.lower().split())
