"""`check`: validate, run, compare with the base, and gather it all in one Report."""

from collections.abc import Sequence
from functools import partial

from dna_ci.commands.edited_code import with_code_checked
from dna_ci.commands.history import HistoryContext
from dna_ci.commands.recording import finish
from dna_ci.commands.reproduce import command_line
from dna_ci.comparison import (
    diagnostics,
    gate_edits,
    narrowing,
    own_model,
    shards,
    tenants,
    unchecked,
    weakening,
)
from dna_ci.comparison.baselines import ScopeChange
from dna_ci.comparison.outcome import Mode, Outcome
from dna_ci.comparison.pairing import Followed, follow, pair, require_chosen, unread_gates
from dna_ci.comparison.report import Report
from dna_ci.comparison.settle import settle
from dna_ci.errors import DnaCiError
from dna_ci.model import chosen_cases
from dna_ci.model.diagnostic import Broken, note_of
from dna_ci.model.settings import Settings
from dna_ci.review.coverage import survey
from dna_ci.review.explain import explain
from dna_ci.review.shifts import with_shifts
from dna_ci.run.runner import Runner
from dna_ci.sources.sides import Sides
from dna_ci.tables import load

_NO_SUCH_CASE = (
    "case, or approved item of a gated experiment,",
    "for an item of another experiment, use `dna-ci experiment run NAME --case ITEM`",
)


def check(context: HistoryContext, *, coverage: bool = False) -> Report:
    """A step that fails becomes a note in the report, which keeps what was found before it."""
    settings, runner = context.settings, context.runner
    report = Report(fail_on=settings.fail_on, reproduce=command_line(settings))
    report = report._replace(only_cases=tuple(dict.fromkeys(settings.cases)))
    try:
        report = _with_commits(report, context)
        changes = [ScopeChange(scope, context.sides) for scope in context.scopes]
        report = _validated(report, changes)
        report, read = unchecked.without_unread(report, changes)
        report = _compared(report, read, context) if read else report
        if coverage:
            ready = [change.head for change in read if not change.head.unavailable()]
            report = report._replace(coverage=survey(ready, runner).prompts if ready else ())
    except DnaCiError as error:
        report = report.noted(note_of(error))
    report = report._replace(usage=runner.usage).noted(*runner.notes)
    report = narrowing.narrowed_report(report) if settings.cases else report
    return _placed(finish(report, context), context)


def _compared(report: Report, changes: Sequence[ScopeChange], context: HistoryContext) -> Report:
    """Pairs each suite and gate with its baseline, settles them, and explains what changed."""
    settings, runner, sides = context.settings, context.runner, context.sides
    scheduled = context.commits.scheduled
    running = [each for each in changes if each.head.runs_suites and not each.head.unavailable()]
    if some_unread := len(changes) < len(context.scopes):
        settings = settings._replace(scopes=tuple(change.head.name for change in changes))
    if whole := not (some_unread or any(change.head.unavailable() for change in changes)):
        require_chosen(running, settings)
    followed = [each for each in follow(sides) if each.origin.runs_suites]
    is_mine = settings.shard and partial(shards.is_mine, settings.shard)
    if settings.live.target_paths:
        runner.untouched = load(__package__, "app_history.untouched_apps")(context)

    suites, gated = pair(running, followed, settings, runner, context.last_run, scheduled)
    due = [] if settings.suites else gated
    compared = [] if settings.baseline == "none" else [*suites, *due]
    more = list(tenants.of_changes(compared, running, runner))
    if names := settings.cases:
        if whole:
            chosen_cases.require_named((e.suite for e in (*suites, *due)), names, *_NO_SUCH_CASE)
        gated = []
        suites, due, more = (narrowing.narrowed(each, names) for each in (suites, due, more))
    report, (suites, due, more) = with_code_checked(report, context, suites, due, more)
    gated, chosen = due or gated, [each for each in (*suites, *due, *more) if each.affected]
    mode = Mode(
        record=settings.record,
        everything=settings.record or scheduled or bool(settings.cases),
        fresh=scheduled,
        weakening_blocks="weakened" in settings.fail_on,
        is_mine=is_mine,
        admit=context.admit,
        suspects=lambda: context.suspects,
    )
    unchecked.require_whole(chosen, runner, mode.everything)
    outcomes, items = settle(chosen, runner, mode)

    report = _with_outcomes(report, outcomes)._replace(weakened=(*report.weakened, *items))
    unusable = diagnostics.unusable(changes, runner.scorer)
    report = report._replace(diagnostics=(*unusable, *report.diagnostics))
    report = _with_weakened(report, running, followed, sides, settings, runner, whole)
    for change in changes:
        report = report.noted(*change.notes, *gate_edits.notes(change.base, change.head))
        report = report.noted(*unchecked.gates_not_run(change, followed))
        report = report.noted(*map(note_of, unread_gates(change.head, sides)))
    report = report.noted(
        *unchecked.gates_left_out(
            [*gated, *(each for each in more if each.suite.gates)], narrowed=bool(settings.suites)
        )
    )
    report = report.noted(*own_model.notes(e.pairs for e in chosen), *tenants.notes(chosen))
    told = [each.comparison for each in outcomes if _is_told(each, "change")]
    return explain(report, sides, settings.scopes, runner, told)


