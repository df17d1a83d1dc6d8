"""EvalCase and EvalSuite documents as cases and suites, and what can be wrong with them."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any, NamedTuple

from dna_ci import limits
from dna_ci.documents.document import Document
from dna_ci.errors import DnaCiError, Invalid
from dna_ci.files.tree import Tree, Unreadable
from dna_ci.model.case import Case, Check, Place, Problem, Scenario, TargetSpec
from dna_ci.model.diagnostic import Diagnostic, did_you_mean, respell
from dna_ci.model.frozen import Frozen
from dna_ci.model.suite import Suite
from dna_ci.sources import conversations, rubrics, written_checks
from dna_ci.sources.conversations import placed
from dna_ci.sources.dna import schemas
from dna_ci.sources.project import Scope, ScopeId
from dna_ci.sources.prompt_files import merge_conflicts

_TARGET_KEYS = {
    "prompt": ("type", "agent", "scope", "tenant", "skip_tenants"),
    "file": ("type", "path", "vars"),
}
KNOWN_TARGETS = (*_TARGET_KEYS, "llm")  # The types whose keys the documents' schema describes.


class WrittenCase(NamedTuple):
    """An EvalCase before a suite gives it a target. Both commits share one that is unchanged."""

    place: Place
    spec: Frozen
    target: TargetSpec | None
    scenario: Scenario
    checks: tuple[Check, ...]
    lint: list[Diagnostic]

    @property
    def is_valid(self) -> bool:
        return all(found.severity != "error" for found in self.lint)


def place_of(document: Document) -> Place:
    return Place(document.path, partial(_line, document), document.label)


def _line(document: Document, *keys: str | int) -> int:
    return document.line("spec", *keys) if keys else document.line("metadata", "name")


def in_commit(written: WrittenCase, document: Document, tree: Tree) -> WrittenCase:
    """A case with the files that its checks name, which can differ where its document does not."""
    leaves = (leaf for check in written.checks if check.needs_model for leaf in check.leaves)
    names_files = any(rubrics.KEY in leaf.written for leaf in leaves)
    return read_case(document, tree) if names_files else written


def read_case(document: Document, tree: Tree | None = None) -> WrittenCase:
    spec, place = document.spec, place_of(document)
    scenario = Scenario.parse(spec)
    filled, faults = rubrics.with_rubrics(spec, tree, place.path) if tree else (spec, [])
    checks = written_checks.own_checks(filled)
    lint = lint_target(spec.get("target"), place) + placed(place, faults)
    lint += placed(place, conversations.written_faults(spec, scenario, checks))
    if not checks:
        hint = "add `checks` to the case, or to one of its turns"
        problem = Problem("nothing is checked in this conversation", hint, "missing-key")
        lint.append(place.diagnostic(problem, "conversation", subject="checks"))
    target = TargetSpec.parse(spec["target"]) if spec.get("target") else None
    return WrittenCase(place, Frozen(spec), target, scenario, checks, lint)


def read_suite(
    scope: Scope, document: Document, pool: Mapping[str, WrittenCase], rejected: set[str]
) -> Suite:
    shared = TargetSpec.parse(document.spec.get("target") or {})
    common = Case(document.name, place_of(document), Frozen(), scope, shared, scope.subject(shared))

    def case(name: str) -> Case:
        written = pool.get(name)
        if not (written and written.is_valid):
            is_invalid = written or name in rejected
            return common._replace(name=name, state="invalid" if is_invalid else "missing")
        place, spec, own, scenario, checks, _ = written
        # As in DNA, a case's target replaces the suite's; the two are never merged.
        target, subject = (own, scope.subject(own)) if own else (shared, common.subject)
        found = Case(name, place, spec, scope, target, subject, scenario, checks)
        found = found.aimed(scope) if scenario.context else found
        found = found._replace(critical=True) if spec.get("critical") else found
        return found._replace(state="skipped") if spec.get("skip") else found

    return Suite(common, tuple(map(case, document.spec.get("cases") or sorted({*pool, *rejected}))))


def lint_target(target: Mapping[str, Any] | None, place: Place) -> list[Diagnostic]:
    """Finds the keys that a target does not read. To DNA, `agnet: x` means the default agent."""
    kind = (target or {}).get("type") or "prompt"
    if not target:
        return []
    faults = ((problem, ("target", *at)) for problem, at in conversations.mock_faults(target))
    if kind not in KNOWN_TARGETS:
        return placed(place, faults)
    known = _TARGET_KEYS.get(kind) or schemas.target_keys()
    strays = (str(key) for key in target if key not in known)
    return placed(place, faults) + [
        place.diagnostic(_stray_key(kind, key, known), "target", key, subject=f"target.{key}")
        for key in strays
    ]


def _stray_key(kind: str, key: str, known: tuple[str, ...]) -> Problem:
    guess = respell(key, known)
    if kind == "prompt" and key in ("path", "model"):
        guess = f"did you mean to add `type: {'file' if key == 'path' else 'llm'}`?"
    # A registered target may stand in for `prompt` or `file`, and read keys of its own.
    is_error = guess or did_you_mean(key, known) or kind == "llm"
    hint = guess or f"remove it; the keys are {', '.join(known)}"
    message = f"a target of type {kind} does not read {key!r}"
    return Problem(message, hint, "unknown-key", "error" if is_error else "warning")


def lint_suite(scope: Scope, suite: Suite, known: Mapping[str, object]) -> Iterator[Diagnostic]:
    """`known` holds the names of the scope's cases."""
    place, missing = suite.common.place, 0
    for index, case in enumerate(suite.cases):
        if case.runs:
            yield from lint_prompt(scope, suite, case)
            yield from conversations.lint_case(suite, case)
        if case.runs and (case.target.type in KNOWN_TARGETS or case.subject.fault == "missing"):
            yield from _lint_aim(scope, suite, case)
        elif case.state == "missing" and (missing := missing + 1) <= limits.FAULTS:
            guesses = known if missing <= limits.GUESSES else ()
            hint = did_you_mean(case.name, guesses, "add the case, or take it off the list")
            said = (
                f"suite {suite.name!r} names {case.name!r}, which is not a case in {scope.name!r}"
            )
            problem = Problem(said, hint, "unknown-case")
            yield place.diagnostic(problem, "cases", index, subject=case.name)
    if all(case.state == "skipped" for case in suite.cases):
        message = f"suite {suite.name!r} runs no case in {scope.name!r}"
        hint = "add a case, or remove `skip` from one"
        yield place.diagnostic(Problem(message, hint, "empty-suite", "warning"))


