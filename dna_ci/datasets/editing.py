"""Changes a dataset's files in the working tree, and loses nothing in them."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import gettempdir

from filelock import FileLock

from dna_ci.datasets.items import name_for, open_file, read_row
from dna_ci.datasets.yaml_edits import ItemValues, edit_document, new_document
from dna_ci.errors import Invalid, Undecided
from dna_ci.files.tree import Tree
from dna_ci.files.writes import cannot_write, write_text
from dna_ci.model.dataset import Dataset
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
        texts[dataset.file] = _edited_file(dataset.file, tree.read(dataset.file), rows, added)
    if inline or (added and not dataset.file):
        text, path = tree.read(dataset.path).decode(), dataset.path
        texts[tree.resolve(path)] = edit_document(text, dataset.name, path, inline, added)
    for path in texts:
        if Path(root, path).read_bytes() != tree.read(path):
            raise Undecided(f"{path} changed while this ran", "run the command again")
    for path, text in texts.items():
        write_text(os.path.join(root, path), text)
    return list(texts)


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


def _edited_file(
    path: str, data: bytes, changes: Mapping[int, ItemValues], added: Sequence[ItemValues]
) -> str:
    before = open_file(path, data)
    text = before.edited(changes, added)
    expected = [{**read_row(row), **changes.get(row.line, {})} for row in before.rows]
    try:
        same = list(map(read_row, open_file(path, text.encode()).rows)) == [*expected, *added]
    except Invalid:
        same = False
    if not same:
        message = f"{path} would not read back as it should, so it was left as it is"
        raise Invalid(message, "edit it by hand")
    return text
