"""Gathers the dashboard from the working tree and the ledger. It runs nothing."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence

from dna_ci.commands.agents import describe, errors_of, list_agents
from dna_ci.commands.audit import entries_of, entry_detail, log_of
from dna_ci.commands.history import HistoryContext
from dna_ci.comparison.gates import open_gate
from dna_ci.comparison.history import Gated, RunRecord
from dna_ci.comparison.pairing import Comparison
from dna_ci.comparison.report import Gate
from dna_ci.documents.typed_json import redacted
from dna_ci.files.changes import edited
from dna_ci.files.tree import within
from dna_ci.ledger.entry import Entry
from dna_ci.ledger.typed import logged, typed
from dna_ci.report.dashboard.agents import agent_page, agents_page
from dna_ci.report.dashboard.audit import audit_page, entry_page
from dna_ci.report.dashboard.chart import POINTS
from dna_ci.report.dashboard.frame import Page
from dna_ci.report.dashboard.overview import overview_page
from dna_ci.report.dashboard.site import site
from dna_ci.report.dashboard.trends import trends_page
from dna_ci.report.dashboard.values import (
    Board,
    DatasetState,
    ExperimentState,
    GateState,
    Measurement,
    RecordedRun,
    Trends,
)
from dna_ci.sources.project import Scope
from dna_ci.sources.validity import require_read
from dna_ci.tables import load

Measurements = Mapping[tuple[object, ...], Sequence[Measurement]]

_LATEST = 8
_IDENTITY = ("path", "scope", "experiment", "metric", "evaluator", "tenant")


# What the static site holds: functions of this package that each give the pages of an area.
STATIC = [
    "dashboard.own_pages",
    "dataset_pages.static_pages",
    "experiment_pages.static_pages",
]


def static_site(context: HistoryContext) -> dict[str, str]:
    """The text of each file, by its name."""
    pages = [page for entry in STATIC for page in load(__package__, entry)(context)]
    return site(pages, context.redactor)


def own_pages(context: HistoryContext) -> Iterator[Page]:
    """Of the ledger's entries, those that are an agent's evidence get a page."""
    board = gather(context)
    yield from (overview_page(board), audit_page(log_of(context)), trends_page(board.trends))
    yield agents_page(board.agents)
    for scope in context.scopes:
        errors = errors_of([scope]) if board.errors else ()
        for row in list_agents(context, [scope]):
            yield agent_page(describe(context, scope, row, errors))
            for each in filter(None, (row.state.live, row.state.refused)):
                yield entry_page(entry_detail(context, each.logged.number))


def uncommitted(context: HistoryContext, written: Collection[str]) -> list[str]:
    """The changed files that belong to a scope, or are among those that were `written`."""
    if not (repository := context.workspace.repository):
        return sorted(written)
    changed, places = sorted(edited(repository)), {*written, *(s.path for s in context.scopes)}

    def is_ours(path: str) -> bool:
        return any(within(path, place) for place in places)

    if not all(map(is_ours, changed)):  # What else a scope draws on is known only by reading it.
        places.update(*(scope.draws_on() for scope in context.scopes))
    return [*filter(is_ours, changed)]


def gather(context: HistoryContext) -> Board:
    scopes, entries = context.running_scopes, entries_of(context)
    board = Board(
        context.commit,
        errors_of(scopes),
        tuple(list_agents(context, scopes)),
        tuple(state for scope in scopes for state in _datasets(scope)),
        trends_of(context),
        tuple(map(logged, reversed(entries[-_LATEST:]))),
        len(entries),
    )
    return redacted(board, context.redactor)


def trends_of(context: HistoryContext) -> Trends:
    scopes, entries = context.running_scopes, entries_of(context)
    runs = [entry for entry in entries if entry.action == "run"][-POINTS:]
    results = _results(_charted(entries), {id.folder for id in context.head.scopes})
    experiments = tuple(state for scope in scopes for state in _experiments(scope, results))
    require_read(scopes)
    return Trends(tuple(_run(entry, context.settings.scopes) for entry in runs), experiments)


def _run(entry: Entry, named: Sequence[str]) -> RecordedRun:
    run = typed(RunRecord, entry)
    suites = tuple(suite for suite in run.suites if not named or suite.scope in named)
    return RecordedRun(logged(entry), run._replace(suites=suites))


def _charted(entries: Sequence[Entry]) -> list[Entry]:
    """The entries that hold one of a gate's newest results. Decoding all would take seconds."""
    seen, found = Counter[str](), []
    for entry in reversed(entries):
        lists = (entry.data.get(key) for key in Gated._fields)
        gates = (gate for each in lists if isinstance(each, list) for gate in each)
        names = {str([*map(g.get, _IDENTITY)] if isinstance(g, dict) else g) for g in gates}
        if any(seen[name] < POINTS for name in names):
            seen.update(names)
            found.append(entry)
    return found[::-1]


def _results(entries: Sequence[Entry], folders: Collection[str]) -> Measurements:
    results = defaultdict[tuple[object, ...], list[Measurement]](list)
    for entry in entries:
        stored = typed(Gated, entry)
        # Of an experiment that ran under two definitions, the one that did worse decided.
        for gate in sorted((*stored.gates, *stored.enforced_gates), key=_badness, reverse=True):
            folder = next((at for at in folders if gate.path.startswith(f"{at}/")), None)
            found = results[_identity(gate, folder)]
            if not found or found[-1].logged.number != entry.number:
                found.append(Measurement(logged(entry), gate))
    return results


def _badness(gate: Gate) -> int:
    return (True, None, False).index(gate.passed)


def _identity(gate: Gate, folder: str | None) -> tuple[object, ...]:
    return folder, gate.scope, gate.experiment, gate.metric, gate.evaluator, gate.tenant


def _experiments(scope: Scope, results: Measurements) -> Iterator[ExperimentState]:
    for name, each in scope.experiments.items():
        gates = [
            open_gate(Comparison(scope, each, (), each), condition) for condition in each.gates
        ]
        states = tuple(_state(gate, scope.folder, results) for gate in gates)
        yield ExperimentState(
            scope.path, scope.name, name, each.agent, each.dataset_name, each.quality_bar, states
        )


def _state(gate: Gate, folder: str, results: Measurements) -> GateState:
    """Measurements from a folder that is gone count too, so that a move keeps the trend."""
    found = (each for at in (folder, None) for each in results.get(_identity(gate, at), ()))
    return GateState(gate, tuple(sorted(found, key=lambda each: each.logged.number)))


def _datasets(scope: Scope) -> Iterator[DatasetState]:
    for name, dataset in scope.datasets.items():
        sizes = (len(dataset.having(status)) for status in ("approved", "rejected", "draft"))
        yield DatasetState(scope.path, scope.name, name, *sizes)
