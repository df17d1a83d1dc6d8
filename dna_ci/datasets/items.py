"""A Dataset document and its file, as items."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import islice
from typing import Any

from dna_ci.datasets.cells import value_of
from dna_ci.datasets.columns import COLUMNS, OPENINGS, as_yaml, columns_line
from dna_ci.datasets.reading import NO_INPUT, Contents, Fits, Row, is_opened, read_file
from dna_ci.datasets.rows import BadFile, is_blank
from dna_ci.datasets.unread import unread_columns
from dna_ci.documents.document import Document
from dna_ci.errors import Invalid
from dna_ci.files.tree import Tree, Unreadable, join
from dna_ci.model.case import Place, Problem
from dna_ci.model.dataset import NO_OTHERS, Dataset, FileKeys, Item
from dna_ci.model.diagnostic import Diagnostic, Note
from dna_ci.model.digests import sha256

_MOST_DIAGNOSTICS = 20
_WORDS = re.compile(r"[^\W_]+")


def read_dataset(document: Document, tree: Tree, fits: Fits) -> Dataset:
    """Reads a dataset, its own items first. What cannot be read is left out, with an error."""
    spec = document.spec
    keys = FileKeys(spec.get("columns") or {}, spec.get("items_at"))
    # A suite file adds what its templates ask of the items.
    keys = keys._replace(**{key: spec[key] for key in FileKeys._fields[2:] if key in spec})
    own, diagnostics = _read_own(document)
    rows, notes = list[Row](), list[Note]()
    headings: dict[str, str] = {}
    if any(keys[:2]) and "file" not in spec:
        at: tuple[str, ...] = ("spec", "columns" if keys.columns else "items_at")
        message = f"`{at[1]}` says how to read a file, and the dataset has none"
        diagnostics.append(document.diagnostic("bad-dataset", message, "add `file`", at))
    if file := file_of(document):
        try:
            file = tree.resolve(file)
            place = Place(file, int, document.label)
            contents = read_file(file, tree.read(file), keys, fits)
            rows, notes = contents.rows, list(_guesses(file, contents, keys))
            diagnostics += _file_problems(place, contents, keys)
            whole = ((c, origin) for c, origin in contents.layout.items() if not origin.steps)
            headings = {heading: column for column, origin in whole for heading in origin.headings}
        except BadFile as error:
            diagnostics.append(_refusal(place, error))
        except Unreadable as error:
            at = ("spec", "file")
            diagnostics.append(document.diagnostic(error.code, error.message, error.hint or "", at))
    items = tuple(_items(document, own, file or "", rows))
    diagnostics += islice(_item_problems(items, keys), _MOST_DIAGNOSTICS)
    found = items, tuple(diagnostics), keys, tuple(notes), headings
    about = str(spec.get("description") or "")
    return Dataset(document.name, spec.get("agent"), document.path, file, *found, description=about)


def file_of(document: Document) -> str | None:
    """The path of a dataset's file from the root, with no link followed."""
    if not (written := document.spec.get("file")):
        return None
    return str(written) if written[0] == "/" else join(document.path.rpartition("/")[0], written)


def content_hash(dataset: Dataset) -> str:
    return sha256(json.dumps(dataset.content(), default=str, skipkeys=True).encode())


def as_json(item: Item) -> dict[str, Any]:
    values = {**item.values, "name": item.name, "status": item.status}
    found = {column: values[column] for column in COLUMNS if column in values}
    variables = item.own_vars or (item.others if values.keys().isdisjoint(OPENINGS) else {})
    return found | ({"vars": dict(variables)} if variables else {})


def name_for(values: Mapping[str, Any], taken: dict[str, int]) -> str:
    """A name from an item's input. `taken` holds the names in use, and gains this one."""
    stem = name = "-".join(_WORDS.findall(_opening(values)[:80].lower())[:6])[:48] or "item"
    while name in taken:
        taken[stem] += 1
        name = f"{stem}-{taken[stem]}"
    taken[name] = 1
    return name


def naming_variables(rows: Sequence[Mapping[str, Any]]) -> list[Mapping[str, Any]]:
    """Of each row's variables, the one that best tells rows apart, or all where it fails to.

    So a row keeps its name, and with it its baseline, when another variable is added or edited.
    """
    columns: dict[str, Counter[str]] = {}
    for row in rows:
        for name, value in row.items():
            columns.setdefault(name, Counter())[str(value)] += 1
    best = max(columns, key=lambda name: len(columns[name]), default="")
    return [
        {best: row[best]} if best in row and columns[best][str(row[best])] == 1 else row
        for row in rows
    ]


