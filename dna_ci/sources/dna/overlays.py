"""A tenant's documents laid over a scope's."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

from dna_ci.documents.document import Document, mapping
from dna_ci.documents.places import Spot
from dna_ci.sources.dna.known_kinds import KnownKinds


class Merged(Document):
    """A scope's document with a tenant's changes to its spec."""

    def __init__(self, original: Document, overlay: Document, *, restricted: bool) -> None:
        self.original = original
        self.overlay = overlay
        self._keys = [key for key in overlay.spec if key in original.spec or not restricted]
        super().__init__(
            self._merge(original.envelope, overlay.envelope),
            original.path,
            original.spot,
            original.marker,
        )

    @cached_property
    def traced(self) -> Mapping[str, Any]:
        return self._merge(self.original.traced, self.overlay.traced)

    def spot(self, *keys: str | int) -> Spot:
        is_overlaid = len(keys) > 1 and keys[0] == "spec" and keys[1] in self._keys
        return (self.overlay if is_overlaid else self.original).spot(*keys)

    def _merge(self, original: Mapping[str, Any], overlay: Mapping[str, Any]) -> dict[str, Any]:
        changes = {key: overlay["spec"][key] for key in self._keys}
        return {**original, "spec": _deep_merge(mapping(original.get("spec")), changes)}


class Policies:
    """What a scope lets its tenants change, by Kind."""

    def __init__(self, documents: Iterable[Document], kinds: KnownKinds) -> None:
        self._aliases = {kind.name: kind.alias for kind in kinds.all()}
        self._words: dict[str, str] = {}
        for document in documents:
            if document.kind == "LayerPolicy" and document.spec.get("layer_id") == "tenant":
                written = mapping(document.spec.get("policies"))
                self._words.update({str(key): str(word).lower() for key, word in written.items()})

    def of(self, kind: str) -> str:
        for key in (kind, self._aliases.get(kind)):
            if key in self._words:
                return self._words[key]
        for name in (kind.lower(), re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "-", kind).lower()):
            for key, word in self._words.items():
                if f"-{key}".endswith(f"-{name}"):
                    return word
        return "open"


def apply(
    documents: Sequence[Document], overlay: Sequence[Document], policies: Policies
) -> list[Document]:
    # A dependency may repeat a name. Only the last document of that name gets the changes.
    positions = {document.key: index for index, document in enumerate(documents)}
    result = list(documents)
    for change in overlay:
        policy, index = policies.of(change.kind), positions.get(change.key)
        if index is not None and policy != "locked":
            result[index] = Merged(documents[index], change, restricted=policy == "restricted")
        elif policy not in ("locked", "restricted"):
            result.append(change)
    return result


def _deep_merge(original: Mapping[Any, Any], changes: Mapping[Any, Any]) -> dict[Any, Any]:
    merged = dict(original)
    for key, value in changes.items():
        both = isinstance(value, dict) and isinstance(merged.get(key), dict)
        merged[key] = _deep_merge(merged[key], value) if both else value
    return merged
