"""Runs gates as the trusted commit defines them, and as the change does where that differs."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

from dna_ci.checks import needs_model
from dna_ci.compare.report import Gate, Report, Weakened
from dna_ci.errors import DnaCiError, Invalid, Undecided
from dna_ci.evals.scoring import BUILT_IN_TARGETS
from dna_ci.files.tree import join
from dna_ci.model.diagnostic import Diagnostic, Note
from dna_ci.pipeline.diagnose import runs_suites
from dna_ci.pipeline.experiments.definitions import (
    Broken,
    Definition,
    define,
    definitions,
    has_subject,
)
from dna_ci.pipeline.experiments.runs import Runner, request
from dna_ci.pipeline.gates.edits import edits
from dna_ci.pipeline.gates.losses import notes_on_lost_gates
from dna_ci.pipeline.gates.origins import Placement, placements
from dna_ci.pipeline.gates.repairs import run_trusted
from dna_ci.pipeline.unchecked import unread_datasets
from dna_ci.pipeline.validate import note_of
from dna_ci.pipeline.view import ScopeView
from dna_ci.run.fingerprint import request_fingerprint
from dna_ci.run.shards import is_mine
from dna_ci.sources.dna.experiments import Experiment
from dna_ci.verdict.experiment_run import ExperimentRun, open_gate

if TYPE_CHECKING:
    from dna_ci.pipeline.context import Context


@dataclass(frozen=True, slots=True)
class _Task:
    view: ScopeView
    definition: Definition
    placement: Placement | None  # None when the change defines it.


def run_gates(
    context: "Context",
    view: ScopeView,
    *,
    agent: str | None = None,
    name: str | None = None,
    bar_only: bool = False,
    fresh: bool = False,
) -> list[ExperimentRun]:
    """Every gated experiment of a scope that matches, affected or not. The trusted come first."""

    def wanted(experiment: Experiment) -> bool:
        matches = agent in (None, experiment.agent) and name in (None, experiment.name)
        return matches and (experiment.quality_bar or not bar_only)

    here = [
        placement
        for placement in placements(context.trusted, context.head)
        if placement.view and _place(placement.view) == _place(view)
    ]
    here = [placement for placement in here if wanted(placement.definition.experiment)]
    own = [definition for definition in _gated(view) if wanted(definition.experiment)]
    view.refuse_if_unread()
    for note in unread_datasets([view], context):
        raise Undecided(note.message, note.hint)
    _refuse_unreadable(context, view, name)
    for definition in own:
        if definition.errors:
            raise Broken(definition.errors)
    for placement in here:
        mended = any(each.experiment.name == placement.written.experiment.name for each in own)
        if placement.written.errors and not mended:
            error = Broken(placement.written.errors)
            raise Invalid(f"on the default branch, {error.message}", "mend it there first")
    runner = Runner(context, fresh=fresh)
    return [done[0] for task in _tasks(view, here, own) if (done := _run(context, runner, task))]


def add_gates(report: Report, context: "Context") -> Report:
    """For `check`: only the experiments that the change can affect are run."""
    settings, base = context.settings, context.base
    views = context.head.select(settings.scopes)
    placed = [p for p in placements(context.trusted, context.head) if runs_suites(p.written.view)]
    notes: list[Note] = []
    tasks: list[_Task] = []
    for view in views:
        here = [placement for placement in placed if placement.view is view]
        tasks += _tasks(view, here, _gated(view) if runs_suites(view) else [])
        before = base.counterpart(view) if base else None
        notes += [*edits(before, view), *_set_aside(here), *notes_on_lost_gates(before, view)]
    tasks = [task for task in tasks if is_mine(_shard_name(task), settings.live.shard)]
    affected = [task for task in tasks if _is_affected(context, task)]
    notes += _not_run(tasks, affected, narrowed=bool(settings.suites))
    gates, refusals, errors = _measure(context, [] if settings.suites else affected)
    return report._replace(
        diagnostics=(*report.diagnostics, *dict.fromkeys(errors)),
        gates=(*report.gates, *gates),
        weakened=(*report.weakened, *_removed(context, placed)),
        notes=(*report.notes, *dict.fromkeys([*refusals, *notes])),
    )


def _place(view: ScopeView) -> tuple[str, str]:
    return view.base_dir, view.name


def _shard_name(task: _Task) -> str:
    return f"{task.view.name}/{task.definition.experiment.name}"


def _label(task: _Task) -> str:
    view = task.view
    folder = "" if view.base_dir == ".dna" else view.base_dir
    return f"{task.definition.experiment.name} in {join(folder, view.name)}"


def _gated(view: ScopeView) -> list[Definition]:
    found = (
        each for each in definitions(view) if each.experiment.gate or each.experiment.quality_bar
    )
    return [each for each in found if has_subject(view, each.experiment.target)]


def _tasks(view: ScopeView, here: list[Placement], own: list[Definition]) -> list[_Task]:
    """A trusted definition that is broken gives way, or it would block its own repair."""
    tasks = [_Task(view, each.definition, each) for each in here if not each.written.errors]
    merged = {task.definition.experiment.name: task.definition for task in tasks}
    edited = (each for each in own if not each.same_as(merged.get(each.experiment.name)))
    return [*tasks, *(_Task(view, definition, None) for definition in edited)]


def _run(
    context: "Context", runner: Runner, task: _Task
) -> tuple[ExperimentRun, Definition] | None:
    """Runs a task. None when a trusted definition turns out broken and gives way to an edit."""
    if not task.placement:
        return runner.run(task.view, task.definition, "change"), task.definition
    try:
        return run_trusted(context, runner, task.view, task.placement)
    except Broken:
        edited = not task.definition.same_as(define(task.view, task.definition.experiment.name))
        if edited and _is_broken(runner, task.placement.written):
            return None
        raise


def _is_broken(runner: Runner, written: Definition) -> bool:
    """Tries the trusted prompt, since a change's own prompt could be what breaks a check."""
    try:
        runner.run(written.view, written, "trusted")
    except Broken:
        return True
    return False


