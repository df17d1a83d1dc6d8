"""Keeps the workers busy: with the samples that are asked for, and those that probably will be.

A sample that is drawn ahead leaves nothing behind but its replies, in memory, and their cost. If it
is asked for, it is drawn as any other and finds them there. So no result depends on timing.
"""

import time
from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import contextmanager

from dna_ci.model.case import Case
from dna_ci.model.sample import Sample
from dna_ci.run.agenda import Task
from dna_ci.run.calls import Calls
from dna_ci.run.pool import Pool
from dna_ci.run.runner import Forecast, Foresight, Slot

OnProgress = Callable[[int, int, int], None]  # Takes the samples done, their total, and the calls.
# The budget must hold so many times the dearest course that is foreseen, and so many calls more.
_TIMES, _MARGIN = 2, 1000
_MOST_LOST = 5  # A server that fails so many samples drawn ahead is sent no more of them.
_BACKLOG = (
    8  # While each worker has more samples than this waiting, a forecast is not worth making.
)
_TASKS_TO_A_SAMPLE = 6  # The more tasks wait, the more new samples it takes to make another.
_REST = 3  # After a forecast, the workers have the processor for so many times as long.
_NOTHING = Forecast({}, {}, 0)


class Dispatch:
    def __init__(
        self, sample: Callable[[Slot, Case], Sample], calls: Calls, progress: OnProgress
    ) -> None:
        self.early_leaks: dict[Hashable, Sample] = {}
        self._sample, self._budget, self._progress = sample, calls.budget, progress
        self._concurrency = calls.options.concurrency
        self._pool = Pool(self._work, self._concurrency, calls.budget.stop, self._tick)
        self._needed: Mapping[Slot, Case] = {}
        self._expected: dict[Slot, Case] = {}
        self._foresight: Foresight | None = None
        self._news: list[tuple[Slot, Sample]] = []
        self._begun: set[Slot] = set()
        self._lost = 0

    def draw(self, draws: Mapping[Slot, Case]) -> list[Sample]:
        self._needed = draws
        try:
            return self._pool.run([*draws])
        finally:
            self._progress(len(draws), len(draws), self._budget.usage.calls)

    @contextmanager
    def looking_ahead(self, foresight: Foresight) -> Iterator[None]:
        """Nothing waits for the calls that are still under way at its end."""
        self._foresight, self._budget.may_draw_ahead = foresight, True
        try:
            yield
        finally:
            self._foresight, self._budget.may_draw_ahead = None, False
            self._pool.expect((), ())

    def _work(self, slot: Slot, is_needed: bool) -> Sample:
        self._begun.add(slot)
        if is_needed:
            return self._sample(slot, self._needed[slot])
        with self._budget.drawing_ahead():
            sample = self._sample(slot, self._expected[slot])
        if sample.leaks:
            self.early_leaks.setdefault(slot[0], sample)
        return sample

    def _tick(self, ended: list[tuple[Task[Slot], Sample]]) -> float:
        calls = self._budget.usage.calls
        self._progress(len(self._pool.agenda.results), len(self._needed), calls)
        if calls >= min(self._concurrency, len(self._needed)):
            self._budget.load_prices()  # While the first calls are under way.
        for (slot, is_needed), sample in ended if self._foresight else ():
            if is_needed or not _is_lost(sample):
                self._news.append((slot, sample))
            else:
                self._lost += 1
        if not (self._foresight and self._is_forecast_due()):
            return 0
        news, self._news, before = self._news, [], time.thread_time()
        forecast = self._foresight(news) if self._lost < _MOST_LOST else _NOTHING
        urgent, spare, _ = forecast if self._is_affordable(forecast) else _NOTHING
        self._expected |= {**urgent, **spare}
        self._pool.expect(urgent, spare)
        return _REST * (time.thread_time() - before)

    def _is_forecast_due(self) -> bool:
        """Until a needed sample has taken a call, the cache may settle the whole run."""
        agenda, workers = self._pool.agenda, self._concurrency
        if not self._budget.needed.calls or len(agenda.waiting) > _BACKLOG * workers:
            return False
        return len(self._news) > (min(agenda.size, 2 * workers) / _TASKS_TO_A_SAMPLE)

    def _is_affordable(self, forecast: Forecast) -> bool:
        cases = (*forecast.urgent.values(), *forecast.spare.values())[: self._concurrency]
        so_far = self._budget.usage.calls / len(self._begun)
        calls = max([so_far, *(case.least_calls for case in cases)])
        return _TIMES * forecast.most * calls + _MARGIN <= self._budget.room


def _is_lost(sample: Sample) -> bool:
    """Whether a call failed. A refusal or a cut-off reply is an answer, which is kept."""
    return sample.unanswered and (sample.is_complete or not sample.transcript)
