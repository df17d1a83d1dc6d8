"""Runs one suite as DNA does, for `eval run` and the library, and compares two such runs."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

from dna_ci.commands.context import Context
from dna_ci.documents.document import Document, enveloped
from dna_ci.documents.places import Spot
from dna_ci.errors import DnaCiError, Exit, Invalid
from dna_ci.model import chosen_cases
from dna_ci.model.case import Case
from dna_ci.model.diagnostic import Diagnostic, did_you_mean
from dna_ci.model.recorded import change_between
from dna_ci.model.sample import BROKEN, Sample, Score
from dna_ci.model.suite import Suite
from dna_ci.run.runner import Runner
from dna_ci.sources.conversations import lint_checks
from dna_ci.sources.dna import pins
from dna_ci.sources.dna.choosing import NoScope
from dna_ci.sources.dna.kinds import EVAL_API
from dna_ci.sources.dna.scope import DnaScope
from dna_ci.sources.named_scopes import one_scope, other_scope
from dna_ci.sources.project import Project, Scope
from dna_ci.sources.validity import require_valid

_EXCERPT_CHARS = 200
_LIST = "see `dna-ci eval list`"
_LISTS = ("regressions", "improvements", "unchanged", "added", "removed")


class EvalContext(Context):
    stored_runs = True


class UnknownName(DnaCiError, ValueError):
    """A scope, suite, run or pin that is not there. DNA exits 1, and its library raises this."""

    exit_code = Exit.REGRESSION


class SuiteRun(NamedTuple):
    document: dict[str, Any]  # The EvalRun.
    unanswered: list[str]  # The cases whose target or judge gave no answer.
    code_fault: str | None  # Why a custom check gave no verdict.


def open_scope(project: Project, name: str | None, suite: str | None = None) -> Scope:
    """A suite that the default scope lacks may be that of a suite file."""
    try:
        scope = one_scope(project, name)
    except NoScope as error:
        raise UnknownName(error.message, error.hint) from None
    if not suite or (isinstance(scope, DnaScope) and suite in scope.records("EvalSuite")):
        return scope
    return other_scope(project, name, suite) or scope


def with_records(scope: Scope) -> DnaScope:
    if not isinstance(scope, DnaScope):
        hint = "`dna-ci check` compares it with the base, and `check --record` keeps its results"
        raise Invalid(f"{scope.path} is a suite file, which has no saved runs or pins", hint)
    return scope


def find(scope: DnaScope, kind: str, name: str, remedy: str = _LIST) -> Document:
    """An eval document by name. One that is there but broken is invalid, not missing."""
    if document := scope.records(kind).get(name):
        return document
    scope.refuse_if_broken()
    missing = f"{kind} {name!r} not found in scope {scope.name!r}"
    for found in scope.eval_errors:
        # A file that gave no document at all may be the one that was asked for.
        if found.document in (f"{kind}/{name}", ""):
            raise Invalid(f"{missing}: {found.path}:{found.line}: {found.message}", found.hint)
    raise UnknownName(missing, did_you_mean(name, scope.records(kind), remedy))


def find_suite(scope: Scope, name: str) -> Document:
    """A suite's document or, for that of a suite file, one that stands for it."""
    scope.refuse_if_unread()
    if isinstance(scope, DnaScope):
        return find(scope, "EvalSuite", name)
    scope.refuse_if_broken()
    if name in scope.experiments.keys() - scope.suites.keys():
        require_valid([scope], "the suite has {errors}")
        raise Invalid(f"{name!r} has no cases", f"run `dna-ci experiment run {name}`")
    if name not in scope.suites:
        known = [each for other in scope.project.scopes.values() for each in other.suites]
        raise UnknownName(f"no suite named {name!r}", did_you_mean(name, known, _LIST))
    spec = {"target": {"type": scope.suites[name].target.type}}
    return Document(
        {"metadata": {"name": name}, "spec": spec}, scope.path, lambda: Spot(scope.path)
    )


def pinned_run(scope: DnaScope, name: str, suite: str) -> Document:
    pin = find(scope, "EvalBaseline", name, "pin one with `dna-ci eval pin RUN`")
    again = f"run `dna-ci eval run {suite} --save` and pin that run"
    run = find(scope, "EvalRun", pin.spec["run_name"], again)
    if pin.spec["suite"] != suite:
        raise Invalid(f"baseline {name!r} is of suite {pin.spec['suite']!r}, not {suite!r}", again)
    if fault := pins.fault(run, suite):
        raise Invalid(f"baseline {name!r} cannot be used: {fault}", again)
    return run


