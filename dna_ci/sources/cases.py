"""A case as any source writes it, and what can be wrong with it or with its target."""

import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

from dna_ci.errors import DnaCiError, Invalid
from dna_ci.files.tree import Tree, Unreadable
from dna_ci.model.case import Case, Check, Fault, Place, Problem, Scenario, TargetSpec
from dna_ci.model.diagnostic import Diagnostic, did_you_mean, respell
from dna_ci.model.frozen import Frozen
from dna_ci.model.suite import Suite
from dna_ci.sources import conversations, rubrics, schemas, written_checks
from dna_ci.sources.conversations import placed
from dna_ci.sources.project import Scope
from dna_ci.sources.prompt_files import ENGINES, merge_conflicts

# Gives a case or an item with its variables put in, and what could not be.
Fill = Callable[[Mapping[str, Any]], tuple[Mapping[str, Any], list[Fault]]]

_TARGET_KEYS = {
    "prompt": ("type", "agent", "scope", "tenant", "skip_tenants"),
    "file": ("type", "path", "vars", "template"),
}
KNOWN_TARGETS = (*_TARGET_KEYS, "llm")  # The types whose keys the documents' schema describes.


class WrittenCase(NamedTuple):
    """A case before a suite gives it a target. Both commits share one that is unchanged."""

    place: Place
    spec: Frozen
    target: TargetSpec | None
    scenario: Scenario
    checks: tuple[Check, ...]
    lint: list[Diagnostic]

    @property
    def is_valid(self) -> bool:
        return all(found.severity != "error" for found in self.lint)


def written_case(
    spec: Mapping[str, Any], place: Place, tree: Tree | None, fill: Fill | None = None
) -> WrittenCase:
    """Its `evaluators` are the checks that its suite gives it."""
    whole, faults = rubrics.with_rubrics(spec, tree, place.path) if tree else (spec, [])
    whole, unfilled = fill(whole) if fill else (whole, [])
    scenario = Scenario.parse(whole, is_filled=fill is not None)
    checks = written_checks.own_checks(whole)
    if "evaluators" in whole:
        checks = written_checks.given_checks(whole, scenario) + checks
    faults += unfilled or conversations.written_faults(whole, scenario, checks)
    lint = lint_target(spec.get("target"), place) + placed(place, faults)
    if not checks:
        key = "conversation" if scenario.script else "checks"
        hint = "add `checks` to the case" + ", or to one of its turns" * bool(scenario.script)
        what = "conversation" if scenario.script else "case"
        problem = Problem(f"nothing is checked in this {what}", hint, "missing-key")
        lint.append(place.diagnostic(problem, key, subject="checks"))
    target = TargetSpec.parse(spec["target"]) if spec.get("target") else None
    kept = Frozen(whole if fill else spec)
    kept.pop("evaluators", None)
    return WrittenCase(place, kept, target, scenario, checks, lint)


def in_suite(common: Case, name: str, written: WrittenCase) -> Case:
    """As in DNA, a case's target replaces the suite's; the two are never merged."""
    place, spec, own, scenario, checks, _ = written
    if not written.is_valid:
        return common._replace(name=name, state="invalid")
    scope = common.scope
    target, subject = (own, scope.subject(own)) if own else (common.target, common.subject)
    found = Case(name, place, spec, scope, target, subject, scenario, checks)
    found = found.aimed(scope) if scenario.context or subject.fill or target.ref.vars else found
    found = found._replace(critical=True) if spec.get("critical") else found
    return found._replace(state="skipped") if spec.get("skip") else found


def lint_target(target: Mapping[str, Any] | None, place: Place) -> list[Diagnostic]:
    """Finds the keys that a target does not read. To DNA, `agnet: x` means the default agent."""
    kind = (target or {}).get("type") or "prompt"
    if not target:
        return []
    faults = [(problem, ("target", *at)) for problem, at in conversations.mock_faults(target)]
    if kind not in KNOWN_TARGETS:
        return placed(place, [*faults, *_misspelt_calls(target)])
    known = _TARGET_KEYS.get(kind) or schemas.target_keys()
    if "template" in known and target.get("template", "plain") not in ENGINES:
        problem = Problem("`template` names no engine", "write plain, jinja or format", "bad-value")
        faults.append((problem, ("target", "template")))
    strays = (str(key) for key in target if key not in known)
    return placed(place, faults) + [
        place.diagnostic(_stray_key(kind, key, known), "target", key, subject=f"target.{key}")
        for key in strays
    ]