def _with_commits(report: Report, context: HistoryContext) -> Report:
    (head, base, trusted, notes, *_), event = context.commits, context.event
    name, pull = (event.name, event.pull_number) if event else (None, None)
    return report._replace(
        head=head, base=base, trusted=trusted, event=name, pull_request=pull, notes=notes
    )


def _validated(report: Report, changes: Sequence[ScopeChange]) -> Report:
    """Validates even a scope that cannot run: an override lifts undecided, but never invalid."""
    scopes = tuple(change.head.name for change in changes)
    report = report._replace(scopes=scopes, diagnostics=diagnostics.compared(changes))
    return report.noted(*(note_of(why) for each in changes if (why := each.head.unavailable())))


def _with_outcomes(report: Report, outcomes: Sequence[Outcome]) -> Report:
    # An experiment's own errors are among the diagnostics already.
    stops = [each.stop for each in outcomes if each.stop and not each.comparison.suite.errors]
    errors = dict.fromkeys(stop.errors[0] for stop in stops if isinstance(stop, Broken))
    return report._replace(
        diagnostics=(*report.diagnostics, *errors),
        suites=tuple(each.report for each in outcomes if each.report and _is_told(each, "change")),
        experiments=tuple(e.report for e in outcomes if e.report and _is_told(e, "trusted")),
        gates=tuple(gate for each in outcomes for gate in each.gates),
    ).noted(*(note_of(stop) for stop in stops if not isinstance(stop, Broken)))


def _is_told(outcome: Outcome, criteria_from: str) -> bool:
    """Whether it is a suite's, or an experiment's. A tenant's counts only if something broke."""
    comparison, report = outcome.comparison, outcome.report
    has_news = report is not None and bool(report.cases or report.drop or not comparison.tenant)
    return has_news and comparison.suite.criteria_from == criteria_from


def _with_weakened(
    report: Report,
    changes: Sequence[ScopeChange],
    followed: Sequence[Followed],
    sides: Sides,
    settings: Settings,
    runner: Runner,
    whole: bool,
) -> Report:
    """Adds what the change removed or loosened, and says so if that leaves nothing to check."""
    suites, named = settings.suites, settings.scopes
    old = (s for s in sides.base.scopes.values() if s.runs_suites) if sides.base else ()
    gone = [s for s in old if (not named or s.name in named) and not sides.head.counterpart(s)]
    found = [*weakening.weakened(changes, gone, report.suites, settings, runner)]
    found += report.weakened
    found += (weak for each in changes for weak in gate_edits.loosened(each.base, each.head))
    found += (weak for each in changes for weak in tenants.newly_skipped(each))
    found += gate_edits.removed_gates(followed, sides, named)
    empty = unchecked.emptied(changes, gone, suites)
    notes = empty or unchecked.nothing_loaded(report, changes, suites, whole=whole)
    return report._replace(weakened=tuple(dict.fromkeys(found))).noted(*notes)


def _placed(report: Report, context: HistoryContext) -> Report:
    """Adds what a forge needs to show the test merge's lines on the head."""
    merge = report.pull_request and context.commits.test_merge
    if not (merge and context.workspace.repository):
        return report
    return with_shifts(report, context.head.tree, context.workspace.repository, merge)