def _opening(values: Mapping[str, Any]) -> str:
    """The words that an item is named after."""
    if isinstance(given := values.get("input"), str):
        return given
    if given:
        said = (turn for turn in reversed(given) if turn.get("role") != "tool")
        return next((str(turn["content"]) for turn in said if turn.get("content") is not None), "")
    if turns := values.get("conversation"):
        return str(turns[0].get("user", ""))
    if user := values.get("simulated_user"):
        return str(user.get("goal", ""))
    return " ".join(map(str, values.get("vars", {}).values()))


def _read_own(document: Document) -> tuple[list[Row], list[Diagnostic]]:
    """The document's items. The `line` of each is its index, since lines are slow to find."""
    rows, faults = [], []
    for index, written in enumerate(document.spec.get("items") or ()):
        values = {column: value for column, value in written.items() if not is_blank(value)}
        for column in values.keys() & ("context", "tags", "label"):
            try:
                values[column] = value_of(column, values[column], is_mapped=False)
            except Invalid as error:
                at = ("spec", "items", index, column)
                faults.append(
                    document.diagnostic("bad-dataset", error.message, error.hint or "", at)
                )
        rows.append(Row(index, values, NO_OTHERS))
    return rows, faults[:_MOST_DIAGNOSTICS]


def _items(document: Document, own: list[Row], file: str, rows: list[Row]) -> Iterator[Item]:
    taken = {row.values["name"]: 1 for row in (*own, *rows) if "name" in row.values}
    label = document.label
    for in_file, path, found in ((False, document.path, own), (True, file, rows)):
        variables = [row.values.get("vars", row.others) for row in found]
        telling = naming_variables(variables) if any(variables) else variables
        for position, (line, values, others) in enumerate(found):
            place = Place(path, _Line(line) if in_file else partial(_line, document, line), label)
            name = values.get("name") or name_for({**values, "vars": telling[position]}, taken)
            yield Item(name, values, place, in_file, position, others)


class _Line(int):
    """An item's line in a file, whichever of its keys is asked for. A closure is far larger."""

    __slots__ = ()

    def __call__(self, *keys: object) -> int:
        return int(self)


def _line(document: Document, index: int, *keys: object) -> int:
    return document.line("spec", "items", index)


def _guesses(path: str, contents: Contents, keys: FileKeys) -> Iterator[Note]:
    """Says what was taken without being asked for."""
    if at := contents.found_at:
        hint = f"to settle that, write `items_at: {as_yaml(at)}` in the Dataset"
        yield Note("info", f"{path}: the items are read from {at!r}", hint)
    usual = {c: each.headings[0] for c, each in contents.layout.items() if each.how == "usual"}
    if usual:
        said = ", ".join(f"{heading!r} is read as {column}" for column, heading in usual.items())
        hint = f"to settle that, write {columns_line(keys.columns, **usual)} in the Dataset"
        yield Note("info", f"{path}: {said}", hint)


def _file_problems(place: Place, contents: Contents, keys: FileKeys) -> Iterator[Diagnostic]:
    alike: dict[str, list[BadFile]] = {}
    for fault in contents.faults:
        alike.setdefault(fault.message, []).append(fault)
    yield from (_refusal(place, *same) for same in islice(alike.values(), _MOST_DIAGNOSTICS))
    # Errors come first, so that no number of warnings can hide one.
    unread = sorted(unread_columns(contents, keys), key=lambda each: each[2].severity)
    for line, heading, problem in unread[:_MOST_DIAGNOSTICS]:
        yield place.diagnostic(problem, line, subject=heading)


def _refusal(place: Place, error: BadFile, *alike: BadFile) -> Diagnostic:
    message = error.message + (f" (and {len(alike):,} more like it)" if alike else "")
    problem = Problem(message, error.hint or "", "bad-dataset")
    return place.diagnostic(problem, error.line, subject=error.message)


def _item_problems(items: Sequence[Item], keys: FileKeys) -> Iterator[Diagnostic]:
    seen = set()
    for item in items:
        if item.name in seen:
            problem = Problem(f"two items are named {item.name!r}", "rename one of them")
            yield item.place.diagnostic(problem._replace(code="duplicate-item"), subject=item.name)
        elif not (item.in_file or is_opened(item.values, item.own_vars, keys)):
            yield item.place.diagnostic(Problem(*NO_INPUT, "bad-dataset"), subject=item.name)
        seen.add(item.name)
