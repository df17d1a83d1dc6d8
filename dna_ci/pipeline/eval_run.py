"""Runs one suite as DNA does, for `eval run` and for the library."""

import time
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any, NamedTuple

from dna_ci.documents.document import Document
from dna_ci.errors import DnaCiError, Exit, Invalid
from dna_ci.evals.cases import Entry, Suite
from dna_ci.evals.runs import EXCERPT_CHARS, result_row, run_document
from dna_ci.evals.scoring import is_live
from dna_ci.evals.values import BROKEN, Job, Result
from dna_ci.model.diagnostic import Diagnostic, did_you_mean
from dna_ci.pipeline.diagnose import pin_fault, slow_patterns
from dna_ci.pipeline.view import ScopeView


class NotFound(DnaCiError, ValueError):
    """A suite, run or pin that does not exist. DNA exits 1 for it, and its library raises
    ValueError.
    """

    exit_code = Exit.REGRESSION


class Runners(NamedTuple):
    """How a suite's live jobs are run, and how its excerpts lose their secrets."""

    registered: Collection[str]
    run_live: Callable[[Sequence[Job]], Sequence[Result]]
    redact: Callable[[str], str]


def find(view: ScopeView, kind: str, name: str, remedy: str) -> Document:
    """An eval document by name. One that is there but broken is invalid, not missing."""
    if document := view.records(kind).get(name):
        return document
    view.refuse_if_fatal()
    missing = f"{kind} {name!r} not found in scope {view.name!r}"
    for found in view.base.eval_errors(view.name):
        # A file that gave no document at all may be the one that was asked for.
        if found.document in (f"{kind}/{name}", ""):
            raise Invalid(f"{missing}: {found.path}:{found.line}: {found.message}", found.hint)
    raise NotFound(missing, did_you_mean(name, view.records(kind), remedy))


def find_suite(view: ScopeView, name: str) -> Suite:
    view.refuse_if_unread()
    return view.suites[find(view, "EvalSuite", name, "see `dna-ci eval list`").name]


def pinned_run(view: ScopeView, name: str, suite: str) -> Document:
    pin = find(view, "EvalBaseline", name, "pin one with `dna-ci eval pin RUN`")
    again = f"run `dna-ci eval run {suite} --save` and pin that run"
    run = find(view, "EvalRun", pin.spec["run_name"], again)
    if pin.spec["suite"] != suite:
        raise Invalid(f"baseline {name!r} is of suite {pin.spec['suite']!r}, not {suite!r}", again)
    if fault := pin_fault(run, suite):
        raise Invalid(f"baseline {name!r} cannot be used: {fault}", again)
    return run


def run_suite(
    view: ScopeView, suite: Suite, runners: Runners, *, every_case: bool, name: str | None = None
) -> dict[str, Any]:
    """The EvalRun. With `every_case`, `stop_on_fail` cannot hide a case from a comparison."""
    started, rows = time.time(), []
    stop = bool(suite.document.spec.get("stop_on_fail")) and not every_case
    # A suite that stops at its first failure must not pay for the calls after it.
    batches = [(entry,) for entry in suite.entries] if stop else [suite.entries]
    excerpts: dict[str, str] = {}
    for entry, result in (pair for batch in batches for pair in _run(view, batch, runners)):
        text = result.reply.text if result.reply else ""
        if text not in excerpts:
            excerpts[text] = runners.redact(text)[:EXCERPT_CHARS]
        kind = (entry.target.get("type") or "prompt") if entry.document else None
        rows.append(result_row(entry.name, kind, result, excerpts[text]))
        if stop and result.status in BROKEN:
            break
    return run_document(suite.name, suite.document.spec.get("target"), rows, started, name)


def blocking(view: ScopeView) -> list[Diagnostic]:
    """The faults in eval documents that would give a false pass in DNA."""
    fatal = view.base.fatal(view.name)
    linted = [found for found in view.lint if found.severity == "error"]
    found = [*([fatal] if fatal else []), *view.base.eval_errors(view.name), *linted]
    return [*found, *slow_patterns(view)]


def _run(
    view: ScopeView, entries: Sequence[Entry], runners: Runners
) -> Iterator[tuple[Entry, Result]]:
    jobs = {i: view.job(e.name, e.spec, e.target) for i, e in enumerate(entries) if e.runs}
    live = {i: job for i, job in jobs.items() if is_live(job, runners.registered)}
    answers = dict(zip(live, runners.run_live([*live.values()]), strict=True)) if live else {}
    for index, entry in enumerate(entries):
        if index not in jobs:
            yield entry, view.not_run(entry)
        else:
            yield entry, answers.get(index) or view.snapshot.runner.run(jobs[index])
