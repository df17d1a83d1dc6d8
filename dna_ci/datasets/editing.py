"""The new texts of a dataset's files after an edit, which loses nothing in them."""

import posixpath
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from dna_ci.datasets.file_edits import ItemValues, edited_file, has_place, merged
from dna_ci.datasets.items import name_for
from dna_ci.datasets.rows import Edits
from dna_ci.documents.document import OWN_API, enveloped
from dna_ci.documents.rewriting import YamlFile
from dna_ci.documents.yaml_text import block
from dna_ci.errors import Invalid
from dna_ci.files.tree import Tree
from dna_ci.model.case import Keys
from dna_ci.model.dataset import Dataset, Item

Texts = dict[str, str]  # By path.
_HEADER = "name,input,expected,expected_facts,tags\n"


def created(
    tree: Tree,
    dataset: Dataset,
    items: Sequence[ItemValues] = (),
    description: str = "",
    *,
    as_csv: bool = False,
) -> Texts:
    """A dataset that is not written yet: a document of its own, or a key of its suite."""
    texts, file = {}, f"{dataset.name}.csv"
    spec: dict[str, Any] = {"description": description} if description else {}
    spec |= {"file": file} if as_csv else {"items": [*items]}
    if as_csv:
        texts[posixpath.join(posixpath.dirname(dataset.path), file)] = _HEADER
    if dataset.position is None:
        whole = enveloped(OWN_API, "Dataset", dataset.name, {"agent": dataset.agent, **spec})
        texts[dataset.path] = block(whole)
    for path in filter(tree.kind, texts):
        message = f"{path} exists, but holds no dataset named {dataset.name!r}"
        raise Invalid(message, "run `dna-ci validate`, or choose another name")
    if dataset.position is not None:
        texts[dataset.path] = _opened(tree, dataset).edited({(dataset.position, "dataset"): spec})
    return texts


def named(dataset: Dataset, items: Sequence[ItemValues]) -> list[ItemValues]:
    """New items, each with a name that the dataset does not have."""
    taken = {item.name: 1 for item in dataset.items}
    return [{"name": values.get("name") or name_for(values, taken), **values} for values in items]


def edited(
    tree: Tree,
    dataset: Dataset,
    changes: Mapping[str, ItemValues],
    added: Sequence[ItemValues] = (),
    removed: Collection[str] = (),
) -> Texts:
    """Changes and removes items by name, and adds items to the dataset's file if it has one.

    None clears a value. `vars` names only the variables that change.
    """
    changes = {**changes, **dict(_keeping_names(dataset, changes, removed))}
    texts = {}
    for in_file in (True, False):
        own = [item for item in dataset.items if item.in_file == in_file]
        edits = Edits(
            {item.position: changes[item.name] for item in own if changes.get(item.name)},
            added if in_file == bool(dataset.file) else (),
            {item.position for item in own if item.name in removed},
        )
        if any(edits) and in_file and dataset.file:
            texts[dataset.file] = edited_file(tree, dataset.file, dataset.keys, own, edits)
        elif any(edits):
            texts[dataset.path] = _edited_document(tree, dataset, edits)
    return texts


def values_after(item: Item, change: ItemValues) -> dict[str, Any]:
    variables = merged(item.variables, change.get("vars", {}))
    return merged(item.values, {**change, "vars": variables or None})


def can_name(dataset: Dataset, *, in_file: bool) -> bool:
    return not in_file or has_place("name", dataset.keys)


def _keeping_names(
    dataset: Dataset, changes: Mapping[str, ItemValues], removed: Collection[str]
) -> Iterator[tuple[str, ItemValues]]:
    """An item that is named after its input would otherwise lose its history with its name."""
    kept = [item for item in dataset.items if item.name not in removed]
    given = {item.name: changes.get(item.name, {}).get("name") for item in kept}
    taken = {given[i.name] or i.name: 1 for i in kept if given[i.name] or "name" in i.values}
    for item in (each for each in kept if "name" not in each.values and not given[each.name]):
        change = changes.get(item.name, {})
        values = values_after(item, change) if change else {"vars": item.others, **item.values}
        name = name_for(values, taken)
        if name != item.name and can_name(dataset, in_file=item.in_file):
            del taken[name]
            taken[item.name] = 1
            yield item.name, {**change, "name": item.name}


def _opened(tree: Tree, dataset: Dataset) -> YamlFile:
    return YamlFile(dataset.path, tree.read(dataset.path).decode())


def _edited_document(tree: Tree, dataset: Dataset, edits: Edits) -> str:
    file = _opened(tree, dataset)
    items: Keys = (dataset.position or 0, "dataset", "items")
    if dataset.position is None:
        items = (file.position("Dataset", dataset.name), "spec", "items")
    values: dict[Keys, Any] = {}
    for at, change in edits.changed.items():
        old = file.value((*items, at))
        new = {key: value for key, value in {**old, **change}.items() if key not in change or value}
        if "vars" in change:
            new["vars"] = merged(old.get("vars") or {}, change["vars"])
        values[*items, at] = {key: v for key, v in new.items() if key != "vars" or v}
    gone = [(*items, at) for at in edits.removed]
    return file.edited(values, gone, {items: edits.added} if edits.added else {})
