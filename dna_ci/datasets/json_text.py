"""JSON that is read strictly, and edited in place, since dumping it anew would respell it."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from sys import intern
from typing import Any, NamedTuple

from dna_ci.datasets.rows import BadFile, Nested, Numeral

_SURROGATE = re.compile(r"\\u[dD]")
_GAP = re.compile(r"[\s,:]*")


class Member(NamedTuple):
    """Where a value of an object or list stands in a text."""

    key: str
    start: int
    end: int


class _KeyTwice(Exception):
    pass


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = {intern(key): value for key, value in pairs}  # Each row has the same keys.
    if len(record) < len(pairs):
        raise _KeyTwice(next(key for key, _ in pairs if record.pop(key, record) is record))
    return record


def _blank(constant: str) -> None:
    """Reads a constant as null, since pandas writes NaN for an empty cell."""


_STRICT = json.JSONDecoder(
    object_pairs_hook=_unique, parse_int=Numeral, parse_float=Numeral, parse_constant=_blank
)
_SKIM = json.JSONDecoder(parse_int=str)


def parse(text: str, line: int, hint: str, *, is_file: bool = False) -> Any:
    try:
        value = _STRICT.decode(text)
        if _SURROGATE.search(text):
            json.dumps(value, ensure_ascii=False).encode()
    except _KeyTwice as error:
        raise BadFile(
            line, f"the key {error.args[0]!r} appears twice", "keep one of them"
        ) from None
    except json.JSONDecodeError as error:
        line, at = (error.lineno, error.colno) if is_file else (line, error.pos + 1)
        raise BadFile(line, f"not valid JSON: {error.msg} (character {at})", hint) from None
    except (RecursionError, ValueError):
        message = "the JSON is nested too deeply, or holds half of a surrogate pair"
        raise BadFile(line, message, hint) from None
    return value


def plain(value: Any, *, numbers: bool = False) -> Any:
    """A value in Python's own types. Its numbers are the text that was typed, unless asked for."""
    if isinstance(value, dict):
        return {key: plain(each, numbers=numbers) for key, each in value.items()}
    if isinstance(value, list):
        return [plain(each, numbers=numbers) for each in value]
    if numbers and isinstance(value, Numeral):
        return json.loads(value)
    return str(value) if isinstance(value, str) else value


def members(text: str, opening: int) -> Iterator[Member]:
    """Those of the object or list that opens at a position in valid JSON."""
    position, key = after_gap(text, opening + 1), ""
    while text[position] not in "]}":
        if text[opening] == "{":
            key, position = _SKIM.raw_decode(text, position)
            position = after_gap(text, position)
        end = _SKIM.raw_decode(text, position)[1]
        yield Member(key, position, end)
        position = after_gap(text, end)


def after_gap(text: str, position: int) -> int:
    gap = _GAP.match(text, position)
    return gap.end() if gap else position


def with_values(record: str, values: Mapping[str, Any]) -> str:
    """The text of an object with members set or cleared. A new one is laid out like the first."""
    opening = record.index("{")
    indent = record[opening + 1 : after_gap(record, opening + 1)] or " "
    for key, value in values.items():
        found = list(members(record, opening))
        at = next((at for at, member in enumerate(found) if member.key == key), None)
        if at is not None and value is None:
            start, end = _span_without(record, opening, found, at)
            record = record[:start] + record[end:]
        elif at is not None:
            _, start, end = found[at]
            is_inner = isinstance(value, Nested) and record[start] == "{"
            new = with_values(record[start:end], value) if is_inner else dumps(value)
            record = record[:start] + new + record[end:]
        elif value is not None:
            end, lead = (found[-1].end, f",{indent}") if found else (opening + 1, "")
            record = f"{record[:end]}{lead}{dumps(key)}: {dumps(value)}{record[end:]}"
    return record


def _span_without(text: str, opening: int, found: Sequence[Member], at: int) -> tuple[int, int]:
    """What goes with one of the members of an object or list: its key, and a comma."""
    if at:
        return found[at - 1].end, found[at].end
    if found[1:]:
        return after_gap(text, opening + 1), after_gap(text, found[0].end)
    return opening + 1, after_gap(text, found[0].end)


def dumps(value: Any, indent: str | None = None) -> str:
    text = json.dumps(value, ensure_ascii=False, indent=indent)
    # Some tools take these for the end of a line.
    return text.translate({code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)})
