"""Gives a tool call the result that a case or its target wrote for it. No tool is carried out."""

from collections.abc import Sequence

from dna_ci.checks.tools import has_arguments
from dna_ci.model.case import Case
from dna_ci.model.sample import ToolCall, Turn
from dna_ci.model.scenario import Mock, parse_mocks


def with_target_mocks(case: Case) -> Case:
    """The case with its target's mocks too, for the tools that it does not mock itself."""
    own = case.scenario.mocks
    mocked = {mock.tool for mock in own}
    shared = (m for m in parse_mocks(case.subject.settings.get("mocks")) if m.tool not in mocked)
    return case._replace(scenario=case.scenario._replace(mocks=(*own, *shared)))


def result_of(call: ToolCall, mocks: Sequence[Mock]) -> Turn | None:
    """The result of the first mock that fits a call, if any does."""
    own = [mock for mock in mocks if mock.tool == call.name]
    if own and not isinstance(call.arguments, dict):
        return Turn("tool", "The arguments are not a JSON object.", answers=call, is_error=True)
    mock = next((each for each in own if has_arguments(call.arguments, each.when)), None)
    return mock and Turn("tool", mock.result, answers=call, is_error=mock.is_error)
