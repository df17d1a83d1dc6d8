"""The Datasets area of the static site."""

from collections.abc import Iterator

from dna_ci.commands import datasets
from dna_ci.commands.context import Context
from dna_ci.datasets.searching import Search
from dna_ci.report.dashboard.datasets import Shelved, dataset_page, index_page, review_page
from dna_ci.report.dashboard.frame import Page

_MOST_ITEMS = 200  # On a page that has no server to ask for the next.


def overview(context: Context) -> tuple[list[Shelved], Page]:
    found, unloaded = datasets.every(context.scopes)
    held = [Shelved(each.scope.path, each.dataset) for each in found]
    return held, index_page(held, [error for each in unloaded for error in each.errors])


def static_pages(context: Context) -> Iterator[Page]:
    found, index = overview(context)
    yield index
    for held in found:
        yield dataset_page(held, Search(), size=_MOST_ITEMS)
        if held.counts["draft"]:
            yield review_page(held, size=_MOST_ITEMS)
