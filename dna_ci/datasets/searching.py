"""Finds items by their status, a tag, and words in them."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from dna_ci.model.dataset import Dataset, Item
from dna_ci.search import matching


class Search(NamedTuple):
    words: str = ""  # Each must be somewhere in the item, in any letter case.
    status: str = ""
    tag: str = ""

    def among(self, dataset: Dataset) -> list[Item]:
        items = dataset.having(self.status) if self.status else [*dataset.items]
        items = [i for i in items if not self.tag or self.tag in i.values.get("tags", ())]
        return matching(self.words, items, _text)


def _text(item: Item) -> str:
    return "\n".join(_texts([item.name, item.values, item.others]))


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, Mapping | list):
        for each in value.values() if isinstance(value, Mapping) else value:
            yield from _texts(each)
    else:
        yield str(value)
