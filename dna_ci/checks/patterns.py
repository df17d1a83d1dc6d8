"""Regular expressions from documents, under limits on time and memory."""

import re
import signal
import threading
import warnings
from collections.abc import Callable
from functools import lru_cache
from typing import NoReturn, TypeVar

from dna_ci import limits
from dna_ci.documents.document import brief
from dna_ci.errors import Invalid

T = TypeVar("T")

# `re` looks for signals only every few thousand steps, and one step can scan the whole text.
_ALARM_CHARS = 2**20
_QUICK_CHARS = 100  # No pattern this short takes long to compile.


class TooSlow(Invalid):
    """A check that ran out of time or memory."""


@lru_cache(maxsize=4096)
def compiled(pattern: str, ignore_case: bool = False) -> re.Pattern[str]:
    flags = re.IGNORECASE if ignore_case else 0
    if len(pattern) > limits.REGEX_CHARS:
        raise _too_large(pattern)
    try:
        with warnings.catch_warnings(action="ignore"):
            if len(pattern) > _QUICK_CHARS and _alarm_is_free():
                return _with_alarm(re.compile, pattern, flags)
            return re.compile(pattern, flags)
    except TimeoutError:
        raise _too_slow(pattern) from None
    except (re.error, OverflowError, RecursionError, ValueError) as error:
        raise _not_a_pattern(pattern, error) from None


def search(pattern: str, text: str, ignore_case: bool = False) -> tuple[int, int] | None:
    """Where `re.search` finds the pattern, or TooSlow. `re` is the engine that DNA runs.

    Only an alarm can stop `re`. Where there can be none, it runs in a process that can be ended.
    """
    expression = compiled(pattern, ignore_case)
    try:
        if _alarm_is_free() and len(text) <= _ALARM_CHARS:
            match = _with_alarm(expression.search, text)
            return match.span() if match else None
        from dna_ci.checks import searcher

        return searcher.search(pattern, expression.flags, text, limits.REGEX_SECONDS)
    except (TimeoutError, MemoryError):
        raise _too_slow(pattern) from None


def _alarm_is_free() -> bool:
    on_main_thread = threading.current_thread() is threading.main_thread()
    return (
        on_main_thread
        and hasattr(signal, "setitimer")
        and not signal.getitimer(signal.ITIMER_VIRTUAL)[0]
    )


def _with_alarm(work: Callable[..., T], *arguments: object) -> T:
    # Processor time, so that a busy runner cannot make a quick pattern look slow.
    previous = signal.signal(signal.SIGVTALRM, _out_of_time)
    signal.setitimer(signal.ITIMER_VIRTUAL, limits.REGEX_SECONDS)
    try:
        return work(*arguments)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous)


def _out_of_time(*_: object) -> NoReturn:
    raise TimeoutError


def _too_slow(pattern: str) -> TooSlow:
    message = f"pattern {brief(pattern)} did not finish within {limits.REGEX_SECONDS:g} seconds"
    return TooSlow(
        message, "simplify it; a repeat inside a repeat, such as (a+)+, can take for ever"
    )


def _too_large(pattern: str) -> TooSlow:
    message = f"pattern {brief(pattern)} has more than {limits.REGEX_CHARS:,} characters"
    return TooSlow(message, "split it into several checks")


def _not_a_pattern(pattern: str, error: Exception) -> Invalid:
    hint = "mend the pattern, or use `contains` to look for plain text"
    return Invalid(f"{brief(pattern)} is not a regular expression: {error}", hint)