def _refuse_unreadable(context: "Context", view: ScopeView, name: str | None) -> None:
    """An experiment that did not load may be the very gate that was asked for."""
    trusted = context.trusted.counterpart(view) if context.trusted else None
    here = view.base.rejected(view.name, "Experiment")
    there = trusted.base.rejected(trusted.name, "Experiment") if trusted else set()
    unmended = there - view.records("Experiment").keys()
    for lost, where in ((here, "the working tree"), (unmended, "the default branch")):
        for each in sorted(lost):
            if name in (None, each):
                message = f"the experiment {each!r} is invalid in {where}"
                raise Invalid(message, "run `dna-ci validate` there, and mend it")


def _is_affected(context: "Context", task: _Task) -> bool:
    before = _base_view(context, task)
    experiment = task.definition.experiment
    if before is None or context.settings.record or context.commits.scheduled:
        return True
    if _is_registered(context, experiment):
        return True
    here, there = (task.definition.same_as(define(v, experiment.name)) for v in (task.view, before))
    return (here and not there) or not _same_request(task, before)


def _base_view(context: "Context", task: _Task) -> ScopeView | None:
    """None also when a dependency of the base cannot be had, which must not block its repair."""
    before = context.base.counterpart(task.view) if context.base else None
    with suppress(Undecided):
        if before:
            request(before, _as_written(task))
        return before
    return None


def _as_written(task: _Task) -> Experiment:
    return (task.placement.written if task.placement else task.definition).experiment


def _same_request(task: _Task, before: ScopeView) -> bool:
    now, then = request(task.view, task.definition.experiment), request(before, _as_written(task))
    return request_fingerprint(now) == request_fingerprint(then)


def _is_registered(context: "Context", experiment: Experiment) -> bool:
    kind = experiment.target.get("type") or "prompt"
    return kind not in BUILT_IN_TARGETS or kind in context.settings.live.registered


