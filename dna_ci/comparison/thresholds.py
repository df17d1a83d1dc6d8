"""The rule's third question: is a gate missed?

The dataset is fixed, so only the variation between the samples of one item counts as error.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from dna_ci.comparison.significance import spread
from dna_ci.comparison.trials import Sampler, Trial, fill, mean

MOST_ROUNDS = 12
ROUNDS_TO_COMPARE = 3  # The least of each side, before a miss is called old.
_TRIES = 2  # For an item that gives no answer.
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
    sharing: float = 1.0  # How many items share a reply, on average over the items.


def sample_until_clear(
    limits: Sequence[tuple[Limit, Sampler]], least: int, first: int, fits: Callable[[int], bool]
) -> int:
    """Draws `first` rounds, and adds more while any limit is too close to call. Gives the total.

    Short of `least` rounds no limit is called. A round is added only if `fits` takes its number.
    """

    def draw(rounds: int) -> None:
        for limit, sample in limits:
            fill(((t, "head", rounds) for t in limit.trials if is_asked(t.samples["head"])), sample)

    draw(rounds := first)
    while rounds < MOST_ROUNDS and limits and fits(rounds):
        if rounds >= least and all(is_clear(limit) for limit, _ in limits):
            break
        draw(rounds := rounds + 1)
    return rounds


def is_asked(values: Sequence[object]) -> bool:
    """Whether an item with these samples, of which None got no answer, is worth another."""
    return len(values) < _TRIES or any(value is not None for value in values)


def is_clear(limit: Limit) -> bool:
    """Whether more samples are unlikely to move the mean across the threshold.

    That must be so with the answers that never came at their best, and at their worst.
    """
    answered = [values for trial in limit.trials if (values := trial.head)]
    if not answered:
        return True
    size, total = len(limit.trials), sum(map(len, answered))
    squares = math.fsum(spread(values) for values in answered if len(values) > 1)
    repeats, level = total - len(answered), math.fsum(map(mean, answered)) / len(answered)
    is_whole = total == sum(len(trial.samples["head"]) for trial in limit.trials)
    enough = min(_STEADY * limit.sharing, size * (MOST_ROUNDS - 1))
    if not squares and (
        repeats >= enough or (level == 1 and is_whole and total >= _FLAWLESS * limit.sharing)
    ):
        return True
    if (threshold := limit.threshold) in (0, 1) and limit.is_share and (level < 1 or not threshold):
        return True  # Nothing can miss the one, and a single failure misses the other.
    noise = max(threshold * (1 - threshold), _LEAST_NOISE) if limit.is_share else level**2 / 4
    variance = (squares + _DOUBT * noise) / (repeats + _DOUBT)
    weight = limit.sharing * math.fsum(1 / len(values) for values in answered)
    error = math.sqrt(variance * weight) / size
    ends = (
        _mean_if(limit, end) for end in ((0, 1) if limit.is_share and not is_whole else (level,))
    )
    return all(abs(end - threshold) >= _ERRORS * error for end in ends)


def _mean_if(limit: Limit, lost: float) -> float:
    """The mean of the items' means, if each answer that never came had this value."""
    items = (trial.samples["head"] for trial in limit.trials)
    return mean([mean([lost if value is None else value for value in own]) for own in items])
