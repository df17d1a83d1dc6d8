"""Finds items by their status, a tag, and words in them."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from dna_ci.model.dataset import Dataset, Item


class Search(NamedTuple):
    words: str = ""  # Each must be somewhere in the item, in any letter case.
    status: str = ""
    tag: str = ""

    def among(self, dataset: Dataset) -> list[Item]:
        items = dataset.having(self.status) if self.status else [*dataset.items]
        items = [i for i in items if not self.tag or self.tag in i.values.get("tags", ())]
        words = self.words.casefold().split()
        return [item for item in items if not words or _has_all(item, words)]


def _has_all(item: Item, words: list[str]) -> bool:
    text = "\n".join(_texts([item.name, item.values, item.others])).casefold()
    return all(word in text for word in words)


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, Mapping | list):
        for each in value.values() if isinstance(value, Mapping) else value:
            yield from _texts(each)
    else:
        yield str(value)
