"""Reads JSON Schemas, with the definitions of cases, checks and targets that all sources share."""

import json
import os
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache
from typing import Any

import jsonschema_rs

from dna_ci.checks import CHECKS, class_of
from dna_ci.documents.schema_faults import errors
from dna_ci.model.settings import PROVIDERS

SHARED = ("EvalCase", "Dataset", "Experiment")  # Other schemas may take keys from these.
_FOLDER = os.path.join(os.path.dirname(__file__), "json_schemas")


def shared(name: str) -> str:
    return os.path.join(_FOLDER, f"{name}.json")


def target_keys() -> tuple[str, ...]:
    return tuple(stored(shared("EvalCase"))["$defs"]["target"]["properties"])


@cache
def whole(path: str) -> dict[str, Any]:
    """A schema with every check's keys, which takes importing each of them."""
    found = stored.__wrapped__(path)
    if check := found.get("$defs", {}).get("check"):
        for key in (key for name in CHECKS for key in class_of(name).keys):
            check["properties"].setdefault(key, {})
    return found


@cache
def stored(path: str) -> dict[str, Any]:
    """A schema's file, with the shared definitions that it refers to."""
    texts = [re.sub(r'"\$keysOf": "(\w+)"', _keys_of, _read(path))]
    found: dict[str, Any] = json.loads(texts[0])
    for text in texts:
        for name in re.findall(r'"#/\$defs/(\w+)', text):
            if name not in found.setdefault("$defs", {}):
                texts.append(_read(os.path.join(_FOLDER, "defs", f"{name}.json")))
                found["$defs"][name] = json.loads(texts[-1])
    if check := found.get("$defs", {}).get("check"):
        check["properties"] |= {"type": {"enum": [*CHECKS]}, "provider": {"enum": [*PROVIDERS]}}
    if target := found.get("$defs", {}).get("target"):
        target["then"]["properties"]["provider"] = {"enum": [*PROVIDERS]}
    if user := found.get("$defs", {}).get("simulated_user"):
        user["properties"]["provider"] = {"enum": [*PROVIDERS]}
    return found


def is_valid(path: str, value: Mapping[str, Any]) -> bool:
    return passes_quickly(path, value) or not errors(whole(path), value)


def passes_quickly(path: str, value: Any) -> bool:
    with suppress(ValueError):  # YAML has values that JSON lacks, such as dates.
        return _validator(path)(value)
    return False


def _keys_of(match: re.Match[str]) -> str:
    """`"$keysOf": KIND` stands for the keys of that Kind's `spec`."""
    keys = json.loads(_read(shared(match[1])))["properties"]["spec"]["properties"]
    if items := keys.get("items"):
        del items["items"]["if"], items["items"]["else"]  # Only its suite knows if it needs input.
    keys.pop("agent", None)
    return json.dumps(keys)[1:-1]


@cache
def _validator(path: str) -> Callable[[Any], bool]:
    return jsonschema_rs.Draft7Validator(stored(path), validate_formats=False).is_valid


def _read(path: str) -> str:
    with open(path, encoding="utf-8") as file:
        return file.read()
