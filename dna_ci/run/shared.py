"""What the callers of one session share."""

from collections.abc import Mapping
from threading import Event, Lock
from typing import TYPE_CHECKING

from dna_ci.redaction import Redactor
from dna_ci.run.budget import Budget
from dna_ci.run.notices import Notices
from dna_ci.run.options import LiveOptions

if TYPE_CHECKING:
    from dna_ci.run.transport import Transport


class Shared:
    def __init__(self, options: LiveOptions, env: Mapping[str, str], redact: Redactor) -> None:
        self.options, self.env, self.redact = options, env, redact
        self.stop = Event()
        self.notices = Notices()
        self.budget = Budget(options, self.notices, self.stop)
        self._transports: dict[tuple[object, ...], Transport] = {}
        self._lock = Lock()

    def transport(self, url: str, headers: Mapping[str, str]) -> "Transport":
        key = (url, *headers.items())
        with self._lock:
            if key not in self._transports:
                from dna_ci.run.transport import Transport

                self._transports[key] = Transport(
                    url, headers, self.options, self.budget, self.redact, self.stop
                )
            return self._transports[key]

    def close(self) -> None:
        self.stop.set()
        for transport in list(self._transports.values()):
            transport.close()
