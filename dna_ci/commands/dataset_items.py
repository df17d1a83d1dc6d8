"""Adds, drafts, edits, reviews, labels and removes the items of a dataset.

`seen` is the stamp of the files that the person saw. A file that changed since is left alone.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from dna_ci.commands.context import Context
from dna_ci.commands.datasets import DatasetRef, Found, find, items_named
from dna_ci.commands.editing import turn
from dna_ci.datasets import drafts, editing
from dna_ci.datasets.columns import OPENINGS
from dna_ci.datasets.file_edits import ItemValues, merged
from dna_ci.datasets.reading import is_opened
from dna_ci.errors import BadField, Invalid
from dna_ci.files.edits import require_seen, save
from dna_ci.model.case import PromptRef, TargetSpec
from dna_ci.model.dataset import Dataset, Item
from dna_ci.model.frozen import Frozen
from dna_ci.sources.project import Scope

MOST_DRAFTS = 200
_A_DRAFT = {"name": "a", "input": "b", "expected": "c", "status": "draft", "drafted_by": "model:d"}
# What an item that is made like another takes from it: its question, and nothing of its answer.
_ASKED = (*OPENINGS, "context", "mocks", "max_steps", "tags", "vars")


class Added(NamedTuple):
    paths: list[str]
    items: list[ItemValues]  # Each with its name.


class Edited(NamedTuple):
    paths: list[str]
    names: list[str]  # Those of the items that changed, as they are called now.
    drafts: int  # How many still wait.


class OtherReply(Invalid):
    """An item has one saved reply, and it is not the one that is being labelled."""


def add(
    context: Context,
    ref: DatasetRef,
    values: ItemValues,
    like: str | None = None,
    *,
    once: bool = False,
) -> Added:
    """`like` names an item whose question, variables, context, mocks and tags the new one takes.

    `once` refuses an unnamed copy of an item, which is what a form gives when it is sent twice.
    """
    with turn(context) as now:
        found = find(now.scopes, ref)
        first = question_of(items_named(found.dataset, [like])[0]) if like else {}
        variables = merged(first.get("vars", {}), values.get("vars", {}))
        values = merged(first, {**values, "vars": variables or None})
        _require_sound(found.dataset, values, values.get("name"))
        if once and "name" not in values:
            _refuse_copy(found.dataset, values)
        return _add(now, found, [values])


def question_of(item: Item) -> dict[str, Any]:
    whole = editing.values_after(item, {})
    return {column: whole[column] for column in _ASKED if column in whole}


def draft(context: Context, ref: DatasetRef, chosen: Frozen, count: int, about: str = "") -> Added:
    """Has a model write items. `chosen` may name it, and its provider."""
    scope, dataset, _ = find(context.scopes, ref)
    require_draftable(context, scope, dataset, chosen)
    settings, variable = _drafter(scope, dataset, chosen), _drafted_variable(dataset)
    prompt = scope.compose(PromptRef(dataset.agent)).text
    context.host.progress(0, 1, 0)
    reply = context.runner.caller.ask(drafts.question(settings, prompt, dataset, count, about))
    context.host.progress(1, 1, 1)
    with turn(context) as now:
        found = find(now.scopes, ref)
        items = drafts.new_items(settings["model"], reply, found.dataset, count)
        for item in items if variable else ():
            item["vars"] = {variable: item.pop("input")}
        return _add(now, found, items)


def edit(
    context: Context,
    ref: DatasetRef,
    name: str,
    change: ItemValues,
    seen: str | None = None,
) -> Edited:
    """None clears a value. `vars` names only the variables that change."""
    with turn(context) as now:
        dataset = _as_seen(now, ref, seen)
        [item] = items_named(dataset, [name])
        change = _differing(item, change)
        _require_sound(dataset, editing.values_after(item, change), change.get("name"))
        return _edit(now, dataset, {name: change} if change else {})


def mark(
    context: Context,
    ref: DatasetRef,
    names: Sequence[str],
    status: str,
    by: str,
    seen: str | None = None,
) -> Edited:
    """Approves or rejects the named items, or every draft."""
    with turn(context) as now:
        dataset = _as_seen(now, ref, seen)
        items = items_named(dataset, names) or dataset.having("draft")
        change = verdict(status, by)
        return _edit(now, dataset, {item.name: change for item in items if item.status != status})


def verdict(status: str, by: str) -> dict[str, Any]:
    return {"status": status, "reviewed_by": None if status == "draft" else by}


def label(
    context: Context,
    ref: DatasetRef,
    name: str,
    given: str,
    reply: str | None,
    *,
    replace: bool = False,
    seen: str | None = None,
) -> Edited:
    """Saves a reply with a person's verdict on it. With no reply, labels the one that is saved."""
    with turn(context) as now:
        dataset = _as_seen(now, ref, seen)
        [item] = items_named(dataset, [name])
        saved = drafts.clean(item.values.get("reply"))
        if not (reply := drafts.clean(reply) or saved):
            raise BadField("reply", f"{name!r} has no saved reply to label", "give the reply")
        if saved not in ("", reply) and not replace:
            message = f"{name!r} already has another saved reply, and an item holds one"
            raise OtherReply(message, "give --replace to take its place")
        change = _differing(item, {"label": given} | ({} if saved == reply else {"reply": reply}))
        return _edit(now, dataset, {name: change} if change else {})


