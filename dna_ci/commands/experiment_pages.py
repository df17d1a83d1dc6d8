"""Gathers the pages of the Experiments area, for the server and for the static site."""

import json
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from itertools import islice

from dna_ci.commands import recorded_runs
from dna_ci.commands.audit import entries_of
from dna_ci.commands.estimates import estimate
from dna_ci.commands.experiment_list import list_experiments, listed, unloaded
from dna_ci.commands.experiment_runs import RunLog, compare_runs
from dna_ci.commands.history import HistoryContext
from dna_ci.comparison.history import RunRecord
from dna_ci.comparison.kept import KeptItem, KeptRun
from dna_ci.documents.yaml_text import flow
from dna_ci.errors import DnaCiError
from dna_ci.files.edits import stamp
from dna_ci.ledger.entry import Entry
from dna_ci.ledger.typed import logged, typed
from dna_ci.model.case import Check
from dna_ci.report.dashboard import experiment_runs, experiments
from dna_ci.report.dashboard.experiment_runs import Browsing, Opener
from dna_ci.report.dashboard.experiments import Choices, Setup
from dna_ci.report.dashboard.frame import Page
from dna_ci.sources.project import Scope
from dna_ci.sources.suite_file.scope import SuiteScope
from dna_ci.wording import count, qualified

_RECORDED_LISTED = 10
_RUNS_WRITTEN = 3  # Of each experiment, in the static site.


def index_page(context: HistoryContext, search: str = "", number: int = 1) -> Page:
    recorded = [*map(logged, islice(recorded_checks(context), _RECORDED_LISTED))]
    return experiments.experiments_page([*list_experiments(context)], recorded, search, number)


def new_page(context: HistoryContext, scope_path: str, agent: str, dataset: str) -> Page:
    """An agent's option names its scope too. The three arguments say what is chosen at first."""
    scopes = context.running_scopes
    agents = {
        (s.path, a): qualified(s.name, a) if scopes[1:] else a for s in scopes for a in s.agents()
    }
    sets = {(s.path, name): each for s in scopes for name, each in s.datasets.items()}
    owner = next((d.agent for (_, name), d in sets.items() if name == dataset), None)
    near = [key for key in agents if scope_path in ("", key[0])]
    chosen = next((key for key in near if key[1] == (agent or owner)), next(iter(near), None))
    own = (name for (path, name), each in sets.items() if (path, each.agent) == chosen)
    labels = {n: f"{n} ({count(len(d.having('approved')), 'item')})" for (_, n), d in sets.items()}
    choices = Choices(
        [(json.dumps(key), label) for key, label in agents.items()],
        [*labels.items()],
        any(isinstance(scope, SuiteScope) for scope in scopes),
        json.dumps(chosen),
        dataset or next(own, ""),
    )
    return experiments.new_page(choices)


def experiment_page(context: HistoryContext, scope: Scope, name: str) -> Page | None:
    """None for an experiment that the scope does not have."""
    if errors := scope.invalid("Experiment").get(name):
        return experiments.experiment_page(Setup(unloaded(scope, name, errors)))
    if not (suite := scope.experiments.get(name)):
        return None
    own = listed(context, scope, suite)
    setup = Setup(
        own,
        [(check.label, _settings(check)) for check in suite.common.checks],
        None if own.errors else estimate(context, suite),
        suite.dataset_name in scope.datasets,
        suite.target.type == "llm" and context.runner.can_replay(suite.target),
        stamp(context.head.tree, own.path),
        isinstance(scope, SuiteScope) and not suite.is_gated,
    )
    return experiments.experiment_page(setup)


def run_page(context: HistoryContext, scope: Scope, name: str, id: str, asked: Browsing) -> Page:
    log = RunLog(context, scope, name)
    run = log.run(id)
    earlier = [r for r in log.kept if not run.is_recorded and int(r.id) < int(run.id)]
    rows = () if run.unfinished else log.rows(run, asked.search)
    return experiment_runs.run_page(scope.path, name, run, rows, _opener(log), asked, earlier)


def compare_page(
    context: HistoryContext, scope: Scope, name: str, ids: Sequence[str], asked: Browsing
) -> Page:
    log, found = RunLog(context, scope, name), None
    pair = compare_runs(log, ids)
    if asked.search:
        found = {
            row.name for run in (pair.first, pair.second) for row in log.rows(run, asked.search)
        }
    choices = {r.id: r for r in (*log.runs, pair.first, pair.second) if r.is_comparable}.values()
    return experiment_runs.compare_page(
        scope.path, name, pair, found, _opener(log), asked, [*choices]
    )


def recorded_checks(context: HistoryContext) -> Iterator[Entry]:
    """Newest first. The History area tells of a ledger that cannot be read."""
    entries: list[Entry] = []
    with suppress(DnaCiError):
        entries = entries_of(context)
    return (entry for entry in reversed(entries) if entry.action == "run")


def recorded_page(context: HistoryContext, entry: Entry, number: int = 1) -> Page:
    failures = [*recorded_runs.failures(context, entry)]
    return experiment_runs.recorded_page(logged(entry), typed(RunRecord, entry), failures, number)


def static_pages(context: HistoryContext) -> Iterator[Page]:
    yield index_page(context)
    for own in list_experiments(context):
        [scope] = [each for each in context.scopes_at(own.scope_path) if each.name == own.scope]
        yield from filter(None, [experiment_page(context, scope, own.name)])
        for run in own.runs[:_RUNS_WRITTEN]:
            with suppress(DnaCiError):
                yield run_page(context, scope, own.name, run.id, Browsing())
        with suppress(DnaCiError):
            yield compare_page(context, scope, own.name, (), Browsing())
    for entry in islice(recorded_checks(context), _RECORDED_LISTED):
        yield recorded_page(context, entry)


def _opener(log: RunLog) -> Opener:
    def opened(run: KeptRun, names: Collection[str]) -> Sequence[KeptItem]:
        return log.results(run, names).items

    return opened


def _settings(check: Check) -> str:
    shown = {k: v for k, v in check.written.items() if k != "label" and v != check.label}
    return flow(shown)[1:-1]
