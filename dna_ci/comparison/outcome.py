"""How a run samples, and what comes of each comparison."""

from collections.abc import Callable, Collection, Sequence
from typing import Literal, NamedTuple

from dna_ci.comparison.metrics import Sampled
from dna_ci.comparison.pairing import Comparison
from dna_ci.comparison.report import Gate, SuiteReport
from dna_ci.errors import DnaCiError
from dna_ci.model.dataset import Dataset


class Mode(NamedTuple):
    # "check" asks what a change did, "gate" whether a bar is met, and "scores" decides nothing.
    purpose: Literal["check", "gate", "scores"] = "check"
    record: bool = False
    everything: bool = False  # It runs even the live cases that the change cannot affect.
    fresh: bool = False  # It bypasses the cache.
    thorough: bool = False  # It samples every gate to the cap.
    leaks_can_be_old: bool = True  # One that the base has too does not block.
    shows_passes: bool = True  # Otherwise no reader needs the report of an item that passed.
    weakening_blocks: bool = False
    is_mine: Callable[[str], bool] | None = None  # For one leg of a matrix.
    admit: Callable[[Comparison], None] | None = None  # Raises if a test user may not be used.
    suspects: Callable[[], Collection[str]] = tuple  # The marks of what an earlier run found.


class Outcome(NamedTuple):
    """What came of one comparison."""

    comparison: Comparison
    report: SuiteReport | None = None  # How each case or item changed.
    items: Sequence[Sampled] = ()
    gates: tuple[Gate, ...] = ()
    stop: DnaCiError | None = None  # Why an experiment did not run.
    rounds: int = 0  # The samples of each item that its gates were measured on.

    @property
    def dataset(self) -> Dataset:
        assert self.comparison.suite.dataset, "an experiment with no dataset does not run"
        return self.comparison.suite.dataset
