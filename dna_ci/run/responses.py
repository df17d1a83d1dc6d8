"""What a server answered, and the errors made of that."""

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

from dna_ci import limits
from dna_ci.errors import Undecided
from dna_ci.redaction import Redactor

_SPENT = (
    *("insufficient_quota", "billing_not_active", "credit_balance_exhausted"),
    *("_spend_limit_exceeded", "_usage_limit_exceeded"),  # OpenAI has one for each kind of owner.
    *("_spend_limit_reached", "credit balance", "usage limits"),  # Anthropic's.
)


class Response(NamedTuple):
    status: int
    headers: Mapping[str, str]
    body: bytes
    latency: float

    @property
    def text(self) -> str:
        return self.body.decode(errors="replace")

    @property
    def spent(self) -> bool:
        """The account has no quota or credit left, so no retry can help."""
        named = self.status in (400, 403, 429) and any(mark in self.text for mark in _SPENT)
        return named or self.status == 402


class Rejected(Undecided):
    """An error status that was not, or is no longer, worth a retry."""

    def __init__(self, message: str, response: Response) -> None:
        super().__init__(message)
        self.response = response


def too_large(who: str) -> Undecided:
    return Undecided(f"the reply of {who} is larger than {limits.REPLY_BYTES // 2**20} MiB")


def excerpt(text: str, redact: Redactor) -> str:
    """An error body's message, on one line."""
    with suppress(ValueError, LookupError, TypeError, RecursionError):
        text = str(json.loads(text)["error"]["message"])
    return " ".join(redact.error(text).split())[:300] or "(no message)"
