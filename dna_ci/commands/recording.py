"""How `check` and `merge` end: with the ledger, and with an override if there is one."""

from collections.abc import Callable, Iterator, Sequence

from dna_ci.commands.history import HistoryContext
from dna_ci.comparison import shards
from dna_ci.comparison.exit_code import exit_before_override
from dna_ci.comparison.report import Report
from dna_ci.errors import DnaCiError, Exit
from dna_ci.model.case import PromptId, PromptRef
from dna_ci.model.diagnostic import Note, note_of
from dna_ci.model.prompt import Prompt
from dna_ci.release import runs
from dna_ci.release.overrides import OverrideSearch
from dna_ci.sources.project import Project, Scope, ScopeId
from dna_ci.tables import load

_SHARD = "it is one shard, and `merge --record` adds the whole run"


def finish(report: Report, context: HistoryContext) -> Report:
    """Marks a shard, notes drift, records the run and applies an override, as called for."""
    settings = context.settings
    if settings.shard:
        report = _attempt(
            report, lambda: shards.marked(report, context.scopes, settings, context.runner.apps)
        )
    if report.suites and context.commits.scheduled and context.workspace.repository:
        report = _attempt(report, lambda: report.noted(*runs.drift(report, context.ledger)))
    if settings.record and report.scopes:
        report = _attempt(report, lambda: _recorded(report, context))
    return _attempt(report, lambda: _overridden(report, context))


def merge(reports: Sequence[Report], context: HistoryContext) -> Report:
    """Joins the legs of a matrix into one report. It calls no model."""
    event = context.event
    commits = (event.head_sha, event.sha) if event and event.head_sha else ()
    report, faults = shards.merge(reports, commits)
    if faults:
        return report
    if context.settings.record:
        # The legs' note shows that they ran all that `--record` asks for.
        notes = tuple(note for note in report.notes if note != _not_recorded(_SHARD))
        ran_all, report = notes != report.notes, report._replace(notes=notes)
        if not ran_all:
            why = "its shards did not run with --record on the default branch"
            report = report.noted(_not_recorded(why))
        elif report.head.sha != context.commit:
            message = "the run was not recorded: its commit is not the one that is checked out"
            hint = "check out the shards' commit before `merge`"
            report = report.noted(Note("undecided", message, hint))
        else:
            report = _recorded(report, context)
    # Asked of the forge again: a file cannot vouch for an override, and no leg saw a drop.
    return _overridden(report, context)


def _attempt(report: Report, step: Callable[[], Report]) -> Report:
    try:
        return step()
    except DnaCiError as error:
        return report.noted(note_of(error))


def _overridden(report: Report, context: HistoryContext) -> Report:
    """Adds the override that lifts a block, or the reason that none does."""
    liftable = exit_before_override(report) not in (Exit.PASS, Exit.INVALID)
    event, forge = liftable and context.event, liftable and context.forge
    if not (event and forge and forge.repository):
        return report
    repository = context.workspace.repository
    search = OverrideSearch(report, forge, lambda: context.ledger, lambda: context.sides)
    return search.applied(event, repository.objects if repository else None)


def _recorded(report: Report, context: HistoryContext) -> Report:
    """Adds the run to the ledger if it belongs there, and a note on whether it did."""
    if obstacle := _obstacle(report, context):
        return report.noted(_not_recorded(obstacle))
    try:
        is_live = report.usage.calls or report.usage.cached or context.settings.live.checks
        options = load(__package__, "run_options.option_hashes")(context) if is_live else ()
        scheduled = context.commits.scheduled
        draft = runs.run_draft(report, context.ledger, context.actor, scheduled, options)
        if unlike := [*_unlike_commit(report, context)]:
            draft = draft._replace(data={**draft.data, runs.UNLIKE: unlike})
        [entry] = context.ledger.append(draft)
    except DnaCiError as error:
        message = f"the run was not recorded: {error.message}"
        return report.noted(Note("undecided", message, error.hint))
    return report.noted(Note("info", f"Recorded as entry {entry.number} of the ledger."))


def _unlike_commit(report: Report, context: HistoryContext) -> Iterator[str]:
    """The experiments whose scores are not those of the commit's files as they are written."""
    for done in (each for each in report.experiments if not each.tenant):
        id = ScopeId(done.base_dir, done.scope)
        projects = (context.head, context.at(context.commit))
        scopes = (project.scopes.get(id) if project else None for project in projects)
        now, committed = (scope.experiments.get(done.suite) if scope else None for scope in scopes)
        # An item that ran on its agent's new model, and not on the pinned one, has no values.
        has_none = (item.for_record and not item.for_record.values for item in done.cases)
        if not (now.has_criteria_of(committed) if now else not committed) or any(has_none):
            yield runs.experiment_key(id, done.suite)


def _not_recorded(why: str) -> Note:
    return Note("info", f"The run was not recorded: {why}.")


def _obstacle(report: Report, context: HistoryContext) -> str | None:
    repository = context.workspace.repository
    if not (repository and context.commits.on_default_branch):
        return "--record applies only on the default branch"
    if report.shard or context.settings.live.dry_run:
        return "it is a dry run" if context.settings.live.dry_run else _SHARD
    if exit_before_override(report) == Exit.INVALID:
        return "its documents are invalid"
    if not context.event and _agents(context.at(context.commit)) != _agents(context.head):
        return "a prompt, a model or a tool has uncommitted changes"
    later = runs.is_superseded(report, context.ledger, repository.objects)
    return "a later commit is recorded already" if later else None


def _agents(project: Project | None) -> object:
    def whole(scope: Scope, key: PromptId, prompt: Prompt) -> object:
        own = scope.equipment(PromptRef(tenant=key.tenant), None if key.is_file else key.name)
        return prompt, own.model, own.tooling

    scopes = project.scopes.values() if project else ()
    return {
        (s.id, key): whole(s, key, prompt) for s in scopes for key, prompt in s.prompts().items()
    }
