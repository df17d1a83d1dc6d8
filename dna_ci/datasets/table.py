"""Items in CSV or TSV, as spreadsheets save them."""

import csv
import re
from collections.abc import Iterator, Mapping
from itertools import islice

from dna_ci import limits
from dna_ci.datasets import grid
from dna_ci.datasets.columns import COLUMNS, column_for, usually_for
from dna_ci.datasets.paths import locate
from dna_ci.datasets.rows import BadFile, Bracketed, Edits, decode, line_ending
from dna_ci.model.dataset import FileKeys

_SEPARATORS = ",;\t|"
_QUOTING = 'put the whole cell in double quotes, and write a quote inside it as ""'


class Table:
    is_table = True
    found_at: str | None = None
    usual_separator = ","

    def __init__(self, data: bytes, keys: FileKeys) -> None:
        text = decode(data)
        self._mark = "\ufeff" if text.startswith("\ufeff") else ""
        # `str.splitlines` knows too many line breaks, and StringIO takes four bytes a character.
        self._lines = [*map(bytes.decode, text.lstrip("\ufeff").encode().splitlines(keepends=True))]
        self._ending, self._separator = line_ending(text), self.usual_separator
        if not text.strip("\ufeff \t\r\n"):
            names = {column: column for column in COLUMNS[:4]} | dict(keys.columns)
            cells = map(_cell, filter(None, names.values()))
            self._lines = [self._separator.join(cells) + self._ending]
        self._top, self._separator = self._find_header(keys)
        self._ends: dict[int, int] = {}  # The last line of a record of several, by its first.
        records = self._records()
        self._header = line, written = next(records)
        self._names = grid.unique_headings(written)
        self.headings = dict.fromkeys(filter(None, self._names), line)
        above = ((n, each) for n, each in enumerate(self._lines[: self._top], 1) if each[0] != "#")
        grid.refuse_items_above(((n, _cells(t, self._separator)) for n, t in above), self._header)
        self._input_leads = _input_leads(written, keys)
        body = [record for record in records if self._is_item(*record)]
        if body and self._lines[0].startswith("```") and body[-1][1] == ["```"]:
            del body[-1]  # The end of a block that was copied from Markdown.
        hint = f"put a cell that holds {self._separator!r} in double quotes, or name its column"
        grid.refuse_stray_cells(written, body, hint)
        body = [self._without_na(*record) for record in body] if self._is_from_r else body
        # Each record makes room for its row.
        self.rows = [grid.row_of(self._names, *body.pop()) for _ in range(len(body))][::-1]

    def edited(self, edits: Edits) -> str:
        used = {name: 1 for values in (*edits.changed.values(), *edits.added) for name in values}
        new = [name for name in used if name not in self._names]
        names = [*self._names, *new]
        changed = {self.rows[index].line: values for index, values in edits.changed.items()}
        lines = list(self._lines)
        for line, values in {**changed, self._header[0]: {name: name for name in new}}.items():
            span = slice(line - 1, self._ends.get(line, line))
            cells = {names.index(name): _cell(value) for name, value in values.items()}
            record = self._with_cells("".join(lines[span]), cells)
            lines[span] = [record, *[""] * (span.stop - line)]
        for line in (self.rows[index].line for index in edits.removed):
            end = self._ends.get(line, line)
            lines[line - 1 : end] = [""] * (end - line + 1)
        text = self._mark + "".join(lines)
        if edits.added and not text.endswith(("\r", "\n")):
            text += self._ending
        rows = ([_cell(item.get(name, "")) for name in names] for item in edits.added)
        return text + "".join(self._separator.join(row) + self._ending for row in rows)

    def _find_header(self, keys: FileKeys) -> tuple[int, str]:
        """The position of the header's line, and its separator."""
        declared = re.match(r'"?sep=([^\w\r\n" ])', self._lines[0], re.IGNORECASE)
        separators = declared[1] if declared else dict.fromkeys(self._separator + _SEPARATORS)
        top = enumerate(self._lines[: grid.TITLE_LINES])
        tries = [(n, each) for n, line in top if line[:2] != "# " for each in separators]
        candidates = [(n + 1, _cells(self._lines[n], separator)) for n, separator in tries]
        return tries[grid.find_header(candidates, keys)]

    def _records(self) -> Iterator[grid.Record]:
        csv.field_size_limit(limits.FILE_BYTES)
        source = islice(self._lines, self._top, None)
        reader = csv.reader(source, delimiter=self._separator, skipinitialspace=True, strict=True)
        line = self._top + 1
        try:
            for cells in reader:
                if (end := self._top + reader.line_num) > line:
                    self._ends[line] = end
                yield line, list(map(str.strip, cells))
                line = end + 1
        except csv.Error:
            message = "a quote in this row is not closed, or has text after it"
            raise BadFile(line, message, _QUOTING) from None

    @property
    def _is_from_r(self) -> bool:
        """R puts quotes round every heading and text, so its NA for a blank is the one without."""
        quoted = self._separator.join(f'"{heading}"' for heading in self._header[1])
        return self._lines[self._top].strip() == quoted

    def _without_na(self, line: int, cells: list[str]) -> grid.Record:
        if "NA" not in cells:
            return line, cells
        raw = self._raw_cells("".join(self._lines[line - 1 : self._ends.get(line, line)]))
        pairs = zip(cells, raw, strict=False)
        return line, ["" if written == "NA" else cell for cell, written in pairs]

    def _raw_cells(self, record: str) -> list[str]:
        separator = re.escape(self._separator)
        cell = rf'{separator}( *"(?:[^"]|"")*+"|[^{separator}]*)'
        return re.findall(cell, self._separator + record.rstrip("\r\n"))

    def _is_item(self, line: int, cells: list[str]) -> bool:
        if not any(cells) or cells == self._header[1]:
            return False
        if not self._lines[line - 1].startswith("# "):
            return True
        if (self._input_leads and len(cells) == len(self._names)) or any(cells[1:]):
            hint = "put its first cell in double quotes, or keep separators out of the comment"
            raise BadFile(line, "this row could be a comment or an item", hint)
        return False

    def _with_cells(self, record: str, cells: Mapping[int, str]) -> str:
        body, raw = record.rstrip("\r\n"), self._raw_cells(record)
        raw += [""] * (max(cells, default=0) + 1 - len(raw))
        written = (cells.get(position, old) for position, old in enumerate(raw))
        return self._separator.join(written) + record[len(body) :]


class TabTable(Table):
    usual_separator = "\t"


def _input_leads(headings: list[str], keys: FileKeys) -> bool:
    if path := keys.columns.get("input"):
        return bool(locate(path, headings[:1])[0])
    meaning = column_for if "input" in map(column_for, headings) else usually_for
    return meaning(headings[0]) == "input"


def _cell(text: str | None) -> str:
    text = text or ""
    if grid.ESCAPED.match(text) and not isinstance(text, Bracketed):
        text = "'" + text
    # Any separator is quoted, because a spreadsheet may split on another than the file's.
    if text.startswith("#") or text == "NA" or re.search(r'[,;\t|"\r\n]', text):
        return '"' + text.replace('"', '""') + '"'
    return text


def _cells(line: str, separator: str) -> list[str]:
    csv.field_size_limit(limits.FILE_BYTES)
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
