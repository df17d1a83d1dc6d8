"""Every diagnostic of a scope, with those that join suites, cases, pins and prompts."""

from collections.abc import Iterable, Iterator

from dna_ci import limits
from dna_ci.documents.document import Document
from dna_ci.errors import Invalid, Undecided
from dna_ci.evals.cases import Entry, Suite
from dna_ci.evals.scoring import BUILT_IN_TARGETS, timed_part
from dna_ci.files.tree import Unreadable
from dna_ci.model.diagnostic import Diagnostic, did_you_mean
from dna_ci.pipeline.view import ScopeView
from dna_ci.sources.dna.base import LIBRARY
from dna_ci.sources.dna.compose.entries import is_missing_agent

QUALITY_KINDS = ("Dataset", "Experiment", "Access")
_NAME = ("metadata", "name")


def diagnose_all(views: Iterable[ScopeView], *, partly: bool = False) -> list[Diagnostic]:
    """A fault in an inherited file is reported once, not for each scope that inherits it.

    Unless `partly`, raises Undecided for a dependency, submodule or LFS file that cannot be had.
    """
    each = diagnose_partly if partly else _diagnose_wholly
    found = dict.fromkeys(diagnostic for view in views for diagnostic in each(view))
    return sorted(found, key=lambda d: (d.severity != "error", d.path, d.line, d.code))


def diagnose(view: ScopeView) -> list[Diagnostic]:
    found = [*view.composer.diagnostics(view.name), *view.lint, *slow_patterns(view)]
    if view.base.fatal(view.name):
        return found
    found += _unused_cases(view)
    found += _pins(view)
    if runs_suites(view):
        for suite in view.suites.values():
            found += _suite(view, suite)
    if has_quality_kinds(view):
        from dna_ci.pipeline.experiments.definitions import diagnostics

        found += diagnostics(view)
    view.snapshot.allowance.check()
    return list(dict.fromkeys(found))


def _diagnose_wholly(view: ScopeView) -> list[Diagnostic]:
    found = diagnose(view)
    view.refuse_if_unread()
    return found


def diagnose_partly(view: ScopeView) -> list[Diagnostic]:
    """All that can be said, even of a scope with a dependency that cannot be had."""
    try:
        return diagnose(view)
    except Undecided:
        return [
            *view.composer.tenant_diagnostics(view.name, None),
            *view.lint,
            *slow_patterns(view),
        ]


def has_quality_kinds(view: ScopeView) -> bool:
    return any(view.records(kind) or view.base.rejected(view.name, kind) for kind in QUALITY_KINDS)


def runs_suites(view: ScopeView) -> bool:
    """The suites of `_lib` run in the scopes that inherit them, which supply the agents."""
    return view.name != LIBRARY or view.base.scope_names == [LIBRARY]


def slow_patterns(view: ScopeView) -> Iterator[Diagnostic]:
    """The patterns that ran out of time in the cases that have run so far."""
    slow = view.snapshot.runner.slow
    for case in view.records("EvalCase").values() if slow else ():
        for index, check in enumerate(case.spec["checks"]):
            if error := slow.get(pattern := timed_part(check)):
                at, hint = ("spec", "checks", index, "value"), error.hint or ""
                yield case.diagnostic("slow-regex", error.message, hint, at=at, subject=pattern)


def _suite(view: ScopeView, suite: Suite) -> Iterator[Diagnostic]:
    missing = 0
    for index, entry in enumerate(suite.entries):
        if entry.document is None and not entry.invalid and missing < limits.FAULTS:
            missing += 1
            known = view.records("EvalCase") if missing <= limits.GUESSES else ()
            otherwise = "add the case, or take it off the list"
            yield suite.document.diagnostic(
                "unknown-case",
                f"suite {suite.name!r} names {entry.name!r}, which is not a case in {view.name!r}",
                did_you_mean(entry.name, known, otherwise),
                at=("spec", "cases", index),
                subject=entry.name,
            )
        elif entry.document and entry.runs:
            yield from _target(view, suite, entry, entry.document)
    if all(entry.skipped for entry in suite.entries):
        message = f"suite {suite.name!r} runs no case in {view.name!r}"
        hint = "add a case, or remove `skip` from one"
        yield suite.document.diagnostic("empty-suite", message, hint, at=_NAME, severity="warning")


