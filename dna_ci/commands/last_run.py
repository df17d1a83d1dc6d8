"""`eval gate --last`: today's gates against the last run, if that was a run of today's files."""

from collections.abc import Sequence
from typing import NamedTuple

from dna_ci.commands.experiment_runs import RunLog
from dna_ci.commands.experiments import GATE, gates_named, run_all
from dna_ci.commands.history import HistoryContext
from dna_ci.commands.keeping import is_free
from dna_ci.commands.run_code import changed_code
from dna_ci.commands.run_options import changed_addresses, changed_options
from dna_ci.comparison.basis import Basis, basis_of
from dna_ci.comparison.kept import KeptRun
from dna_ci.comparison.pairing import Comparison
from dna_ci.comparison.rejudging import left_open, rejudged
from dna_ci.comparison.report import CaseReport, Gate, SuiteReport
from dna_ci.errors import Invalid
from dna_ci.model.diagnostic import Broken, Note
from dna_ci.report.failed_items import as_reported
from dna_ci.report.runs import about
from dna_ci.sources.project import Scope
from dna_ci.wording import count, listed


class Rechecked(NamedTuple):
    gates: tuple[Gate, ...]
    runs: tuple[KeptRun, ...]  # One for each scope that has any.
    reports: tuple[SuiteReport, ...] = ()  # The items of those runs that the gates name.


def check_last(
    context: HistoryContext, name: str, id: str | None = None, scope_path: str | None = None
) -> Rechecked:
    """Calls nothing. With an `id`, it takes that run in place of the last."""
    by_scope: dict[Scope, list[Comparison]] = {}
    for each in gates_named(context, name, scope_path):
        if each.suite.errors:
            raise Broken(each.suite.errors)
        by_scope.setdefault(each.scope, []).append(each)
    found = [_rechecked(context, gated, id) for gated in by_scope.values()]
    if not (runs := tuple(run for each in found for run in each.runs)):
        unread = "".join(f" ({note.message})" for note in context.runner.notes)
        hint = f"run it first, with `dna-ci experiment run {name}`"
        raise Invalid(f"{name!r} has no run yet, here or in the ledger{unread}", hint)
    gates = tuple(gate for each in found for gate in each.gates)
    return Rechecked(gates, runs, tuple(report for each in found for report in each.reports))


def why_outdated(
    context: HistoryContext, gated: Sequence[Comparison], run: KeptRun, bases: Sequence[Basis]
) -> str | None:
    """Why a run says nothing of today's files, which have one of these `bases`."""
    if run.unfinished:
        said = "has not finished" if run.may_be_running else "did not finish"
        return f"run {run.id} {said}: {run.unfinished}"
    if run.left_out:
        return f"run {run.id} left out {count(run.left_out, 'item')}"
    if not run.has_items:
        return f"only the totals of run {run.id} were kept"
    if not (then := run.basis):
        return f"run {run.id} is not known to be of the files in its commit"
    if then not in bases and then.model != bases[0].model:
        return f"run {run.id} was on {then.model}, and the experiment is on {bases[0].model}"
    if then not in bases:
        return f"{' and '.join(then.changes_in(bases[0]))} changed since run {run.id}"
    if paths := changed_code(context, gated[-1], run):
        return f"{listed(paths, 3)} changed since run {run.id}, which ran the team's own code"
    if options := changed_options(context, [each.suite for each in gated], run):
        return _not_had(run, options)
    return None


def _not_had(run: KeptRun, options: Sequence[str]) -> str:
    return f"run {run.id} is not known to have had today's {listed(options, 3)}"


def _rechecked(context: HistoryContext, gated: Sequence[Comparison], id: str | None) -> Rechecked:
    own, runner = gated[-1], context.runner
    log, written = RunLog(context, own.scope, own.suite.name), own.scope.experiments
    if not id and (checked := _checked_again(context, log, gated)):
        return checked
    # An experiment that lost its gate in the working tree is still run as it is written there.
    ungated = [s for s in written.values() if s.name == log.name and not s.is_gated]
    bases = [basis_of(suite) for suite in (own.suite, *ungated)]
    run = log.with_basis(log.run(id)) if id else _last(context, log, gated, bases)
    items: tuple[CaseReport, ...] = ()
    if why := why_outdated(context, gated, run, bases) if run else "it has no run in this scope":
        gates = [gate for each in gated for gate in left_open(each, why)]
    else:
        assert run
        if addresses := changed_addresses(context, own.suite, run):
            runner.note(Note("notice", _not_had(run, addresses)))
        for note in (each for each in run.notes if each.level in ("undecided", "invalid")):
            runner.note(Note("undecided", f"in run {run.id}, {note.message}", note.hint))
        results, base = log.results(run), context.commits.base.sha
        gates = [gate for each in gated for gate in rejudged(each, run, results, runner, base)]
        named = {name for gate in gates if gate.passed is False for name in gate.failed_items}
        items = tuple(as_reported(i) for i in (*results.items, *results.merged) if i.name in named)
    if run:
        is_open = any(gate.passed is None for gate in gates)
        hint = f"`dna-ci eval gate {log.name}` draws the samples that it needs" if is_open else None
        runner.note(Note("info", f"This read {about(run)}, and called nothing.", hint))
    report = SuiteReport(own.scope.name, own.scope.folder, log.name, items)
    return Rechecked(tuple(gates), (run,) if run else (), (report,))


def _checked_again(
    context: HistoryContext, log: RunLog, gated: Sequence[Comparison]
) -> Rechecked | None:
    """A run that left only its totals was free, and a new one says all that it could have."""
    last = next(iter(log.kept), None)
    if not last or last.has_items or not all(is_free(context, each) for each in gated):
        return None
    said = f"Only the totals of run {last.id} were kept, so today's items were checked again."
    context.runner.note(Note("notice", said))
    outcomes = run_all(context, gated, GATE)
    gates = tuple(gate for each in outcomes for gate in each.gates)
    return Rechecked(gates, (last,), tuple(each.report for each in outcomes if each.report))


def _last(
    context: HistoryContext, log: RunLog, gated: Sequence[Comparison], bases: Sequence[Basis]
) -> KeptRun | None:
    """The last run of this checkout, unless the ledger has a later one of today's files."""
    kept = next(iter(log.kept), None)
    later = [run for run in log.recorded[:1] if not kept or "" < kept.time <= run.time]
    recorded = next(map(log.with_basis, later), None)
    if not (kept and recorded) or why_outdated(context, gated, recorded, bases):
        return kept or recorded
    # Times are to the second, so in a tie the kept run may well be the later.
    is_of_other_files = kept.basis and kept.basis.model == bases[0].model and not kept.left_out
    is_later = recorded.time > kept.time or (is_of_other_files and kept.basis not in bases)
    return recorded if is_later else kept
