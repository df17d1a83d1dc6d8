"""Gathers the dashboard from the working tree and the ledger. It runs nothing."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence

from dna_ci.commands.bars import working_version
from dna_ci.commands.history import HistoryContext
from dna_ci.comparison.gates import open_gate
from dna_ci.comparison.history import AgentState, Gated, RunRecord
from dna_ci.comparison.pairing import Comparison
from dna_ci.comparison.report import Gate
from dna_ci.documents.typed_json import redacted
from dna_ci.files.changes import edited
from dna_ci.ledger.entry import Entry
from dna_ci.ledger.typed import logged, typed
from dna_ci.model.dataset import Item
from dna_ci.release import evidence
from dna_ci.report.dashboard.frame import Page
from dna_ci.report.dashboard.pages import audit_page, overview_page, trends_page
from dna_ci.report.dashboard.site import site
from dna_ci.report.dashboard.values import (
    Board,
    DatasetState,
    ExperimentState,
    GateState,
    Measured,
    RecordedRun,
    Waiting,
)
from dna_ci.sources.project import Scope, diagnose, require_read
from dna_ci.tables import load

Measurements = Mapping[tuple[object, ...], Sequence[Measured]]


# What the static site holds: functions of this package that each give the pages of an area.
STATIC = [
    "dashboard.own_pages",
]


def static_site(context: HistoryContext) -> dict[str, str]:
    """The text of each file, by its name."""
    pages = [page for entry in STATIC for page in load(__package__, entry)(context)]
    return site(pages, context.redactor)


def own_pages(context: HistoryContext) -> Iterator[Page]:
    board = gather(context)
    yield from (overview_page(board), trends_page(board), audit_page(board.log))


def uncommitted(context: HistoryContext, written: Collection[str]) -> list[str]:
    """The changed files that belong to a scope, or are among those that were `written`."""
    if not (repository := context.workspace.repository):
        return sorted(written)
    scopes = context.scopes
    is_ours = (p for p in edited(repository) if p in written or any(s.holds(p) for s in scopes))
    return sorted(is_ours)


def gather(context: HistoryContext) -> Board:
    named, scopes = context.settings.scopes, [each for each in context.scopes if each.runs_suites]
    every = context.ledger.entries() if context.workspace.repository else []
    entries = [entry for entry in every if not named or entry.scope in (None, *named)]
    runs = [_run(entry, named) for entry in entries if entry.action == "run"]
    published = evidence.publishes(entries)
    agents = [state for scope in scopes for state in _agents(context, scope, published)]
    results = _results(entries, {id.folder for id in context.head.scopes})
    require_read(scopes)
    board = Board(
        context.commit,
        sum(found.severity == "error" for found in diagnose(scopes)),
        tuple(agents),
        tuple(state for scope in scopes for state in _experiments(scope, results)),
        tuple(state for scope in scopes for state in _datasets(scope)),
        tuple(runs),
        tuple(map(logged, entries)),
    )
    return redacted(board, context.redactor) if context.redactor else board


def _run(entry: Entry, named: Sequence[str]) -> RecordedRun:
    run = typed(RunRecord, entry)
    suites = tuple(suite for suite in run.suites if not named or suite.scope in named)
    return RecordedRun(logged(entry), run._replace(suites=suites))


def _agents(
    context: HistoryContext, scope: Scope, published: Mapping[str, list[Entry]]
) -> Iterator[AgentState]:
    """Lists the agents, also a deleted one that is still published."""
    prefix = evidence.published_key(scope, "")
    live = {key.removeprefix(prefix) for key in published if key.startswith(prefix)}
    for agent in sorted({*scope.all_agents(), *live}):
        entries = published.get(prefix + agent, [])
        own = working_version(context, scope, agent)
        yield evidence.state_of(scope, agent, entries, own)


def _results(entries: Sequence[Entry], folders: Collection[str]) -> Measurements:
    results = defaultdict[tuple[object, ...], list[Measured]](list)
    for entry in entries:
        stored = typed(Gated, entry)
        # Of an experiment that ran under two definitions, the one that did worse decided.
        for gate in sorted((*stored.gates, *stored.enforced_gates), key=_badness, reverse=True):
            folder = next((at for at in folders if gate.path.startswith(f"{at}/")), None)
            found = results[_identity(gate, folder)]
            if not found or found[-1].logged.number != entry.number:
                found.append(Measured(logged(entry), gate))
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
            scope.name, name, each.agent, each.dataset_name, each.quality_bar, states
        )


def _state(gate: Gate, folder: str, results: Measurements) -> GateState:
    """Measurements from a folder that is gone count too, so that a move keeps the trend."""
    found = (each for at in (folder, None) for each in results.get(_identity(gate, at), ()))
    return GateState(gate, tuple(sorted(found, key=lambda each: each.logged.number)))


def _datasets(scope: Scope) -> Iterator[DatasetState]:
    for name, dataset in scope.datasets.items():
        approved, rejected = (len(dataset.having(status)) for status in ("approved", "rejected"))
        drafts = tuple(map(_waiting, dataset.having("draft")))
        path = dataset.file or dataset.path
        yield DatasetState(scope.name, name, path, approved, rejected, drafts)


def _waiting(item: Item) -> Waiting:
    asked = item.values.get("input", "")
    turns = [asked] if isinstance(asked, str) else [turn.get("content") for turn in asked]
    answers = item.values.get("expected", [])
    expected = [answers] if isinstance(answers, str) else [*answers]
    expected += item.values.get("expected_facts", ())
    return Waiting(item.name, " / ".join(map(str, turns)), "; ".join(map(str, expected)))
