"""What a cell means under each column."""

import json
import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from dna_ci.datasets.columns import columns_line
from dna_ci.datasets.grid import TURNS
from dna_ci.datasets.json_text import parse, plain
from dna_ci.datasets.layout import label_of
from dna_ci.datasets.rows import Bracketed, is_blank
from dna_ci.errors import Invalid
from dna_ci.model.diagnostic import respell

STATUSES = ("approved", "draft", "rejected")

_YES, _NO = ("true", "yes", "y", "x", "1", "1.0"), ("false", "no", "n", "0", "0.0")
_JSON = "write it as JSON, with double quotes round each text"
_QUOTED = r"""(?:"(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+')"""
_TEXTS = re.compile(rf"\[\s*+(?:{_QUOTED}\s*+,?\s*+)*+\]")
_ESCAPE = re.compile(r"\\(x[\da-f]{2}|u[\da-fA-F]{4}|U00[\da-f]{6}|.)")
_ESCAPES = dict(zip("nrtbf/\\'\"", "\n\r\t\b\f/\\'\"", strict=True))
_FACTS = re.compile(r"""\s*\[\s*(["']|[\d.,\s]*\]\s*$)""")
_TURNS = re.compile(TURNS)
_PYTHON_TURNS = re.compile(TURNS.replace('"', "'"))
# Many rows have the same tags or facts, and then share one list.
_as_list: Callable[[tuple[str, ...]], list[str]] = lru_cache(maxsize=1024)(list)


def value_of(column: str, cell: Any, *, is_mapped: bool) -> Any:
    """A cell's value, shaped like that of an item in a document. Raises Invalid.

    Under our own names a bracket may open a text, such as an answer in JSON. Other tools write
    their lists that way.
    """
    if is_mapped and isinstance(cell, Bracketed):
        if column in ("expected", "expected_facts", "context"):
            cell = _listed(cell)
        elif column == "input" and _PYTHON_TURNS.match(cell):
            raise Invalid("input holds turns that are not JSON", _JSON)
    read: Callable[[str, Any], Any] = _READERS.get(column, _text)
    return read(column, json.dumps(cell) if isinstance(cell, bool) else cell)


def decoded(column: str, cell: Any) -> Any:
    """The JSON that a text holds. Any other value is given as it is."""
    try:
        return parse(cell, 0, _JSON) if isinstance(cell, str) else cell
    except Invalid as error:
        raise Invalid(f"{column}: {error.message}", _JSON) from None


def _text(column: str, cell: Any) -> str:
    if isinstance(cell, str):
        return str(cell)
    if isinstance(cell, bool):
        return json.dumps(cell)
    inner = next(iter(cell), "KEY") if isinstance(cell, dict) else "0"
    line = columns_line({column: f"HEADING.{inner}"})
    raise Invalid(f"{column} is not text", f"write it as text, or give a path, as in {line}")


def _listed(cell: str) -> str | list[str]:
    """The texts in a cell that holds a list of them, as JSON, Python or NumPy writes it."""
    if not _TEXTS.fullmatch(cell):
        return cell
    escaped = (_ESCAPE.sub(_unescaped, each[1:-1]) for each in re.findall(_QUOTED, cell))
    try:
        # JSON writes a rare character as two surrogates, which this joins.
        return [text.encode("utf-16", "surrogatepass").decode("utf-16") for text in escaped]
    except ValueError:
        raise Invalid("a list in this row has a bad escape", _JSON) from None


def _unescaped(found: re.Match[str]) -> str:
    return chr(int(found[1][1:], 16)) if found[1][1:] else _ESCAPES.get(found[1], found[0])


def _input(column: str, cell: Any) -> Any:
    if isinstance(cell, Bracketed) and _TURNS.match(cell):
        cell = decoded(column, cell)
    return list(map(_turn, cell)) if isinstance(cell, list) else _text(column, cell)