def _target(view: ScopeView, suite: Suite, entry: Entry, case: Document) -> Iterator[Diagnostic]:
    target = entry.target
    if (target.get("type") or "prompt") not in BUILT_IN_TARGETS:
        return
    shared = suite.document.spec.get("target") or {}
    own = bool(case.spec.get("target"))
    if target.get("type") == "llm" and not case.spec.get("input"):
        message, hint = "a case for a model needs an input", "add `input:`, the user's message"
        yield case.diagnostic("missing-value", message, hint, at=("spec",), subject="input")
    owner = case if own or not shared else suite.document
    try:
        prompt = view.source(target)
    except Unreadable as error:
        at, path = ("spec", "target", "path"), str(target.get("path"))
        yield owner.diagnostic(error.code, error.message, error.hint or "", at=at, subject=path)
    except Invalid as error:
        # Any other failure to compose has its diagnostic on the agent.
        if is_missing_agent(error):
            yield _unknown_agent(view, owner, entry)
    else:
        yield from _unknown_tenant(view, owner, entry)
        if own and prompt and "agent" not in target and "path" not in target:
            yield from _replaced_target(case, suite, prompt.name)


def _unknown_agent(view: ScopeView, owner: Document, entry: Entry) -> Diagnostic:
    scope, agent = entry.target.get("scope") or view.name, entry.target.get("agent")
    if scope != view.name and scope not in view.base.scope_names:
        key, message = "scope", f"no scope named {scope!r}"
        hint = did_you_mean(scope, view.base.scope_names, "correct target.scope")
    elif agent:
        known = [found.name for found in view.composer.agents(scope, entry.target.get("tenant"))]
        key, message = "agent", f"no agent named {agent!r} in scope {scope!r}"
        hint = did_you_mean(agent, known, "add the agent, or correct target.agent")
    else:
        key, message = "agent", f"the target names no agent, and {scope!r} has no default one"
        hint = "set target.agent, or default_agent in the Genome"
    at = ("spec", "target", key)
    return owner.diagnostic("unknown-agent", message, hint, at=at, subject=str(agent or ""))


def _unknown_tenant(view: ScopeView, owner: Document, entry: Entry) -> Iterator[Diagnostic]:
    if tenant := entry.target.get("tenant"):
        known = view.base.tenants(entry.target.get("scope") or view.name)
        if tenant not in known:
            yield owner.diagnostic(
                "unknown-tenant",
                f"tenant {tenant!r} has no overlay, so the case tests the prompt without one",
                did_you_mean(tenant, known, "add the overlay, or remove target.tenant"),
                at=("spec", "target", "tenant"),
                subject=tenant,
            )


def _replaced_target(case: Document, suite: Suite, tested: str) -> Iterator[Diagnostic]:
    wanted = (suite.document.spec.get("target") or {}).get("agent")
    if wanted and wanted != tested:
        yield case.diagnostic(
            "target-replaced",
            f"this target replaces that of suite {suite.name!r} whole, so the case tests the "
            f"default agent {tested!r}, not {wanted!r}",
            "name the agent in the case's target, or remove that target",
            at=("spec", "target"),
            severity="warning",
            subject=suite.name,
        )


def _unused_cases(view: ScopeView) -> Iterator[Diagnostic]:
    unused = {name: case for name, case in view.records("EvalCase").items() if view.owns(case)}
    # A scope that inherits the case may be the one that runs it.
    for scope in (view.name, *view.base.scope_names):
        if not unused or view.base.rejected(scope, "EvalSuite"):
            return
        for entry in view.snapshot.view(view.base_dir, scope).entries():
            case = unused.get(entry.name)
            # A case that an heir replaces with its own is there as a default.
            if case and (entry.invalid or _is_or_replaces(view, scope, entry, case)):
                del unused[entry.name]
    for name, case in unused.items():
        hint = "list it in a suite's `cases`, or add a suite with no `cases`, which runs them all"
        message = f"case {name!r} is in no suite, so it never runs"
        yield case.diagnostic("case-in-no-suite", message, hint, at=_NAME, severity="warning")


def _is_or_replaces(view: ScopeView, scope: str, entry: Entry, case: Document) -> bool:
    if entry.document is None:
        return False
    return entry.document.path == case.path or view.name in view.base.chain(scope)


def _pins(view: ScopeView) -> Iterator[Diagnostic]:
    for pin in filter(view.owns, view.records("EvalBaseline").values()):
        name, suite = pin.spec["run_name"], pin.spec["suite"]
        run, at = view.records("EvalRun").get(name), ("spec", "run_name")
        hint = f"run `dna-ci eval run {suite} --save`, pin that run, and commit both files"
        if run is None and name not in view.base.rejected(view.name, "EvalRun"):
            message = f"the pinned run {name!r} is gone, or git ignores it"
            yield pin.diagnostic("missing-run", message, hint, at=at, subject=name)
        elif run and (fault := pin_fault(run, suite)):
            yield pin.diagnostic("bad-pin", fault, hint, at=at, subject=name)


def pin_fault(run: Document, suite: str) -> str | None:
    """Why a run cannot be a suite's baseline."""
    if run.spec["suite"] != suite:
        return f"the run {run.name!r} is of suite {run.spec['suite']!r}, not {suite!r}"
    if all(row["status"] == "skipped" for row in run.spec["results"]):
        return f"the run {run.name!r} has no results, so nothing could regress against it"
    return None
