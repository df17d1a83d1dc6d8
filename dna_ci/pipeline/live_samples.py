"""Draws the samples that the sequential rule asks for, each once, and keeps their results."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from dna_ci.compare.rule import Side, Trial, Wanted
from dna_ci.evals.values import Job, Result
from dna_ci.run.fingerprint import identity
from dna_ci.verdict.compare import Pairing, Recorded

if TYPE_CHECKING:
    from dna_ci.run.session import Draw, Session


class Samples:
    def __init__(self, session: "Session", fresh: bool) -> None:
        self.session = session
        self._fresh = fresh
        self._jobs: dict[tuple[Trial, Side], Job] = {}
        self._results: dict[tuple[str, ...], list[Result]] = {}
        self._by_identity: dict[int, list[Result]] = {}

    def trial(self, pairing: Pairing) -> Trial:
        if isinstance(pairing.before, Recorded):
            trial = Trial([pairing.before.status == "passed"], recorded=True)
        else:
            assert pairing.before
            trial = Trial()
            self._jobs[trial, "base"] = pairing.before
        self._jobs[trial, "head"] = pairing.head
        return trial

    def draw_first(self, heads: Iterable[Job], trials: Iterable[Trial]) -> None:
        """One batch for every first sample, so that no thread idles between two smaller ones."""
        bases = (self._jobs[trial, "base"] for trial in trials if not trial.recorded)
        self._draw([(job, 0) for job in (*heads, *bases)])

    def sample(self, wanted: Wanted) -> list[bool | None]:
        draws = [(self._jobs[trial, side], number) for trial, side, number in wanted]
        self._draw(draws)
        return [passed(self.drawn(job)[number]) for job, number in draws]

    def drawn(self, job: Job) -> list[Result]:
        """A job's results by the number of their sample."""
        if id(job) not in self._by_identity:
            self._by_identity[id(job)] = self._results.setdefault(identity(job), [])
        return self._by_identity[id(job)]

    def _draw(self, draws: Sequence["Draw"]) -> None:
        new = {
            (id(self.drawn(job)), number): (job, number)
            for job, number in draws
            if number >= len(self.drawn(job))
        }
        results = self.session.sample(list(new.values()), self._fresh)
        for (job, _), result in zip(new.values(), results, strict=True):
            self.drawn(job).append(result)


def passed(result: Result) -> bool | None:
    """None when a sample says nothing about the agent. A refusal or a cut-off reply does."""
    incomplete = result.reply is not None and result.reply.ending != "complete"
    if result.status == "skipped" or (result.unanswered and not incomplete):
        return None
    return result.status == "passed"
