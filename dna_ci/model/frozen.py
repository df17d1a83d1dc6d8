"""Makes the mappings in documents hashable."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any


class Frozen(dict[str, Any]):
    """A mapping from a document. It is never changed, and unlike a dict it tells 1 from true."""

    @cached_property
    def _spelling(self) -> str:
        return repr(ordered(self))

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(self._spelling)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Frozen) and self._spelling == other._spelling

    def __ne__(self, other: object) -> bool:
        return not self == other


def ordered(value: Any) -> Any:
    """Sorts every mapping. `sort_keys` would fail on YAML's keys of mixed types."""
    if isinstance(value, Mapping):
        return {str(key): ordered(value[key]) for key in sorted(value, key=str)}
    return [ordered(item) for item in value] if isinstance(value, list | tuple) else value
