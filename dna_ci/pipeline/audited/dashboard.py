"""Gathers the dashboard from the working tree and the ledger. It runs nothing."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence

from dna_ci.compare.history import AgentState, Gated, RunRecord
from dna_ci.compare.report import Gate
from dna_ci.datasets.items import Item
from dna_ci.ledger.entry import Entry
from dna_ci.pipeline.audited import evidence
from dna_ci.pipeline.audited.history import head_commit, logged, typed
from dna_ci.pipeline.audited.versions import agent_names
from dna_ci.pipeline.context import Context
from dna_ci.pipeline.diagnose import diagnose_all, runs_suites
from dna_ci.pipeline.experiments.definitions import datasets_of, experiments_of
from dna_ci.pipeline.view import ScopeView
from dna_ci.report.dashboard.values import (
    Board,
    DatasetState,
    ExperimentState,
    GateState,
    Measured,
    RecordedRun,
    Waiting,
)
from dna_ci.verdict.experiment_run import open_gate

Results = Mapping[tuple[object, ...], Sequence[Measured]]


def gather(context: Context) -> Board:
    named = context.settings.scopes
    views = [view for view in context.head.select(named) if runs_suites(view)]
    every = context.ledger.entries() if context.workspace.repository else []
    entries = [entry for entry in every if not named or entry.scope in (None, *named)]
    runs = [_run(entry, named) for entry in entries if entry.action == "run"]
    published = evidence.publishes(entries)
    agents = [state for view in views for state in _agents(view, published)]
    results = _results(entries, {scope.base_dir for scope in context.head.scopes})
    return Board(
        head_commit(context),
        sum(found.severity == "error" for found in diagnose_all(views)),
        tuple(agents),
        tuple(state for view in views for state in _experiments(view, results)),
        tuple(state for view in views for state in _datasets(view)),
        tuple(runs),
        tuple(map(logged, entries)),
    )


def _run(entry: Entry, named: Sequence[str]) -> RecordedRun:
    run = typed(RunRecord, entry, entry.data)
    suites = tuple(suite for suite in run.suites if not named or suite.scope in named)
    return RecordedRun(logged(entry), run._replace(suites=suites))


def _agents(view: ScopeView, published: Mapping[str, list[Entry]]) -> Iterator[AgentState]:
    """An agent that was deleted stays live until something else is published."""
    prefix = evidence.live_key(view, "")
    live = {key.removeprefix(prefix) for key in published if key.startswith(prefix)}
    for agent in sorted({*agent_names(view), *live}):
        yield evidence.state_of(view, agent, published.get(prefix + agent, []))


def _results(entries: Sequence[Entry], folders: Collection[str]) -> Results:
    results = defaultdict[tuple[object, ...], list[Measured]](list)
    for entry in entries:
        stored = typed(Gated, entry, entry.data)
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
    return folder, gate.scope, gate.experiment, gate.metric, gate.evaluator


def _experiments(view: ScopeView, results: Results) -> Iterator[ExperimentState]:
    for name, each in experiments_of(view).items():
        gates = [open_gate(view.name, each, condition, "trusted") for condition in each.gate]
        states = tuple(_state(gate, view.base_dir, results) for gate in gates)
        yield ExperimentState(view.name, name, each.agent, each.dataset, each.quality_bar, states)


def _state(gate: Gate, folder: str, results: Results) -> GateState:
    """Results from a folder that is gone count too, so that a move keeps the trend."""
    found = (each for at in (folder, None) for each in results.get(_identity(gate, at), ()))
    return GateState(gate, tuple(sorted(found, key=lambda each: each.logged.number)))


def _datasets(view: ScopeView) -> Iterator[DatasetState]:
    for name, dataset in datasets_of(view).items():
        approved, rejected = (len(dataset.having(status)) for status in ("approved", "rejected"))
        drafts = tuple(map(_waiting, dataset.having("draft")))
        path = dataset.file or dataset.document.path
        yield DatasetState(view.name, name, path, approved, rejected, drafts)


def _waiting(item: Item) -> Waiting:
    asked = item.values.get("input", "")
    turns = [asked] if isinstance(asked, str) else [turn.get("content") for turn in asked]
    expected = filter(None, (item.values.get("expected"), *item.values.get("expected_facts", ())))
    return Waiting(item.name, " / ".join(map(str, turns)), "; ".join(map(str, expected)))
