"""Asks for structured output, and does without it where a server has none."""

from collections.abc import Callable
from threading import Lock

from dna_ci.run.providers.provider import Reply, Request
from dna_ci.run.responses import Rejected

# Servers and gateways turn a parameter down with any of these, and often do not name it.
_STATUSES = (400, 403, 404, 415, 422, 500, 501, 502)
_Send = Callable[[Request], Reply]


class Structuring:
    """What one run has learned of each model, by its address and name."""

    def __init__(self) -> None:
        self._takes_schema: dict[tuple[str, str], bool | None] = {}  # None after an error.
        self._first: dict[tuple[str, str], Lock] = {}

    def send(self, request: Request, send: _Send) -> Reply:
        """Sends a request that has a `plain` form. The first to a model goes alone."""
        model = request.url, request.model
        with self._first.setdefault(model, Lock()):
            if model not in self._takes_schema:
                self._takes_schema[model] = None
                return self._either(request, send)
        return self._either(request, send)

    def _either(self, request: Request, send: _Send) -> Reply:
        model = request.url, request.model
        if self._takes_schema[model] is not False and (reply := _unless_turned_down(request, send)):
            if reply.transcript.ending != "refused":  # A filter may stand before the model.
                self._takes_schema[model] = True
            return reply
        reply = send(request.without_schema())
        # Only an answer shows that the schema was at fault, and one that took it before still does.
        if self._takes_schema[model] is None:
            self._takes_schema[model] = False
        return reply


def rejects_schema(request: Request, rejected: Rejected) -> bool:
    """Whether the request might be answered in its plain form."""
    response = rejected.response
    return request.plain is not None and response.status in _STATUSES and not response.spent


def _unless_turned_down(request: Request, send: _Send) -> Reply | None:
    try:
        reply = send(request)
    except Rejected as rejected:
        if rejects_schema(request, rejected):
            return None
        raise
    # Some servers hold a model's reasoning to the schema, and leave its answer empty.
    is_empty = reply.transcript.ending == "complete" and not reply.transcript.text.strip()
    return None if is_empty or reply.reason == "schema_enforcement_failed" else reply
