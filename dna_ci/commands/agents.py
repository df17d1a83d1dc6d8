"""Lists the agents, describes one, and sets its quality bar."""

from collections.abc import Iterator, Sequence

from dna_ci.commands import bars
from dna_ci.commands.audit import entries_of
from dna_ci.commands.editing import turn
from dna_ci.commands.experiment_edits import keys_of
from dna_ci.commands.history import HistoryContext
from dna_ci.comparison.gates import open_gate
from dna_ci.comparison.pairing import Comparison
from dna_ci.documents.rewriting import YamlFile
from dna_ci.documents.typed_json import redacted
from dna_ci.errors import BadField, DnaCiError
from dna_ci.files.edits import require_seen, save, stamp
from dna_ci.model.diagnostic import Diagnostic, did_you_mean
from dna_ci.model.suite import Suite
from dna_ci.release import evidence
from dna_ci.release.versions import Version
from dna_ci.report.dashboard.values import AgentDetail, AgentRow, BarChoice, Bars
from dna_ci.review.conduct import differences
from dna_ci.sources.gate_lint import lint_bar
from dna_ci.sources.project import Scope
from dna_ci.sources.validity import diagnose, require_read

_EARLIER = 50  # The publishes and refusals of an agent that are read.


def list_agents(
    context: HistoryContext, scopes: Sequence[Scope], only: str | None = None
) -> list[AgentRow]:
    """Lists a deleted agent too, while it is still published."""
    attempts, rows = evidence.attempts(entries_of(context)), []
    for scope in (each for each in scopes if each.runs_suites):
        prefix = evidence.published_key(scope, "")
        live = {key.removeprefix(prefix) for key in attempts if key.startswith(prefix)}
        for agent in sorted(name for name in {*scope.all_agents(), *live} if only in (None, name)):
            own = bars.working_version(context, scope, agent)
            state = evidence.state_of(scope, agent, attempts, own, _EARLIER)
            rows.append(
                AgentRow(scope.path, state, own.default.model if own and own.default else None)
            )
    require_read(scopes)
    return rows


def errors_of(scopes: Sequence[Scope]) -> tuple[Diagnostic, ...]:
    return tuple(found for found in diagnose(scopes) if found.severity == "error")


def describe(
    context: HistoryContext,
    scope: Scope,
    row: AgentRow,
    errors: tuple[Diagnostic, ...],
    earlier: str | None = None,
) -> AgentDetail:
    """Shows the working tree's version, or an `earlier` one, beside the live one."""
    agent, live = row.state.agent, None
    if row.state.live:
        live = _published(context, scope, agent, row.state.live.attempt.version)
    if earlier:
        shown: Version | None = _published(context, scope, agent, earlier)
    else:
        shown = bars.working_version(context, scope, agent)
    conducts = each.conducts if (each := shown or live) else ()
    changed = differences(live.conducts, conducts) if live and shown and live.id != shown.id else ()
    detail = AgentDetail(
        row,
        shown.id if shown else None,
        bool(earlier),
        conducts,
        tuple(changed),
        bars_of(context, scope, agent),
        errors,
        bool(context.workspace.repository),
    )
    return redacted(detail, context.redactor)


def bars_of(context: HistoryContext, scope: Scope, agent: str) -> Bars:
    suites = [*_on(scope, agent)]
    own = next((suite for suite in suites if suite.quality_bar), None)
    seen = stamp(scope.project.tree, *(suite.common.place.path for suite in suites))
    choices = tuple(_choice(scope, suite) for suite in suites)
    try:
        trusted = context.sides.merged(scope)
    except DnaCiError as error:  # The rest of the page needs no default branch.
        return Bars(choices, None, False, seen, error.message)
    if own and trusted and _is_untouched(own, scope, trusted):
        return Bars(choices, own.name, True, seen)
    merged = (
        next((each for each in _on(trusted, agent) if each.quality_bar), None) if trusted else None
    )
    is_same = own.has_criteria_of(merged) if own else not merged
    return Bars(choices, merged.name if merged else None, is_same, seen)


def set_bar(
    context: HistoryContext, at: Scope, agent: str, name: str | None, seen: str | None = None
) -> list[str]:
    """Makes an experiment the agent's one bar or, with None, leaves it none. Gives the paths."""
    with turn(context) as now:
        scope = now.head.scopes.get(at.id)
        if scope is None or agent not in scope.all_agents():
            raise evidence.unknown_agent(scope or at, agent)
        scope.refuse_if_broken()
        suites = {suite.name: suite for suite in _on(scope, agent)}
        if name is not None:
            _require_fit(scope, agent, name, suites)
        require_seen(now.head.tree, seen, *(suite.common.place.path for suite in suites.values()))
        texts: dict[str, str] = {}
        for suite in (each for each in suites.values() if each.quality_bar != (each.name == name)):
            path = suite.common.place.path
            file = YamlFile(path, texts.get(path) or now.head.tree.read(path).decode())
            key = (*keys_of(scope, file, suite.name), "quality_bar")
            texts[path] = (
                file.edited(removed=[key]) if suite.quality_bar else file.edited({key: True})
            )
        return save(now.workspace, texts)


def _is_untouched(bar: Suite, scope: Scope, trusted: Scope) -> bool:
    """Equal files spare reading every item of the default branch too."""
    paths = bar.common.place.path, *((bar.dataset.path, bar.dataset.file) if bar.dataset else ())
    return stamp(scope.project.tree, *paths) == stamp(trusted.project.tree, *paths)


def _require_fit(scope: Scope, agent: str, name: str, suites: dict[str, Suite]) -> None:
    if name not in scope.experiments:
        hint = did_you_mean(name, suites, "create it with `dna-ci experiment create`")
        raise BadField("experiment", f"{scope.path} has no experiment named {name!r}", hint)
    if name not in suites:
        hint = f"choose an experiment whose `agent` is {agent}"
        raise BadField("experiment", f"the experiment {name!r} does not test {agent!r}", hint)
    if not suites[name].gates:
        message = f"the experiment {name!r} has no gate, so it could refuse nothing"
        raise BadField("experiment", message, "give it a gate first")
    for fault in (*suites[name].errors, *lint_bar(suites[name]._replace(quality_bar=True))):
        raise BadField("experiment", f"{fault.path}:{fault.line}: {fault.message}", fault.hint)


def _on(scope: Scope, agent: str) -> Iterator[Suite]:
    return (suite for suite in scope.experiments.values() if suite.agent == agent)


def _choice(scope: Scope, suite: Suite) -> BarChoice:
    gates = tuple(open_gate(Comparison(scope, suite, (), suite), each) for each in suite.gates)
    return BarChoice(suite.name, suite.dataset_name, len(suite.cases), gates, suite.quality_bar)


def _published(context: HistoryContext, scope: Scope, agent: str, version: str) -> Version:
    entry = evidence.earlier_version(context.ledger, scope, agent, version)
    return bars.stored(context, scope, agent, entry)
