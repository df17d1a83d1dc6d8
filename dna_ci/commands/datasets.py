"""`dataset add`, `draft`, `review`, `approve` and `reject`."""

from collections.abc import Sequence
from typing import NamedTuple

from dna_ci.commands.context import Context
from dna_ci.commands.editing import turn
from dna_ci.datasets import drafts, editing
from dna_ci.datasets.editing import ItemValues
from dna_ci.errors import Invalid
from dna_ci.model.case import PromptRef, TargetSpec
from dna_ci.model.dataset import Dataset
from dna_ci.model.diagnostic import Broken, did_you_mean
from dna_ci.model.frozen import Frozen
from dna_ci.sources.project import Scope, several

_A_DRAFT = {"name": "a", "input": "b", "expected": "c", "status": "draft", "drafted_by": "model:d"}


class Found(NamedTuple):
    scope: Scope  # One that has the dataset's agent, where any does.
    dataset: Dataset
    is_new: bool = False  # It has no document until its first item is added.


def add(
    context: Context, name: str, agent: str | None, values: ItemValues
) -> tuple[str, list[ItemValues]]:
    """Gives the path that was written, and the item with its name."""
    with turn(context) as now:
        _, dataset, is_new = find(now.scopes, name, agent)
        if not ("input" in values or dataset.keys.may_lack_input):
            raise Invalid(f"an item of {name!r} needs an input", "give it with --input")
        return editing.add(now.workspace, dataset, [values], is_new=is_new)


def draft(
    context: Context, name: str, agent: str | None, chosen: Frozen, count: int
) -> tuple[str, list[ItemValues]]:
    """Has a model write items. `chosen` may name it, and its provider."""
    scope, dataset, _ = find(context.scopes, name, agent)
    ref, settings = PromptRef(dataset.agent), _drafter(scope, dataset, chosen)
    variable = _drafted_variable(dataset)
    # No call is paid for when its items could not be saved.
    editing.rehearse_add(context.head.tree, dataset, _A_DRAFT)
    reply = context.runner.caller.ask(
        drafts.question(settings, scope.compose(ref).text, dataset, count)
    )
    with turn(context) as now:
        _, dataset, is_new = find(now.scopes, name, agent)
        items = drafts.new_items(settings["model"], reply, dataset, count)
        for item in items if variable else ():
            item["vars"] = {variable: item.pop("input")}
        return editing.add(now.workspace, dataset, items, is_new=is_new)


def mark(
    context: Context, name: str, names: Sequence[str], status: str, by: str
) -> tuple[list[str], int]:
    """Approves or rejects the named items, or every draft. Gives those, and the drafts left."""
    with turn(context) as now:
        dataset = find(now.scopes, name).dataset
        known, waiting = {item.name: item for item in dataset.items}, dataset.having("draft")
        for unknown in (each for each in names if each not in known):
            hint = did_you_mean(unknown, known, f"`dna-ci dataset review {name}` lists the drafts")
            raise Invalid(f"{name!r} has no item named {unknown!r}", hint)
        items = [known[each] for each in dict.fromkeys(names)] or waiting
        changes = {
            i.name: {"status": status, "reviewed_by": by} for i in items if i.status != status
        }
        editing.edit(now.workspace, dataset, changes)
    return list(changes), sum(item.name not in changes for item in waiting)


def to_review(scopes: Sequence[Scope], name: str | None) -> list[Dataset]:
    """The named dataset, or all."""
    if name:
        return [find(scopes, name).dataset]
    found = {(each.path, each.name): each for scope in scopes for each in scope.datasets.values()}
    invalid = (errors for scope in scopes for errors in scope.invalid("Dataset").values())
    for errors in filter(None, (*invalid, *(dataset.errors for dataset in found.values()))):
        raise Broken(errors)
    return list(found.values())


def find(scopes: Sequence[Scope], name: str, agent: str | None = None) -> Found:
    """Finds a dataset. With an agent, a name that no dataset has is that of a new one."""
    for errors in filter(None, (scope.invalid("Dataset").get(name) for scope in scopes)):
        raise Broken(errors)
    if not (holders := [scope for scope in scopes if name in scope.datasets]):
        return _new(scopes, name, agent)
    if len({scope.datasets[name].path for scope in holders}) > 1:
        raise several("dataset", name, holders)
    dataset = holders[0].datasets[name]
    if dataset.errors:
        raise Broken(dataset.errors)
    agent = agent or dataset.agent
    return Found([*_having(holders, agent), holders[0]][0], dataset._replace(agent=agent))


def _having(scopes: Sequence[Scope], agent: str | None) -> list[Scope]:
    target = TargetSpec(ref=PromptRef(agent))
    return [scope for scope in scopes if scope.subject(target).fault != "missing"]


def _new(scopes: Sequence[Scope], name: str, agent: str | None) -> Found:
    if agent is None:
        known = {each for scope in scopes for each in scope.datasets}
        hint = did_you_mean(name, known, "to start one, use `dataset add` or `draft` with --agent")
        raise Invalid(f"no dataset named {name!r}", hint)
    if len(holders := _having(scopes, agent)) > 1:
        raise several("agent", agent, holders)
    if not holders:
        known = {each for scope in scopes for each in scope.agents()}
        raise Invalid(f"no agent named {agent!r}", did_you_mean(agent, known, "correct --agent"))
    if not name[:1].isalnum() or not all(sign.isalnum() or sign in "-_." for sign in name):
        raise Invalid(f"{name!r} cannot name a file", "use letters, digits, - and _")
    return Found(holders[0], Dataset(name, agent, holders[0].new_dataset(name), None, (), ()), True)


def _drafted_variable(dataset: Dataset) -> str | None:
    """The variable that takes the place of `input` in a dataset's items."""
    written = {name for item in dataset.items for name in (*item.others, *item.own_vars)}
    used = sorted(written & dataset.keys.variables)
    has_input = any("input" in item.values for item in dataset.items)
    if used[1:] or (used and has_input):
        message = f"a draft has one text, and the items of {dataset.name!r} need {', '.join(used)}"
        raise Invalid(message, "add them with `dna-ci dataset add --var NAME=VALUE`")
    return next(iter(used), None)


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
        raise Invalid("no model is named to write the drafts", "give one with --model")
    return settings
