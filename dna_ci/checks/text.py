"""DNA's seven checks, with its wording for each failure."""

from dna_ci.checks.patterns import search
from dna_ci.evals.values import Check, CheckResult

REGEX_CHECKS = ("regex", "not_regex")
LENGTH_CHECKS = ("min_length", "max_length")
TEXT_CHECKS = ("contains", "not_contains", *REGEX_CHECKS, "equals", *LENGTH_CHECKS)


def run_text_check(check: Check, text: str) -> CheckResult:
    kind, value = check["type"], check.get("value")
    if kind in LENGTH_CHECKS:
        detail = _length(kind, int(check["value"]), len(text))
    elif kind in REGEX_CHECKS:
        detail = _pattern(kind, str(value), text, ignores_case(check))
    else:
        detail = _literal(kind, str(value), text, ignores_case(check))
    return CheckResult(kind, detail is None, float(detail is None), value, detail)


def ignores_case(check: Check) -> bool:
    return not check.get("case_sensitive", True)


def _literal(kind: str, value: str, text: str, ignore_case: bool) -> str | None:
    needle, haystack = (value.lower(), text.lower()) if ignore_case else (value, text)
    if kind == "contains":
        return None if needle in haystack else f"text does not contain {value!r}"
    if kind == "not_contains":
        return f"text contains forbidden {value!r}" if needle in haystack else None
    return None if needle == haystack else f"text != expected ({len(text)} chars vs {len(value)})"


def _pattern(kind: str, pattern: str, text: str, ignore_case: bool) -> str | None:
    span = search(pattern, text, ignore_case)
    if kind == "regex":
        return None if span else f"pattern {pattern!r} not found"
    return f"forbidden pattern {pattern!r} matched {text[slice(*span)]!r}" if span else None


def _length(kind: str, bound: int, length: int) -> str | None:
    if kind == "min_length":
        return f"length {length} < min {bound}" if length < bound else None
    return f"length {length} > max {bound}" if length > bound else None
