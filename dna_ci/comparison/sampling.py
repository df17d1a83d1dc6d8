"""Joins the rule to the runner: each trial stands for a case and its baseline."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from dna_ci.comparison import rule
from dna_ci.comparison.trials import HEAD, Series, Trial, Value, Wanted
from dna_ci.model.case import Case
from dna_ci.model.digests import digest
from dna_ci.model.sample import Sample
from dna_ci.run.runner import Draw, Runner

Reading = Callable[[Case, Sample], Value]
_NO_ROOM = Sample.lost("the budget leaves no room for more samples")


def passed(case: Case, sample: Sample) -> Value:
    """None when a sample says nothing about the agent. A refusal or a cut-off reply does."""
    incomplete = sample.transcript is not None and not sample.is_complete
    if sample.status == "skipped" or (sample.unanswered and not incomplete):
        return None
    return float(sample.status == "passed")


class _Sampled(NamedTuple):
    head: Case
    base: Case | None
    drawn: dict[Series, list[Sample]]


class Sampling:
    """A `Sampler`. One that is `optional` draws no batch that would not fit the budget."""

    def __init__(
        self, runner: Runner, fresh: bool, read: Reading = passed, *, optional: bool = False
    ) -> None:
        self.runner, self.fresh, self.read, self._optional = runner, fresh, read, optional
        self._sides: dict[Trial, _Sampled] = {}
        self._firsts: dict[Trial, int] = {}

    def add(self, trial: Trial, head: Case, base: Case | None = None) -> Trial:
        self._sides[trial] = _Sampled(head, base, {})
        return trial

    def sides(self, trial: Trial) -> tuple[Case, Case | None]:
        return self._sides[trial][:2]

    def __call__(self, wanted: Sequence[Wanted]) -> list[Value]:
        draws = self.draws(wanted)
        if self._optional and not self.runner.fits(draws, self.fresh):
            at_hand = (self.runner.fits([draw], self.fresh, share=0) for draw in draws)
            samples = [
                self.runner.sample([draw], self.fresh)[0] if is_drawn else _NO_ROOM
                for draw, is_drawn in zip(draws, at_hand, strict=True)
            ]
        else:
            samples = self.runner.sample(draws, self.fresh)
        for (trial, series, _), sample in zip(wanted, samples, strict=True):
            self._sides[trial].drawn.setdefault(series, []).append(sample)
        return [self.read(case, sample) for (case, _), sample in zip(draws, samples, strict=True)]

    def draws(self, wanted: Iterable[Wanted]) -> list[Draw]:
        draws = []
        for trial, series, number in wanted:
            head, base, _ = self._sides[trial]
            if (is_fresh := series.startswith("fresh")) and trial not in self._firsts:
                self._firsts[trial] = first_of_pair(head, base)
            first = self._firsts[trial] if is_fresh else 0
            draws.append((base if base and series.endswith("base") else head, first + number))
        return draws

    def drawn(self, trial: Trial, *series: Series) -> list[Sample]:
        return [sample for each in series for sample in self._sides[trial].drawn.get(each, ())]


def first_of_pair(head: Case, base: Case | None) -> int:
    """The number from which two cases' fresh samples count.

    The cache keeps a reply under its number, and no other pair of requests has these numbers. So
    both sides are drawn by one run, and a second run of the same change finds them together.
    """
    return int(digest([head.request, base and base.request])[:12], 16) + 2**48


def usual_samples(cases: Iterable[Case], runner: Runner) -> dict[Case, Sample]:
    """A sample that stands for each case: it fails only if the case fails more often than not."""
    sampling, found = Sampling(runner, fresh=False), {}
    trials = {
        case: sampling.add(Trial("nothing", depth(case, 1), critical=case.critical), case)
        for case in cases
    }
    rule.decide([*trials.values()], (), sampling)
    for case, trial in trials.items():
        wanted = {"broken": 0, "unanswered": None}.get(trial.finding, 1)
        samples = sampling.drawn(trial, *HEAD)
        found[case] = next(sample for sample in samples if passed(case, sample) == wanted)
    return found


def depth(case: Case, others: int) -> int:
    """The samples of a case in its first look, where the others of its suite get so many."""
    return max(others, rule.CRITICAL_SAMPLES) if case.critical else others
