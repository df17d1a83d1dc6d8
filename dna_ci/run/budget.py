"""Counts calls, tokens and dollars, and refuses the call that would pass a limit."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Condition, Event
from typing import Literal, NoReturn

from dna_ci.errors import Invalid, Undecided
from dna_ci.model.diagnostic import Note
from dna_ci.model.sample import Transcript, Usage
from dna_ci.model.settings import LiveOptions


class Budget:
    def __init__(self, options: LiveOptions, notes: set[Note]) -> None:
        self._options = options
        self._notes = notes
        self.stop = Event()  # Once it is set, no call starts.
        self._prices = dict(map(_price, options.prices))
        self._changed = Condition()
        self._usage = Usage(cost=0.0 if self._prices else None)
        self.refused = False
        self._in_flight = 0
        self._dearest: float | None = None
        self._unmetered: set[str] = set()

    @property
    def usage(self) -> Usage:
        cost = self._usage.cost
        return self._usage._replace(cost=None if cost is None else round(cost, 8))

    def cost(self, model: str, reply: Transcript) -> float | None:
        if model not in self._prices or not reply.input_tokens + reply.output_tokens:
            return None
        per_input, per_output = self._prices[model]
        return (reply.input_tokens * per_input + reply.output_tokens * per_output) / 1e6

    def count_call(self) -> None:
        """Counts a request that is about to be sent, a retry too."""
        limit = self._options.max_calls
        with self._changed:
            if self.stop.is_set():
                raise Undecided("the run was stopped")
            if self._usage.calls >= limit:
                self._refuse(f"the budget of --max-calls {limit} ran out", "raise --max-calls")
            self._usage = self._usage._replace(calls=self._usage.calls + 1)

    @property
    def calls_left(self) -> int:
        return self._options.max_calls - self._usage.calls

    def require(self, calls: int) -> None:
        """Refuses work that could not be finished, before any of it is paid for."""
        if calls > self.calls_left:
            limit, least = self._options.max_calls, self._usage.calls + calls
            message = f"the run needs at least {least:,} calls, and --max-calls is {limit}"
            self._refuse(message, "raise --max-calls, with room for failures to be sampled again")

    def count_cached(self) -> None:
        with self._changed:
            self._usage = self._usage._replace(cached=self._usage.cached + 1)

    @contextmanager
    def spending(self, model: str) -> Iterator[None]:
        """Holds a call back while those in flight might use up `--max-cost`."""
        with self._changed:
            if self._options.max_cost is not None:
                self._admit(model, self._options.max_cost)
            self._in_flight += 1
        try:
            yield
        finally:
            with self._changed:
                self._in_flight -= 1
                self._changed.notify_all()

    def charge(self, model: str, reply: Transcript) -> None:
        cost = self.cost(model, reply)
        with self._changed:
            used = self._usage
            if cost is not None:
                self._dearest = max(self._dearest or 0.0, cost)
            elif self._prices:
                self._unmetered.add(model)
                self._notes.add(Note("info", f"the cost is unknown: {self._why_unknown(model)}"))
            self._usage = used._replace(
                input_tokens=used.input_tokens + reply.input_tokens,
                output_tokens=used.output_tokens + reply.output_tokens,
                cost=None if cost is None or used.cost is None else used.cost + cost,
            )

    def _admit(self, model: str, limit: float) -> None:
        if model not in self._prices:
            message = f"--max-cost cannot be kept: {self._why_unknown(model)}"
            self._refuse(message, f"add --price {model}=IN/OUT, per million tokens", "invalid")
        self._changed.wait_for(lambda: not self._in_flight or self._fits(limit))
        if self._usage.cost is None:
            message = f"--max-cost cannot be kept: {self._why_unknown(min(self._unmetered))}"
            self._refuse(message, "use --max-calls instead")
        if self._usage.cost >= limit:
            self._refuse(f"the budget of --max-cost {limit:g} ran out", "raise --max-cost")

    def _fits(self, limit: float) -> bool:
        if self._dearest is None or self._usage.cost is None:
            return False
        return self._usage.cost + (self._in_flight + 1) * self._dearest <= limit

    def _why_unknown(self, model: str) -> str:
        return f"{model} reports no tokens" if model in self._prices else f"{model} has no price"

    def _refuse(
        self, message: str, hint: str, level: Literal["invalid", "undecided"] = "undecided"
    ) -> NoReturn:
        self.refused = True
        self._notes.add(Note(level, message, hint))
        raise Undecided(message)


def _price(text: str) -> tuple[str, tuple[float, float]]:
    model, _, rates = text.rpartition("=")
    try:
        per_input, per_output = map(float, rates.split("/"))
    except ValueError:
        per_input = per_output = math.nan
    if not (model and 0 <= per_input < math.inf and 0 <= per_output < math.inf):
        hint = "write MODEL=IN/OUT in dollars per million tokens, such as gpt-5-mini=0.25/2"
        raise Invalid(f"--price {text!r} cannot be read", hint)
    return model, (per_input, per_output)
