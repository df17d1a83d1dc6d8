"""Which of a file's headings each column is read from."""

import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import Any, Literal, NamedTuple

from dna_ci.datasets.columns import (
    OPENINGS,
    SHARED_NAMES,
    USUAL_NAMES,
    column_for,
    columns_line,
    letters,
    usually_for,
)
from dna_ci.datasets.paths import Steps, locate
from dna_ci.datasets.rows import BadFile, DatasetFile, FileRow, is_blank
from dna_ci.model.dataset import FileKeys

# How people write their verdict on a reply.
LABELS = {
    **dict.fromkeys(
        ["pass", "passed", "true", "yes", "y", "1", "1.0", "ok", "good", "correct", "right"], "pass"
    ),
    **dict.fromkeys(
        ["fail", "failed", "false", "no", "n", "0", "0.0", "bad", "incorrect", "wrong"], "fail"
    ),
    **dict.fromkeys(("accept", "accepted", *"✓✔✅👍"), "pass"),
    **dict.fromkeys(("reject", "rejected", "not ok", *"✗✘❌👎"), "fail"),
}
_HEADINGS_SHOWN = 12


class Origin(NamedTuple):
    """Where a column is read from, and why."""

    headings: tuple[str, ...]  # Lines of JSON may each spell it in their own way.
    how: Literal["named", "written", "usual"]
    steps: Steps = ()


Layout = Mapping[str, Origin]  # By column.


def choose(file: DatasetFile, keys: FileKeys) -> Layout:
    """What `columns` says comes first, then our own names, then the usual ones of other tools."""
    layout = {c: _written(c, path, file) for c, path in keys.columns.items() if path is not None}
    taken = {heading for origin in layout.values() for heading in origin.headings}
    named, usual = dict[str, list[str]](), dict[str, list[str]]()
    for heading in (each for each in file.headings if each not in taken):
        for found, column in ((named, column_for(heading)), (usual, usually_for(heading))):
            if column and column not in keys.columns and not _is_variable(heading, column, keys):
                found.setdefault(column, []).append(heading)
    layout |= {column: Origin(tuple(found), "named") for column, found in named.items()}
    for column in list(_of_another_meaning(file, layout, has_input="input" in usual)):
        del layout[column]
    wanted = {c: usual[c] for c in USUAL_NAMES if c in usual and _lacks(c, usual[c], file, layout)}
    _refuse_several(wanted, file, keys)
    layout |= {column: Origin(tuple(found), "usual") for column, found in wanted.items()}
    for column, (headings, *_) in layout.items():
        if file.is_table and headings[1:]:
            raise twice(column, file.headings[headings[1]])
    if file.rows and layout.keys().isdisjoint(OPENINGS) and not keys.may_lack_input:
        raise no_input(file.rows[0].line, _paths(file.rows[0].cells), keys, "no item has the key")
    return layout


def label_of(cell: Any) -> str | None:
    return LABELS.get(str(cell).strip(" \t\n.\ufe0f").lower())


def twice(column: str, line: int) -> BadFile:
    return BadFile(line, f"the column {column!r} appears twice", "keep one of them")


def no_input(line: int, headings: Iterable[str], keys: FileKeys, lack: str) -> BadFile:
    sought = next(filter(None, map(keys.columns.get, OPENINGS)), "input")
    mend = columns_line(keys.columns, input="HEADING")
    hint = f"name what the user says `input`, or write {mend} in the Dataset{_listed(headings)}"
    return BadFile(line, f"{lack} {sought!r}", hint)


def not_found(column: str, path: str, file: DatasetFile, first: list[FileRow]) -> BadFile:
    known = file.headings if file.is_table else _paths(first[0].cells)
    message = f"`columns` reads {column} from {path!r}, which no item has"
    return BadFile(min(file.headings.values(), default=1), message, f"correct it{_listed(known)}")


def _is_variable(heading: str, column: str, keys: FileKeys) -> bool:
    """A heading that a template names, such as `name`, is no column unless it has to be."""
    if heading not in keys.variables or heading in ("input", "expected", "context"):
        return False
    return column != "input" or keys.may_lack_input


def _written(column: str, path: str, file: DatasetFile) -> Origin:
    headings, steps = locate(path, file.headings)
    if headings:
        return Origin(headings, "written", steps)
    if file.headings:
        raise not_found(column, path, file, file.rows[:1])
    return Origin(steps[:1], "written", steps[1:])


def _of_another_meaning(file: DatasetFile, layout: Layout, *, has_input: bool) -> Iterator[str]:
    """The columns that have one of our names, and hold something else."""
    named = {column: origin for column, origin in layout.items() if origin.how == "named"}
    for column in (each for each in SHARED_NAMES if each in named):
        is_foreign = file.is_table and len(named[column].headings) > 1
        if column == "label" and not is_foreign:
            known = [label_of(cell) is not None for cell in _filled(file, named[column])]
            is_foreign = "reply" not in layout or 2 * sum(known) < len(known)
        yield from [column] * is_foreign
    if "conversation" in named and (has_input or "input" in layout):
        cells = map(str, _filled(file, named["conversation"]))
        if not any(re.search(r"""["']user["']\s*:""", cell) for cell in cells):
            yield "conversation"


def _lacks(column: str, headings: list[str], file: DatasetFile, layout: Layout) -> bool:
    """Whether a column is to be looked for under another tool's name."""
    if column in layout:
        return False
    if column == "input":
        return not _all_have(file.rows, layout, OPENINGS)
    # Beside an item of our own form that is checked already, a `target` may be anything.
    is_ours = "input" in layout and layout["input"].how == "named"
    is_vague = all(letters(each) in ("ideal", "target", "groundtruth") for each in headings)
    having = [row for row in file.rows if not is_blank(row.cells.get(headings[0]))]
    return not (is_ours and is_vague and _all_have(having, layout, ("expected_facts", "checks")))


def _all_have(rows: list[FileRow], layout: Layout, columns: Iterable[str]) -> bool:
    headings = [each for column in columns if column in layout for each in layout[column].headings]

    def has(row: FileRow) -> bool:
        return not all(is_blank(row.cells.get(heading)) for heading in headings)

    return bool(rows) and all(map(has, rows))


def _refuse_several(wanted: Mapping[str, list[str]], file: DatasetFile, keys: FileKeys) -> None:
    for column, found in wanted.items():
        if len(names := {letters(heading): repr(heading.strip()) for heading in found}) > 1:
            line = columns_line(keys.columns, **{c: each[0].strip() for c, each in wanted.items()})
            message = f"{' and '.join(names.values())} could each be the column {column!r}"
            hint = f"say which in the Dataset, as in {line}"
            raise BadFile(file.headings[found[-1]], message, hint)


def _filled(file: DatasetFile, origin: Origin) -> Iterator[Any]:
    cells = (row.cells.get(heading) for row in file.rows for heading in origin.headings)
    return (cell for cell in cells if not is_blank(cell))


def _paths(value: Any, path: str = "", depth: int = 8) -> Iterator[str]:
    """The path of each text in a record, taking the first element of each list."""
    inner = {"0": value[0]} if isinstance(value, list) and value else value
    if isinstance(inner, dict) and depth:
        for key, each in inner.items():
            yield from _paths(each, f"{path}.{key}" if path else key, depth - 1)
    elif isinstance(value, str):
        yield path


def _listed(headings: Iterable[str]) -> str:
    shown = ", ".join(each[:80] for each in islice(filter(None, headings), _HEADINGS_SHOWN))
    return shown and f"; the file has {shown}"
