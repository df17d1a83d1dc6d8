"""Reads a JSON object as models write it. Its spelling is mended, and never its structure.

Repairing libraries complete a cut-off object, and JSON5 lets a quotation comment the rest out.
Either would turn what a reply planted into a verdict.
"""

import json
import re
from typing import Any

# A string ends at a quote that a delimiter follows, so it may hold others that are not escaped.
_STRING = r"""(?P<quote>["'])(?P<text>(?:\\.|(?!(?P=quote)\s*+[,:}\]]).)*+)(?P=quote)?"""
_TOKEN = rf"(?s){_STRING}|\b(?P<word>[A-Za-z_]\w*+)(?P<key>\s*+:)?|[\d.eE+-]++|\S"
_CONSTANTS = {"True": "true", "False": "false", "None": "null"}
_IN_STRINGS = {'"': '\\"', "\\'": "'"}


def object_at(text: str, start: int) -> tuple[dict[str, Any], int]:
    """The object that opens at `start`, with its keys in lower case, and where it ends.

    It may have trailing commas, single quotes, bare keys and Python's constants. Raises ValueError
    for one that is broken in any other way, or repeats a key.
    """
    pieces, depth = list[str](), 0
    for token in re.compile(_TOKEN).finditer(text, start):
        if token[0] in ("}", "]") and pieces[-1] == ",":
            pieces.pop()
        pieces.append(_respelled(token))
        depth += (token[0] == "{") - (token[0] == "}")
        if not depth:
            return json.loads(
                " ".join(pieces), strict=False, object_pairs_hook=_unique
            ), token.end()
    raise ValueError("the object is not closed")


def _respelled(token: re.Match[str]) -> str:
    if token["quote"]:
        text = re.sub(r'(?s)\\.|"', lambda each: _IN_STRINGS.get(each[0], each[0]), token["text"])
        return f'"{text}"'
    return f'"{token["word"]}":' if token["key"] else _CONSTANTS.get(token[0], token[0])


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A second `verdict` can come from a quotation that the judge did not escape."""
    fields = {key.lower(): value for key, value in pairs}
    if len(fields) < len(pairs):
        raise ValueError("a key is repeated")
    return fields
