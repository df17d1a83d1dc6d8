"""Holds the replies that were drawn ahead, in memory, until they are needed."""

from collections.abc import Callable, Hashable

from dna_ci.model.sample import Transcript
from dna_ci.run.budget import Bill, Budget


class EarlyReplies:
    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self._held: dict[Hashable, tuple[Transcript, Bill]] = {}

    def reply(self, key: Hashable, call: Callable[[], Transcript]) -> Transcript:
        """The one that was drawn ahead, or else a new one. One thread at a time asks for a key."""
        budget = self._budget
        if key not in self._held:
            reply = call()
            if budget.is_ahead:
                self._held[key] = reply, budget.take_bill()
            return reply
        reply, bill = self._held[key]
        if not budget.is_ahead:
            budget.book(bill)
            del self._held[key]
        return reply
