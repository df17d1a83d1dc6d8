"""Whether an evaluator agrees with people's labels well enough to gate on."""

from typing import NamedTuple

from dna_ci.comparison.agreement import Agreement
from dna_ci.wording import count

LEAST_LABELS = 15  # Of each kind.
# A false pass ships a fault, and a false fail only costs a look.
MOST_FALSE_PASSES, MOST_FALSE_FAILS = 0.1, 0.2
LEAST_KAPPA = 0.6


class Trust(NamedTuple):
    trusted: bool | None  # None when the labels cannot tell.
    reason: str


def trust_in(found: Agreement, unscored: int = 0) -> Trust:
    """`unscored` counts the labelled replies on which the evaluator's verdict is not known."""
    passing, failing = found.true_passes + found.false_fails, found.true_fails + found.false_passes
    faults = []
    # With few labels, only errors that further right verdicts could not make up for are a fault.
    if found.false_passes > MOST_FALSE_PASSES * max(failing + unscored, LEAST_LABELS):
        faults.append(f"it passed {found.false_passes:,} of {failing:,} replies labelled fail")
    if found.false_fails > MOST_FALSE_FAILS * max(passing + unscored, LEAST_LABELS):
        faults.append(f"it failed {found.false_fails:,} of {passing:,} replies labelled pass")
    doubt = _doubt(passing, failing, unscored)
    if not (faults or doubt) and (found.kappa or 0) < LEAST_KAPPA:
        faults.append(f"its kappa is under {LEAST_KAPPA}: much of its agreement is chance")
    if faults or doubt:
        return Trust(False if faults else None, "; ".join(filter(None, (*faults, doubt))))
    return Trust(
        True, f"it agrees with {found.true_passes + found.true_fails:,} of {found.total:,} labels"
    )


def _doubt(passing: int, failing: int, unscored: int) -> str | None:
    needed = f"it takes {LEAST_LABELS} of each"
    if unscored:
        return f"{count(unscored, 'reply', 'replies')} could not be scored"
    if not (passing or failing):
        return "it applies to no labelled reply"
    if not (passing and failing):
        return f"there is only one kind of label ({'pass' if passing else 'fail'}), and {needed}"
    if min(passing, failing) < LEAST_LABELS:
        return f"there are too few labels ({passing:,} pass, {failing:,} fail), and {needed}"
    return None
