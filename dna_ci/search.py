"""The one rule of every search box."""

from collections.abc import Callable, Iterable
from typing import TypeVar

T = TypeVar("T")


def matching(search: str, things: Iterable[T], text_of: Callable[[T], str]) -> list[T]:
    """Those whose text holds every word of a search, in any letter case."""
    words = search.casefold().split()
    return [
        each
        for each in things
        if not words or all(map(text_of(each).casefold().__contains__, words))
    ]
