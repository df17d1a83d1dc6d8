"""The JSON Schemas that ship in the package, and documents checked against them."""

import json
import os
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from functools import cache
from itertools import islice
from typing import Any

import jsonschema_rs

from dna_ci import limits
from dna_ci.checks import CHECKS, class_of
from dna_ci.documents.document import Document, brief
from dna_ci.documents.schema_faults import errors, explain
from dna_ci.model.diagnostic import Diagnostic, did_you_mean
from dna_ci.model.settings import PROVIDERS
from dna_ci.sources.dna.kinds import EVAL_KINDS, OWN_KINDS, weigh_mismatch

RECORDS = (*EVAL_KINDS, *OWN_KINDS)
KINDS = (
    *("Genome", "Agent", "Skill", "Soul", "Guardrail", "AgentDefinition", "UseCase", "Hook"),
    "SafetyPolicy",
    "LayerPolicy",
    "KindDefinition",
    *RECORDS,
)

_FOLDER = os.path.join(os.path.dirname(__file__), "json_schemas")
_ENVELOPE = ("apiVersion", "kind", "metadata", "spec")
# Words from other tools for the text that an agent is told.
_SYNONYMS = dict.fromkeys(("prompt", "system", "system_prompt", "systemPrompt"), "instruction")


@cache
def schema(kind: str) -> dict[str, Any]:
    """A Kind's whole schema. It takes every check's keys, and so imports each of them."""
    whole = _stored.__wrapped__(kind)
    if check := whole.get("$defs", {}).get("check"):
        for key in (key for name in CHECKS for key in class_of(name).keys):
            check["properties"].setdefault(key, {})
    return whole


def target_keys() -> tuple[str, ...]:
    return tuple(_stored("EvalCase")["$defs"]["target"]["properties"])


@cache
def _stored(kind: str) -> dict[str, Any]:
    """A Kind's file, with the shared definitions that it refers to."""
    texts = [_read(f"{kind}.json")]
    whole: dict[str, Any] = json.loads(texts[0])
    for text in texts:
        for name in re.findall(r'"#/\$defs/(\w+)', text):
            if name not in whole.setdefault("$defs", {}):
                texts.append(_read("defs", f"{name}.json"))
                whole["$defs"][name] = json.loads(texts[-1])
    if check := whole.get("$defs", {}).get("check"):
        check["properties"] |= {"type": {"enum": [*CHECKS]}, "provider": {"enum": [*PROVIDERS]}}
    if target := whole.get("$defs", {}).get("target"):
        target["then"]["properties"]["provider"] = {"enum": [*PROVIDERS]}
    if user := whole.get("$defs", {}).get("simulated_user"):
        user["properties"]["provider"] = {"enum": [*PROVIDERS]}
    return whole


def is_valid(kind: str, envelope: Mapping[str, Any]) -> bool:
    return _passes_quickly(kind, envelope) or not errors(schema(kind), envelope)


def _passes_quickly(kind: str, envelope: Mapping[str, Any]) -> bool:
    with suppress(ValueError):  # YAML has values that JSON lacks, such as dates.
        return _validator(kind)(envelope)
    return False


def validate(document: Document) -> list[Diagnostic]:
    """For an eval Kind, errors only. For the others also warnings, since DNA tolerates much."""
    kind = document.kind
    # An eval document is found whatever its apiVersion, and a wrong one has its own diagnostic.
    envelope = {
        **document.envelope,
        "apiVersion": _stored(kind)["properties"]["apiVersion"]["const"],
    }
    found = [] if kind in RECORDS else list(islice(_stray_keys(document), limits.FAULTS))
    if not _passes_quickly(kind, envelope):
        weigh = None if kind in RECORDS else weigh_mismatch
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
    if document.kind in ("Agent", "Skill", "Soul", "Guardrail", "Genome"):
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


@cache
def _validator(kind: str) -> Callable[[Any], bool]:
    return jsonschema_rs.Draft7Validator(_stored(kind), validate_formats=False).is_valid


def _read(*path: str) -> str:
    with open(os.path.join(_FOLDER, *path), encoding="utf-8") as file:
        return file.read()
