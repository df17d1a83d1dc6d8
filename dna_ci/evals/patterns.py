"""Regular expressions from documents, under limits on time and memory."""

import re
import signal
import threading
import warnings
from collections.abc import Callable
from functools import lru_cache
from typing import Any, NoReturn, TypeVar, cast

from dna_ci import limits
from dna_ci.errors import Invalid
from dna_ci.scope.documents import brief

T = TypeVar("T")

# `re` looks for signals only every few thousand steps, and one step can scan the whole text.
_ALARM_CHARS = 2**20
_QUICK_CHARS = 100  # No pattern this short takes long to compile.


class TooSlow(Invalid):
    """A check that ran out of time or memory."""


@lru_cache(maxsize=4096)
def compiled(pattern: str, ignore_case: bool = False) -> re.Pattern[str]:
    flags = re.IGNORECASE if ignore_case else 0
    if len(pattern) > limits.REGEX_PARTS:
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


def search(pattern: str, text: str, ignore_case: bool = False) -> re.Match[str] | None:
    """`re.search`, or TooSlow.

    `re` is what DNA runs and is quicker to start, but only an alarm can stop it. Where there can
    be no alarm, `regex` has a time limit of its own.
    """
    expression = compiled(pattern, ignore_case)
    try:
        if _alarm_is_free() and len(text) <= _ALARM_CHARS:
            return _with_alarm(expression.search, text)
        return _search_with_timeout(pattern, text, ignore_case)
    except (TimeoutError, MemoryError):
        raise _too_slow(pattern) from None


def _search_with_timeout(pattern: str, text: str, ignore_case: bool) -> re.Match[str] | None:
    import regex

    flags = regex.IGNORECASE if ignore_case else 0
    try:
        # `regex` writes repeats out as it compiles, where its time limit does not apply.
        if _written_out(pattern) > limits.REGEX_PARTS:
            raise _too_large(pattern)
        found = regex.search(pattern, text, flags, timeout=limits.REGEX_SECONDS)
    except (regex.error, RecursionError) as error:
        raise _not_a_pattern(pattern, error) from None
    return cast("re.Match[str] | None", found)


@lru_cache(maxsize=4096)
def _written_out(pattern: str) -> int:
    """How many parts a pattern has once each repeat is copied as often as it must match."""
    from re import _parser  # type: ignore[attr-defined]

    repeats = (_parser.MAX_REPEAT, _parser.MIN_REPEAT, _parser.POSSESSIVE_REPEAT)

    def size(node: Any) -> int:
        if not isinstance(node, _parser.SubPattern | list | tuple):
            return 0
        if isinstance(node, tuple) and any(node[0] is repeat for repeat in repeats):
            least, _, body = node[1]
            return int(least + 1) * max(size(body), 1)
        return sum(map(size, node)) or 1

    with warnings.catch_warnings(action="ignore"):
        return size(_parser.parse(pattern))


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
    message = f"pattern {brief(pattern)} has more than {limits.REGEX_PARTS:,} parts"
    return TooSlow(message, "split it into several checks, or use smaller counts in { }")


def _not_a_pattern(pattern: str, error: Exception) -> Invalid:
    hint = "mend the pattern, or use `contains` to look for plain text"
    return Invalid(f"{brief(pattern)} is not a regular expression: {error}", hint)
