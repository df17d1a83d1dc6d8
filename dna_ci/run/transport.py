"""POSTs to a model or a URL target: pooled, limited in time and size, and retried within bounds."""

import json
import random
import time
from collections.abc import Mapping
from threading import Lock
from typing import Any
from urllib.parse import urlsplit

import requests

from dna_ci import limits, net
from dna_ci.errors import Undecided
from dna_ci.model.settings import LiveOptions
from dna_ci.redaction import Redactor
from dna_ci.run.budget import Budget
from dna_ci.run.pacing import LONGEST_WAIT_SECONDS, Pace, told_to_wait
from dna_ci.run.responses import Rejected, Response, excerpt, too_large
from dna_ci.run.workers import TimedOut, within

ATTEMPTS = 4
FIRST_WAIT_SECONDS = 0.5
# A server that says when to come back is working, and is worth more patience.
_ATTEMPTS_WHEN_TOLD = 8
_ATTEMPTS_WHEN_SILENT = 2
_FAILURES_IN_A_ROW = 10


class _Lost(Undecided):
    """The connection failed or broke."""


class Transport:
    """One address. A pause that it asks for holds for every thread, and so does giving up."""

    def __init__(
        self,
        url: str,
        headers: Mapping[str, str],
        options: LiveOptions,
        budget: Budget,
        redact: Redactor,
    ) -> None:
        self._who = urlsplit(url).netloc.rpartition("@")[2]
        self._timeout = options.timeout
        self._budget, self._redact, self._stop = budget, redact, budget.stop
        self._session = net.open_session(options.concurrency)
        # Looked up once: requests would otherwise search the environment on every call.
        self._settings: Any = self._session.merge_environment_settings(url, {}, True, None, None)
        sent = {**self._session.headers, "Content-Type": "application/json", **headers}
        if not all(
            f"{name}{value}".isprintable() and value.isascii() for name, value in headers.items()
        ):
            message = f"a key or header for {self._who} holds a line break or a non-ASCII character"
            raise Undecided(message, "correct the variable that holds it")
        try:
            self._template = requests.Request("POST", url, sent).prepare()
        except requests.RequestException:
            raise Undecided(f"the address or a header for {self._who} is malformed") from None
        self._lock = Lock()
        self._pace = Pace(options.concurrency, budget.stop)
        self._failures = 0
        self._given_up: Undecided | None = None

    def post(self, body: Any, model: bool) -> Response:
        if self._given_up:
            raise Undecided(self._given_up.message, self._given_up.hint)
        request = self._template.copy()
        request.prepare_body(json.dumps(body, default=str, skipkeys=True).encode(), None)
        attempt = 0
        while True:
            attempt += 1
            try:
                response = self._attempt(request, model)
            except (Rejected, TimedOut, _Lost) as failure:
                if self._budget.is_ahead:  # It is tried again if it turns out to be needed.
                    raise
                self._stop.wait(self._wait_after(failure, attempt))
            else:
                self._failures = 0
                return response

    def close(self) -> None:
        self._session.close()

    def _attempt(self, request: requests.PreparedRequest, model: bool) -> Response:
        with self._pace.turn() as report:
            self._budget.count_call()
            response = within(self._timeout, self._who, lambda: self._send(request))
            response = response.unveiled() if model else response
            report(response)
        if response.status >= 300:
            said = excerpt(response.text, self._redact)
            raise Rejected(f"{self._who} answered {response.status}: {said}", response)
        return response

    def _wait_after(self, failure: Undecided, attempt: int) -> float:
        """The seconds before the next attempt. Raises the failure if there is to be none."""
        allowed = _ATTEMPTS_WHEN_SILENT if isinstance(failure, TimedOut) else ATTEMPTS
        told = None
        if isinstance(failure, Rejected):
            if not _worth_retrying(failure.response):
                raise failure
            told = told_to_wait(failure.response)
        if told is not None and told > LONGEST_WAIT_SECONDS:
            message = f"{failure.message} (and asks for a wait of {told:.0f} s)"
            self._given_up = Undecided(message, "run the job again later")
            raise self._given_up
        with self._lock:
            if attempt >= (allowed if told is None else _ATTEMPTS_WHEN_TOLD):
                self._failures += 1
                if self._failures >= _FAILURES_IN_A_ROW:
                    self._given_up = failure
                raise failure
            if told is not None:
                self._pace.pause(told)
                return 0
        return FIRST_WAIT_SECONDS * 2.0 ** (attempt - 1) * random.uniform(0.75, 1)

    def _send(self, request: requests.PreparedRequest) -> Response:
        started = time.perf_counter()
        # The adapter follows no redirect, so a key goes to the configured address alone.
        adapter = self._session.get_adapter(str(request.url))
        try:
            with adapter.send(request, timeout=self._timeout, **self._settings) as raw:
                body = self._read(raw)
        except requests.ReadTimeout:
            raise TimedOut(self._who, self._timeout) from None
        except OSError as error:
            if net.is_untrusted(error):
                message = f"the certificate of {self._who} is not trusted"
                raise Undecided(message, "a private CA needs --ca-bundle") from None
            raise _Lost(f"the connection to {self._who} failed or was dropped") from None
        return Response(raw.status_code, raw.headers, body, time.perf_counter() - started)

    def _read(self, raw: requests.Response) -> bytes:
        data = bytearray()
        for chunk in raw.iter_content(2**16):
            data += chunk
            if len(data) > limits.REPLY_BYTES:
                raise too_large(self._who)
        return bytes(data)


def _worth_retrying(response: Response) -> bool:
    advice = response.headers.get("x-should-retry")
    passing = response.status in (408, 409, 429) or response.status >= 500
    return not response.spent and advice != "false" and (passing or advice == "true")
