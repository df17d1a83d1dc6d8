"""The seven checks on plain text."""

import re
from collections.abc import Hashable, Iterator, Mapping
from typing import Any

from dna_ci.checks.patterns import compiled, search
from dna_ci.errors import Invalid
from dna_ci.model.case import Case, Check, Problem, Scenario
from dna_ci.model.sample import Ask, Score, Transcript

_NAMES_A_TAG = r"(?i)[<\[◁]\S{0,12}(?:think|thought|reasoning|scratchpad|channel)"


class TextCheck(Check):
    keys = ("value", "case_sensitive")

    def __init__(self, written: Mapping[str, Any], label: str = "") -> None:
        self.ignore_case = not written.get("case_sensitive", True)
        self.wanted = str(written.get("value"))
        self.negative = written["type"] in ("not_contains", "not_regex", "max_length")
        super().__init__(written, label)

    def failure(self, text: str) -> str | None:
        """Why a text fails, or None."""
        raise NotImplementedError

    def score(self, case: Case, transcript: Transcript, ask: Ask) -> Score:
        """What is forbidden must be in none of the texts, and what is wanted in any."""
        first, *others = self._texts(transcript)
        detail = self.failure(first)
        for text in others:
            if (detail is None) != self.negative:
                break
            other = self.failure(text)
            detail = other if self.negative or other is None else detail
        return self.verdict(detail is None, detail)

    @property
    def quotes_json(self) -> bool:
        """Whether it names a field, as `"intent": "refund"` does."""
        return bool(re.search(r'"[\w-]+"(?: *:|\\s)', self.wanted))

    def _texts(self, reply: Transcript) -> list[str]:
        whole = self.negative or not reply.trimmed or self.quotes_json
        texts = list(reply.spellings if whole else reply.trimmed)
        if reply.answer:
            texts.append(reply.answer)
        if reply.turns[1:]:
            texts += (*reply.earlier, *reply.texts_of("aside")) if self.negative else ()
            if self.quotes_json:
                texts += reply.texts_of("lines") if self.negative else reply.lines
        if reply.tags and re.search(_NAMES_A_TAG, self.wanted):
            texts.append(reply.tags)
        return texts

    def problems(self, scenario: Scenario) -> Iterator[Problem]:
        if self.value is None or (self.value == "" and self.type != "equals"):
            lack = "no" if self.value is None else "an empty"
            hint = "add `value:`, in quotes if it starts with #"
            yield Problem(f"the {self.type} check has {lack} value", hint, "missing-value")
        elif problem := self._value_problem():
            yield problem

    def _value_problem(self) -> Problem | None:
        return None

    def _identity(self) -> Hashable:
        return self.type, repr(self.value), self.ignore_case

    def _folded(self, text: str) -> str:
        return text.lower() if self.ignore_case else text


class Contains(TextCheck):
    def failure(self, text: str) -> str | None:
        if (self._folded(self.wanted) in self._folded(text)) != self.negative:
            return None
        return (
            f"text {'contains forbidden' if self.negative else 'does not contain'} {self.wanted!r}"
        )


class Equals(TextCheck):
    def failure(self, text: str) -> str | None:
        same = self._folded(self.wanted) == self._folded(text)
        return None if same else f"text != expected ({len(text)} chars vs {len(self.wanted)})"


class Matches(TextCheck):
    may_be_slow = True

    def failure(self, text: str) -> str | None:
        span = search(self.wanted, text, self.ignore_case)
        if not self.negative:
            return None if span else f"pattern {self.wanted!r} not found"
        return span and f"forbidden pattern {self.wanted!r} matched {text[slice(*span)]!r}"

    def _value_problem(self) -> Problem | None:
        pattern = self.wanted
        try:
            expression = compiled(pattern)
        except Invalid as error:
            return Problem(error.message, error.hint or "", "bad-regex")
        if "\b" in pattern:
            message = f"the pattern {pattern!r} holds a backspace, not a word boundary"
            hint = r"""YAML reads "\b" in double quotes as a backspace; use single quotes: '\b'"""
            return Problem(message, hint, "regex-backspace")
        if not self.negative and pattern.endswith(("*", "?", "|")) and _matches_all(expression):
            message = f"the pattern {pattern!r} matches any text, so the check cannot fail"
            hint = "make it demand at least one character"
            return Problem(message, hint, "vacuous-check", "warning")
        return None


class Length(TextCheck):
    def failure(self, text: str) -> str | None:
        bound, length = int(self.value), len(text)
        if self.negative:
            return f"length {length} > max {bound}" if length > bound else None
        return f"length {length} < min {bound}" if length < bound else None

    def score(self, case: Case, transcript: Transcript, ask: Ask) -> Score:
        detail = self.failure(transcript.text)
        return self.verdict(detail is None, detail)

    def _value_problem(self) -> Problem | None:
        try:
            bound = int(self.value)
        except (ValueError, TypeError, OverflowError):
            message = f"the {self.type} check needs a whole number, not {self.value!r}"
            return Problem(message, "give a number of characters, such as 200", "wrong-type")
        if bound > 0 or self.negative:
            return None
        message = f"min_length {bound} cannot fail"
        return Problem(message, "give a length above 0", "vacuous-check", "warning")


def _matches_all(expression: re.Pattern[str]) -> bool:
    looks_around = any(sign in expression.pattern for sign in ("$", "\\Z", "\\B", "(?!", "(?<!"))
    return not looks_around and len(expression.pattern) < 40 and bool(expression.match(""))
