"""What can be wrong with checks and targets that a schema cannot say."""

from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any

from dna_ci import checks as evaluators
from dna_ci.checks.patterns import compiled
from dna_ci.checks.text import LENGTH_CHECKS, REGEX_CHECKS, TEXT_CHECKS
from dna_ci.documents.document import Document
from dna_ci.errors import Invalid
from dna_ci.evals.scoring import BUILT_IN_TARGETS
from dna_ci.evals.values import Check
from dna_ci.model.diagnostic import Diagnostic, did_you_mean, respell
from dna_ci.sources.dna import schemas

_Fault = tuple[str, str, str]  # A code, a message and a hint.
_WARNINGS = ("vacuous-check",)
_TARGET_KEYS = {"prompt": ("type", "agent", "scope", "tenant"), "file": ("type", "path", "vars")}


def lint_case(case: Document) -> list[Diagnostic]:
    found = lint_target(case)
    for index, check in enumerate(case.spec["checks"]):
        found += lint_check(case, check, ("spec", "checks", index), case.spec)
    return found


def lint_check(
    document: Document, check: Check, at: tuple[str | int, ...], spec: Mapping[str, Any]
) -> list[Diagnostic]:
    """`at` is the check's place in the document; `spec` is what it compares a reply with."""
    faults = list(_text_faults(check)) if check["type"] in TEXT_CHECKS else []
    for message, hint in evaluators.problems(check, spec):
        faults.append(("bad-check", message, hint))
    if not faults:
        return []
    return [
        document.diagnostic(
            code,
            message,
            hint,
            at=(*at, "value"),
            severity="warning" if code in _WARNINGS else "error",
            subject=message,
        )
        for code, message, hint in faults
    ]


def lint_target(document: Document) -> list[Diagnostic]:
    """DNA allows any key in a target, so `agnet: x` would quietly test the default agent."""
    target = document.spec.get("target") or {}
    kind = target.get("type") or "prompt"
    if kind not in BUILT_IN_TARGETS:
        return []
    known = _TARGET_KEYS.get(kind) or _llm_keys()
    return [_stray_key(document, kind, str(key), known) for key in target if key not in known]


def _stray_key(document: Document, kind: str, key: str, known: tuple[str, ...]) -> Diagnostic:
    guess = respell(key, known)
    if kind == "prompt" and key in ("path", "model"):
        guess = f"did you mean to add `type: {'file' if key == 'path' else 'llm'}`?"
    is_near = guess or did_you_mean(key, known)
    return document.diagnostic(
        "unknown-key",
        f"a target of type {kind} does not read {key!r}",
        guess or f"remove it; the keys are {', '.join(known)}",
        at=("spec", "target", key),
        # A registered target may stand in for `prompt` or `file`, and read keys of its own.
        severity="error" if is_near or kind == "llm" else "warning",
        subject=f"target.{key}",
    )


@cache
def _llm_keys() -> tuple[str, ...]:
    return tuple(schemas.schema("EvalCase")["$defs"]["target"]["properties"])


def _text_faults(check: Check) -> Iterator[_Fault]:
    kind, value = check["type"], check.get("value")
    if value is None or (value == "" and kind != "equals"):
        message = f"the {kind} check has {'no' if value is None else 'an empty'} value"
        yield "missing-value", message, "add `value:`, in quotes if it starts with #"
    elif kind in REGEX_CHECKS:
        yield from _pattern_faults(kind, str(value))
    elif kind in LENGTH_CHECKS:
        yield from _length_faults(kind, value)


def _pattern_faults(kind: str, pattern: str) -> Iterator[_Fault]:
    try:
        expression = compiled(pattern)
    except Invalid as error:
        yield "bad-regex", error.message, error.hint or ""
        return
    if "\b" in pattern:
        message = f"the pattern {pattern!r} holds a backspace, not a word boundary"
        hint = r"""YAML reads "\b" in double quotes as a backspace; use single quotes: '\b'"""
        yield "regex-backspace", message, hint
    elif kind == "regex" and pattern.endswith(("*", "?", "|")) and _matches_anything(expression):
        message = f"the pattern {pattern!r} matches any text, so the check cannot fail"
        yield "vacuous-check", message, "make it demand at least one character"


def _matches_anything(expression: Any) -> bool:
    looks_around = any(sign in expression.pattern for sign in ("$", "\\Z", "\\B", "(?!", "(?<!"))
    return not looks_around and len(expression.pattern) < 40 and bool(expression.match(""))


def _length_faults(kind: str, value: Any) -> Iterator[_Fault]:
    try:
        bound = int(value)
    except (ValueError, TypeError, OverflowError):
        message = f"the {kind} check needs a whole number, not {value!r}"
        yield "wrong-type", message, "give a number of characters, such as 200"
        return
    if kind == "min_length" and bound <= 0:
        yield "vacuous-check", f"min_length {bound} cannot fail", "give a length above 0"
