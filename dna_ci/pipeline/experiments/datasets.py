"""Finds a dataset in the working tree, and changes its files."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from dna_ci.datasets.items import Dataset, Item, name_for, open_file, read_row
from dna_ci.datasets.yaml_edits import edit_document, new_document
from dna_ci.errors import Invalid, Undecided
from dna_ci.files import writes as files
from dna_ci.files.tree import join
from dna_ci.model.diagnostic import did_you_mean
from dna_ci.pipeline.experiments.definitions import (
    Broken,
    dataset_of,
    has_subject,
    refuse_if_invalid,
)
from dna_ci.pipeline.view import ScopeView

if TYPE_CHECKING:
    from dna_ci.pipeline.context import Context

Values = Mapping[str, Any]


@dataclass(frozen=True, slots=True)
class Found:
    name: str
    view: ScopeView  # One that has the dataset's agent, where any does.
    agent: str | None
    dataset: Dataset | None  # None until its first item is added.

    @property
    def items(self) -> tuple[Item, ...]:
        return self.dataset.items if self.dataset else ()


def find(context: "Context", name: str, agent: str | None = None) -> Found:
    """With an agent, a name that no dataset has is that of a new one."""
    views = context.head.select(context.settings.scopes)
    for view in views:
        refuse_if_invalid(view, "Dataset", name)
    holders = [view for view in views if name in view.records("Dataset")]
    if not holders:
        return _new(views, name, agent)
    if len({view.records("Dataset")[name].path for view in holders}) > 1:
        raise several("dataset", name, holders)
    dataset = dataset_of(holders[0], holders[0].records("Dataset")[name])
    if dataset.errors:
        raise Broken(dataset.errors)
    agent = agent or dataset.document.spec.get("agent")
    view = next((view for view in holders if has_subject(view, {"agent": agent})), holders[0])
    return Found(name, view, agent, dataset)


def several(noun: str, name: str, views: Sequence[ScopeView]) -> Invalid:
    listed = ", ".join(join(view.base_dir, view.name) for view in views)
    return Invalid(
        f"several scopes have the {noun} {name!r}: {listed}", "choose with --scope or --path"
    )


def add(context: "Context", found: Found, items: Sequence[Values]) -> tuple[str, list[Values]]:
    """Adds to the dataset's file if it has one. Gives the path, and the items with their names."""
    taken = {item.name: 1 for item in found.items}
    named: list[Values] = []
    for values in items:
        if values.get("name") in taken:
            message = f"{found.name!r} already has an item named {values['name']!r}"
            raise Invalid(message, "choose another --name")
        named.append({"name": values.get("name") or name_for(values, taken), **values})
        taken.setdefault(named[-1]["name"], 1)
    if found.dataset is None:
        return _create(context, found, named), named
    [path] = _edit(context, found.dataset, {}, named)
    return path, named


def set_status(
    context: "Context", dataset: Dataset, items: Sequence[Item], status: str, by: str
) -> None:
    values = {"status": status, "reviewed_by": by}
    _edit(context, dataset, {(item.in_file, item.place): values for item in items}, [])


def choose(dataset: Dataset, names: Sequence[str]) -> list[Item]:
    known = {item.name: item for item in dataset.items}
    for name in names:
        if name not in known:
            hint = did_you_mean(
                name, known, f"`dna-ci dataset review {dataset.name}` lists the drafts"
            )
            raise Invalid(f"{dataset.name!r} has no item named {name!r}", hint)
    return [known[name] for name in dict.fromkeys(names)]


def _new(views: Sequence[ScopeView], name: str, agent: str | None) -> Found:
    if agent is None:
        known = {each for view in views for each in view.records("Dataset")}
        hint = did_you_mean(name, known, "to start one, use `dataset add` or `draft` with --agent")
        raise Invalid(f"no dataset named {name!r}", hint)
    holders = [view for view in views if has_subject(view, {"agent": agent})]
    if len(holders) > 1:
        raise several("agent", agent, holders)
    if not holders:
        known = {each.name for view in views for each in view.composer.agents(view.name)}
        raise Invalid(f"no agent named {agent!r}", did_you_mean(agent, known, "correct --agent"))
    if not name[:1].isalnum() or not all(sign.isalnum() or sign in "-_." for sign in name):
        raise Invalid(f"{name!r} cannot name a file", "use letters, digits, - and _")
    return Found(name, holders[0], agent, None)


def _create(context: "Context", found: Found, items: Sequence[Values]) -> str:
    view = found.view
    path = context.head.tree.resolve(
        join(view.base_dir, view.name, "datasets", f"{found.name}.yaml")
    )
    text = new_document(found.name, found.agent or "", items)
    try:
        files.write_text(os.path.join(context.workspace.root, path), text, overwrite=False)
    except FileExistsError:
        message = f"{path} exists, but holds no dataset named {found.name!r}"
        raise Invalid(message, "run `dna-ci validate`, or choose another name") from None
    return path


def _edit(
    context: "Context",
    dataset: Dataset,
    changes: Mapping[tuple[bool, int], Values],
    added: Sequence[Values],
) -> list[str]:
    """No file is replaced until the new text of each has been read back and found right."""
    tree, document = context.head.tree, dataset.document
    inline = {place: values for (in_file, place), values in changes.items() if not in_file}
    rows = {place: values for (in_file, place), values in changes.items() if in_file}
    texts = {}
    if dataset.file and (rows or added):
        texts[dataset.file] = _edited_file(dataset.file, tree.read(dataset.file), rows, added)
    if inline or (added and not dataset.file):
        text = tree.read(document.path).decode()
        texts[tree.resolve(document.path)] = edit_document(text, document, inline, added)
    on_disk = {path: os.path.join(context.workspace.root, path) for path in texts}
    for path, full in on_disk.items():
        with open(full, "rb") as file:
            if file.read() != tree.read(path):
                raise Undecided(f"{path} changed while this ran", "run the command again")
    for path, text in texts.items():
        files.write_text(on_disk[path], text)
    return list(texts)


def _edited_file(
    path: str, data: bytes, changes: Mapping[int, Values], added: Sequence[Values]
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
