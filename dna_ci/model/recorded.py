"""A result from the past, and how today's differs from it."""

from typing import Final, Literal, NamedTuple

from dna_ci.model.sample import BROKEN, Sample, Status

Change = Literal["regression", "improvement", "unchanged", "added", "removed"]
# For each metric, with its evaluator if it has one, a value for each sample.
Measured = tuple[tuple[str, tuple[float, ...]], ...]
PASS_RATE: Final = "pass_rate"


class Recorded(NamedTuple):
    """A result from a pin or the ledger, which cannot be run again."""

    status: Status
    failed_checks: frozenset[tuple[str, str]] = frozenset()  # Each is (type, str(value)).
    values: Measured = ()
    leaks: tuple[str, ...] = ()  # Texts that name the kinds of leak that it had.

    def values_of(self, measure: str) -> tuple[float, ...]:
        """What each sample came to. A single result says only whether it passed."""
        single = (float(self.status == "passed"),) if measure == PASS_RATE else ()
        return dict(self.values).get(measure, single)

    @classmethod
    def of(cls, sample: Sample) -> "Recorded":
        failed = [(score.type, str(score.value)) for score in sample.scores if not score.passed]
        return cls(sample.status, frozenset(failed))


def change_between(before: str | None, now: str | None) -> Change:
    """Compares two statuses of a case. A skipped case counts as absent."""
    absent = (None, "skipped")
    if before in absent or now in absent:
        return "added" if now not in absent else "unchanged" if before in absent else "removed"
    # Errors count too: otherwise breaking a case's target would be a way past the gate.
    if before == "passed" and now in BROKEN:
        return "regression"
    return "improvement" if before in BROKEN and now == "passed" else "unchanged"
