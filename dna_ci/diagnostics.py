"""The one type behind every message about a document."""

from collections.abc import Iterable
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
    from difflib import get_close_matches

    by_lower = {name.lower(): name for name in known}
    close = get_close_matches(word.lower()[:200], by_lower, n=1, cutoff=0.7)
    return f"did you mean {by_lower[close[0]]!r}?" if close else otherwise
