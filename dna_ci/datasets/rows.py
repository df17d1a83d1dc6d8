"""What every format of file gives: rows of cells under the file's own headings."""

import re
from collections.abc import Mapping, Sequence, Set
from typing import Any, NamedTuple, Protocol

from dna_ci.errors import Invalid


class BadFile(Invalid):
    """A dataset's file that cannot be read without guessing."""

    def __init__(self, line: int, message: str, hint: str) -> None:
        super().__init__(message, hint)
        self.line = line


class FileRow(NamedTuple):
    line: int
    cells: dict[str, Any]


class Numeral(str):
    """A number in JSON as it was typed, so that 1.10 is not looked for as 1.1."""


class Bracketed(str):
    """A table's cell that opens with a bracket, and so may hold a list or an object."""


class Unclear(str):
    """A cell that gives no certain text. It is a fault only under a heading that is read."""

    why: tuple[str, str]  # The cause and the remedy.


def unclear(text: str, why: tuple[str, str]) -> Unclear:
    cell = Unclear(text)
    cell.why = why
    return cell


class Edits(NamedTuple):
    """What an editor is asked to do, in the names of the file that it edits."""

    changed: Mapping[int, Mapping[str, Any]]  # By the index of their item. None clears a value.
    added: Sequence[Mapping[str, Any]] = ()
    removed: Set[int] = frozenset()


class Nested(dict[str, Any]):
    """New values for some members of an object, whose other members stay."""


class DatasetFile(Protocol):
    is_table: bool
    headings: dict[str, int]  # Each with the line that first has it.
    rows: list[FileRow]
    found_at: str | None  # The list or sheet that was taken, if the file has more than that.

    def edited(self, edits: Edits) -> str:
        """The file's new text, in which all else is as it was."""


def is_blank(value: Any) -> bool:
    return not value.strip() if isinstance(value, str) else value is None or value == []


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
