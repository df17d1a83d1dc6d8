"""What can be said of an experiment without running it."""

from typing import NamedTuple

from dna_ci.comparison.kept import KeptRun
from dna_ci.comparison.report import Gate
from dna_ci.model.diagnostic import Diagnostic


class Outlined(NamedTuple):
    scope: str
    scope_path: str
    name: str
    path: str
    agent: str | None = None
    model: str = ""
    dataset: str = ""
    items: int = 0  # The approved ones.
    drafts: int = 0
    evaluators: tuple[str, ...] = ()
    gates: tuple[Gate, ...] = ()  # As the working tree defines them, with no value.
    quality_bar: bool = False
    errors: tuple[Diagnostic, ...] = ()
    runs: tuple[KeptRun, ...] = ()  # Newest first.


class Spend(NamedTuple):
    role: str
    to: str
    calls: int
    cost: float | None


class Estimate(NamedTuple):
    items: int
    repeat: int
    parts: tuple[Spend, ...]
    is_open_ended: bool  # A tool loop or a simulated user may take more calls.
    max_calls: int
    reply_tokens: int  # The size of a reply that the cost assumes.

    @property
    def calls(self) -> int:
        return sum(part.calls for part in self.parts)

    @property
    def cost(self) -> float | None:
        costs = [part.cost for part in self.parts if part.cost is not None]
        return sum(costs) if len(costs) == len(self.parts) else None
