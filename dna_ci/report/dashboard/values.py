"""What the dashboard shows."""

from typing import NamedTuple

from dna_ci.comparison.history import AgentState, Logged, RunRecord
from dna_ci.comparison.report import Gate


class Waiting(NamedTuple):
    """A draft in a dataset's review queue."""

    name: str
    input: str
    expected: str


class DatasetState(NamedTuple):
    scope: str
    name: str
    path: str
    approved: int
    rejected: int
    drafts: tuple[Waiting, ...]


class Measured(NamedTuple):
    logged: Logged
    gate: Gate


class GateState(NamedTuple):
    gate: Gate  # As the working tree defines it, with no value.
    results: tuple[Measured, ...]  # Of recorded runs, publishes and refusals, oldest first.

    @property
    def missed(self) -> bool:
        """Whether the newest result that decided anything was a miss."""
        decided = [each.gate.passed for each in self.results if each.gate.passed is not None]
        return decided[-1:] == [False]


class ExperimentState(NamedTuple):
    scope: str
    name: str
    agent: str | None
    dataset: str
    quality_bar: bool
    gates: tuple[GateState, ...]


class RecordedRun(NamedTuple):
    logged: Logged
    run: RunRecord


class Board(NamedTuple):
    commit: str | None
    errors: int  # In the documents. What they affect may be missing from the board.
    agents: tuple[AgentState, ...]
    experiments: tuple[ExperimentState, ...]
    datasets: tuple[DatasetState, ...]
    runs: tuple[RecordedRun, ...]  # These two are oldest first.
    log: tuple[Logged, ...]
