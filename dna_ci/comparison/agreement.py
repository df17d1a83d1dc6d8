"""How well an evaluator's verdicts agree with the labels that people gave."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple


class Agreement(NamedTuple):
    """The four counts. A figure is None when there is nothing to work it out from."""

    true_passes: int
    false_passes: int  # The evaluator passed what the label fails.
    false_fails: int
    true_fails: int

    @classmethod
    def of(cls, verdicts: Iterable[tuple[bool, bool]]) -> "Agreement":
        """Counts pairs of whether the evaluator passed a reply and whether its label does."""
        seen = Counter(verdicts)
        return cls(seen[True, True], seen[True, False], seen[False, True], seen[False, False])

    @property
    def total(self) -> int:
        return sum(self)

    @property
    def accuracy(self) -> float | None:
        return _share(self.true_passes + self.true_fails, self.total)

    @property
    def false_pass_rate(self) -> float | None:
        """The share of the replies labelled as failing that the evaluator passed."""
        return _share(self.false_passes, self.false_passes + self.true_fails)

    @property
    def false_fail_rate(self) -> float | None:
        """The share of the replies labelled as passing that the evaluator failed."""
        return _share(self.false_fails, self.false_fails + self.true_passes)

    @property
    def kappa(self) -> float | None:
        """Cohen's kappa: 1 for full agreement, and 0 for no more than chance would give."""
        passed, right = self.true_passes + self.false_passes, self.true_passes + self.false_fails
        by_chance = passed * right + (self.total - passed) * (self.total - right)
        agreed = (self.true_passes + self.true_fails) * self.total
        return _share(agreed - by_chance, self.total**2 - by_chance)


def _share(part: int, whole: int) -> float | None:
    return part / whole if whole else None
