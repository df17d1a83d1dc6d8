"""The new text of a dataset's file, which must read back as the edit meant it."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from dna_ci.datasets.cells import value_of
from dna_ci.datasets.layout import Layout
from dna_ci.datasets.paths import is_index
from dna_ci.datasets.reading import Contents, open_file, read_file
from dna_ci.datasets.rows import Bracketed, DatasetFile, Edits, Nested
from dna_ci.datasets.unread import unread_columns
from dna_ci.errors import Invalid
from dna_ci.files.tree import Tree
from dna_ci.model.dataset import FileKeys, Item
from dna_ci.model.turns import as_json

ItemValues = Mapping[str, Any]
_Read = tuple[Mapping[str, Any], Mapping[str, Any]]  # A row's values, and its other cells.
_JOINERS = {"tags": ", ", "expected_facts": "\n"}


def edited_file(tree: Tree, path: str, keys: FileKeys, items: Sequence[Item], edits: Edits) -> str:
    """`items` are the file's. `edits` names columns, which it may have under other headings."""
    data = tree.read(path)
    try:
        text = _rewritten(*open_file(path, data, keys), keys, edits)
        after = read_file(path, text.encode(), keys)
        for _, _, problem in unread_columns(after, keys):
            if problem.severity == "error":
                raise Invalid(problem.message, problem.hint)
    except Invalid as error:
        raise Invalid(f"{path} was left as it is: {error.message}", error.hint) from None
    kept = (item for item in items if item.position not in edits.removed)
    wanted = [_after((i.values, i.others), edits.changed.get(i.position, {})) for i in kept]
    wanted += (_after(({}, {}), values) for values in edits.added)
    if [row[1:] for row in after.rows] != wanted:
        message = f"{path} would not read back as it should, so it was left as it is"
        raise Invalid(message + next(_misread(after, wanted), ""), "edit it by hand")
    return text


def merged(old: Mapping[str, Any], new: Mapping[str, Any]) -> dict[str, Any]:
    """Some values over others. None clears one."""
    return {key: value for key, value in {**old, **new}.items() if value is not None}


def has_place(column: str, keys: FileKeys) -> bool:
    """Whether a file may gain a column under its own name."""
    is_taken = column in keys.columns.values() or column in keys.variables
    return bool(keys.columns[column]) if column in keys.columns else not is_taken


def _rewritten(file: DatasetFile, layout: Layout, keys: FileKeys, edits: Edits) -> str:
    changed = {at: _cells(values, file, layout, keys, at) for at, values in edits.changed.items()}
    added = [_cells(values, file, layout, keys, None) for values in edits.added]
    return file.edited(Edits(changed, added, edits.removed))


def _after(row: _Read, change: ItemValues) -> _Read:
    if not change:
        return row
    values, others = row
    inner, outer = _split(change.get("vars", {}), others)
    others = merged(others, outer | ({"vars": merged(others["vars"], inner)} if inner else {}))
    return merged(values, {**change, "vars": None}), others


def _split(variables: ItemValues, cells: Mapping[str, Any]) -> tuple[Nested, dict[str, Any]]:
    """The variables that stand in a row's object `vars`, and those that are columns."""
    own = cells["vars"] if isinstance(cells.get("vars"), dict) else {}
    inner = Nested({name: value for name, value in variables.items() if name in own})
    return inner, {name: value for name, value in variables.items() if name not in own}


def _misread(after: Contents, wanted: list[_Read]) -> Iterator[str]:
    yield from (f": on line {fault.line}, {fault.message}" for fault in after.faults)
    for row, (values, others) in zip(after.rows, wanted, strict=False):
        for column in (each for each in values if row.values.get(each) != values[each]):
            if column not in after.layout:
                yield f": it means something else by {column!r}"
            kind = "a list" if isinstance(row.values.get(column), list) else "another value"
            yield f": the {column} on line {row.line} would be read as {kind}"
        for name in (each for each in others if row.others.get(each) != others[each]):
            yield f": {name!r} on line {row.line} would not be read as a variable with its value"


def _cells(
    values: ItemValues, file: DatasetFile, layout: Layout, keys: FileKeys, index: int | None
) -> dict[str, Any]:
    """Values under the file's own headings, for the row at an index or for a new one."""
    own = {} if index is None else file.rows[index].cells
    cells: dict[str, Any] = {}
    for column, value in ((c, value) for c, value in values.items() if c != "vars"):
        origin = layout.get(column)
        headings, steps = (origin.headings, origin.steps) if origin else ((column,), ())
        if not origin and (column in keys.columns or column in keys.columns.values()):
            message = f"`columns` leaves it no place for {column}"
            raise Invalid(message, f"give {column} a heading of its own in `columns`")
        if not origin and own.get(column) not in (None, ""):
            message = f"it means something else by {column!r}"
            raise Invalid(message, f"give {column} a heading of its own in `columns`")
        if steps and (file.is_table or "*" in steps or any(map(is_index, steps))):
            message = f"its {column} stands inside another value, at {keys.columns[column]!r}"
            raise Invalid(message, "edit it by hand")
        *outer, key = (next((each for each in headings if each in own), headings[0]), *steps)
        owner = cells
        for step in outer:
            owner = owner.setdefault(step, Nested())
            if not isinstance(owner, Nested):
                raise Invalid(f"`columns` reads {step!r} in two ways", "edit it by hand")
        owner[key] = _as_cell(column, value) if file.is_table else value
    inner, columns = _split(values.get("vars", {}), own)
    for name in columns.keys() & {h for origin in layout.values() for h in origin.headings}:
        raise Invalid(f"{name!r} is one of its columns", "give the variable another name")
    if file.is_table:
        columns = {name: _as_cell("vars", value) for name, value in columns.items()}
    return cells | columns | ({"vars": inner} if inner else {})


def _as_cell(column: str, value: Any) -> str | None:
    """A list is written as people type one, unless it would then be read as another."""
    if value is None or isinstance(value, str):
        return value
    if column in _JOINERS:
        text = _JOINERS[column].join(value)
        with suppress(Invalid):
            if not text.startswith("[") and value_of(column, text, is_mapped=False) == value:
                return text
    text = as_json(value)
    return Bracketed(text) if text[0] in "[{" else text
