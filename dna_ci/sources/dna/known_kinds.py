"""The Kinds that one scope knows: those built in, and those that it or an ancestor defines."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from dna_ci.documents.document import Document, mapping, sequence
from dna_ci.sources.dna.kinds import BUILT_IN, NOT_INHERITED, Kind, Marker
from dna_ci.sources.dna.reading import first_genome
from dna_ci.sources.dna.schemas import is_valid

_BUILT_IN = {(kind.api_version, kind.name): kind for kind in BUILT_IN.values()}
_COMPOSITION_FLAGS = ("prompt_target", "flatten_in_context", "is_schema_affecting", "is_root")


class Refusal(NamedTuple):
    definition: Document
    field: str
    cause: str


class KnownKinds:
    def __init__(self, chain: Sequence[Sequence[Document]], overlay: Sequence[Document]) -> None:
        """Register the Kinds. `chain` holds the scope's own documents, and then each ancestor's."""
        self._known = dict(_BUILT_IN)
        self.refused: list[Refusal] = []
        own, *inherited = ([*filter(self._is_definition, documents)] for documents in chain)
        definitions = [*own, *(definition for found in inherited for definition in found)]
        # DNA registers the whole definitions, nearest first, before it scans.
        self.markers = tuple(m for d in definitions if _is_whole(d) for m in self._define(d))
        # After it has scanned, it registers the scope's own once more.
        late = [marker for definition in own for marker in self._redefine(definition)]
        self.late_markers = tuple(m for m in late if all(m.file != n.file for n in self.markers))
        for definition in filter(self._is_definition, overlay):
            self._define(definition)
        for definition in definitions[len(own) :]:
            if not _is_whole(definition):
                cause = "a KIND.yaml without apiVersion and kind is not inherited"
                self.refused.append(Refusal(definition, "apiVersion", cause))
        genome = first_genome(chain[0])
        for entry in sequence(genome.spec.get("custom_kinds") if genome else None):
            self._add_listed(mapping(entry))

    @property
    def aliases(self) -> set[str]:
        return {kind.alias for kind in self.all()}

    def all(self) -> Iterable[Kind]:
        return self._known.values()

    def of(self, document: Document) -> Kind | None:
        return self._known.get((document.api_version, document.kind))

    def is_inherited(self, document: Document) -> bool:
        kind = self.of(document)
        return document.kind not in NOT_INHERITED and (kind is None or kind.inherited)

    def _is_definition(self, document: Document) -> bool:
        return self.of(document) is BUILT_IN["KindDefinition"]

    def _define(self, definition: Document) -> tuple[Marker, ...]:
        if refusal := _unusable(definition) or _inconsistent(definition):
            self.refused.append(refusal)
            return ()
        kind, storage = _kind(definition.spec), definition.spec["storage"]
        if (kind.api_version, kind.name) in self._known:
            return ()
        if kind.alias in self.aliases:
            self.refused.append(Refusal(definition, "alias", f"the alias {kind.alias!r} is taken"))
            return ()
        self._known[kind.api_version, kind.name] = kind
        body = storage.get("body_field") or "instruction", storage.get("body_as") or "text"
        return (Marker(storage["marker"], kind, *body),) if storage["type"] == "bundle" else ()

    def _redefine(self, definition: Document) -> tuple[Marker, ...]:
        """Define again. A usable definition displaces an ancestor's, even if it is then refused."""
        if not _unusable(definition):
            key = definition.spec["target_api_version"], definition.spec["target_kind"]
            if key not in _BUILT_IN:
                self._known.pop(key, None)
        return self._define(definition)

    def _add_listed(self, entry: Mapping[str, Any]) -> None:
        name, api_version = entry.get("kind"), entry.get("apiVersion", "custom/v1")
        if isinstance(name, str) and isinstance(api_version, str) and is_approved(entry):
            kind = Kind(name, api_version, str(entry.get("alias", name.lower())), True, custom=True)
            self._known.setdefault((api_version, name), kind)


def is_approved(spec: Mapping[str, Any]) -> bool:
    return bool(str(spec.get("approved_by") or "").strip())


def _is_whole(definition: Document) -> bool:
    return all(map(definition.spot().child, ("apiVersion", "kind")))


def _unusable(definition: Document) -> Refusal | None:
    if not is_valid("KindDefinition", definition.envelope):
        return Refusal(definition, "", "it does not match its schema")
    return None if is_approved(definition.spec) else Refusal(definition, "approved_by", "")


def _inconsistent(definition: Document) -> Refusal | None:
    spec = definition.spec
    words = re.split(r"[./-]", spec["origin"].lower())
    if not any(f"{spec['alias']}-".startswith(f"{word}-") for word in words):
        cause = f"the alias does not start with a word of the origin {spec['origin']!r}"
        return Refusal(definition, "alias", cause)
    flag = next(filter(spec.get, _COMPOSITION_FLAGS), None)
    if flag and spec.get("plane") == "record":
        return Refusal(definition, "plane", f"a record cannot have {flag}")
    return None


def _kind(spec: Mapping[str, Any]) -> Kind:
    return Kind(
        spec["target_kind"],
        spec["target_api_version"],
        spec["alias"],
        spec.get("plane") == "composition" or any(map(spec.get, _COMPOSITION_FLAGS)),
        spec.get("description_fallback_field") or "",
        spec.get("prompt_target_priority", 5) if spec.get("prompt_target") else None,
        bool(spec.get("flatten_in_context")),
        tuple(mapping(spec.get("dep_filters")).items()),
        custom=True,
        inherited=spec.get("scope_inheritable", True),
    )
