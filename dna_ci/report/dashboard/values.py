"""What the dashboard shows."""

from dataclasses import dataclass

from dna_ci.compare.history import AgentState, Logged, Run
from dna_ci.compare.report import Gate


@dataclass(frozen=True, slots=True)
class Waiting:
    """A draft in a dataset's review queue."""

    name: str
    input: str
    expected: str


@dataclass(frozen=True, slots=True)
class DatasetState:
    scope: str
    name: str
    path: str
    approved: int
    rejected: int
    drafts: tuple[Waiting, ...]


@dataclass(frozen=True, slots=True)
class Measured:
    logged: Logged
    gate: Gate


@dataclass(frozen=True, slots=True)
class GateState:
    gate: Gate  # As the working tree defines it, with no value.
    results: tuple[Measured, ...]  # Of recorded runs, publishes and refusals, oldest first.

    @property
    def missed(self) -> bool:
        """Whether the newest result that decided anything was a miss."""
        decided = [each.gate.passed for each in self.results if each.gate.passed is not None]
        return decided[-1:] == [False]


@dataclass(frozen=True, slots=True)
class ExperimentState:
    scope: str
    name: str
    agent: str | None
    dataset: str
    quality_bar: bool
    gates: tuple[GateState, ...]


@dataclass(frozen=True, slots=True)
class RecordedRun:
    logged: Logged
    run: Run


@dataclass(frozen=True, slots=True)
class Board:
    commit: str | None
    errors: int  # In the documents. What they affect may be missing from the board.
    agents: tuple[AgentState, ...]
    experiments: tuple[ExperimentState, ...]
    datasets: tuple[DatasetState, ...]
    runs: tuple[RecordedRun, ...]  # These two are oldest first.
    log: tuple[Logged, ...]
