"""What the columns of a dataset's file mean, whichever format it has."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from dna_ci.errors import Invalid
from dna_ci.model.diagnostic import did_you_mean, respell

OPENINGS = ("input", "conversation", "simulated_user")  # An item needs one of them.
# The columns that decide an item's result come first. Their order is part of a dataset's hash.
RUN_COLUMNS = (
    *("input", "expected", "expected_facts", "context", "checks", "critical"),
    *("mocks", "max_steps", "conversation", "simulated_user"),
)
COLUMNS = ("name", *RUN_COLUMNS, "status", "drafted_by", "reviewed_by", "notes")

_BY_LETTERS = {column.replace("_", ""): column for column in COLUMNS}
# Ignoring a column with one of these in its name would drop a check or run a draft.
_TELLING = (
    "fact",
    "expect",
    "answer",
    "output",
    "reference",
    "status",
    "state",
    "draft",
    "approved",
)
# With one of these in its name, a column holds what some model said, which no check needs.
_RECORDED = frozenset(("actual", "generated", "predicted", "model"))
_SYNONYMS = {
    "expected_facts": r"(key |required )?facts?",
    "expected": r"(expected|reference|correct|ideal|best|gold|golden) (answer|output|response)",
}
NO_INPUT = "use the name `input` for the column that holds what the user says"


class BadFile(Invalid):
    """A dataset's file that cannot be read without guessing."""

    def __init__(self, line: int, message: str, hint: str) -> None:
        super().__init__(message, hint)
        self.line = line


class FileRow(NamedTuple):
    """One item as a file gives it."""

    line: int
    values: dict[str, Any]  # By column. Those of a table are all text.


def decode(data: bytes) -> str:
    """The text of a file, with its byte-order mark if it has one."""
    hint = 'save it as UTF-8; in Excel, choose "CSV UTF-8"'
    try:
        text = data.decode()
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise BadFile(line, "the file is not UTF-8", hint) from None
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise BadFile(line, "the file holds a NUL byte, so it is not UTF-8 text", hint)
    return text


def line_ending(text: str) -> str:
    found = re.search(r"\r\n|\r|\n", text)
    return found[0] if found else "\n"


def column_for(heading: str) -> str | None:
    """The column that a heading names, whatever its case, spaces and hyphens."""
    if heading.lstrip().startswith("_"):
        return None
    return _BY_LETTERS.get(re.sub(r"[\W_]", "", heading).lower())


def read_headings(headings: Sequence[str], line: int) -> tuple[list[str | None], list[str]]:
    """The column under each heading, and the headings that are ignored without being marked so."""
    columns = [column_for(heading) for heading in headings]
    ignored = []
    for position, (heading, column) in enumerate(zip(headings, columns, strict=True)):
        if column and column in columns[:position]:
            raise BadFile(line, f"the column {column!r} appears twice", "keep one of them")
        if not column and heading.strip() and not heading.lstrip().startswith("_"):
            _refuse_near_miss(heading.strip(), line)
            ignored.append(heading.strip())
    return columns, ignored


def _refuse_near_miss(heading: str, line: int) -> None:
    words = re.findall(r"[^\W_]+", heading.lower())
    alike = any(word.startswith(_TELLING) for word in words) or did_you_mean(heading, COLUMNS)
    if alike and _RECORDED.isdisjoint(words):
        meant = (
            column for column, form in _SYNONYMS.items() if re.fullmatch(form, " ".join(words))
        )
        guess = respell(next(meant, heading), COLUMNS, "`dna-ci schema Dataset` lists the columns.")
        hint = f"{guess} To have the column ignored, start its name with _"
        raise BadFile(line, f"unknown column {heading!r}", hint)
