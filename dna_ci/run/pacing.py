"""How long a server asks its callers to wait, and how many calls it is sent at once."""

import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from functools import partial
from threading import Condition, Event

from dna_ci import net
from dna_ci.run.responses import Response

LONGEST_WAIT_SECONDS = 120
_SECONDS = {"ms": 0.001, "milli": 0.001, "s": 1, "m": 60, "h": 3600}
_PART = r"(\d{1,9}(?:\.\d{1,9})?) ?(ms|milli|s|m|h)(?:(?:s?econd|ec|in|inute|our)s?)?(?![a-z])"
_IN_BODY = rf'(?i)(?:(?:try again|retry) (?:in|after) |"retryDelay": ?")((?:{_PART} ?){{1,4}})'
_RESET = r"x-ratelimit-reset-.+|anthropic-ratelimit-.+-reset"
_POLL_SECONDS = 0.1


class Pace:
    """Admits the calls to one address. A rate limit halves their number, and answers restore it."""

    def __init__(self, most: int, stop: Event) -> None:
        self._most, self._stop = most, stop
        self._changed = Condition()
        self._allowed = float(most)
        self._running = 0
        self._halvings = 0
        self._not_before = 0.0

    def pause(self, seconds: float) -> None:
        with self._changed:
            self._not_before = max(self._not_before, time.monotonic() + seconds)

    @contextmanager
    def turn(self) -> Iterator[Callable[[Response], None]]:
        """Waits until a call may start, and gives the function to tell its response to."""
        with self._changed:
            while not self._stop.is_set() and (wait := self._wait()) > 0:
                self._changed.wait(min(wait, _POLL_SECONDS))
            self._running += 1
            report = partial(self._adapt, self._halvings)
        try:
            yield report
        finally:
            with self._changed:
                self._running -= 1
                self._changed.notify_all()

    def _wait(self) -> float:
        is_full = self._running >= int(self._allowed)
        return _POLL_SECONDS if is_full else self._not_before - time.monotonic()

    def _adapt(self, halvings_at_start: int, response: Response) -> None:
        with self._changed:
            # Calls that started together meet the same limit, which counts once.
            if response.status == 429 and halvings_at_start == self._halvings:
                self._allowed = max(self._allowed / 2, 1)
                self._halvings += 1
            elif response.status < 300:
                self._allowed = min(self._allowed + 1 / int(self._allowed), self._most)


def told_to_wait(response: Response) -> float | None:
    """The seconds that a failed response asks for, from the most exact place that gives them."""
    precise = net.retry_after({"retry-after": response.headers.get("retry-after-ms", "")})
    if precise is not None:
        return precise / 1000
    if (seconds := net.retry_after(response.headers)) is not None:
        return seconds
    if said := re.search(_IN_BODY, response.complaint):
        return _duration(said[1])
    return _until_reset(response) if response.status == 429 else None


def _until_reset(response: Response) -> float | None:
    """The wait for the limits that are used up or, if none is said to be, for all that are near."""
    headers = {name.lower(): value.strip() for name, value in response.headers.items()}
    waits = {name: _reset(value) for name, value in headers.items() if re.fullmatch(_RESET, name)}
    left = {name: headers.get(name.replace("reset", "remaining")) for name in waits}
    used_up = (wait for name, wait in waits.items() if left[name] == "0")
    near = (wait for wait in waits.values() if wait <= LONGEST_WAIT_SECONDS)
    return max(used_up, default=0) or max(near, default=0) or None


def _reset(value: str) -> float:
    """Reads seconds, a duration such as `6m0s`, or a time. Anything else is 0."""
    if re.fullmatch(r"\d{1,6}(?:\.\d+)?", value):
        return float(value)
    with suppress(ValueError, OverflowError):
        return max(datetime.fromisoformat(value).timestamp() - time.time(), 0)
    return 0 if value.startswith("-") else _duration(value)


def _duration(text: str) -> float:
    return sum(float(number) * _SECONDS[unit] for number, unit in re.findall(_PART, text.lower()))
