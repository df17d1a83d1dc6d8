"""Items in CSV or TSV, as spreadsheets save them."""

import csv
import io
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

from dna_ci import limits
from dna_ci.datasets.columns import (
    COLUMNS,
    NO_INPUT,
    OPENINGS,
    BadFile,
    FileRow,
    column_for,
    line_ending,
    read_headings,
)
from dna_ci.datasets.json_lines import parse_cell

_SEPARATORS = ",;\t|"
_TITLE_LINES = 100
_TURNS = r'\[\s*{\s*"(?:role|content|tool_calls)"'
# Such a cell is a formula to a spreadsheet, or a conversation to us, unless an apostrophe leads.
_ESCAPED = re.compile(rf"'*(?:[=+\-@]|{_TURNS})")
_QUOTING = 'put the whole cell in double quotes, and write a quote inside it as ""'


class Table:
    """A file's rows. An edit gives new text in which every other byte is as it was."""

    def __init__(self, text: str, separator: str) -> None:
        self._mark = "\ufeff" if text.startswith("\ufeff") else ""
        self._lines = list(io.StringIO(text.lstrip("\ufeff"), newline=""))
        self._ending = line_ending(text)
        if not text.strip("\ufeff \t\r\n"):
            self._lines = [separator.join(COLUMNS[:4]) + self._ending]
        self._top, self._separator = _find_header(self._lines, separator)
        self._ends: dict[int, int] = {}  # The last line of each record, by its first.
        records = list(self._records())
        (self.header_line, self._headings), body = records[0], records[1:]
        self._columns, self.ignored = read_headings(self._headings, self.header_line)
        self._refuse_items_above()
        body = [record for record in body if self._is_item(*record)]
        self._refuse_stray_cells(body)
        self.rows = [FileRow(line, self._values(line, cells)) for line, cells in body]

    def edited(
        self, changes: Mapping[int, Mapping[str, str]], added: Sequence[Mapping[str, Any]]
    ) -> str:
        """The new text. `changes` holds new values for the rows that start on the given lines."""
        used = {column for values in (*changes.values(), *added) for column in values}
        new = [column for column in COLUMNS if column in used and column not in self._columns]
        columns = [*self._columns, *new]
        lines = list(self._lines)
        for line, values in {**changes, self.header_line: {name: name for name in new}}.items():
            span = slice(line - 1, self._ends[line])
            cells = {columns.index(column): self._cell(value) for column, value in values.items()}
            record = self._with_cells("".join(lines[span]), cells)
            lines[span] = [record, *[""] * (span.stop - line)]
        text = self._mark + "".join(lines)
        if added and not text.endswith(("\r", "\n")):
            text += self._ending
        rows = ([self._cell(item.get(column or "", "")) for column in columns] for item in added)
        return text + "".join(self._separator.join(row) + self._ending for row in rows)

    def _records(self) -> Iterator[tuple[int, list[str]]]:
        csv.field_size_limit(limits.FILE_BYTES)
        source = islice(self._lines, self._top, None)
        reader = csv.reader(source, delimiter=self._separator, skipinitialspace=True, strict=True)
        line = self._top + 1
        try:
            for cells in reader:
                self._ends[line] = self._top + reader.line_num
                yield line, [cell.strip() for cell in cells]
                line = self._top + reader.line_num + 1
        except csv.Error:
            message = "a quote in this row is not closed, or has text after it"
            raise BadFile(line, message, _QUOTING) from None

    def _is_item(self, line: int, cells: list[str]) -> bool:
        if not any(cells) or cells == self._headings:
            return False
        if not self._lines[line - 1].startswith("# "):
            return True
        could_be_item = self._columns[0] == "input" and len(cells) == len(self._columns)
        if could_be_item or any(cells[1:]):
            hint = "put its first cell in double quotes, or keep separators out of the comment"
            raise BadFile(line, "this row could be a comment or an item", hint)
        return False

    def _refuse_items_above(self) -> None:
        """Refuse an item above the header, where sorting a sheet can leave it, like a title."""
        enough = max(2, min(3, sum(map(bool, self._headings))))
        for number, text in enumerate(self._lines[: self._top], 1):
            filled = [cell for cell in _cells(text, self._separator) if cell.strip()]
            if len(filled) >= enough and not text.startswith("#"):
                message = f"this row looks like an item, but the header is on line {self._top + 1}"
                raise BadFile(number, message, "move the header up, or start this line with #")

    def _refuse_stray_cells(self, body: list[tuple[int, list[str]]]) -> None:
        """Refuse a cell with no heading: most often the tail of a text that holds the separator."""
        width = len(self._headings)
        padded = len(body) > 1 and len({len(cells) for _, cells in body}) == 1
        unnamed = [position for position, heading in enumerate(self._headings) if not heading]
        if unnamed[:1] == [0] and all(cells[0].isdigit() for _, cells in body):
            del unnamed[0]  # The row numbers that pandas and R write.
        hint = f"put a cell that holds {self._separator!r} in double quotes, or name its column"
        for line, cells in body:
            if len(cells) > width and (any(cells[width:]) or not padded):
                message = f"this row has {len(cells)} cells, and the header has {width}"
                raise BadFile(line, message, hint)
            for position in unnamed:
                if position < len(cells) and cells[position]:
                    raise BadFile(line, f"cell {position + 1} of this row has no heading", hint)

    def _values(self, line: int, cells: list[str]) -> dict[str, Any]:
        values = {}
        for column, cell in zip(self._columns, cells, strict=False):
            if column == "input" and cell[:1] == "[" and re.match(_TURNS, cell):
                values[column] = parse_cell(cell, column, line)
            elif column and cell:
                text = cell[1:] if cell[0] == "'" and _ESCAPED.match(cell) else cell
                values[column] = text.replace("\r\n", "\n").replace("\r", "\n")
        return values

    def _cell(self, value: Any) -> str:
        text = value if isinstance(value, str) else _list_as_text(value)
        if _ESCAPED.match(text):
            text = "'" + text
        # Any separator is quoted, because a spreadsheet may split on another than the file's.
        if text.startswith("#") or re.search(r'[,;\t|"\r\n]', text):
            return '"' + text.replace('"', '""') + '"'
        return text

    def _with_cells(self, record: str, cells: Mapping[int, str]) -> str:
        body, separator = record.rstrip("\r\n"), re.escape(self._separator)
        cell = rf'{separator}( *"(?:[^"]|"")*+"|[^{separator}]*)'
        raw = re.findall(cell, self._separator + body)
        raw += [""] * (max(cells, default=0) + 1 - len(raw))
        written = (cells.get(position, old) for position, old in enumerate(raw))
        return self._separator.join(written) + record[len(body) :]


def _list_as_text(values: Sequence[Any]) -> str:
    plain = all(isinstance(v, str) and "\n" not in v and not v.startswith("[") for v in values)
    return "\n".join(values) if plain else json.dumps(values, ensure_ascii=False)


def _cells(line: str, separator: str) -> list[str]:
    csv.field_size_limit(limits.FILE_BYTES)
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])


def _find_header(lines: Sequence[str], usual: str) -> tuple[int, str]:
    """The position of the first line that names the column `input`, and its separator."""
    declared = re.match(r'"?sep=([^\w\r\n" ])', lines[0], re.IGNORECASE)
    separators = [declared[1]] if declared else [usual, *_SEPARATORS]
    for position, line in enumerate(lines[:_TITLE_LINES]):
        for separator in separators:
            named = map(column_for, _cells(line, separator))
            if not line.startswith("# ") and any(column in OPENINGS for column in named):
                return position, separator
    hint = f"in a row of headings above the items, {NO_INPUT}"
    raise BadFile(1, "no row names the column 'input'", hint)
