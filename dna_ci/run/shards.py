"""Which leg of a matrix runs what."""

from dna_ci.run.fingerprint import digest


def is_mine(name: str, shard: tuple[int, int] | None) -> bool:
    """A name keeps its leg when others come and go, so each leg's cache stays warm."""
    return shard is None or int(digest(name), 16) % shard[1] == shard[0] - 1