def _turn(turn: Any) -> Any:
    if not isinstance(turn, dict):
        return plain(turn)
    if isinstance(parts := turn.get("content"), list) and parts and all(map(_is_text_part, parts)):
        turn = {**turn, "content": "\n".join(part["text"] for part in parts)}
    is_result = turn.get("role") == "tool"
    return {k: plain(value, numbers=is_result or k == "tool_calls") for k, value in turn.items()}


def _is_text_part(part: Any) -> bool:
    kinds = ("text", "input_text", "output_text")
    has_text = isinstance(part, dict) and isinstance(part.get("text"), str)
    return has_text and part.get("type", "text") in kinds


def _expected(column: str, cell: Any) -> str | list[str]:
    if isinstance(cell, list):
        return [_text(column, each) for each in cell if not is_blank(each)]
    return _text(column, cell)


def _facts(column: str, cell: Any) -> list[str]:
    """A cell holds one fact a line, or a JSON list. No other character separates facts."""
    if isinstance(cell, str):
        cell = decoded(column, cell) if _FACTS.match(cell) else _unnumbered(cell.split("\n"))
    if not isinstance(cell, list) or not all(isinstance(fact, str) for fact in cell):
        raise Invalid("expected_facts is not a list of texts", 'write it as ["one", "two"]')
    return _as_list(tuple(filter(None, map(str.strip, cell))))


def _unnumbered(lines: list[str]) -> list[str]:
    """Takes 1., 2. and so on from the lines of a list, since a reply would have to state them."""
    if len(filled := list(filter(None, map(str.strip, lines)))) < 2:
        return lines
    found = [re.fullmatch(rf"{n}[.)]\s+(.+)", line) for n, line in enumerate(filled, 1)]
    return [each[1] for each in found if each] if all(found) else lines


def _context(column: str, cell: Any) -> str:
    """Joins passages. One that is an object stays JSON, which a model can read."""
    passages = (plain(each) for each in (cell if isinstance(cell, list) else [cell]))
    return "\n\n".join(
        each if isinstance(each, str) else json.dumps(each, ensure_ascii=False)
        for each in passages
        if not is_blank(each)
    )


def _typed(column: str, cell: Any) -> Any:
    return plain(decoded(column, cell), numbers=True)


def _conversation(column: str, cell: Any) -> Any:
    """A turn may be a bare text, as a path with `*` gives them."""
    turns = _typed(column, cell)
    if not isinstance(turns, list):
        return turns
    return [{"user": turn} if isinstance(turn, str) else turn for turn in turns]


def _tags(column: str, cell: Any) -> list[str]:
    listed = _listed(cell) if isinstance(cell, str) else cell
    if isinstance(listed, str):
        listed = re.split(r"[,;|\n]|(?:^|\s)#(?=\w)", listed.strip("[]"))
    if not isinstance(listed, list):
        raise Invalid("tags is not a list of texts", 'write it as ["one", "two"]')
    tags = (_text(column, each).strip() for each in listed if not is_blank(each))
    return _as_list(tuple(dict.fromkeys(tags)))


def _label(column: str, cell: Any) -> str:
    if label := label_of(cell):
        return label
    raise Invalid(f"label is {str(cell)[:80]!r}", "write pass or fail, or leave it blank")


def _status(column: str, cell: Any) -> str:
    status = _text(column, cell).strip().lower()
    if status not in STATUSES:
        hint = "use approved, draft or rejected, or leave it blank; if the column means something"
        hint += f" else, write {columns_line({column: None})} in the Dataset"
        raise Invalid(f"unknown status {cell!r}", respell(status, STATUSES, hint))
    return status


def _flag(column: str, cell: Any) -> bool:
    word = _text(column, cell).strip().lower()
    if word not in (*_YES, *_NO):
        raise Invalid(f"{column} is {cell!r}", "write true or false, or leave it blank")
    return word in _YES


_READERS: dict[str, Callable[[str, Any], Any]] = {
    **dict.fromkeys(("checks", "mocks", "max_steps", "simulated_user"), _typed),
    "input": _input,
    "expected": _expected,
    "expected_facts": _facts,
    "context": _context,
    "conversation": _conversation,
    "tags": _tags,
    "label": _label,
    "status": _status,
    "critical": _flag,
}
