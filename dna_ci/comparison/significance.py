"""How unlikely a set of samples is if a change made no difference."""

import math
from collections.abc import Iterable, Sequence

# The ways in which a case may break: a weight, and the pass rate before and after.
_BREAKS = ((0.35, 0.98, 0.02), (0.25, 0.97, 0.2), (0.25, 0.98, 0.5), (0.15, 0.7, 0.05))

Values = Sequence[float]  # One side's samples of one case. A pass is 1 and a failure is 0.


def odds_of_break(base: Values, head: Values) -> float:
    """How much better a break explains a case's samples than any one pass rate for both sides.

    If both sides do have one rate, the chance that these odds ever reach N is at most 1/N (Ville's
    inequality). So they may be looked at after every sample.
    """
    (was, before), (now, after) = (sum(base), len(base)), (sum(head), len(head))

    def likelihood(rate: float, passed: float, total: int) -> float:
        return float(rate**passed * (1 - rate) ** (total - passed))

    broken = sum(
        weight * likelihood(old, was, before) * likelihood(new, now, after)
        for weight, old, new in _BREAKS
    )
    return broken / likelihood((was + now) / (before + after), was + now, before + after)


def lead(cases: Iterable[tuple[Values, Values]]) -> float:
    """By how many standard errors the base is ahead of the head, over many cases.

    Each case is compared with itself alone: if the change made no difference, any of its samples
    could as well have come from the other side (the Cochran-Mantel-Haenszel statistic).
    """
    ahead = variance = 0.0
    for base, head in cases:
        both = [*base, *head]
        if base and head and min(both) < max(both):
            ahead += math.fsum(base) - len(base) * math.fsum(both) / len(both)
            variance += len(base) * len(head) / len(both) * spread(both) / (len(both) - 1)
    return ahead / math.sqrt(variance) if variance else 0.0


def chance_of(errors: float) -> float:
    """The chance of a lead of so many standard errors, or more, by luck."""
    return math.erfc(errors / math.sqrt(2)) / 2


def spread(values: Values) -> float:
    """The sum of the squares of their distances from their mean."""
    mean = math.fsum(values) / len(values)
    return math.fsum((value - mean) ** 2 for value in values)
