"""EvalCase and EvalSuite documents as cases and suites, and what can be wrong with them."""

from collections.abc import Iterator, Mapping
from functools import partial

from dna_ci import limits
from dna_ci.documents.document import Document
from dna_ci.files.tree import Tree
from dna_ci.model.case import Case, Place, Problem, Scenario, TargetSpec
from dna_ci.model.diagnostic import Diagnostic, did_you_mean
from dna_ci.model.frozen import Frozen
from dna_ci.model.suite import Suite
from dna_ci.sources import conversations, rubrics
from dna_ci.sources.cases import (
    KNOWN_TARGETS,
    WrittenCase,
    in_suite,
    lint_input,
    lint_prompt,
    lint_subject,
    written_case,
)
from dna_ci.sources.project import Scope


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
    """A case with variables is parsed only once its target is known, by `_filled`."""
    spec, place = document.spec, place_of(document)
    if spec.get("vars"):
        target = TargetSpec.parse(spec["target"]) if spec.get("target") else None
        return WrittenCase(place, Frozen(spec), target, Scenario(), (), [])
    return written_case(spec, place, tree)


def _filled(scope: Scope, written: WrittenCase, shared: TargetSpec) -> WrittenCase:
    """Only a case with variables of its own is a template. Any other keeps its braces."""
    if not written.spec.get("vars"):
        return written
    fill = scope.filler(written.target or shared).case
    return written_case(written.spec, written.place, scope.project.tree, fill)


def read_suite(
    scope: Scope, document: Document, pool: Mapping[str, WrittenCase], rejected: set[str]
) -> tuple[Suite, list[Diagnostic]]:
    """Also gives the faults of the cases that have variables, as its target fills them."""
    shared = TargetSpec.parse(document.spec.get("target") or {})
    common = Case(document.name, place_of(document), Frozen(), scope, shared, scope.subject(shared))
    faults: list[Diagnostic] = []

    def case(name: str) -> Case:
        if name not in pool:
            return common._replace(name=name, state="invalid" if name in rejected else "missing")
        if (written := _filled(scope, pool[name], shared)) is not pool[name]:
            faults.extend(written.lint)
        return in_suite(common, name, written)

    names = document.spec.get("cases") or sorted({*pool, *rejected})
    return Suite(common, tuple(map(case, names))), faults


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
    yield from lint_input(case)
    if (case.subject.fault and not case.subject.problem) or ref.tenant:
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
