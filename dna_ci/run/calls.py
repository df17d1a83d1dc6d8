"""What the calls of one run share: the budget, the notes and the connections."""

from collections.abc import Mapping
from threading import Lock
from typing import Any

from dna_ci.model.diagnostic import Note
from dna_ci.model.settings import LiveOptions
from dna_ci.redaction import Redactor
from dna_ci.run.budget import Budget
from dna_ci.run.responses import Response


class Calls:
    def __init__(
        self, options: LiveOptions, env: Mapping[str, str], redact: Redactor, notes: set[Note]
    ) -> None:
        self.options, self.env, self.redact, self.notes = options, env, redact, notes
        self.budget = Budget(options, notes)
        self._transports: dict[tuple[object, ...], Any] = {}
        self._lock = Lock()

    def post(
        self, url: str, headers: Mapping[str, str], body: Any, *, model: bool = False
    ) -> Response:
        """Calls an app, or a `model`, whose server may report a failure inside a 200."""
        from dna_ci.run.transport import Transport

        key = (url, *headers.items())
        with self._lock:
            transport: Transport = self._transports.get(key) or self._transports.setdefault(
                key, Transport(url, headers, self.options, self.budget, self.redact)
            )
        return transport.post(body, model)

    def notice(self, message: str, hint: str | None) -> None:
        if not self.budget.is_ahead:
            self.notes.add(Note("notice", self.redact.reply(message), hint))

    def close(self) -> None:
        self.budget.stop.set()
        for transport in list(self._transports.values()):
            transport.close()
