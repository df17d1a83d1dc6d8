"""The user's choices for live cases, as the command line gave them."""

from typing import NamedTuple


class LiveOptions(NamedTuple):
    targets: tuple[str, ...] = ()  # TYPE=python:MODULE:NAME, TYPE=command:CMD or TYPE=URL
    target_headers: tuple[str, ...] = ()  # TYPE=HEADER:VARIABLE
    timeout: float = 120.0  # Seconds for one call.
    offline: bool = False
    dry_run: bool = False
    concurrency: int = 8
    max_calls: int = 5000
    max_cost: float | None = None
    prices: tuple[str, ...] = ()  # MODEL=IN/OUT
    cache: str | None = None  # None is the user's cache folder.
    no_cache: bool = False
    shard: tuple[int, int] | None = None  # (I, N), from 1.

    @property
    def registered(self) -> frozenset[str]:
        return frozenset(target.partition("=")[0] for target in self.targets)
