"""The cells of an .xlsx workbook, as the person who opens it sees them."""

import io
import re
import zipfile
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import cache
from typing import Any, NamedTuple
from warnings import catch_warnings
from xml.parsers import expat

from openpyxl import load_workbook
from openpyxl.utils.cell import column_index_from_string, range_boundaries

from dna_ci import limits
from dna_ci.datasets import grid
from dna_ci.datasets.columns import as_yaml
from dna_ci.datasets.number_formats import shown
from dna_ci.datasets.rows import BadFile, unclear

MOST_UNPACKED_BYTES = 64 * 2**20
MOST_CELLS = 1_000_000  # In the sheets that are read, with the blank ones before a row's last.
_LAST_ROW = 2**20

_SMALLER = "delete the sheets, rows and columns that hold no items, or save the sheet as CSV"
_HIDDEN = ("its row or column is hidden", "show it, or delete it")
MERGED = ("the cell is merged with one beside it", "unmerge the cells")
_UNSAVED = ("its formula has no saved result", "open the workbook in a spreadsheet, and save it")


class Seen(NamedTuple):
    records: list[grid.Record]  # The rows that show anything.
    continuing: set[int]  # The rows with a cell that is merged with the one above.


class _Outline:
    """What openpyxl's streaming reader skips in a sheet: its size, and what is hidden or merged."""

    def __init__(self, source: Any, room: int, *, is_stale: bool) -> None:
        self.room, self._is_stale = room, is_stale
        self.hidden_rows: set[int] = set()
        self.hidden_columns: set[int] = set()
        self.unsaved: set[tuple[int, int]] = set()
        self.merged: list[tuple[int, int, int, int]] = []
        self._row = self._column = 0
        self._is_text = False
        parser = expat.ParserCreate()
        parser.StartElementHandler = self._start
        parser.ParseFile(source)

    def _start(self, tag: str, given: dict[str, str]) -> None:
        tag = tag.rpartition(":")[2]
        if tag == "c":
            name = given.get("r", "").rstrip("0123456789")
            column = column_index_from_string(name) if name else self._column + 1
            self._take(column - self._column)
            self._column, self._is_text = column, given.get("t") == "str"
        elif tag == "f" and (self._is_stale or not self._is_text):
            self.unsaved.add((self._row, self._column))
        elif tag == "row":
            row = int(given.get("r", self._row + 1))
            if not self._row < row <= _LAST_ROW:
                raise ValueError(row)
            self._row, self._column = row, 0
            self.hidden_rows.update([row] * _is_hidden(given))
        elif tag == "col" and _is_hidden(given):
            columns = range(int(given["min"]), int(given["max"]) + 1)
            self._take(len(columns))
            self.hidden_columns.update(columns)
        elif tag == "mergeCell":
            left, top, right, bottom = (each or 0 for each in range_boundaries(given["ref"]))
            self._take((right - left + 1) * (bottom - top + 1))
            self.merged.append((left, top, right, bottom))

    def _take(self, cells: int) -> None:
        if cells < 1:
            raise ValueError(cells)
        self.room -= cells
        if self.room < 0:
            raise BadFile(1, f"the workbook has more than {MOST_CELLS:,} cells", _SMALLER)


def _is_hidden(given: dict[str, str]) -> bool:
    return given.get("hidden") in ("1", "true")


def read_sheets(data: bytes, wanted: str | None) -> dict[str, Seen]:
    """The wanted sheet, or else each one that is visible and not empty."""
    try:
        # openpyxl warns of each feature that it would lose in saving.
        with catch_warnings(action="ignore"):
            is_stale = _inspect(data)
            with closing(load_workbook(io.BytesIO(data), read_only=True, data_only=True)) as book:
                return dict(_sheets(book, wanted, is_stale=is_stale))
    except BadFile:
        raise
    except Exception:  # A damaged workbook can make openpyxl raise anything.
        hint = "open it in a spreadsheet, and save it as CSV, or as .xlsx with no password"
        raise BadFile(1, "the file is not a workbook that can be read", hint) from None


