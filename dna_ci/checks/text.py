"""The seven checks on plain text."""

import re
from collections.abc import Hashable, Iterator, Mapping
from typing import Any, ClassVar

from dna_ci.checks.patterns import compiled, search
from dna_ci.errors import Invalid
from dna_ci.model.case import OFFLINE_TARGETS, Case, Check, Problem, Scenario
from dna_ci.model.sample import Ask, Score, Transcript

_NAMES_A_TAG = r"(?i)[<\[◁]\S{0,12}(?:think|thought|reasoning|scratchpad|channel)"
# Models choose freely among the characters that people read alike.
_PLAIN = str.maketrans(
    {
        **dict.fromkeys("‘’‚‛ʼ′´＇‹›", "'"),
        **dict.fromkeys("“”„‟″＂«»", '"'),
        **dict.fromkeys("‐‑‒–—―−－", "-"),
        **dict.fromkeys(map(chr, (0xA0, *range(0x2000, 0x200B), 0x202F, 0x205F, 0x3000)), " "),
        **dict.fromkeys(map(chr, (0xAD, *range(0x200B, 0x2010), 0x2060, 0xFEFF)), ""),
        **dict.fromkeys(map(chr, (*range(0x202A, 0x202F), *range(0x2066, 0x206A))), ""),
        "…": "...",
    }
)
# An escape, a class, a count or a group's opening in a pattern.
_SYNTAX = (
    r"\\(?:[xuU][\da-fA-F]+|N\{.*?\}|[\x00-\x7f])|\[\^?\]?(?:\\.|[^\]\\])*\]"
    r"|\{[\d,]*\}|\(\?(?:P<\w+>|[a-z-]*)"
)


class TextCheck(Check):
    keys: ClassVar[tuple[str, ...]] = ("value", "case_sensitive", "verbatim")

    def __init__(self, written: Mapping[str, Any], label: str = "") -> None:
        self.ignore_case = not written.get("case_sensitive", True)
        self.is_verbatim = bool(written.get("verbatim"))
        self.wanted = str(written.get("value"))
        self.negative = written["type"] in ("not_contains", "not_regex", "max_length")
        super().__init__(written, label)

    def failure(self, text: str) -> str | None:
        """Why a text fails, or None."""
        raise NotImplementedError

    def plain_failure(self, text: str) -> str | None:
        """Why a text fails when typographic quotes, dashes and spaces count as plain ones."""
        raise NotImplementedError

    def grounds(self, text: str) -> tuple[int, int] | None:
        """The stretch of a text that makes it pass, if it looks for a meaning and finds it."""
        return None

    def remains(self, text: str) -> tuple[int, int] | None:
        """The stretch that comes nearest to that meaning."""
        return None

    @property
    def ignores_typography(self) -> bool:
        """Whether a reply is held to `plain_failure` too."""
        return False

    def score(self, case: Case, transcript: Transcript, ask: Ask) -> Score:
        """What is forbidden must be in none of the texts, and what is wanted in any."""
        failures = self._failures(case, self._texts(transcript))
        detail = next(failures)
        if (detail is None) == self.negative:
            detail = next((each for each in failures if (each is None) != self.negative), detail)
        return self.verdict(detail is None, detail)

    def _failures(self, case: Case, texts: list[str]) -> Iterator[str | None]:
        yield from map(self.failure, texts)
        if self.is_verbatim or case.target.type in OFFLINE_TARGETS:
            return
        odd = [text for text in texts if not (text.isascii() and self.wanted.isascii())]
        # JSON with curly quotes is broken, so it is not what was wanted.
        if odd and self.ignores_typography and (self.negative or not self.quotes_json):
            yield from map(self.plain_failure, odd)

    @property
    def quotes_json(self) -> bool:
        """Whether it names a field, as `"intent": "refund"` does."""
        return bool(re.search(r'"[\w-]+"(?: *:|\\s)', self.wanted))

    def _texts(self, reply: Transcript) -> list[str]:
        if self.is_verbatim:
            return [reply.text, *(reply.earlier if self.negative else ())]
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
        return self.type, repr(self.value), self.ignore_case, self.is_verbatim

    def _folded(self, text: str) -> str:
        return text.lower() if self.ignore_case else text


class Contains(TextCheck):
    def failure(self, text: str) -> str | None:
        return self._failure(self.wanted, text)

    def plain_failure(self, text: str) -> str | None:
        return self._failure(self.wanted.translate(_PLAIN), text.translate(_PLAIN))

    @property
    def ignores_typography(self) -> bool:
        return _has_words(self.wanted)

    def _failure(self, wanted: str, text: str) -> str | None:
        if (self._folded(wanted) in self._folded(text)) != self.negative:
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
        return self._failure(self.wanted, text)

    def plain_failure(self, text: str) -> str | None:
        pattern = self.wanted
        if self._spells_words:
            pattern = re.sub(rf"{_SYNTAX}|\\?([^\x00-\x7f])", _plain_literal, pattern)
        return self._failure(pattern, text.translate(_PLAIN))

    @property
    def ignores_typography(self) -> bool:
        if self.negative:
            return _has_words(self.wanted)
        # A wanted pattern can forbid a character too, as `^[^—]*$` does.
        return self._spells_words and not re.search(r"\[\^|\(\?<?!|\\[xuUN]", self.wanted)

    @property
    def _spells_words(self) -> bool:
        return _has_words(re.sub(_SYNTAX, "", self.wanted))

    def _failure(self, pattern: str, text: str) -> str | None:
        span = search(pattern, text, self.ignore_case)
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


def _has_words(value: str) -> bool:
    """A value without a letter or digit, such as a lone dash, is about that very character."""
    return any(map(str.isalnum, value.translate(_PLAIN)))


def _plain_literal(part: re.Match[str]) -> str:
    """The plain form of a pattern's literal character, as a group, since a count may follow."""
    if not part[1] or ord(part[1]) not in _PLAIN:
        return part[0]
    return f"(?:{re.escape(part[1].translate(_PLAIN))})"


def _matches_all(expression: re.Pattern[str]) -> bool:
    looks_around = any(sign in expression.pattern for sign in ("$", "\\Z", "\\B", "(?!", "(?<!"))
    return not looks_around and len(expression.pattern) < 40 and bool(expression.match(""))
