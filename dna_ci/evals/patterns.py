"""Regular expressions from documents, under a time limit."""

import re
import signal
import threading
import warnings
from functools import lru_cache
from typing import NoReturn, cast

from dna_ci import limits
from dna_ci.errors import Invalid

# `re` looks for signals only every few thousand steps, and one step can scan the whole text.
_ALARM_CHARS = 2**20


class SlowPattern(Invalid):
    def __init__(self, pattern: str) -> None:
        super().__init__(
            f"pattern {pattern!r} did not finish within {limits.REGEX_SECONDS:g} seconds",
            "simplify it; a repeat inside a repeat, such as (a+)+, can take for ever",
        )
        self.pattern = pattern


@lru_cache(maxsize=4096)
def compiled(pattern: str, ignore_case: bool = False) -> re.Pattern[str]:
    try:
        with warnings.catch_warnings(action="ignore"):
            return re.compile(pattern, re.IGNORECASE if ignore_case else 0)
    except (re.error, OverflowError, RecursionError, ValueError) as error:
        hint = "mend the pattern, or use `contains` to look for plain text"
        raise Invalid(f"{pattern!r} is not a regular expression: {error}", hint) from None


def search(pattern: str, text: str, ignore_case: bool = False) -> re.Match[str] | None:
    """`re.search`, or SlowPattern.

    `re` is what DNA runs and is quicker to start, but only an alarm can stop it. Where there can
    be no alarm, `regex` has a time limit of its own.
    """
    expression = compiled(pattern, ignore_case)
    try:
        if _alarm_is_free() and len(text) <= _ALARM_CHARS:
            return _search_with_alarm(expression, text)
        import regex

        flags = regex.IGNORECASE if ignore_case else 0
        found = regex.search(pattern, text, flags, timeout=limits.REGEX_SECONDS)
        return cast("re.Match[str] | None", found)
    except (TimeoutError, MemoryError):
        raise SlowPattern(pattern) from None


def _alarm_is_free() -> bool:
    on_main_thread = threading.current_thread() is threading.main_thread()
    return (
        on_main_thread
        and hasattr(signal, "setitimer")
        and not signal.getitimer(signal.ITIMER_VIRTUAL)[0]
    )


def _search_with_alarm(expression: re.Pattern[str], text: str) -> re.Match[str] | None:
    # Processor time, so that a busy runner cannot make a quick pattern look slow.
    previous = signal.signal(signal.SIGVTALRM, _out_of_time)
    signal.setitimer(signal.ITIMER_VIRTUAL, limits.REGEX_SECONDS)
    try:
        return expression.search(text)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous)


def _out_of_time(*_: object) -> NoReturn:
    raise TimeoutError