def remove(
    context: Context, ref: DatasetRef, names: Sequence[str], seen: str | None = None
) -> Edited:
    with turn(context) as now:
        dataset = _as_seen(now, ref, seen)
        gone = {item.name: item for item in items_named(dataset, names)}
        paths = save(now.workspace, editing.edited(now.head.tree, dataset, {}, (), gone))
    return Edited(paths, [*gone], sum(item.name not in gone for item in dataset.having("draft")))


def require_draftable(context: Context, scope: Scope, dataset: Dataset, chosen: Frozen) -> None:
    """No call is paid for when its items could not be saved."""
    _drafter(scope, dataset, chosen)
    _drafted_variable(dataset)
    if dataset.file:
        editing.edited(context.head.tree, dataset, {}, _as_written(dataset, [_A_DRAFT]))


def _drafter(scope: Scope, dataset: Dataset, chosen: Frozen) -> Frozen:
    """The chosen model, else that of an experiment on the dataset, else the agent's own."""
    using = (e.target for e in scope.experiments.values() if e.dataset_name == dataset.name)
    usual = next((each.settings for each in using if each.type == "llm"), Frozen())
    kept = {
        key: usual[key]
        for key in ("model", "provider", "api")
        if key in usual and "model" not in chosen
    }
    target = TargetSpec("llm", PromptRef(dataset.agent), Frozen(kept | chosen))
    if "model" not in (settings := scope.subject(target).settings):
        hint = "name one; on the command line, with --model"
        raise BadField("model", "no model is named to write the drafts", hint)
    return settings


def _as_seen(now: Context, ref: DatasetRef, seen: str | None) -> Dataset:
    dataset = find(now.scopes, ref).dataset
    require_seen(now.head.tree, seen, dataset.path, dataset.file)
    return dataset


def _add(now: Context, found: Found, items: Sequence[ItemValues]) -> Added:
    tree, dataset, named = now.head.tree, found.dataset, editing.named(found.dataset, items)
    if found.is_new:
        return Added(save(now.workspace, editing.created(tree, dataset, named)), named)
    is_named = any("name" in item and "drafted_by" not in item for item in items)
    written = named if is_named else _as_written(dataset, named)
    return Added(save(now.workspace, editing.edited(tree, dataset, {}, written)), named)


def _as_written(dataset: Dataset, items: Sequence[ItemValues]) -> Sequence[ItemValues]:
    """A name that nobody chose is left out of a file that has no place for one."""
    if editing.can_name(dataset, in_file=bool(dataset.file)):
        return items
    return [merged(item, {"name": None}) for item in items]


def _edit(now: Context, dataset: Dataset, changes: Mapping[str, ItemValues]) -> Edited:
    paths = save(now.workspace, editing.edited(now.head.tree, dataset, changes))
    statuses = (changes.get(item.name, {}).get("status", item.status) for item in dataset.items)
    names = [change.get("name", name) for name, change in changes.items()]
    return Edited(paths, names, sum(status == "draft" for status in statuses))


def _differing(item: Item, change: ItemValues) -> dict[str, Any]:
    now = {**item.values, "name": item.name, "status": item.status}
    new = {c: value for c, value in change.items() if c != "vars" and now.get(c) != value}
    variables = {n: v for n, v in change.get("vars", {}).items() if item.variables.get(n) != v}
    return new | ({"vars": variables} if variables else {})


def _require_sound(dataset: Dataset, values: ItemValues, new_name: str | None) -> None:
    if not is_opened(values, values.get("vars", {}), dataset.keys):
        hint = "write what the user says" + ", or give a variable" * dataset.keys.may_lack_input
        raise BadField("input", f"an item of {dataset.name!r} needs an input", hint)
    if "input" in values and "conversation" in values:
        message = "the item is a conversation, so it takes no input"
        raise BadField("input", message, "change its turns in the file")
    if any(item.name == new_name for item in dataset.items):
        message = f"{dataset.name!r} already has an item named {new_name!r}"
        raise BadField("name", message, "choose another name")


def _refuse_copy(dataset: Dataset, values: ItemValues) -> None:
    for item in (each for each in dataset.items if each.values.get("input") == values.get("input")):
        held = editing.values_after(item, {"name": None})
        filled = {name: value for name, value in item.variables.items() if value != ""}
        if merged(held, {"vars": filled or None}) == values:
            message = f"this item is in the dataset already, as {item.name!r}"
            raise Invalid(message, "to have it twice, give the new one a name")


def _drafted_variable(dataset: Dataset) -> str | None:
    """The variable that takes the place of `input` in a dataset's items."""
    written = {name for item in dataset.items for name in (*item.others, *item.own_vars)}
    used = sorted(written & dataset.keys.variables)
    has_input = any("input" in item.values for item in dataset.items)
    if used[1:] or (used and has_input):
        message = f"a draft has one text, and the items of {dataset.name!r} need {', '.join(used)}"
        hint = "write them yourself; on the command line, with `dataset add --var NAME=VALUE`"
        raise Invalid(message, hint)
    return next(iter(used), None)
