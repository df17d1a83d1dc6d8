"""What can be wrong with the conversation of a case or an item, and with it on its target."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from dna_ci.documents.document import mapping
from dna_ci.model.case import OFFLINE_TARGETS, Case, Check, Fault, Keys, Place, Problem
from dna_ci.model.diagnostic import Diagnostic, Severity, did_you_mean
from dna_ci.model.sample import Turn
from dna_ci.model.scenario import Scenario
from dna_ci.model.suite import Suite
from dna_ci.sources import written_checks

_CODE = "bad-conversation"


def placed(place: Place, faults: Iterable[Fault]) -> list[Diagnostic]:
    return [place.diagnostic(problem, *at, subject=problem.message) for problem, at in faults]


def lint_case(suite: Suite, case: Case) -> Iterator[Diagnostic]:
    """What is wrong with a case on the target that its suite gives it."""
    yield from lint_checks(case)
    if case.target.type in OFFLINE_TARGETS and not case.scenario.is_conversation:
        return
    yield from placed(case.place, _target_faults(case))
    owner = case if case.written.get("target") else suite.common
    yield from placed(owner.place, _shared_mock_faults(case))


def lint_checks(case: Case) -> list[Diagnostic]:
    """The checks of a case in a suite that cannot be applied on its target."""
    return placed(case.place, written_checks.target_faults(case, case.checks))


def lint_experiment(suite: Suite) -> Iterator[Diagnostic]:
    """The items share one target, so the first that has a fault speaks for them all."""
    common = suite.common
    faults = [*_shared_mock_faults(common), *written_checks.target_faults(common, common.checks)]
    for at, check in written_checks.located(common.checks):
        faults += _tool_faults(common, check, at)
    yield from placed(common.place, faults)
    told = {problem for problem, _ in faults}
    for case in filter(_asks_of_target, suite.cases):
        own = written_checks.target_faults(case, (check for check in case.checks if check.at))
        new = [fault for fault in (*_target_faults(case), *own) if fault[0] not in told]
        told |= {problem for problem, _ in new}
        yield from placed(case.place, new)


def written_faults(
    written: Mapping[str, Any], scenario: Scenario, checks: Sequence[Check]
) -> Iterator[Fault]:
    """What is wrong with the checks, turns and mocks of a case or an item, whatever its target."""
    if checks:
        yield from written_checks.check_faults(checks, scenario)
        yield from written_checks.label_faults(checks)
    for key in ("input", "simulated_user") if scenario.script else ():
        if key in written:
            message = f"`{key}` and `conversation` both say what the user says"
            yield Problem(message, "keep one of them", _CODE), (key,)
    if isinstance(scenario.input, tuple):
        yield from _input_faults(written["input"], scenario.input)
    if "mocks" in written:
        yield from mock_faults(written)


def mock_faults(owner: Mapping[str, Any]) -> Iterator[Fault]:
    """`owner` is a case, an item or a target."""
    for tool, given in owner.get("mocks", {}).items():
        rules, is_hidden = given if isinstance(given, list) else [given], False
        for index, rule in enumerate(rules):
            at = ("mocks", tool, index) if rules is given else ("mocks", tool)
            if ("returns" in rule) == ("error" in rule):
                message = f"a mock of {tool!r} needs either `returns` or `error`"
                yield Problem(message, "give it one of the two", "bad-mock"), at
            elif is_hidden:
                message = f"this mock of {tool!r} is never used: one before it has no `when`"
                yield Problem(message, "put that one last", "bad-mock", "warning"), at
            is_hidden = is_hidden or not rule.get("when")


def _asks_of_target(case: Case) -> bool:
    """Whether an item has anything of its own that `_target_faults` reads. Few have."""
    scenario, has_own_check = case.scenario, bool(case.checks and case.checks[-1].at)
    return has_own_check or scenario.is_conversation or bool(scenario.mocks) or case.takes_context


def _target_faults(case: Case) -> Iterator[Fault]:
    """What a case asks for that its target cannot give."""
    scenario, kind = case.scenario, case.target.type
    if scenario.is_conversation and kind in OFFLINE_TARGETS:
        key = "conversation" if scenario.script else "simulated_user"
        hint = "give the target the type llm, or that of your own app"
        yield Problem(f"a target of type {kind} cannot hold a conversation", hint, _CODE), (key,)
    elif (user := scenario.simulated_user) and kind != "llm" and "model" not in user.settings:
        message = "the simulated user has no model, since the target is not one"
        yield Problem(message, "add `model` to simulated_user", _CODE), ("simulated_user",)
    for tool in dict.fromkeys(mock.tool for mock in scenario.mocks):
        yield from _if_not_offered(case, "mock", tool, ("mocks", tool))
    for at, check in written_checks.located(check for check in case.checks if check.at):
        yield from _tool_faults(case, check, (*at, "value"))
    if case.takes_context and not scenario.context:
        severity: Severity = "warning" if case.target.ref.vars is None else "error"
        message = "the prompt has {{context}}, and the case has no context for it"
        yield Problem(message, "add `context`", "undefined-variable", severity), ()


def _tool_faults(case: Case, check: Check, at: Keys) -> Iterator[Fault]:
    """The tools that a check names, and that the model can never call."""
    for tool in dict.fromkeys(check.tools):
        arguments = check.written.get("arguments") or ()
        yield from _if_not_offered(case, f"{check.type} check", tool, at, arguments)


def _shared_mock_faults(case: Case) -> Iterator[Fault]:
    """The mocks of a case's target that the model can never call."""
    for tool in case.target.settings.get("mocks", ()):
        yield from _if_not_offered(case, "mock", str(tool), ("target", "mocks", tool))


