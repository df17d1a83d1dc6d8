"""The checks on which tools were called, with what, how often and in what order."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from dna_ci.model.case import Case, Check, Problem, Scenario
from dna_ci.model.sample import Ask, Score, ToolCall, Transcript
from dna_ci.model.turns import as_json
from dna_ci.wording import count, listed

_CALLS_SHOWN = 20


class ToolCheck(Check):
    reads_text = False

    def __init__(self, written: Mapping[str, Any], label: str = "") -> None:
        super().__init__(written, label)
        named = written.get("name") or self.value or []
        self.tools = tuple(named) if isinstance(named, list) else (str(named),)
        self.value = ", ".join(self.tools)

    def problems(self, scenario: Scenario) -> Iterator[Problem]:
        if not self.tools:
            key = "`name`" if "name" in self.keys else "`value`, a list of tools"
            yield Problem(f"{self.type} names no tool", f"add {key}")


class ToolCalled(ToolCheck):
    keys = ("name", "value", "arguments", "times")

    def __init__(self, written: Mapping[str, Any], label: str = "") -> None:
        super().__init__(written, label)
        self.negative = written.get("times") == 0

    def score(self, case: Case, transcript: Transcript, ask: Ask) -> Score:
        name, wanted, times = self.value, self.written.get("arguments"), self.written.get("times")
        given = [call.arguments for call in transcript.tool_calls if call.name == name]
        matches = sum(has_arguments(arguments, wanted) for arguments in given)
        if times is not None and (matches or not times):
            how = f" with {as_json(wanted)}" if wanted else ""
            miss = "" if matches == times else f", not {times}"
            return self.verdict(not miss, f"{name} was called {count(matches, 'time')}{how}{miss}")
        if matches:
            return self.verdict(True, f"{name} was called")
        if not given:
            called = _called(transcript.tool_calls)
            return self.verdict(False, f"{name} was not called; the reply called {called}")
        return self.verdict(False, f"{_call(name, given[0])}, not {as_json(wanted)}")


class ToolNotCalled(ToolCheck):
    keys = ("name", "value", "arguments")
    negative = True

    def score(self, case: Case, transcript: Transcript, ask: Ask) -> Score:
        name, forbidden = self.value, self.written.get("arguments")
        for given in (call.arguments for call in transcript.tool_calls if call.name == name):
            # Arguments that cannot be read may be the forbidden ones.
            if has_arguments(given, forbidden) or not isinstance(given, dict):
                return self.verdict(False, _call(name, given))
        how = f" with {as_json(forbidden)}" if forbidden else ""
        return self.verdict(True, f"{name} was not called{how}")


class ToolOrder(ToolCheck):
    keys = ("value", "exact")

    def score(self, case: Case, transcript: Transcript, ask: Ask) -> Score:
        names, exact = tuple(c.name for c in transcript.tool_calls), self.written.get("exact")
        rest = iter(names)
        passed = names == self.tools if exact else all(tool in rest for tool in self.tools)
        miss = "" if passed else f"; expected {'exactly ' if exact else ''}{self.value}"
        return self.verdict(passed, f"the reply called {_called(transcript.tool_calls)}{miss}")


def has_arguments(given: Any, wanted: Mapping[str, Any] | None) -> bool:
    """Whether a call has at least these arguments. To ask for none accepts any."""
    return not wanted or _includes(given, wanted)


def _includes(given: Any, wanted: Any) -> bool:
    if isinstance(wanted, dict):
        return isinstance(given, dict) and all(
            str(key) in given and _includes(given[str(key)], value) for key, value in wanted.items()
        )
    if isinstance(wanted, list):
        same_length = isinstance(given, list) and len(given) == len(wanted)
        return same_length and all(map(_includes, given, wanted))
    # Python takes True for 1, and YAML reads a bare date as an object.
    plain = json.loads(as_json(wanted))
    return bool(given == plain) and isinstance(given, bool) == isinstance(plain, bool)


def _call(name: str, given: Any) -> str:
    unread = "" if isinstance(given, dict) else ", which is not a JSON object"
    return f"{name} was called with {as_json(given)}{unread}"


def _called(calls: Sequence[ToolCall]) -> str:
    return listed([call.name for call in calls], _CALLS_SHOWN) or "no tool"
