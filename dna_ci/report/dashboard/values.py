"""What the dashboard shows."""

from typing import NamedTuple

from dna_ci.comparison.history import (
    AgentState,
    Attempt,
    Logged,
    Publication,
    RunRecord,
    ScoredItem,
)
from dna_ci.comparison.report import Gate, SuiteReport
from dna_ci.model.diagnostic import Diagnostic, Note
from dna_ci.model.sample import Usage
from dna_ci.review.conduct import Conduct, Difference


class DatasetState(NamedTuple):
    at: str  # The path of its scope.
    scope: str
    name: str
    approved: int
    rejected: int
    drafts: int


class Measurement(NamedTuple):
    logged: Logged
    gate: Gate


class GateState(NamedTuple):
    gate: Gate  # As the working tree defines it, with no value.
    results: tuple[Measurement, ...]  # Of recorded runs, publishes and refusals, oldest first.

    @property
    def missed(self) -> bool:
        """Whether the newest result that decided anything was a miss."""
        decided = [each.gate.passed for each in self.results if each.gate.passed is not None]
        return decided[-1:] == [False]


class ExperimentState(NamedTuple):
    at: str
    scope: str
    name: str
    agent: str | None
    dataset: str
    quality_bar: bool
    gates: tuple[GateState, ...]


class RecordedRun(NamedTuple):
    logged: Logged
    run: RunRecord


class Trends(NamedTuple):
    runs: tuple[RecordedRun, ...]  # The latest, oldest first.
    experiments: tuple[ExperimentState, ...]


class AgentRow(NamedTuple):
    at: str  # The path of its scope.
    state: AgentState
    model: str | None  # In the working tree.


class Board(NamedTuple):
    commit: str | None
    errors: tuple[Diagnostic, ...]  # What they affect may be missing from the board.
    agents: tuple[AgentRow, ...]
    datasets: tuple[DatasetState, ...]
    trends: Trends
    latest: tuple[Logged, ...]  # Newest first.
    entries: int


class BarChoice(NamedTuple):
    """An experiment on an agent. Only one with gates can be its bar."""

    name: str
    dataset: str
    items: int
    gates: tuple[Gate, ...]
    is_bar: bool


class Bars(NamedTuple):
    choices: tuple[BarChoice, ...]
    merged: str | None  # The bar that the default branch has.
    is_merged: bool  # The default branch has the working tree's bar, or its lack of one.
    seen: str  # The stamp of the choices' files.
    fault: str | None = None  # Why the default branch cannot be read.

    @property
    def own(self) -> BarChoice | None:
        return next((each for each in self.choices if each.is_bar), None)


class AgentDetail(NamedTuple):
    row: AgentRow
    version: str | None  # The one that is shown: the working tree's, or one to roll back to.
    is_earlier: bool
    conducts: tuple[Conduct, ...]
    differences: tuple[Difference, ...]  # From the live version.
    bars: Bars
    errors: tuple[Diagnostic, ...]  # They stop a publish.
    has_ledger: bool


class PublishResult(NamedTuple):
    """What came of one attempt to publish."""

    at: str
    agent: str
    attempt: Attempt
    experiments: tuple[SuiteReport | None, ...]  # One for each of its trials.
    notes: tuple[Note, ...]
    usage: Usage


class EntryDetail(NamedTuple):
    logged: Logged
    hash: str
    reason: str | None  # Given by someone who forced, or asked to.
    publication: Publication | None
    run: RunRecord | None
    gates: tuple[Gate, ...]
    items: tuple[ScoredItem, ...]  # Of the bar, failures first.