def _if_not_offered(
    case: Case, what: str, tool: str, at: Keys, arguments: Iterable[object] = ()
) -> Iterator[Fault]:
    if case.target.type != "llm" or case.subject.fault:
        return  # Only an app knows its tools.
    bare = (each.get("function", each) for each in case.subject.settings.get("tools") or ())
    offered = {str(each.get("name")): each for each in bare if isinstance(each, Mapping)}
    if tool not in offered:
        message = f"the {what} names the tool {tool!r}, which the model is never offered"
        hint = did_you_mean(tool, offered, "add the tool, or correct its name here")
        yield Problem(message, hint, "unknown-tool", "warning"), at
        return
    schema = mapping(offered[tool].get("parameters") or offered[tool].get("input_schema"))
    known = [*map(str, mapping(schema.get("properties")))]
    for name in map(str, arguments) if known and not schema.get("additionalProperties") else ():
        if name not in known:
            message = f"the {what} names the argument {name!r}, which {tool!r} does not have"
            hint = did_you_mean(name, known, f"its arguments are {', '.join(known)}")
            yield Problem(message, hint, "unknown-tool", "warning"), at


def _input_faults(written: Sequence[Mapping[str, Any]], turns: Sequence[Turn]) -> Iterator[Fault]:
    answered = {turn.answers.id for turn in turns if turn.answers}
    for index, (given, turn) in enumerate(zip(written, turns, strict=True)):
        for message, hint in _turn_faults(given, turn, answered):
            yield Problem(message, hint, _CODE), ("input", index)


def _turn_faults(
    given: Mapping[str, Any], turn: Turn, answered: set[str]
) -> Iterator[tuple[str, str]]:
    for key, role in (("tool_calls", "assistant"), ("name", "tool")):
        if key in given and turn.role != role:
            yield f"only a turn of the role {role} has `{key}`", "remove it, or correct the role"
            return
    if turn.role == "tool" and not turn.answers:
        named = f"of {given['name']!r} " if "name" in given else ""
        hint = "put it after the assistant's turn that makes the call, with that call's `name`"
        yield f"the tool result {named}answers no call", hint
    for call in (call for call in turn.tool_calls if call.id not in answered):
        hint = f"add {{role: tool, name: {call.name}, content: ...}} after it"
        yield f"the call of {call.name!r} has no result", hint