def _measure(
    context: "Context", tasks: list[_Task]
) -> tuple[list[Gate], list[Note], list[Diagnostic]]:
    """The base runs last, so that a budget is spent first on what decides the verdict."""
    runner = Runner(context, fresh=context.commits.scheduled)
    outcomes: list[tuple[_Task, tuple[Gate, ...], Definition | None]] = []
    stops: list[DnaCiError] = []
    for task in tasks:
        try:
            if done := _run(context, runner, task):
                outcomes.append((task, done[0].gates, done[1]))
        except DnaCiError as error:
            outcomes.append((task, _stalled(task, error), None))
            if not task.definition.errors:
                stops.append(error)
    gates: list[Gate] = []
    for task, found, ran in outcomes:
        gates += _with_base_values(context, runner, task, ran, found) if ran else found
    notes = [note_of(error) for error in stops if not isinstance(error, Broken)]
    return gates, notes, [error.diagnostic for error in stops if isinstance(error, Broken)]


def _stalled(task: _Task, error: DnaCiError) -> tuple[Gate, ...]:
    experiment = task.definition.experiment
    return tuple(
        open_gate(
            task.view.name, experiment, each, "trusted" if task.placement else "change"
        )._replace(
            items=len(task.definition.items),
            reason=f"it was not run: {error.message}",
        )
        for each in experiment.gate
    )


def _with_base_values(
    context: "Context", runner: Runner, task: _Task, ran: Definition, gates: tuple[Gate, ...]
) -> tuple[Gate, ...]:
    """A registered target runs today's code, so it cannot say how the base did."""
    before = _base_view(context, task)
    if before is None or _is_registered(context, ran.experiment) or _same_request(task, before):
        return gates
    if all(gate.value is None for gate in gates) and not context.settings.live.dry_run:
        return gates
    if not _can_afford(context, ran):
        return gates
    if task.placement and task.placement.written is not task.definition:
        ran = task.placement.written  # The base knows the agent by its old name.
    try:
        run = runner.run(before, ran, "trusted")
    except Broken:
        return gates
    if any(result.unanswered or not result.reply for item in run.items for result in item.samples):
        return gates
    return tuple(
        now._replace(base_value=old.value) for now, old in zip(gates, run.gates, strict=True)
    )


def _can_afford(context: "Context", definition: Definition) -> bool:
    """The base's value only gives context, so it is not worth running out of budget for."""
    if not context.session_opened:
        return True
    options, used, experiment = context.settings.live, context.session.usage, definition.experiment
    each = 1 + sum(map(needs_model, experiment.evaluators.values()))
    calls = used.calls + len(definition.items) * experiment.repeat * each
    cheap = options.max_cost is None or 2 * (used.cost or 0) <= options.max_cost
    return cheap and calls <= options.max_calls


def _set_aside(here: list[Placement]) -> Iterator[Note]:
    """An old error does not block, but the reader should know of the gate that it switches off."""
    for written in (placement.written for placement in here if placement.written.errors):
        name, why = written.experiment.name, written.errors[0].message
        yield Note("notice", f"{name!r} cannot run as the default branch defines it: {why}")


def _not_run(tasks: list[_Task], affected: list[_Task], *, narrowed: bool) -> Iterator[Note]:
    every, run = set(map(_label, tasks)), set(map(_label, affected))
    if idle := ", ".join(sorted(every - run)):
        yield Note("info", f"not run, since this change cannot affect them: experiments {idle}")
    if narrowed and run:
        message = f"--suite leaves out the gated experiments {', '.join(sorted(run))}"
        yield Note("notice", message, "run `dna-ci check` without --suite to decide their gates")


def _removed(context: "Context", placed: list[Placement]) -> Iterator[Weakened]:
    """A gate that the default branch gained after the base is not one that this change removed."""
    for written in (placement.written for placement in placed if placement.view is None):
        experiment, origin = written.experiment, written.view
        before = context.base.counterpart(origin) if context.base else origin
        named = origin.name in (context.settings.scopes or [origin.name])
        if named and before and has_subject(before, experiment.target):
            document = experiment.document
            detail = f"{experiment.agent or experiment.target.get('path') or 'its agent'} is gone"
            place = document.path, document.line()
            yield Weakened(origin.name, experiment.name, "removed", detail, "experiment", *place)
