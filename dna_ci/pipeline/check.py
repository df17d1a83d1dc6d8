"""The gate: validate, run, compare, and gather it all in one Report."""

from collections.abc import Iterator, Sequence

from dna_ci.compare.exit_code import exit_code
from dna_ci.compare.report import Report
from dna_ci.errors import DnaCiError, Exit, Invalid, Undecided
from dna_ci.evals.cases import Suite
from dna_ci.model.diagnostic import Note, did_you_mean
from dna_ci.pipeline.baselines import MODES, ScopeChange, compared_diagnostics
from dna_ci.pipeline.context import Context
from dna_ci.pipeline.diagnose import has_quality_kinds, runs_suites
from dna_ci.pipeline.explain import explain
from dna_ci.pipeline.reproduce import command_line
from dna_ci.pipeline.suites import run_suites
from dna_ci.pipeline.unchecked import (
    nothing_loaded,
    unread_changes,
    unread_datasets,
    without_unread,
)
from dna_ci.pipeline.validate import loadable, note_of
from dna_ci.pipeline.view import ScopeView
from dna_ci.pipeline.weakening import keeps_a_case, ran_at_base, removed_with, weakened_in


def check(context: Context) -> Report:
    """A step that fails becomes a note in the report, which keeps what was found before it."""
    report = Report(fail_on=context.settings.fail_on, reproduce=command_line(context.settings))
    for step in (_find_commits, _run_cases, _require_read, explain, _run_gates):
        try:
            report = step(report, context)
        except DnaCiError as error:
            report = _noted(report, note_of(error))
            break
    for step in (add_usage, _name_shard, _note_drift, _record, _override):
        try:
            report = step(report, context)
        except DnaCiError as error:
            report = _noted(report, note_of(error))
    return report


def _find_commits(report: Report, context: Context) -> Report:
    commits, event = context.commits, context.event
    return report._replace(
        head=commits.head,
        base=commits.base,
        trusted=commits.trusted,
        event=event.name if event else None,
        pull_request=event.pull_number if event else None,
        notes=commits.notes,
    )


def _run_cases(report: Report, context: Context) -> Report:
    views = context.head.select(context.settings.scopes)
    ready, unloaded = loadable(views)
    # A scope that cannot run is still validated: an override lifts undecided, but never invalid.
    changes = [ScopeChange(context, view) for view in views]
    running = [change for change in changes if change.head in ready and runs_suites(change.head)]
    try:
        suites = run_suites(context, [*_chosen_suites(running, context, complete=not unloaded)])
    except DnaCiError as error:
        # The documents' own faults are still worth reporting, and may be the cause.
        return _noted(_validated(report, changes), *unloaded, note_of(error))
    weakened = [found for change in running for found in weakened_in(change, suites)]
    gone = _deleted_scopes(context)
    weakened += [found for base in gone for found in removed_with(base, context.settings.suites)]
    report = _validated(report, changes)._replace(suites=tuple(suites), weakened=tuple(weakened))
    notes = [note for change in changes for note in change.notes]
    if held := [change.head for change in changes if unread_changes(change.head, context.base)]:
        return _noted(without_unread(report, held), *unloaded)
    empty = _emptied(running, gone, context) or nothing_loaded(report, running, whole=not unloaded)
    return _noted(report, *unloaded, *notes, *empty)


def _require_read(report: Report, context: Context) -> Report:
    """Diffs and gates would be of prompts that lack a part, so the run ends here."""
    for view in context.head.select(context.settings.scopes):
        for error in unread_changes(view, context.base):
            raise Undecided(f"{error.message}, so the change was not read", error.hint)
    return report


def _chosen_suites(
    changes: Sequence[ScopeChange], context: Context, *, complete: bool
) -> Iterator[tuple[ScopeChange, Suite]]:
    wanted = context.settings.suites
    known = {name for change in changes for name in change.head.suites}
    for name in wanted if complete else ():
        if name not in known:
            for change in changes:
                change.head.refuse_if_unread()
            hint = did_you_mean(name, known, "see `dna-ci eval list`")
            raise Invalid(f"nothing to check: no suite named {name!r}", hint)
    if complete and context.settings.baseline not in MODES:
        _require_pin(changes, context.settings.baseline, wanted or known)
    for change in changes:
        for name, suite in change.head.suites.items():
            if not wanted or name in wanted:
                yield change, suite


def _require_pin(
    changes: Sequence[ScopeChange], name: str, suites: Sequence[str] | set[str]
) -> None:
    views = [view for change in changes for view in (change.trusted, change.head) if view]
    pins = [pin for view in views for pin in view.records("EvalBaseline").values()]
    named = [pin.spec["suite"] for pin in pins if pin.name == name]
    if not named:
        known = [*MODES, *(pin.name for pin in pins)]
        hint = did_you_mean(name, known, "use auto, pinned, none or the name of an EvalBaseline")
        raise Invalid(f"no baseline named {name!r}", hint)
    if not any(suite in suites for suite in named):
        message = f"baseline {name!r} is of suite {named[0]!r}, which is not being run"
        raise Invalid(message, "name a pin of a suite that runs, or use `--baseline pinned`")


def _validated(report: Report, changes: Sequence[ScopeChange]) -> Report:
    scopes = tuple(change.head.name for change in changes)
    return report._replace(scopes=scopes, diagnostics=compared_diagnostics(changes))


def _deleted_scopes(context: Context) -> list[ScopeView]:
    named = context.settings.scopes
    views = context.base.scopes.values() if context.base else ()
    chosen = (view for view in views if runs_suites(view) and (not named or view.name in named))
    return [view for view in chosen if not context.head.counterpart(view)]


def _emptied(
    changes: Sequence[ScopeChange], gone: Sequence[ScopeView], context: Context
) -> list[Note]:
    bases = [*gone, *(change.base for change in changes if change.base)]
    suites = context.settings.suites
    if any(map(keeps_a_case, changes)) or not any(ran_at_base(base, suites) for base in bases):
        return []
    message = "nothing to check: every case that ran at the base is gone or skipped"
    return [Note("invalid", message, "keep at least one of them until its successors are merged")]


def _run_gates(report: Report, context: Context) -> Report:
    sides = (context.head, context.trusted)
    if not any(has_quality_kinds(view) for side in sides if side for view in side.scopes.values()):
        return report
    from dna_ci.pipeline.gates.run import add_gates

    views = context.head.select(context.settings.scopes)
    return _noted(add_gates(report, context), *unread_datasets(views, context))


def add_usage(report: Report, context: Context) -> Report:
    if not context.session_opened:
        return report
    notes = [Note(*note) for note in context.session.notes]
    return _noted(report._replace(usage=context.session.usage), *notes)


def _name_shard(report: Report, context: Context) -> Report:
    if not context.settings.live.shard:
        return report
    from dna_ci.pipeline.merge import shard_of

    return report._replace(shard=shard_of(report, context))


def _note_drift(report: Report, context: Context) -> Report:
    if not (report.suites and context.commits.scheduled):
        return report
    from dna_ci.pipeline.audited.history import note_drift

    return note_drift(report, context)


def _record(report: Report, context: Context) -> Report:
    if not (context.settings.record and report.scopes):
        return report
    from dna_ci.pipeline.audited.history import record

    return record(report, context)


def _override(report: Report, context: Context) -> Report:
    if exit_code(report) in (Exit.PASS, Exit.INVALID) or context.event is None:
        return report
    from dna_ci.pipeline.audited.overrides import apply_override

    return apply_override(report, context)


def _noted(report: Report, *notes: Note) -> Report:
    return report._replace(notes=tuple(dict.fromkeys((*report.notes, *notes))))
