"""Counts calls, tokens and dollars, and refuses the call that would pass a limit."""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import Condition, Event, local
from typing import Literal, NamedTuple, NoReturn

from dna_ci.errors import Undecided
from dna_ci.model.diagnostic import Note
from dna_ci.model.sample import Transcript, Usage
from dna_ci.model.settings import LiveOptions, split_model
from dna_ci.run.prices import Prices


class Bill(NamedTuple):
    calls: int = 0
    cost: float = 0.0

    def plus(self, other: "Bill") -> "Bill":
        return Bill(self.calls + other.calls, self.cost + other.cost)


class _Thread(local):
    bill: Bill | None = None  # It has one only while it draws ahead.


class Budget:
    def __init__(self, options: LiveOptions, notes: set[Note]) -> None:
        self._options = options
        self._notes = notes
        self.stop = Event()  # Once it is set, no call starts.
        self._prices = Prices(options.prices)
        self._changed = Condition()
        self._usage = Usage()
        self._spent = 0.0
        self.refused = False
        self._in_flight = 0
        self._dearest: float | None = None
        self._unmetered: set[str] = set()
        self._first_model: str | None = None
        self._needed, self._thread = Bill(), _Thread()
        self.may_draw_ahead = False

    @property
    def usage(self) -> Usage:
        known = not self._unmetered and (self._options.prices or self._dearest is not None)
        return self._usage._replace(cost=round(self._spent, 8) if known else None)

    @property
    def needed(self) -> Bill:
        """What was spent on the samples that were asked for. It owes nothing to their timing."""
        return self._needed._replace(cost=0.0 if self._unmetered else round(self._needed.cost, 8))

    @property
    def is_ahead(self) -> bool:
        """Whether this thread draws a sample that nobody has asked for yet."""
        return self._thread.bill is not None

    @contextmanager
    def drawing_ahead(self) -> Iterator[None]:
        self._thread.bill = Bill()
        try:
            yield
        finally:
            self._thread.bill = None

    def take_bill(self) -> Bill:
        """What this thread has spent ahead since it last took its bill."""
        bill, self._thread.bill = self._thread.bill, Bill()
        return bill or Bill()

    def book(self, bill: Bill) -> None:
        """Counts a bill as needed, unless this thread draws ahead."""
        if self._thread.bill:
            self._thread.bill = self._thread.bill.plus(bill)
        else:
            with self._changed:
                self._needed = self._needed.plus(bill)

    @property
    def room(self) -> float:
        """How many more calls both limits allow, if none is dearer than the dearest so far."""
        limit = self._options.max_cost
        if limit is None or self._dearest == 0:
            return self.calls_left
        affordable = (limit - self._spent) / self._dearest if self._dearest else 0
        return min(self.calls_left, affordable - self._in_flight)

    def load_prices(self) -> None:
        """The list is slow to load, and the first reply would hold up every worker for it."""
        if self._first_model and self._dearest is None and not self._unmetered:
            self._prices.cost(self._first_model, Transcript(()))

    def cost(self, model: str, reply: Transcript) -> float | None:
        """In dollars. The model is `provider:id`, or a bare id."""
        # A request that the provider ended with an error is the only one to use no tokens.
        is_error = reply.was_blocked or (reply.ending == "cut_off" and not reply.text)
        counted = reply.input_tokens + reply.output_tokens or reply.ending == "refused" or is_error
        return self._prices.cost(model, reply) if counted else None

    def count_call(self) -> None:
        """Counts a request that is about to be sent, a retry too."""
        limit = self._options.max_calls
        with self._changed:
            if self.stop.is_set() or (self.is_ahead and not self.may_draw_ahead):
                raise Undecided("the run was stopped")
            if self._usage.calls >= limit:
                self._refuse(f"the budget of --max-calls {limit} ran out", "raise --max-calls")
            self._usage = self._usage._replace(calls=self._usage.calls + 1)
            self.book(Bill(calls=1))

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
            self._first_model = self._first_model or model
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
            if cost is None:
                self._unmetered.add(model)
                if self._options.prices:
                    why = self._why_unknown(model)
                    self._notes.add(Note("info", f"the cost is unknown: {why}"))
            elif reply.input_tokens + reply.output_tokens:
                self._dearest = max(self._dearest or 0.0, cost)
                self._spent += cost
                self.book(Bill(cost=cost))
            self._usage = used._replace(
                input_tokens=used.input_tokens + reply.input_tokens,
                output_tokens=used.output_tokens + reply.output_tokens,
            )

    def _admit(self, model: str, limit: float) -> None:
        if model not in self._prices:
            message = f"--max-cost cannot be kept: {self._why_unknown(model)}"
            hint = f"add --price {split_model(model)[1]}=IN/OUT, per million tokens"
            self._refuse(message, hint, "invalid")
        self._changed.wait_for(lambda: not self._in_flight or self._fits(limit))
        if self._unmetered:
            message = f"--max-cost cannot be kept: {self._why_unknown(min(self._unmetered))}"
            self._refuse(message, "use --max-calls instead")
        if self._spent >= limit:
            self._refuse(f"the budget of --max-cost {limit:g} ran out", "raise --max-cost")

    def _fits(self, limit: float) -> bool:
        if self._dearest is None or self._unmetered:
            return False
        return self._spent + (self._in_flight + 1) * self._dearest <= limit

    def _why_unknown(self, model: str) -> str:
        why = "reports no tokens" if model in self._prices else "has no price"
        return f"{split_model(model)[1]} {why}"

    def _refuse(
        self, message: str, hint: str, level: Literal["invalid", "undecided"] = "undecided"
    ) -> NoReturn:
        if not self.is_ahead:
            self.refused = True
            self._notes.add(Note(level, message, hint))
        raise Undecided(message)
