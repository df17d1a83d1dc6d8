"""How unlikely a set of samples is if a change made no difference."""

import math
from collections.abc import Iterable, Sized

from dna_ci.comparison.report import Drop

# At most this share of the changes that alter no pass rate is blocked, whatever those rates are.
FALSE_ALARMS = 0.01
CASE_SHARE = 0.3 * FALSE_ALARMS
# The ways in which a case may break: a weight, and the pass rate before and after.
_BREAKS = ((0.6, 0.98, 0.02), (0.2, 0.95, 0.3), (0.2, 0.7, 0.05))

Round = tuple[bool, bool]  # Whether the base and the head passed.


def suite_share(suites: Iterable[Sized]) -> float:
    """Each suite's part of the budget for false alarms. One with nothing to compare takes none."""
    return (FALSE_ALARMS - CASE_SHARE) / max(1, sum(map(bool, suites)))


def odds_of_break(base_passed: int, head_passed: int, pairs: int) -> float:
    """How much better a break explains the samples than one pass rate between its two.

    If both sides have the same rate, whatever it is, each further pair is expected to leave these
    odds no higher. So the chance that they ever reach N is at most 1/N (Ville's inequality), and
    they may be looked at after every pair.
    """

    def likelihood(rate: float, passed: int) -> float:
        return rate**passed * (1 - rate) ** (pairs - passed)

    def ratio(before: float, after: float) -> float:
        between = (before + after) / 2
        broken = likelihood(before, base_passed) * likelihood(after, head_passed)
        return broken / (likelihood(between, base_passed) * likelihood(between, head_passed))

    return sum(weight * ratio(before, after) for weight, before, after in _BREAKS)


def sign_test(pairs: Iterable[Round]) -> Drop:
    """The chance that as many of the pairs that differ would favour the base by luck."""
    listed = list(pairs)
    worse, better, both = (
        listed.count(pair) for pair in ((True, False), (False, True), (True, True))
    )
    differing = worse + better
    ways = sum(math.comb(differing, lucky) for lucky in range(better + 1))
    return Drop(both + worse, both + better, len(listed), ways / 2**differing)
