"""Finds, lists and creates datasets."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from dna_ci.commands.context import Context
from dna_ci.commands.editing import turn
from dna_ci.datasets import editing
from dna_ci.errors import BadField, Invalid
from dna_ci.files.edits import save
from dna_ci.model.case import PromptRef, TargetSpec
from dna_ci.model.dataset import Dataset, Item
from dna_ci.model.diagnostic import Broken, Diagnostic, did_you_mean
from dna_ci.sources.named_scopes import several
from dna_ci.sources.project import Scope


class DatasetRef(NamedTuple):
    name: str
    agent: str | None = None  # With one, a name that no dataset has is that of a new one.
    scope: str | None = None  # The path of the one scope to look in.


class Found(NamedTuple):
    scope: Scope  # One that has the dataset's agent, where any does.
    dataset: Dataset
    is_new: bool = False  # It is not written yet.


class Unloaded(NamedTuple):
    name: str
    errors: Sequence[Diagnostic]


def create(
    context: Context, ref: DatasetRef, description: str = "", *, as_csv: bool = False
) -> list[str]:
    """Writes a dataset with no items, and gives the paths of its files."""
    with turn(context) as now:
        scopes = _having(_within(now.scopes, ref), ref.agent)
        for scope in (each for each in scopes if ref.name in each.datasets):
            message = f"{scope.datasets[ref.name].path} already has a dataset named {ref.name!r}"
            raise BadField("name", message, "add items to that one, or choose another name")
        dataset = _new(_within(now.scopes, ref), ref).dataset
        return save(
            now.workspace, editing.created(now.head.tree, dataset, (), description, as_csv=as_csv)
        )


def possible(scopes: Sequence[Scope]) -> Iterator[DatasetRef]:
    """Each agent that may gain a dataset, with the name that the dataset must have, if any."""
    for scope in scopes:
        for agent in scope.agents() if scope.runs_suites else ():
            if not (scope.is_templated and scope.datasets):
                yield DatasetRef(agent if scope.is_templated else "", agent, scope.path)


def every(scopes: Sequence[Scope]) -> tuple[list[Found], list[Unloaded]]:
    """Each dataset once, though several scopes may inherit it; and those that did not load."""
    holders: dict[tuple[str, str], list[Scope]] = {}
    for scope in scopes:
        for name, dataset in scope.datasets.items():
            holders.setdefault((dataset.path, name), []).append(scope)
    lost = (each for scope in scopes for each in scope.invalid("Dataset").items())
    unloaded = {(errors[0].path, name): Unloaded(name, errors) for name, errors in lost if errors}
    return [_held(each, name, None) for (_, name), each in holders.items()], [*unloaded.values()]


def to_review(scopes: Sequence[Scope], name: str | None) -> list[Dataset]:
    """The named dataset, or all."""
    if name:
        return [find(scopes, DatasetRef(name)).dataset]
    found, unloaded = every(scopes)
    for errors in filter(None, (*(u.errors for u in unloaded), *(f.dataset.errors for f in found))):
        raise Broken(errors)
    return [each.dataset for each in found]


def find(scopes: Sequence[Scope], ref: DatasetRef, *, with_errors: bool = False) -> Found:
    """`with_errors` takes a dataset of which some items could not be read."""
    scopes, name = _within(scopes, ref), ref.name
    for errors in filter(None, (scope.invalid("Dataset").get(name) for scope in scopes)):
        raise Broken(errors)
    if not (holders := [scope for scope in scopes if name in scope.datasets]):
        return _new(scopes, ref)
    if len({scope.datasets[name].path for scope in holders}) > 1:
        raise several("dataset", name, holders)
    found = _held(holders, name, ref.agent)
    if found.dataset.errors and not with_errors:
        raise Broken(found.dataset.errors)
    return found


def items_named(dataset: Dataset, names: Sequence[str]) -> list[Item]:
    known = {item.name: item for item in dataset.items}
    for unknown in (each for each in names if each not in known):
        hint = did_you_mean(unknown, known, f"`dna-ci dataset show {dataset.name}` lists the items")
        raise Invalid(f"{dataset.name!r} has no item named {unknown!r}", hint)
    return [known[each] for each in dict.fromkeys(names)]


def _within(scopes: Sequence[Scope], ref: DatasetRef) -> list[Scope]:
    return [scope for scope in scopes if ref.scope in (None, scope.path)]


def _held(holders: Sequence[Scope], name: str, agent: str | None) -> Found:
    dataset = holders[0].datasets[name]
    agent = agent or dataset.agent
    having = _having(holders, agent) if holders[1:] else []
    return Found([*having, holders[0]][0], dataset._replace(agent=agent))


def _having(scopes: Sequence[Scope], agent: str | None) -> list[Scope]:
    target = TargetSpec(ref=PromptRef(agent))
    return [scope for scope in scopes if scope.subject(target).fault != "missing"]


def _new(scopes: Sequence[Scope], ref: DatasetRef) -> Found:
    name, agent, _ = ref
    if agent is None:
        known = {each for scope in scopes for each in scope.datasets}
        hint = did_you_mean(name, known, "`dna-ci dataset create` starts one")
        raise Invalid(f"no dataset named {name!r}", hint)
    if len(holders := _having(scopes, agent)) > 1:
        raise several("agent", agent, holders)
    if not holders:
        known = {each for scope in scopes for each in scope.agents()}
        hint = did_you_mean(agent, known, "name one of the agents")
        raise BadField("agent", f"no agent named {agent!r}", hint)
    for errors in filter(None, [holders[0].invalid("Dataset").get(name)]):
        raise Broken(errors)
    if not name[:1].isalnum() or not all(sign.isalnum() or sign in "-_." for sign in name):
        raise BadField("name", f"{name!r} cannot name a file", "use letters, digits, - and _")
    return Found(holders[0], holders[0].new_dataset(name)._replace(agent=agent), True)
