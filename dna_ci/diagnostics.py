"""The one type behind every message about a document."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Literal, NamedTuple

Severity = Literal["error", "warning"]


class Diagnostic(NamedTuple):
    code: str
    path: str  # Relative to the repository root, or GitHub cannot place the annotation.
    line: int
    message: str
    hint: str
    severity: Severity = "error"
    document: str = ""  # "Kind/name"; empty when the file gave no document.
    subject: str = ""  # What in the document is at fault, such as the missing name. Never a line.
    new: bool = True


def did_you_mean(word: str, known: Iterable[str], otherwise: str = "") -> str:
    """A hint that names the closest known word, or `otherwise` when none is close."""
    close = _closest(word.lower()[:200], tuple(known))
    return otherwise if close is None else f"did you mean {close!r}?"


# Every case of a renamed agent asks the same question.
@lru_cache(maxsize=64)
def _closest(word: str, known: tuple[str, ...]) -> str | None:
    from difflib import get_close_matches

    by_lower = {name.lower(): name for name in known}
    close = get_close_matches(word, by_lower, n=1, cutoff=0.7)
    return by_lower[close[0]] if close else None