def _inspect(data: bytes) -> bool:
    """Bounds a workbook, and says whether a program left its formulas for a spreadsheet to do."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        parts = archive.infolist()
        if sum(part.file_size for part in parts) > MOST_UNPACKED_BYTES:
            message = f"the workbook unpacks to more than {MOST_UNPACKED_BYTES >> 20} MB"
            raise BadFile(1, message, _SMALLER)
        is_stale = False
        for part in parts:
            if part.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise ValueError(part.filename)
            with archive.open(part) as source:
                content = source.read(part.file_size + 1)
            # An entity could grow past the limit, and no spreadsheet writes one.
            if b"<!ENTITY" in content.replace(b"\0", b""):
                raise ValueError(part.filename)
            is_stale |= bool(re.search(rb'fullCalcOnLoad="(?:1|true)"', content))
    return is_stale


def _sheets(book: Any, wanted: str | None, *, is_stale: bool) -> Iterator[tuple[str, Seen]]:
    if wanted and wanted not in book.sheetnames:
        raise BadFile(1, f"the workbook has no sheet {wanted!r}", name_one(book.sheetnames))
    room = MOST_CELLS
    for sheet in book.worksheets:
        if sheet.title == wanted if wanted else sheet.sheet_state == "visible":
            with sheet._get_source() as source:
                outline = _Outline(source, room, is_stale=is_stale)
            room = outline.room
            if (seen := _seen(sheet, outline, is_stale=is_stale)).records:
                yield sheet.title, seen


def _seen(sheet: Any, outline: _Outline, *, is_stale: bool) -> Seen:
    sheet.reset_dimensions()  # The size that a sheet claims is often wrong.
    rows: dict[int, list[str]] = {}
    trimmed = cache(_trimmed)  # A workbook stores a text once, however many cells show it.
    for line, cells in enumerate(sheet.iter_rows(), 1):
        if cells:
            rows[line] = [_text(cell, trimmed) for cell in cells]
            for column, cell in enumerate(cells, 1):
                if (line, column) in outline.unsaved and (is_stale or cell.value is None):
                    rows[line][column - 1] = unclear("=", _UNSAVED)
    continuing = _spread(rows, outline.merged)
    if sum(len(text) for texts in rows.values() for text in texts) > limits.FILE_BYTES:
        raise BadFile(1, f"the sheet has more than {limits.FILE_BYTES >> 20} MB of text", _SMALLER)
    for line, texts in rows.items():
        for index, text in enumerate(texts):
            if text and (line in outline.hidden_rows or index + 1 in outline.hidden_columns):
                texts[index] = unclear(text, _HIDDEN)
    return Seen([record for record in rows.items() if any(record[1])], continuing)


def _spread(rows: dict[int, list[str]], merged: list[tuple[int, int, int, int]]) -> set[int]:
    """Gives a merged cell's text to each row with anything else in it. Returns those rows."""
    continuing = set()
    for left, top, right, bottom in merged:
        first = rows.get(top, [])[left - 1 : left]
        for line in range(top, bottom + 1):
            if any(first) and any(texts := rows.get(line, [])):
                texts += [""] * (right - len(texts))
                beside = [unclear("<", MERGED)] * (right - left)
                texts[left - 1 : right] = first + beside
                continuing.update([line] * (line > top))
    return continuing


def _text(cell: Any, trimmed: Callable[[str], str]) -> str:
    value = cell.value
    if cell.data_type == "e" and value:
        return unclear(value, (f"the cell shows {value}", "mend its formula"))
    if value is None or isinstance(value, str):
        return trimmed(value or "")
    if isinstance(value, bool):
        return str(value).upper()
    if (text := shown(value, cell.number_format)) is None:
        cause = f"what the format {cell.number_format!r} shows is not certain"
        return unclear(str(value), (cause, "format the cell as text, and type it again"))
    return text


def _trimmed(text: str) -> str:
    return re.sub("_x(000[9AD])_", lambda found: chr(int(found[1], 16)), text).strip()


def name_one(titles: list[str]) -> str:
    choices = " or ".join(f"`items_at: {as_yaml(title)}`" for title in titles[:5])
    return f"write {choices} in the Dataset"
