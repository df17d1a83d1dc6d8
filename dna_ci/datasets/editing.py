"""Changes a dataset's files in the working tree, and loses nothing in them."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from dna_ci.datasets.items import name_for
from dna_ci.datasets.paths import is_index
from dna_ci.datasets.reading import Contents, Row, read_file
from dna_ci.datasets.rows import Edits
from dna_ci.documents.document import OWN_API, Keys
from dna_ci.documents.rewriting import YamlFile
from dna_ci.documents.yaml_text import block
from dna_ci.errors import Invalid
from dna_ci.files.edits import save
from dna_ci.files.tree import Tree
from dna_ci.files.workspace import Workspace
from dna_ci.model.dataset import Dataset, FileKeys

ItemValues = Mapping[str, Any]


def add(
    workspace: Workspace, dataset: Dataset, items: Sequence[ItemValues], *, is_new: bool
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
        return edit(workspace, dataset, {}, named)[0], named
    if workspace.tree.kind(dataset.path):
        message = f"{dataset.path} exists, but holds no dataset named {dataset.name!r}"
        raise Invalid(message, "run `dna-ci validate`, or choose another name")
    head = {"apiVersion": OWN_API, "kind": "Dataset", "metadata": {"name": dataset.name}}
    text = block({**head, "spec": {"agent": dataset.agent, "items": named}})
    return save(workspace, {dataset.path: text})[0], named


def edit(
    workspace: Workspace,
    dataset: Dataset,
    changes: Mapping[str, ItemValues],
    added: Sequence[ItemValues] = (),
) -> list[str]:
    """Changes items by name. No file is replaced until each new text has read back rightly."""
    changed = [item for item in dataset.items if item.name in changes]
    inline = {item.position: changes[item.name] for item in changed if not item.in_file}
    rows = {item.position: changes[item.name] for item in changed if item.in_file}
    texts, tree = {}, workspace.tree
    if dataset.file and (rows or added):
        texts[dataset.file] = _edited_file(tree, dataset.file, dataset.keys, Edits(rows, added))
    if (own := () if dataset.file else added) or inline:
        texts[dataset.path] = _edited_document(tree, dataset, Edits(inline, own))
    return save(workspace, texts)


def rehearse_add(tree: Tree, dataset: Dataset, values: ItemValues) -> None:
    """Raises as adding such an item to the dataset's file would, and writes nothing."""
    if dataset.file:
        _edited_file(tree, dataset.file, dataset.keys, Edits({}, [values]))


def _edited_document(tree: Tree, dataset: Dataset, edits: Edits) -> str:
    file = YamlFile(dataset.path, tree.read(dataset.path).decode())
    items: Keys = (dataset.position or 0, "dataset", "items")
    if dataset.position is None:
        items = (file.position("Dataset", dataset.name), "spec", "items")
    values = {(*items, at, c): v for at, new in edits.changed.items() for c, v in new.items()}
    return file.edited(values, (), {items: edits.added} if edits.added else {})


def _edited_file(tree: Tree, path: str, keys: FileKeys, edits: Edits) -> str:
    """The file's new text. `edits` names columns, which the file may have under other headings."""
    before = read_file(path, tree.read(path), keys)
    try:
        changed = {i: _cells(values, before, keys, i) for i, values in edits.changed.items()}
        parts = [({**values}, {**values.get("vars", {})}) for values in edits.added]
        for values, _ in parts:
            values.pop("vars", None)  # In a file, each variable is a column.
        added = [{**_cells(values, before, keys, None), **others} for values, others in parts]
        text = before.file.edited(Edits(changed, added))
    except Invalid as error:
        raise Invalid(f"{path} was left as it is: {error.message}", error.hint) from None
    old = enumerate(before.rows)
    expected = [({**row.values, **edits.changed.get(i, {})}, row.others) for i, row in old]
    expected += parts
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