def _lint_aim(scope: Scope, suite: Suite, case: Case) -> Iterator[Diagnostic]:
    ref, tested, is_own = case.target.ref, case.subject.id, bool(case.written.get("target"))
    if case.target.type == "llm" and not case.scenario.has_user:
        message, hint = "a case for a model needs an input", "add `input:`, the user's message"
        problem = Problem(message, hint, "missing-value")
        yield case.place.diagnostic(problem, "input", subject="input")
    if case.subject.fault or ref.tenant:
        owner = case if is_own or suite.target == TargetSpec() else suite.common
        yield from lint_subject(scope, case.target, owner.place)
    wanted = suite.target.ref.agent
    if is_own and tested and wanted and wanted != tested.name and not (ref.agent or ref.path):
        message = (
            f"this target replaces that of suite {suite.name!r} whole, so the case tests the "
            f"default agent {tested.name!r}, not {wanted!r}"
        )
        hint = "name the agent in the case's target, or remove that target"
        problem = Problem(message, hint, "target-replaced", "warning")
        yield case.place.diagnostic(problem, "target", subject=suite.name)


def lint_prompt(scope: Scope, suite: Suite, case: Case) -> Iterator[Diagnostic]:
    """Finds a conflict in a plain prompt file, and a model that is sent none of the prompts."""
    ref, tested, said = case.target.ref, case.subject.id, case.scenario.input
    if tested and tested.is_file:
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
    owner = scope.project.load(scope.source, ScopeId(scope.folder, ref.scope or scope.name))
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
