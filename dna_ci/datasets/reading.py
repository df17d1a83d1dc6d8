"""A dataset's file, of any format, as the values of items."""

from collections.abc import Callable, Iterator, Mapping
from functools import cache
from typing import Any, NamedTuple

from dna_ci import tables
from dna_ci.datasets.cells import decoded, value_of
from dna_ci.datasets.columns import OPENINGS, SHARED_NAMES, is_ignored
from dna_ci.datasets.doubts import doubtful_cells
from dna_ci.datasets.json_text import plain
from dna_ci.datasets.layout import Layout, Origin, choose, not_found, twice
from dna_ci.datasets.paths import follow
from dna_ci.datasets.rows import BadFile, Bracketed, DatasetFile, FileRow, Unclear, is_blank
from dna_ci.errors import Invalid
from dna_ci.model.case import Problem
from dna_ci.model.dataset import NO_OTHERS, FileKeys

Fits = Callable[[Mapping[str, Any]], bool]  # Whether an item has the shape that its schema asks.

FORMATS = {
    "csv": "table.Table",
    "tsv": "table.TabTable",
    "jsonl": "json_lines.JsonLines",
    "ndjson": "json_lines.JsonLines",
    "json": "json_list.read",
    "xlsx": "workbook.Sheet",
}
NO_INPUT = ("this item has no input", "put what the user says in its `input`")
# The columns that hold JSON, with what each must be and an example of it.
_SHAPES = {
    "checks": ("a list of valid checks", '[{"type": "contains", "value": "30 days"}]'),
    "mocks": ("a valid result for each tool", '{"find_order": {"returns": "delivered"}}'),
    "max_steps": ("a whole number above 0", "10"),
    "conversation": ("a list of the user's turns", '[{"user": "Hello"}, {"user": "Yes."}]'),
    "simulated_user": ("a valid user", '{"goal": "Get a refund.", "max_turns": 6}'),
}
_TEXT_COLUMNS = frozenset(("name", "input", "expected", "context", "reply", "notes"))


class Row(NamedTuple):
    line: int
    values: dict[str, Any]  # By column.
    others: Mapping[str, Any]  # By heading.


class Contents(NamedTuple):
    headings: Mapping[str, int]  # This and `found_at` are those of its `DatasetFile`.
    found_at: str | None
    layout: Layout
    rows: list[Row]
    faults: list[BadFile]  # One for each row that is left out.
    doubts: list[tuple[int, str, Problem]]


def open_file(path: str, data: bytes, keys: FileKeys) -> tuple[DatasetFile, Layout]:
    """Its cells, and which of them each column reads. Raises BadFile."""
    suffix = path.rpartition(".")[2].lower()
    if suffix not in FORMATS:
        hint = "save it as .csv, .tsv, .jsonl, .json or .xlsx, and end its name that way"
        raise BadFile(1, "a dataset cannot be read from this kind of file", hint)
    if keys.items_at and suffix not in ("json", "xlsx"):
        raise BadFile(1, "only a .json or .xlsx file has a use for `items_at`", "remove it")
    file: DatasetFile = tables.load("dna_ci.datasets", FORMATS[suffix])(data, keys)
    return file, choose(file, keys)


def read_file(path: str, data: bytes, keys: FileKeys, fits: Fits = bool) -> Contents:
    """Raises BadFile for a fault of the whole file."""
    file, layout = open_file(path, data, keys)
    reader, rows, faults = _RowReader(layout, keys, fits), [], []
    doubts, first = [*doubtful_cells(file, layout)], file.rows[:1]
    file.rows.reverse()
    while file.rows:  # A row's cells take as much memory as its values, so they go as those come.
        try:
            rows.append(reader.read(row := file.rows.pop()))
        except Invalid as error:
            faults.append(BadFile(row.line, error.message, error.hint or ""))
        except (RecursionError, ValueError):
            message = "this item is nested too deeply, or holds too long a number"
            faults.append(BadFile(row.line, message, "simplify it"))
    # A row with another fault was not read to its end, so it may hold what a path leads to.
    if first and all(fault.message == NO_INPUT[0] for fault in faults):
        for column in reader.unreached:
            raise not_found(column, keys.columns[column] or "", file, first)
    return Contents(file.headings, file.found_at, layout, rows, faults, doubts)


class _RowReader:
    def __init__(self, layout: Layout, keys: FileKeys, fits: Fits) -> None:
        self._keys = keys
        self._fits, self._is_ignored = fits, cache(is_ignored)
        self._has_json = not layout.keys().isdisjoint(_SHAPES)
        self._uses: dict[str, list[tuple[str, Origin]]] = {}
        for column, origin in layout.items():
            for heading in origin.headings:
                self._uses.setdefault(heading, []).append((column, origin))
        # A path that leads nowhere in any row is misspelt, and would drop its column unseen.
        self.unreached = {column: 1 for column, origin in layout.items() if origin.steps}

    def read(self, row: FileRow) -> Row:
        values: dict[str, Any] = {}
        others: dict[str, Any] = {}
        for heading, cell in row.cells.items():
            if is_blank(cell):
                continue
            is_other = heading not in self._uses
            for column, origin in self._uses.get(heading, ()):
                if column in values and column not in SHARED_NAMES:
                    raise twice(column, row.line)
                if type(cell) is str and column in _TEXT_COLUMNS and not origin.steps:
                    values[column] = cell
                    continue
                try:
                    values.update(self._value(column, origin, cell))
                except Invalid:
                    if not (is_other := column in SHARED_NAMES and origin.how == "named"):
                        raise
            if is_other and not self._is_ignored(heading) and not isinstance(cell, Unclear):
                others[heading] = cell if type(cell) is str else plain(cell)
        if self._has_json or not isinstance(values.get("input"), str):
            _refuse_bad_shape(values, self._fits, is_opened(values, others, self._keys))
        return Row(row.line, values, others or NO_OTHERS)

    def _value(self, column: str, origin: Origin, cell: Any) -> Iterator[tuple[str, Any]]:
        if isinstance(cell, Unclear):
            raise Invalid(f"{column}: {cell.why[0]}", cell.why[1])
        if origin.steps:
            whole = decoded(column, cell) if isinstance(cell, Bracketed) else cell
            if is_blank(cell := follow(whole, origin.steps)):
                return
            self.unreached.pop(column, None)
        if not is_blank(value := value_of(column, cell, is_mapped=origin.how != "named")):
            yield column, value


def is_opened(values: Mapping[str, Any], variables: Mapping[str, Any], keys: FileKeys) -> bool:
    """Whether an item says what the user says, or has the variables that do."""
    return not values.keys().isdisjoint(OPENINGS) or bool(keys.may_lack_input and variables)


def _refuse_bad_shape(values: Mapping[str, Any], fits: Fits, has_opening: bool) -> None:
    if not has_opening:
        raise Invalid(*NO_INPUT)
    if not isinstance(values.get("input", ""), str) and not fits({"input": values["input"]}):
        hint = 'write it as [{"role": "user", "content": "Hello"}]'
        raise Invalid("input is neither text nor a list of turns", hint)
    for column in (column for column in _SHAPES if column in values):
        if not fits({column: values[column]} | ({} if column in OPENINGS else {"input": "text"})):
            shape, example = _SHAPES[column]
            hint = f"write it as {example}, or say in `columns` where the file keeps each column"
            raise Invalid(f"{column} is not {shape}", hint)
