"""What a server answered, and the errors made of that."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from dna_ci import limits
from dna_ci.errors import Undecided
from dna_ci.model.sample import Transcript
from dna_ci.redaction import Redactor

_SPENT = (
    *("insufficient_quota", "billing_not_active", "credit_balance_exhausted"),
    *("_spend_limit_exceeded", "_usage_limit_exceeded"),  # OpenAI has one for each kind of owner.
    *("_spend_limit_reached", "credit balance", "usage limits"),  # Anthropic's.
)
_FILTERS = (
    *("content_filter", "content_policy_violation", "bio_policy", "cyber_policy"),
    "misalignment_policy_violation",
)
# Anthropic's and OpenRouter's, which have no code of their own.
_FILTERS_WORDS = r"(?is)blocked by content filtering|requires moderation.{0,200}input was flagged"
# The status that an error's code or type stands for.
_STATUSES = {"rate_limit|too_many_requests": 429, "server_error|overloaded|api_error|timeout": 500}


class Response(NamedTuple):
    status: int
    headers: Mapping[str, str]
    body: bytes
    latency: float

    @property
    def text(self) -> str:
        return self.body.decode(errors="replace")

    @property
    def complaint(self) -> str:
        """The error alone, since the body round it may repeat the prompt and the tools."""
        error = error_in(self.text)
        return json.dumps(error, ensure_ascii=False) if error else self.text

    @property
    def cut_off(self) -> bool:
        """The reply reached the token limit, which OpenAI may report as an error."""
        return self.status == 400 and "model output limit was reached" in self.complaint

    @property
    def spent(self) -> bool:
        """The account has no quota or credit left, so no retry can help."""
        named = self.status in (400, 403, 429) and any(map(self.complaint.__contains__, _SPENT))
        return named or self.status == 402

    @property
    def refusal(self) -> bool:
        """A content filter turned this one request down."""
        error = error_in(self.text) if self.status in (400, 403) else {}
        code, message = error.get("code"), str(error.get("message"))
        # OpenAI gives this code to a malformed prompt too.
        flagged = code == "invalid_prompt" and re.search("flagged|policy|safety", message)
        return bool(code in _FILTERS or flagged or re.search(_FILTERS_WORDS, message))

    def unveiled(self) -> "Response":
        """A 200 that holds nothing but an error, with the status of that error."""
        if self.status != 200 or not (error := error_in(self.text)):
            return self
        if re.fullmatch(r"[45]\d\d", code := str(error.get("code"))):
            return self._replace(status=int(code))
        named = f"{code} {error.get('type')}"
        found = (status for words, status in _STATUSES.items() if re.search(words, named))
        return self._replace(status=next(found, 400))


class Rejected(Undecided):
    """An error status that was not, or is no longer, worth a retry."""

    def __init__(self, message: str, response: Response) -> None:
        super().__init__(message)
        self.response = response


def filtered(response: Response, redact: Redactor) -> Transcript:
    """The reply that stands for a request which a content filter turned down."""
    why = f"content filter: {excerpt(response.text, redact)}"
    return Transcript.of("")._replace(ending="refused", latency=response.latency, why_refused=why)


def too_large(who: str) -> Undecided:
    return Undecided(f"the reply of {who} is larger than {limits.REPLY_BYTES // 2**20} MiB")


def error_in(text: str) -> Mapping[str, Any]:
    """The error object of a body that has no reply beside it. Gemini wraps its body in a list."""
    with suppress(ValueError, LookupError, TypeError, RecursionError):
        body = json.loads(text)
        body = body[0] if isinstance(body, list) else body
        if isinstance(body["error"], dict) and not body.get("choices"):
            return body["error"]
    return {}


def excerpt(text: str, redact: Redactor) -> str:
    """An error body's message, on one line."""
    text = str(error_in(text).get("message", text))
    return " ".join(redact.error(text).split())[:300] or "(no message)"
