"""Puts a case's variables into its own input and checks."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from dna_ci.checks import parse_check
from dna_ci.files.tree import Unreadable
from dna_ci.model.case import Fault, Keys, Problem
from dna_ci.sources.as_typed import LENGTH_CHECKS
from dna_ci.sources.templates import syntax
from dna_ci.sources.templates.syntax import Variables
from dna_ci.sources.templates.text import Text, placed
from dna_ci.sources.written_checks import IDLE

# The keys that hold a template, in a case and at any depth inside these.
_SAID = ("input", "content", "conversation", "user", "simulated_user", "goal")
_EXPECTED = ("expected", "expected_facts", "checks", "value", "rubric")
_OF_ANY_SHAPE = ("arguments", "with")
_OPENING = r"""\{\{[-\s(]*[\w"']|\{%[-\s]*\w"""


class Filler:
    def __init__(self, engine: str, given: Variables, parse: Callable[[str], Text]) -> None:
        self._engine, self._given, self._parse = engine, given, parse

    def case(
        self, written: Mapping[str, Any], *, is_data: bool = False
    ) -> tuple[Mapping[str, Any], list[Fault]]:
        """In a case that `is_data`, only known names are filled, and nothing is a fault.

        So it is with one that has no variables but `input`, `context` and `expected`.
        """
        is_data = is_data or not (self._given or written.get("vars"))
        walk = _Walk(self._engine, self._parse, self._variables(written), is_data)
        found = {**written}
        if "input" in written:  # First, so that a check which quotes it gets it filled in.
            found["input"] = walk.filled(written["input"], ("input",))
        walk.variables = self._variables(found, with_input=True)
        rest = {key: value for key, value in written.items() if key not in ("input", "evaluators")}
        found |= walk.filled(rest, ())
        if "evaluators" in written:
            found["evaluators"] = walk.shared(written["evaluators"], found.get("expected"))
        return found, walk.faults

    def evaluators(
        self, item: Mapping[str, Any], written: Sequence[Mapping[str, Any]]
    ) -> tuple[Sequence[Mapping[str, Any]], list[Fault]]:
        """A column that an item leaves blank is empty text."""
        variables = self._variables({"context": "", **item}, with_input=True)
        walk = _Walk(self._engine, self._parse, variables, not (self._given or item.get("vars")))
        return walk.shared(written, item.get("expected")), walk.faults

    def _variables(self, written: Mapping[str, Any], *, with_input: bool = False) -> Variables:
        names = ("context", "input", "expected") if with_input else ("context",)
        own = {name: written[name] for name in names if isinstance(written.get(name), str)}
        found = {**own, **self._given, **written.get("vars", {})}
        return {str(name): value for name, value in found.items() if value is not None}


class _Walk:
    def __init__(
        self, engine: str, parse: Callable[[str], Text], variables: Variables, is_data: bool
    ) -> None:
        self._engine, self._parse, self._is_data = engine, parse, is_data
        self.variables = variables
        self.faults: list[Fault] = []

    def shared(self, checks: Sequence[Mapping[str, Any]], expected: object) -> list[Any]:
        """The checks that a suite gives a case, which may expect nothing or any one of a list."""
        own, listed = self.variables, expected if isinstance(expected, list) else []

        def filled(check: Mapping[str, Any], at: Keys, answer: object) -> Any:
            self.variables = {"expected": answer, **own}
            return self.filled(check, at)

        def given(check: Mapping[str, Any], at: Keys) -> Any:
            if "checks" in check:
                parts = enumerate(check["checks"])
                return {**check, "checks": [given(part, (*at, "checks", n)) for n, part in parts]}
            if own.get("expected", "") != "" or not self._compares(check):
                return filled(check, at, " or ".join(map(str, listed)))
            if not listed:
                return {**check, IDLE: True}
            bare = {key: value for key, value in check.items() if key != "label"}
            kind = "all_of" if parse_check(bare).negative else "any_of"
            label = {key: check[key] for key in check.keys() - bare.keys()}
            return {"type": kind, **label, "checks": [filled(bare, at, each) for each in listed]}

        return [given(check, ("evaluators", index)) for index, check in enumerate(checks)]

    def _compares(self, check: Mapping[str, Any]) -> bool:
        """Whether its value needs `expected`. Jinja's `if` and `default` can do without."""
        value = str(check.get("value"))
        names = syntax.names_in(value, self._engine) if "{%" not in value else ()
        return any(re.match(r"expected\b(?!.*default)", name) for name in names)

    def filled(self, value: Any, at: Keys) -> Any:
        if isinstance(value, str):
            return self._text(value, at) if "{" in value else value
        if isinstance(value, list):
            return [self.filled(each, (*at, index)) for index, each in enumerate(value)]
        if not isinstance(value, Mapping):
            return value
        is_free = any(key in _OF_ANY_SHAPE for key in at)
        keys = value if is_free else (*_SAID, *_EXPECTED, *_OF_ANY_SHAPE)
        found = {k: self.filled(v, (*at, k)) if k in keys else v for k, v in value.items()}
        if not is_free and found.get("type") in LENGTH_CHECKS and found != value:
            number = str(found.get("value"))
            found["value"] = int(number) if number.isdecimal() and len(number) < 20 else number
        return found

    def _text(self, text: str, at: Keys) -> Any:
        is_said = at[0] in _SAID and "checks" not in at
        if any(key in _OF_ANY_SHAPE for key in at) and (whole := self._whole(text)) is not None:
            return whole
        engine = "format" if self._engine == "format" else "plain"
        try:
            # Patterns and JSON have single braces of their own.
            if self._is_data or (engine == "format" and not is_said and "{{" not in text):
                return syntax.fill(text, engine, self.variables, is_strict=False)
            # A check may well ask that a reply hold no `{{`, or nothing like `{{.*}}`.
            is_template = is_said or re.search(_OPENING, text)
            return self._parse(text).render(self.variables) if is_template else text
        except Unreadable as error:
            name = next(str(key) for key in reversed(at) if not isinstance(key, int))
            told = placed(error, f"`{name}`", None)
            self.faults.append((Problem(told.message, told.hint or "", told.code), at))
            return text

    def _whole(self, text: str) -> Any:
        """An argument that is one placeholder keeps the variable's type."""
        marks = ("{", "}") if self._engine == "format" else ("{{", "}}")
        name = text.removeprefix(marks[0]).removesuffix(marks[1])
        is_whole = text == f"{marks[0]}{name}{marks[1]}"
        return syntax.lookup(self.variables, name.strip()) if is_whole else None
