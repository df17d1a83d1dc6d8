"""The JSON Schemas that ship in the package, and documents checked against them."""

import os
from collections.abc import Collection, Iterator, Mapping
from functools import cache
from itertools import islice
from typing import Any

from dna_ci import limits
from dna_ci.documents.document import Document, brief
from dna_ci.documents.schema_faults import explain
from dna_ci.model.diagnostic import Diagnostic, did_you_mean
from dna_ci.sources import schemas
from dna_ci.sources.dna.kinds import MAIN_KINDS, TEST_KINDS, weigh_mismatch

KINDS = (
    *("Genome", "Agent", "Skill", "Soul", "Guardrail", "AgentDefinition", "UseCase", "Hook"),
    "SafetyPolicy",
    "LayerPolicy",
    "KindDefinition",
    *TEST_KINDS,
)

_FOLDER = os.path.join(os.path.dirname(__file__), "json_schemas")
_ENVELOPE = ("apiVersion", "kind", "metadata", "spec")
# Words from other tools for the text that an agent is told.
_SYNONYMS = dict.fromkeys(("prompt", "system", "system_prompt", "systemPrompt"), "instruction")


@cache
def _path(kind: str) -> str:
    return schemas.shared(kind) if kind in schemas.SHARED else os.path.join(_FOLDER, f"{kind}.json")


def _stored(kind: str) -> dict[str, Any]:
    return schemas.stored(_path(kind))


def schema(kind: str) -> dict[str, Any]:
    return schemas.whole(_path(kind))


def is_valid(kind: str, envelope: Mapping[str, Any]) -> bool:
    return schemas.is_valid(_path(kind), envelope)


def validate(document: Document) -> list[Diagnostic]:
    """For an eval Kind, errors only. For the others also warnings, since DNA tolerates much."""
    kind = document.kind
    # An eval document is found whatever its apiVersion, and a wrong one has its own diagnostic.
    envelope = {
        **document.envelope,
        "apiVersion": _stored(kind)["properties"]["apiVersion"]["const"],
    }
    found = [] if kind in TEST_KINDS else list(islice(_stray_keys(document), limits.FAULTS))
    if not schemas.passes_quickly(_path(kind), envelope):
        weigh = None if kind in TEST_KINDS else weigh_mismatch
        found += explain(document, schema(kind), envelope, weigh)
    return found


def stray_key(
    document: Document, at: tuple[Any, ...], written: Collection[Any], known: Collection[str]
) -> Iterator[Diagnostic]:
    """A key that DNA drops: an error when it is a misspelling of one that it reads."""
    key = str(at[-1])
    if key.startswith(("x-", "_", "$")):
        return
    guess = did_you_mean(_SYNONYMS.get(key, key), known)
    is_near = guess and did_you_mean(
        _SYNONYMS.get(key, key), [k for k in known if k not in written]
    )
    message = f"DNA drops {brief(key)}: {document.kind} has no such key"
    subject = ".".join(map(str, at))
    if is_near or (guess and _is_variant(key, known)):
        yield document.diagnostic("unknown-key", message, guess, at=at, subject=subject)
    elif at[0] != "metadata":
        hint = f"remove it, or see `dna-ci schema {document.kind}`"
        yield document.warning("unknown-key", message, hint, at=at, subject=subject)


def _is_variant(key: str, known: Collection[str]) -> bool:
    return any(key.lower().rstrip("s") == name.lower().rstrip("s") for name in known)


def _stray_keys(document: Document) -> Iterator[Diagnostic]:
    fields = _stored(document.kind)["properties"]["spec"]["properties"]
    for key in document.envelope:
        if key in fields or key == "name":
            place = "metadata" if key in ("name", "description") else "spec"
            message = f"DNA drops {key!r}: it stands outside `{place}`"
            hint = f"indent it under `{place}:`"
            yield document.diagnostic("unknown-key", message, hint, at=(key,), subject=key)
        elif key not in _ENVELOPE and did_you_mean(str(key), _ENVELOPE):
            yield from stray_key(document, (key,), document.envelope, _ENVELOPE)
    if document.kind in MAIN_KINDS:
        for key in document.metadata:
            if key not in ("name", "description", "labels", "version", "license", "id"):
                yield from stray_key(
                    document, ("metadata", key), document.metadata, ("name", "description")
                )
    # The reader of AGENT.md has told of the keys that it drops. DNA keeps a definition whole.
    if document.marker not in ("AGENT.md", "SOUL.md") and document.kind != "KindDefinition":
        for key in document.spec:
            if key not in fields:
                yield from stray_key(document, ("spec", key), document.spec, fields)
