"""Rewrites a JSON Schema so that dna-ci holds a reply to it as promptfoo's validator does."""

import re
from typing import Any

from dna_ci.compat.promptfoo import nunjucks, patterns
from dna_ci.compat.promptfoo.config import Lost, as_list, as_mapping, parsed

_DATE = r"\d{4}-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])"
_TIME = r"([01]\d|2[0-3]):[0-5]\d:([0-5]\d|60)(\.\d+)?([zZ]|[+-]\d\d(:?\d\d)?)"
# promptfoo checks a `format`, which to JSON Schema is only a remark.
_FORMATS = {
    "date": _DATE,
    "time": _TIME,
    "date-time": f"{_DATE}[tT ]{_TIME}",
    "email": r"[\w!#$%&'*+/=?^`{|}~-]+(\.[\w!#$%&'*+/=?^`{|}~-]+)*@([a-zA-Z\d-]+\.)+[a-zA-Z\d-]+",
    "uri": r"[a-zA-Z][a-zA-Z\d+.-]*:[\w.~:/?#\[\]@!$&'()*+,;=%-]+",
    "uuid": r"[\da-fA-F]{8}(-[\da-fA-F]{4}){3}-[\da-fA-F]{12}",
}
_DATA = ("const", "enum", "default", "examples")
_BY_NAME = ("properties", "patternProperties", "definitions", "$defs")


def rewritten(value: Any) -> dict[str, Any] | None:
    given = parsed(value, "the schema") if isinstance(value, str) else value
    schema: dict[str, Any] = _part(as_mapping(given or None, "the schema"))
    if re.search(r'"items":\[|"dependencies":', nunjucks.as_json(schema)):
        return {"$schema": "http://json-schema.org/draft-07/schema#", **schema}
    return schema or None


def _part(node: Any) -> Any:
    if isinstance(node, list):
        return [*map(_part, node)]
    if not isinstance(node, dict):
        return node
    own = {key: _member(key, each) for key, each in node.items()}
    if own.pop("nullable", False) and "null" not in (types := as_list(own.get("type"))):
        own["type"] = [*types, "null"]
    if name := own.pop("format", None):
        if not (pattern := _FORMATS.get(str(name))):
            raise Lost(f"no check holds a reply to the format {str(name)[:40]}")
        own["allOf"] = [*as_list(own.get("allOf")), _part({"pattern": f"^{pattern}$"})]
    return own


def _member(key: str, value: Any) -> Any:
    if key in _BY_NAME and isinstance(value, dict):
        return {name: _part(each) for name, each in value.items()}
    if key == "pattern" and isinstance(value, str):
        return patterns.for_python(value)
    return value if key in _DATA else _part(value)
