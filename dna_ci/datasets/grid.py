"""The header and the rows of a table, whether a CSV file or a sheet holds it."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from dna_ci.datasets.columns import OPENINGS, column_for, usually_for
from dna_ci.datasets.layout import no_input
from dna_ci.datasets.paths import locate
from dna_ci.datasets.rows import BadFile, Bracketed, FileRow, unclear
from dna_ci.model.dataset import FileKeys

Record = tuple[int, list[str]]  # Its line and its cells.

TITLE_LINES = 100
TURNS = r'\[\s*{\s*"(?:role|content)"'
# What a spreadsheet saves for a formula that failed, as "-5 degrees" does once it is opened there.
_FAILED = r"#(?:N/A|NAME\?|(?:REF|VALUE|DIV/0|NUM|NULL|SPILL|CALC|ERROR)!)\Z"
# Such a cell is a formula to a spreadsheet, or a conversation to us, unless an apostrophe leads.
ESCAPED = re.compile(rf"'*(?:[=+\-@]|{TURNS}|{_FAILED})")
_LONGEST_HEADING = 200


def find_header(candidates: Sequence[Record], keys: FileKeys) -> int:
    """The index of the candidate that names the input, and most of the other columns."""
    paths = {column: path for column, path in keys.columns.items() if path}
    is_mapped = not paths.keys().isdisjoint(OPENINGS)
    ranks = []
    for index, (_, cells) in enumerate(candidates):
        short = [cell for cell in cells if 0 < len(cell.strip()) < _LONGEST_HEADING]
        mapped = {column for column, path in paths.items() if locate(path, short)[0]}
        named = {column_for(cell) or usually_for(cell) for cell in short} - {None}
        if not (mapped if is_mapped else named).isdisjoint(OPENINGS):
            is_ours = not is_mapped and "input" in map(column_for, short)
            ranks.append((len(mapped | named), is_ours, len(short), -index))
            if is_ours:
                break
    if not ranks:
        line, cells = max(candidates, key=lambda each: len(each[1]), default=(1, []))
        raise no_input(line, [cell.strip() for cell in cells], keys, "no row names the column")
    return -max(ranks)[-1]


def unique_headings(cells: Iterable[str]) -> list[str]:
    """A heading that is repeated gains a space each time, so that no cell replaces another."""
    seen: dict[str, int] = {}
    headings = []
    for cell in cells:
        seen[cell] = seen.get(cell, -1) + 1
        headings.append(cell and cell + " " * min(seen[cell], _LONGEST_HEADING))
    return headings


def refuse_items_above(above: Iterable[Record], header: Record) -> None:
    """Refuses an item above the header, where sorting a sheet can leave it, like a title."""
    enough = max(2, min(3, sum(map(bool, header[1]))))
    for line, cells in above:
        if sum(bool(cell.strip()) for cell in cells) >= enough:
            message = f"this row looks like an item, but the header is on line {header[0]}"
            raise BadFile(line, message, "move the header up, or start this line with #")


def refuse_stray_cells(headings: Sequence[str], body: Sequence[Record], hint: str) -> None:
    """Refuses a cell with no heading: most often the tail of a text that holds the separator."""
    width = len(headings)
    padded = len(body) > 1 and len({len(cells) for _, cells in body}) == 1
    unnamed = [position for position, heading in enumerate(headings) if not heading]
    if unnamed[:1] == [0] and all(cells[0].isdigit() for _, cells in body):
        del unnamed[0]  # The row numbers that pandas and R write.
    for line, cells in body:
        if len(cells) > width and (any(cells[width:]) or not padded):
            message = f"this row has {len(cells)} cells, and the header has {width}"
            raise BadFile(line, message, hint)
        for position in unnamed:
            if position >= len(cells):
                break
            if cells[position]:
                raise BadFile(line, f"cell {position + 1} of this row has no heading", hint)


def row_of(headings: Sequence[str], line: int, cells: Sequence[str]) -> FileRow:
    values: dict[str, Any] = {
        heading: _text(cell) if cell[0] in "'[{#=" or "\r" in cell else cell
        for heading, cell in zip(headings, cells, strict=False)
        if cell
    }
    return FileRow(line, values)


def _text(cell: str) -> str:
    if type(cell) is not str:
        return cell
    text = cell.replace("\r\n", "\n").replace("\r", "\n")
    if text[0] in "[{":
        return Bracketed(text)
    if re.match(_FAILED, text):
        hint = "restore the cell's text; if that is the text, put an apostrophe before it"
        return unclear(text, (f"the cell holds {text}, a spreadsheet's error", hint))
    if digits := re.fullmatch(r'="(\d+)"', text):
        return digits[1]  # Exports write this, so that a spreadsheet keeps the leading zeros.
    return text[1:] if text[0] == "'" and ESCAPED.match(text) else text
