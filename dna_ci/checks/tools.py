"""The checks on which tools were called, with what, how often and in what order."""

import json
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise, repeat
from typing import Any

from dna_ci.model.case import Case, Check, Problem, Scenario
from dna_ci.model.sample import Ask, Score, ToolCall, Transcript
from dna_ci.model.turns import as_json, as_text
from dna_ci.wording import count, listed

_CALLS_SHOWN = 20
_ARGUMENT_CHARS = 500
_Step = tuple[str, tuple[int, int]]  # A tool, and when it was called.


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
        matches = sum(
            has_arguments(arguments, wanted, by_text=self.negative) for arguments in given
        )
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
            if has_arguments(given, forbidden, by_text=True) or not isinstance(given, dict):
                return self.verdict(False, _call(name, given))
        how = f" with {as_json(forbidden)}" if forbidden else ""
        return self.verdict(True, f"{name} was not called{how}")


class ToolOrder(ToolCheck):
    keys = ("value", "exact", "parallel")

    def score(self, case: Case, transcript: Transcript, ask: Ask) -> Score:
        steps = list(_steps(transcript, self.written.get("parallel", True)))
        exact = self.written.get("exact")
        fits = not exact or tuple(name for name, _ in steps) == self.tools
        passed = fits and _in_order(self.tools, steps)
        miss = "" if passed else f"; expected {'exactly ' if exact else ''}{self.value}"
        if not passed and (pair := next(_together(self.tools, steps), None)):
            miss += f", but {pair[1]} was called together with {pair[0]}, before its result"
        return self.verdict(passed, f"the reply called {_called(transcript.tool_calls)}{miss}")


def _steps(transcript: Transcript, parallel: bool) -> Iterator[_Step]:
    """With `parallel` each call has a step of its own. Otherwise those of one reply share one."""
    for at, turn in enumerate(transcript.turns):
        for place, call in enumerate(turn.tool_calls):
            yield call.name, (at, place if parallel else 0)


def _in_order(tools: Sequence[str], steps: Sequence[_Step]) -> bool:
    """Whether each tool was called in a later step than the one before, unless it is the same."""
    rest, last, when = iter(steps), None, None
    for tool in tools:
        when = next(
            (at for name, at in rest if name == tool and (at != when or tool == last)), None
        )
        if when is None:
            return False
        last = tool
    return True


def _together(tools: Sequence[str], steps: Sequence[_Step]) -> Iterator[tuple[str, str]]:
    """The tools that should follow one another, and were called in one step."""
    made = set(steps)
    for first, then in pairwise(tools):
        if first != then and any(name == first and (then, at) in made for name, at in made):
            yield first, then


def has_arguments(given: Any, wanted: Mapping[str, Any] | None, *, by_text: bool = False) -> bool:
    """Whether a call has at least these arguments. To ask for none accepts any.

    With `by_text`, "7" is 7, as it is to most tools.
    """
    return not wanted or _includes(given, wanted, by_text)


def _includes(given: Any, wanted: Any, by_text: bool) -> bool:
    if isinstance(wanted, dict):
        return isinstance(given, dict) and all(
            str(key) in given and _includes(given[str(key)], value, by_text)
            for key, value in wanted.items()
        )
    if isinstance(wanted, list):
        same_length = isinstance(given, list) and len(given) == len(wanted)
        return same_length and all(map(_includes, given, wanted, repeat(by_text)))
    # Python takes True for 1, and YAML reads a bare date as an object.
    plain = json.loads(as_json(wanted))
    if by_text and as_text(given) == as_text(plain):
        return True
    return bool(given == plain) and isinstance(given, bool) == isinstance(plain, bool)


def _call(name: str, given: Any) -> str:
    unread = "" if isinstance(given, dict) else ", which is not a JSON object"
    text = as_json(given)
    cut = "…" if text[_ARGUMENT_CHARS:] else ""
    return f"{name} was called with {text[:_ARGUMENT_CHARS]}{cut}{unread}"


def _called(calls: Sequence[ToolCall]) -> str:
    return listed([call.name for call in calls], _CALLS_SHOWN) or "no tool"
