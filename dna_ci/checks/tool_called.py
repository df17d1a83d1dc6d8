"""The model called a tool, with at least the given arguments."""

import json
from collections.abc import Iterator
from typing import Any

from dna_ci.model.case import Case, Check, Problem, Scenario
from dna_ci.model.sample import Ask, Score, Transcript


class ToolCalled(Check):
    keys = ("name", "value", "arguments")

    @property
    def name(self) -> str:
        return str(self.written.get("name") or self.value or "")

    def problems(self, scenario: Scenario) -> Iterator[Problem]:
        if not self.name:
            yield Problem("tool_called names no tool", "add `name`")

    def score(self, case: Case, transcript: Transcript, ask: Ask) -> Score:
        name, wanted = self.name, self.written.get("arguments", {})
        given = [call.arguments for call in transcript.tool_calls if call.name == name]
        if passed := any(_includes(arguments, wanted) for arguments in given):
            reason = f"{name} was called"
        elif given:
            reason = f"{name} was called with {_shown(given[0])}, not {_shown(wanted)}"
        else:
            called = ", ".join(call.name for call in transcript.tool_calls) or "no tool"
            reason = f"{name} was not called; the reply called {called}"
        return Score(self.type, passed, float(passed), name, reason)


def _includes(given: Any, wanted: Any) -> bool:
    if isinstance(wanted, dict):
        return isinstance(given, dict) and all(
            key in given and _includes(given[key], value) for key, value in wanted.items()
        )
    if isinstance(wanted, list):
        same_length = isinstance(given, list) and len(given) == len(wanted)
        return same_length and all(map(_includes, given, wanted))
    # Python takes True for 1, and YAML reads a bare date as an object.
    plain = json.loads(_shown(wanted))
    return bool(given == plain) and isinstance(given, bool) == isinstance(plain, bool)


def _shown(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=str, skipkeys=True)