def _misspelt_calls(target: Mapping[str, Any]) -> Iterator[Fault]:
    """An app may read any key. But if its calls go unread, every `tool_not_called` passes."""
    for key in () if "tool_calls" in target else map(str, target):
        if re.fullmatch(r"(?i)tools?[-_ ]?calls?", key) and isinstance(target[key], str):
            message = f"dna-ci does not read {key!r}, so it would miss the app's tool calls"
            yield Problem(message, "did you mean 'tool_calls'?", "unknown-key"), ("target", key)


def _stray_key(kind: str, key: str, known: tuple[str, ...]) -> Problem:
    guess = respell(key, known)
    if kind == "prompt" and key in ("path", "model"):
        guess = f"did you mean to add `type: {'file' if key == 'path' else 'llm'}`?"
    # A registered target may stand in for `prompt` or `file`, and read keys of its own.
    is_error = guess or did_you_mean(key, known) or kind == "llm"
    hint = guess or f"remove it; the keys are {', '.join(known)}"
    message = f"a target of type {kind} does not read {key!r}"
    return Problem(message, hint, "unknown-key", "error" if is_error else "warning")


def lint_input(case: Case) -> Iterator[Diagnostic]:
    if case.target.type == "llm" and not (case.scenario.has_user or case.subject.problem):
        hint = "add `input:`, the user's message, or `target: {type: prompt}` to check the prompt"
        problem = Problem("a case for a model needs an input", hint, "missing-value")
        yield case.place.diagnostic(problem, "input", subject="input")


def lint_prompt(scope: Scope, suite: Suite, case: Case) -> Iterator[Diagnostic]:
    """Finds a conflict in a plain prompt file, and a model that is sent none of the prompts."""
    ref, tested, said = case.target.ref, case.subject.id, case.scenario.input
    if problem := case.subject.problem:
        yield case.place.diagnostic(problem, "vars", subject=problem.message.partition(" ")[2])
    elif tested and tested.is_file:
        written = scope.project.file(tested.name).text  # Before `vars` moved its lines.
        yield from (found for _, found in merge_conflicts(written, tested.name))
    if tested or case.subject.fault or case.target.type != "llm":
        return
    has_own = isinstance(said, tuple) and any(turn.role == "system" for turn in said)
    if not has_own and (ref.scope or suite.common.subject.id or scope.agents(ref.tenant)):
        message = f"the model is sent no prompt: {ref.scope or scope.name!r} has no default agent"
        hint = "set target.agent or target.path; for the bare model, give the path of an empty file"
        owner = case if case.written.get("target") else suite.common
        yield owner.place.diagnostic(Problem(message, hint, "no-prompt", "warning"), "target")


def lint_subject(scope: Scope, target: TargetSpec, place: Place) -> Iterator[Diagnostic]:
    """Finds what is wrong with the agent, tenant or file that a target names."""
    ref = target.ref
    owner = scope.beside(ref.scope or scope.name)
    try:
        scope.prompt_of(target)
    except Unreadable as error:
        problem = Problem(error.message, error.hint or "", error.code)
        yield place.diagnostic(problem, "target", "path", subject=str(ref.path))
    except DnaCiError as error:
        # Any other failure to compose has its diagnostic on the agent or the dependency.
        if isinstance(error, Invalid) and scope.is_missing(error):
            key, problem = _unknown_agent(scope, owner, target)
            yield place.diagnostic(problem, "target", key, subject=ref.agent or "")
    else:
        if ref.tenant and ref.tenant not in owner.tenants():
            message = f"tenant {ref.tenant!r} has no overlay, so the prompt is tested without one"
            otherwise = "add the overlay, or remove target.tenant"
            hint = did_you_mean(ref.tenant, owner.tenants(), otherwise)
            problem = Problem(message, hint, "unknown-tenant")
            yield place.diagnostic(problem, "target", "tenant", subject=ref.tenant)


def _unknown_agent(scope: Scope, owner: Scope, target: TargetSpec) -> tuple[str, Problem]:
    agent, key = target.ref.agent, "agent"
    names = [id.name for id in scope.project.scopes if id.folder == scope.folder]
    if owner is not scope and owner.name not in names:
        key, message = "scope", f"no scope named {owner.name!r}"
        hint = did_you_mean(owner.name, names, "correct target.scope")
    elif agent:
        message = f"no agent named {agent!r} in scope {owner.name!r}"
        known = owner.agents(target.ref.tenant)
        hint = did_you_mean(agent, known, "add the agent, or correct its name here")
    else:
        message = f"the target names no agent, and {owner.name!r} has no default one"
        hint = "set target.agent, or default_agent in the Genome"
    return key, Problem(message, hint, "unknown-agent")
