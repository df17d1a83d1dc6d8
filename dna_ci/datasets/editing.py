"""Changes a dataset's files in the working tree, and loses nothing in them."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import gettempdir
from typing import Any

from filelock import FileLock

from dna_ci.datasets.items import name_for
from dna_ci.datasets.paths import is_index
from dna_ci.datasets.reading import Contents, Row, read_file
from dna_ci.datasets.rows import Edits
from dna_ci.datasets.yaml_edits import ItemValues, edit_document, new_document
from dna_ci.errors import Invalid, Undecided
from dna_ci.files.tree import Tree
from dna_ci.files.writes import cannot_write, write_text
from dna_ci.model.dataset import Dataset, FileKeys
from dna_ci.model.digests import digest


def add(
    root: str, tree: Tree, dataset: Dataset, items: Sequence[ItemValues], *, is_new: bool
) -> tuple[str, list[ItemValues]]:
    """Adds to the dataset's file if it has one. Gives the path, and the items with their names."""
    taken = {item.name: 1 for item in dataset.items}
    named: list[ItemValues] = []
    for values in items:
        if values.get("name") in taken:
            message = f"{dataset.name!r} already has an item named {values['name']!r}"
            raise Invalid(message, "choose another --name")
        named.append({"name": values.get("name") or name_for(values, taken), **values})
        taken.setdefault(named[-1]["name"], 1)
    if not is_new:
        return edit(root, tree, dataset, {}, named)[0], named
    path, text = tree.resolve(dataset.path), new_document(dataset.name, dataset.agent or "", named)
    try:
        write_text(os.path.join(root, path), text, overwrite=False)
    except FileExistsError:
        message = f"{path} exists, but holds no dataset named {dataset.name!r}"
        raise Invalid(message, "run `dna-ci validate`, or choose another name") from None
    return path, named


def edit(
    root: str,
    tree: Tree,
    dataset: Dataset,
    changes: Mapping[str, ItemValues],
    added: Sequence[ItemValues] = (),
) -> list[str]:
    """Changes items by name. No file is replaced until each new text has read back rightly."""
    changed = [item for item in dataset.items if item.name in changes]
    inline = {item.position: changes[item.name] for item in changed if not item.in_file}
    rows = {item.position: changes[item.name] for item in changed if item.in_file}
    texts = {}
    if dataset.file and (rows or added):
        texts[dataset.file] = _edited_file(tree, dataset.file, dataset.keys, Edits(rows, added))
    if (own := () if dataset.file else added) or inline:
        text, path = tree.read(dataset.path).decode(), dataset.path
        texts[tree.resolve(path)] = edit_document(text, dataset.name, path, Edits(inline, own))
    for path in texts:
        if Path(root, path).read_bytes() != tree.read(path):
            raise Undecided(f"{path} changed while this ran", "run the command again")
    for path, text in texts.items():
        write_text(os.path.join(root, path), text)
    return list(texts)


def rehearse_add(tree: Tree, dataset: Dataset, values: ItemValues) -> None:
    """Raises as adding such an item to the dataset's file would, and writes nothing."""
    if dataset.file:
        _edited_file(tree, dataset.file, dataset.keys, Edits({}, [values]))


@contextmanager
def turn(root: str) -> Iterator[None]:
    """Makes the commands that edit the datasets of one checkout wait for each other."""
    # Outside the checkout, where git cannot pick it up, and open to all who share the checkout.
    lock = FileLock(os.path.join(gettempdir(), f"dna-ci-{digest(root):.16}.lock"), mode=0o666)
    try:
        held = lock.acquire()
    except OSError as error:
        raise cannot_write(lock.lock_file, error) from None
    with held:
        yield


def _edited_file(tree: Tree, path: str, keys: FileKeys, edits: Edits) -> str:
    """The file's new text. `edits` names columns, which the file may have under other headings."""
    before = read_file(path, tree.read(path), keys)
    try:
        changed = {i: _cells(values, before, keys, i) for i, values in edits.changed.items()}
        added = [_cells(values, before, keys, None) for values in edits.added]
        text = before.file.edited(Edits(changed, added))
    except Invalid as error:
        raise Invalid(f"{path} was left as it is: {error.message}", error.hint) from None
    old = enumerate(before.rows)
    expected = [({**row.values, **edits.changed.get(i, {})}, row.others) for i, row in old]
    expected += [(dict(values), {}) for values in edits.added]
    try:
        after = read_file(path, text.encode(), keys).rows
    except Invalid:
        after = []
    if [row[1:] for row in after] != expected:
        message = f"{path} would not read back as it should, so it was left as it is"
        why = next(_misread(after, [values for values, _ in expected]), "")
        raise Invalid(message + why, "edit it by hand")
    return text


def _misread(rows: Sequence[Row], wanted: Sequence[ItemValues]) -> Iterator[str]:
    for row, values in zip(rows, wanted, strict=False) if len(rows) == len(wanted) else ():
        for column in (each for each in values if row.values.get(each) != values[each]):
            kind = "a list" if isinstance(row.values.get(column), list) else "another value"
            yield f": the {column} on line {row.line} would be read as {kind}"


def _cells(values: ItemValues, read: Contents, keys: FileKeys, index: int | None) -> dict[str, Any]:
    """Values under the file's own headings, for the row at an index or for a new one."""
    cells: dict[str, Any] = {}
    for column, value in values.items():
        origin = read.layout.get(column)
        headings, steps = (origin.headings, origin.steps) if origin else ((column,), ())
        if not origin and (column in keys.columns or column in keys.columns.values()):
            message = f"`columns` leaves it no place for {column}"
            raise Invalid(message, f"give {column} a heading of its own in `columns`")
        is_open = index is None and not read.file.is_table
        if steps and (not is_open or "*" in steps or any(map(is_index, steps))):
            message = f"its {column} stands inside another value, at {keys.columns[column]!r}"
            raise Invalid(message, "edit it by hand")
        own = {} if index is None else read.file.rows[index].cells
        *outer, key = (next((each for each in headings if each in own), headings[0]), *steps)
        owner = cells
        for step in outer:
            owner = owner.setdefault(step, {})
            if not isinstance(owner, dict):
                raise Invalid(f"`columns` reads {step!r} in two ways", "edit it by hand")
        owner[key] = value
    return cells
