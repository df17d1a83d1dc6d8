"""A long list, one page at a time. The macro `pager` leads to the other pages."""

from collections.abc import Callable, Sequence
from typing import Generic, NamedTuple, TypeVar

T = TypeVar("T")
U = TypeVar("U")


class Paged(NamedTuple, Generic[T]):
    rows: Sequence[T]
    number: int  # These two count from 1.
    first: int
    pages: int
    total: int

    def mapped(self, convert: Callable[[T], U]) -> "Paged[U]":
        return Paged([*map(convert, self.rows)], self.number, self.first, self.pages, self.total)


def paged(rows: Sequence[T], number: int = 1, size: int = 50) -> Paged[T]:
    """A number past either end gives the page at that end."""
    pages = max(-(-len(rows) // size), 1)
    number = min(max(number, 1), pages)
    start = (number - 1) * size
    return Paged(rows[start : start + size], number, start + 1, pages, len(rows))