def run_suite(
    scope: Scope,
    suite: Document,
    runner: Runner,
    redact: Callable[[str], str],
    *,
    every_case: bool = False,
    only: Sequence[str] = (),
) -> SuiteRun:
    """With `every_case`, `stop_on_fail` cannot hide a case from a comparison."""
    started, excerpt = time.time(), cache(lambda text: redact(text)[:_EXCERPT_CHARS])
    stop = bool(suite.spec.get("stop_on_fail")) and not every_case
    chosen = _narrowed(scope, suite.name, only) if only else scope.suites[suite.name]
    done = list(_samples(chosen.cases, runner, stop and not only))
    statuses: list[str] = [sample.status for _, sample in done]
    counts = {"passed": "passed", "failed": "failed", "errored": "error", "skipped": "skipped"}
    name = f"run-{suite.name}-{time.strftime('%Y%m%d-%H%M%S', time.gmtime(started))}"
    spec = {
        "suite": suite.name,
        "started_at": timestamp(started),
        "finished_at": timestamp(time.time()),
        "target": dict(suite.spec.get("target") or {"type": "prompt"}),
        "total": len(done),
        **{key: statuses.count(status) for key, status in counts.items()},
        "results": [_row(case, sample, excerpt) for case, sample in done],
    }
    # To DNA, a type that nobody registered is an error like any other, and so it stays.
    lost = [
        c.name for c, s in done if s.unanswered and runner.is_live(c) and runner.knows(c.target)
    ]
    run = enveloped(EVAL_API, "EvalRun", name, spec)
    return SuiteRun(run, lost, next((s.code_fault for _, s in done if s.code_fault), None))


def _narrowed(scope: Scope, name: str, only: Sequence[str]) -> Suite:
    suite = scope.suites[name]
    chosen_cases.require_named([suite], only, f"case of {name!r}", "name one that the suite runs")
    return chosen_cases.only(suite, only)


def with_only(spec: Mapping[str, Any], names: Sequence[str]) -> Mapping[str, Any]:
    """A run's results for the cases that `--case` names, if it names any."""
    rows = pins.rows_by_case(spec)
    return {"results": [rows[name] for name in names if name in rows]} if names else spec


def blocking(scope: Scope, runner: Runner) -> list[Diagnostic]:
    """The faults in eval documents that would give a false pass in DNA."""
    if isinstance(scope, DnaScope):
        found = [*filter(None, [scope.fatal()]), *scope.eval_errors, *scope.lint]
    else:
        found = scope.diagnostics()
    found += runner.scorer.unusable(scope.suites.values())
    found += (each for case in scope.cases() if case.runs for each in lint_checks(case))
    return [each for each in found if each.severity == "error"]


def compare(run_spec: Mapping[str, Any], baseline_spec: Mapping[str, Any]) -> dict[str, Any]:
    """Sort the cases of two runs into `regressions`, `improvements`, `unchanged`, `added` and
    `removed`, and say whether the first `has_regressions`. Each argument is a run's `spec`.
    """
    now, before = pins.rows_by_case(run_spec), pins.rows_by_case(baseline_spec)
    lists: dict[str, list[str]] = {name: [] for name in _LISTS}
    for case in sorted(now.keys() | before.keys()):
        change = change_between(*(side.get(case, {}).get("status") for side in (before, now)))
        lists[change if change in lists else f"{change}s"].append(case)
    return {**lists, "has_regressions": bool(lists["regressions"])}


def check_row(score: Score, label: str | None) -> dict[str, Any]:
    row: dict[str, Any] = {"type": score.type, "passed": score.passed}
    if label:
        row["label"] = label
    if score.value is not None:
        # DNA's schema for a run allows text and whole numbers only.
        row["value"] = str(score.value) if isinstance(score.value, float) else score.value
    if score.detail is not None:
        row["detail"] = score.detail
    return row


def timestamp(seconds: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%S+00:00", time.gmtime(seconds))


def _samples(cases: Sequence[Case], runner: Runner, stop: bool) -> Iterator[tuple[Case, Sample]]:
    # A suite that stops at its first failure must not pay for the calls after it.
    for batch in [[case] for case in cases] if stop else [cases]:
        for case, sample in zip(batch, runner.sample([(case, 0) for case in batch]), strict=True):
            if case.subject.fault == "unavailable" and sample.unanswered:
                raise DnaCiError(str(sample.error))
            runner.note_cut_short([(case, [sample])])
            held_back = runner.options.dry_run and runner.is_live(case)
            yield case, Sample("skipped") if held_back else sample
            if stop and sample.status in BROKEN and not held_back:
                return


def _row(case: Case, sample: Sample, excerpt: Callable[[str], str]) -> dict[str, Any]:
    typed = case.runs and sample.status != "skipped"
    row: dict[str, Any] = {
        "case": case.name,
        **({"target_type": case.target.type} if typed else {}),
    }
    row["status"] = sample.status
    if sample.status == "error":
        row["error"] = sample.error
    elif sample.transcript:
        row["checks"] = [*map(check_row, sample.scores, (c.own_label for c in case.checks))]
        row["output_excerpt"] = excerpt(sample.transcript.text)
    return row
