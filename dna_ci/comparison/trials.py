"""One case's samples, as the rule sees them: numbers, with no word of where they come from."""

from collections.abc import Callable, Iterable, Sequence
from typing import Literal

# The first look may come from the cache, and so from different days. Fresh samples are drawn in
# pairs, so that a provider which drifted in between is no evidence against a change.
Series = Literal["head", "base", "fresh_head", "fresh_base"]
HEAD: tuple[Series, ...] = ("head", "fresh_head")
BASE: tuple[Series, ...] = ("base", "fresh_base")
Against = Literal["base", "record", "nothing"]
Conclusion = Literal["open", "same", "broken", "improved", "unanswered"]
Value = float | None  # Higher is better, and a pass is 1. None is a sample that got no answer.


class Trial:
    __slots__ = ("against", "critical", "depth", "finding", "held", "samples", "suspect")

    def __init__(
        self,
        against: Against = "base",
        depth: int = 1,
        record: Iterable[float] = (),
        *,
        held: bool = False,
        critical: bool = False,
        suspect: bool = False,
    ) -> None:
        self.against = against
        self.depth = depth  # The samples of the head in the first look.
        self.held = held  # The record says that the case passed.
        self.critical = critical
        self.suspect = suspect  # An earlier run found it broken.
        self.samples: dict[Series, list[Value]] = {
            "head": [],
            "base": list(record),
            "fresh_head": [],
            "fresh_base": [],
        }
        self.finding: Conclusion = "open"

    def copy(self) -> "Trial":
        """Its twin, as long as it has not been sampled."""
        marks = {"held": self.held, "critical": self.critical, "suspect": self.suspect}
        return Trial(self.against, self.depth, self.answers("base"), **marks)

    def answers(self, *series: Series) -> list[float]:
        return [value for each in series for value in self.samples[each] if value is not None]

    def lacks(self, *series: Series) -> bool:
        return any(None in self.samples[each] for each in series)

    @property
    def base(self) -> list[float]:
        return self.answers(*BASE)

    @property
    def head(self) -> list[float]:
        return self.answers(*HEAD)


Wanted = tuple[Trial, Series, int]  # Names a sample by its number, from 0.
Sampler = Callable[[Sequence[Wanted]], Sequence[Value]]
Need = tuple[Trial, Series, int]  # Says how many samples a series must have.


def missing(needs: Iterable[Need]) -> list[Wanted]:
    return [(t, s, number) for t, s, size in needs for number in range(len(t.samples[s]), size)]


def fill(needs: Iterable[Need], sample: Sampler) -> None:
    """Draws, in one batch, the samples that are not there yet."""
    if wanted := list(dict.fromkeys(missing(needs))):
        for (trial, series, _), value in zip(wanted, sample(wanted), strict=True):
            trial.samples[series].append(value)


def pairs(trial: Trial, size: int) -> tuple[Need, Need]:
    return (trial, "fresh_head", size), (trial, "fresh_base", size)


def mean(values: Sequence[float]) -> float:
    return sum(values) / len(values)
