"""The one type behind every message about a document."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

from dna_ci.errors import DnaCiError, Invalid, full_disk_hint

Severity = Literal["error", "warning"]

_NEGATIONS = frozenset(("not", "no", "non", "never", "without", "dont", "doesnt"))
_NEGATING = ("un", "dis", "in", "im", "anti", "non", "not", "no")
# Words that look alike, or stand in names that do, and never mean the same.
_CONTRASTS = (
    *(("min", "max"), ("input", "output"), ("pass", "fail"), ("first", "last")),
    *(("enable", "disable"), ("include", "exclude"), ("allow", "deny"), ("content", "context")),
)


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
    """A hint that names the closest known word, or `otherwise` when that is far or its opposite."""
    close = _closest(word.lower()[:200], tuple(known))
    return otherwise if close is None or _opposed(word, close) else f"did you mean {close!r}?"


def respell(word: str, known: Iterable[str], otherwise: str = "") -> str:
    """A hint for a mere misspelling. Among our own keywords, one that is only alike is another."""
    close = _closest(word.lower()[:200], tuple(known))
    if close is None or not _misspells(words_in(word), words_in(close)):
        return otherwise
    return f"did you mean {close!r}?"


def likeness(one: str, other: str) -> float:
    """How much two texts have in common, from 0 to 1."""
    from difflib import SequenceMatcher

    return SequenceMatcher(a=one, b=other).ratio()


def words_in(name: str) -> list[str]:
    """The words of a key or a heading, in whichever style of case it is written."""
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name[:200]).lower())


def _opposed(one: str, other: str) -> bool:
    ours, theirs = words_in(one), words_in(other)
    if _misspells(ours, theirs):
        return False
    pairs = ((a, b) for a in {*ours} - {*theirs} for b in {*theirs} - {*ours})
    negated = _NEGATIONS.isdisjoint(ours) != _NEGATIONS.isdisjoint(theirs)
    return negated or any(_contrast(a, b) or _contrast(b, a) for a, b in pairs)


def _contrast(one: str, other: str) -> bool:
    listed = any(one.startswith(a) and other.startswith(b) for a, b in _CONTRASTS)
    return listed or any(one == prefix + other for prefix in _NEGATING)


def _misspells(written: list[str], meant: list[str]) -> bool:
    if "".join(written) == "".join(meant):
        return True
    return len(written) == len(meant) and all(map(_is_slip, written, meant))


def _is_slip(written: str, meant: str) -> bool:
    close = sorted(written) == sorted(meant) or likeness(written, meant) >= 0.75
    return close and written[0] == meant[0] and not _contrast(written, meant)


# Every case of a renamed agent asks the same question.
@lru_cache(maxsize=512)
def _closest(word: str, known: tuple[str, ...]) -> str | None:
    from difflib import get_close_matches

    by_lower = {name.lower(): name for name in known}
    close = get_close_matches(word, by_lower, n=1, cutoff=0.7)
    return by_lower[close[0]] if close else None


class Note(NamedTuple):
    """A sentence for the reader. It may quote documents, so renderers treat it as untrusted."""

    # "notice" is worth a comment on a green run. "invalid" and "undecided" set the verdict.
    level: Literal["info", "notice", "invalid", "undecided"]
    message: str
    hint: str | None = None
    scope: str | None = None  # The one whose state it describes, whatever the change does.


def note_of(error: DnaCiError) -> Note:
    level: Literal["invalid", "undecided"] = (
        "invalid" if isinstance(error, Invalid) else "undecided"
    )
    return Note(level, error.message, full_disk_hint(error.message) or error.hint)


class Broken(Invalid):
    """Documents that a command cannot go on with. With no `message`, the first error is named."""

    def __init__(self, errors: Sequence[Diagnostic], message: str | None = None) -> None:
        first, more = errors[0], f" (`dna-ci validate` shows {len(errors) - 1} more)"
        named = f"{first.path}:{first.line}: {first.message}{more if errors[1:] else ''}"
        super().__init__(message or named, "mend them first" if message else first.hint)
        self.errors, self.unlisted = errors, errors if message else ()
