"""The rule's third question: is a gate missed?

The dataset is fixed, so only the variation between the samples of one item counts as error.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from dna_ci.comparison.significance import spread
from dna_ci.comparison.trials import Sampler, Trial, fill, mean

MOST_ROUNDS = 12
_ERRORS = 2.05  # How many standard errors the mean must stand from the threshold.
# A few samples that happen to agree are no proof that there is no noise. So the error is worked
# out as if so many more had been seen, with all the noise that the threshold leaves room for.
_DOUBT = 10
_LEAST_NOISE = 0.02
_STEADY = 20  # So many repeats that all agree are such a proof.
_FLAWLESS = 100


class Limit(NamedTuple):
    """The least mean that a gate asks of its items' values."""

    trials: Sequence[Trial]
    threshold: float
    is_share: bool = True  # The values run from 0 to 1. Otherwise they are costs, below 0.


def sample_until_clear(
    limits: Sequence[tuple[Limit, Sampler]], least: int, first: int, fits: Callable[[int], bool]
) -> int:
    """Draws `first` rounds, and adds more while any limit is too close to call. Gives the total.

    Short of `least` rounds no limit is called. A round is added only if `fits` takes its number.
    """

    def draw(rounds: int) -> None:
        for limit, sample in limits:
            fill(((t, "head", rounds) for t in limit.trials if not t.lacks("head")), sample)

    draw(rounds := first)
    while rounds < MOST_ROUNDS and limits and fits(rounds):
        if rounds >= least and all(is_clear(limit) for limit, _ in limits):
            break
        draw(rounds := rounds + 1)
    return rounds


def is_clear(limit: Limit) -> bool:
    """Whether more samples are unlikely to move the mean across the threshold.

    That must be so with the items that never answered at their best, and at their worst.
    """
    answered = [values for trial in limit.trials if (values := trial.head)]
    if not answered:
        return True
    size, total = len(limit.trials), sum(map(len, answered))
    squares = math.fsum(spread(values) for values in answered if len(values) > 1)
    repeats, level = total - len(answered), math.fsum(map(mean, answered)) / len(answered)
    if not squares and (repeats >= _STEADY or (level == 1 and total >= _FLAWLESS)):
        return True
    if (threshold := limit.threshold) in (0, 1) and limit.is_share and (level < 1 or not threshold):
        return True  # Nothing can miss the one, and a single failure misses the other.
    noise = max(threshold * (1 - threshold), _LEAST_NOISE) if limit.is_share else level**2 / 4
    variance = (squares + _DOUBT * noise) / (repeats + _DOUBT)
    error = math.sqrt(variance * math.fsum(1 / len(values) for values in answered)) / size
    lost = size - len(answered)
    ends = ((level * len(answered) + lost * end) / size for end in (0, limit.is_share))
    return all(abs(end - threshold) >= _ERRORS * error for end in ends)
