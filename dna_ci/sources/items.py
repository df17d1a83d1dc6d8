"""A dataset's items before an experiment gives them a target. Commits share what is unchanged."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from dna_ci.datasets.items import file_of, read_dataset
from dna_ci.documents.document import OWN_API, Document, enveloped
from dna_ci.files.tree import Unreadable
from dna_ci.model.case import Check, Fault, Scenario
from dna_ci.model.dataset import Dataset, Item
from dna_ci.model.diagnostic import Diagnostic
from dna_ci.model.frozen import Frozen
from dna_ci.sources import conversations, schemas, written_checks
from dna_ci.sources.project import Scope, Source
from dna_ci.sources.rubrics import with_rubrics


class WrittenItem(NamedTuple):
    """An approved item with its rubrics read, and no variable put in."""

    item: Item
    whole: Mapping[str, Any]
    kept: Frozen  # What an app may read of it. Unless a rubric was read, it is `whole` too.
    scenario: Scenario
    checks: tuple[Check, ...]
    faults: tuple[Fault, ...]


class _Known(NamedTuple):
    datasets: dict[Hashable, Dataset]
    written: dict[int, tuple[Dataset, list[WrittenItem]]]  # By the id of a dataset's items.


_KNOWN: WeakKeyDictionary[Source, _Known] = WeakKeyDictionary()  # A source lasts one run.


def dataset_in(scope: Scope, document: Document, key: Hashable) -> Dataset:
    """`key` is equal for two documents that are."""
    tree, known = scope.project.tree, _known_to(scope).datasets
    try:
        file = file_of(document)
        key = key, file and tree.resolve(file), file and tree.read(file)
    except Unreadable:
        key = key, tree
    if key not in known:
        dataset = read_dataset(document, tree, fits)
        other = next((each for each in known.values() if each.name == dataset.name), None)
        known[key] = _sharing(dataset, other) if other else dataset
    return known[key]


def written_items(scope: Scope, dataset: Dataset) -> Iterator[WrittenItem]:
    known, tree = _known_to(scope).written, scope.project.tree
    if id(dataset.items) not in known:
        others = (found for each, found in known.values() if each.name == dataset.name)
        known[id(dataset.items)] = dataset, [*_all_written(dataset, next(others, []))]
    for each in known[id(dataset.items)][1]:
        if each.checks:  # A rubric is in a file of its own, which may differ between commits.
            whole, faults = with_rubrics(each.whole, tree, each.item.place.path)
            each = each if whole == {**each.kept} else _written(each.item, each.kept, whole, faults)
        yield each


def lint_items(scope: Scope, dataset: Dataset) -> list[Diagnostic]:
    """Finds the faults in items' own checks and turns. They stop a run, but not an edit."""
    return [
        each.item.place.diagnostic(problem, *at, subject=each.item.name)
        for each in written_items(scope, dataset)
        for problem, at in each.faults
    ]


def kept_of(item: Item, written: Mapping[str, Any]) -> Frozen:
    return Frozen(written, tags=item.values["tags"]) if "tags" in item.values else Frozen(written)


def fits(item: Mapping[str, Any]) -> bool:
    """Whether an item from a file would be valid in a Dataset document."""
    whole = enveloped(OWN_API, "Dataset", "file", {"items": [item]})
    return schemas.is_valid(schemas.shared("Dataset"), whole)


def _sharing(dataset: Dataset, other: Dataset) -> Dataset:
    """Takes from another commit's form of a dataset what the two have in common."""
    olds = {item.name: item for item in other.items if item.in_file}

    def shared(item: Item) -> Item:
        old = olds.get(item.name) if item.in_file else None
        # Unlike `==`, this tells 1 from true.
        if not old or repr((old.values, old.others)) != repr((item.values, item.others)):
            return item
        if (old.place, old.position) == (item.place, item.position):
            return old
        return item._replace(name=old.name, values=old.values, others=old.others)

    return dataset._replace(items=tuple(map(shared, dataset.items)))


def _all_written(dataset: Dataset, others: Sequence[WrittenItem]) -> Iterator[WrittenItem]:
    olds = {id(each.item.values): each for each in others}
    for item in dataset.having("approved"):
        if old := olds.get(id(item.values)):
            yield old if old.item is item else old._replace(item=item)
        else:
            yield _written(item, kept_of(item, item.spec))


def _written(
    item: Item, kept: Frozen, whole: Mapping[str, Any] | None = None, faults: Sequence[Fault] = ()
) -> WrittenItem:
    whole = whole or kept
    scenario, checks = Scenario.parse(whole), written_checks.own_checks(whole, numbered=True)
    # What variables may fill is linted by each experiment, once they have.
    if not ((item.others or item.own_vars) and "{{" in str(whole)):
        faults = [*faults, *conversations.written_faults(kept, scenario, checks)]
    return WrittenItem(item, whole, kept, scenario, checks, tuple(faults))


def _known_to(scope: Scope) -> _Known:
    return _KNOWN.setdefault(scope.source, _Known({}, {}))
