"""Items in a list within a JSON file."""

import re
from collections.abc import Iterator
from typing import Any

from dna_ci.datasets.columns import as_yaml
from dna_ci.datasets.json_lines import JsonLines, headings_of
from dna_ci.datasets.json_text import after_gap, dumps, members, parse, with_values
from dna_ci.datasets.paths import Steps, follow, steps_of
from dna_ci.datasets.rows import BadFile, DatasetFile, Edits, FileRow, decode, line_ending
from dna_ci.model.dataset import FileKeys

_A_LIST = 'write a list of objects, such as [{"input": "Hello"}]'
_SEARCHED_DEPTH = 3


def read(data: bytes, keys: FileKeys) -> DatasetFile:
    """Reads a .json file. Some tools give JSON Lines that name."""
    has_lines = re.match(rb"(?:\xef\xbb\xbf)?\s*+\{[^\r\n]*\}[ \t]*+[\r\n]\s*+\{", data)
    return JsonLines(data, keys) if has_lines and not keys.items_at else JsonList(data, keys)


class JsonList:
    is_table = False
    found_at: str | None

    def __init__(self, data: bytes, keys: FileKeys) -> None:
        text = decode(data)
        self._mark, self._text = "\ufeff" * text.startswith("\ufeff"), text.removeprefix("\ufeff")
        self._text = self._text if self._text.strip() else "[]\n"
        whole = parse(self._text, 1, _A_LIST, is_file=True)
        self._is_by_columns = not keys.items_at and _is_by_columns(whole)
        if self._is_by_columns:
            self.found_at, self.rows = None, _rows_of_columns(whole)
            self.headings = headings_of(self.rows)
            return
        steps = _list_at(whole, keys.items_at)
        self.found_at = None if keys.items_at else ".".join(steps) or None
        self._opening = after_gap(self._text, 0)
        for step in steps:
            inner = list(members(self._text, self._opening))
            is_list = self._text[self._opening] == "["
            member = inner[int(step)] if is_list else next(m for m in inner if m.key == step)
            self._opening = member.start
        self.rows = list(self._rows(follow(whole, steps)))
        self.headings = headings_of(self.rows)

    def edited(self, edits: Edits) -> str:
        if self._is_by_columns:
            raise BadFile(1, "it is laid out by columns", _A_LIST)
        text, parts, done = self._text, [self._mark], 0
        spans = list(members(text, self._opening))
        is_first = True  # Whether no item above is kept.
        for index, (_, start, end) in enumerate(spans):
            if index in edits.removed:
                # Each goes with the comma before it or, while none is left above, with the next.
                before = spans[index - 1].end if index else start
                after = spans[index + 1].start if index + 1 < len(spans) else end
                parts.append(text[done : start if is_first else before])
                done = after if is_first else end
                continue
            is_first = False
            if index in edits.changed:
                parts += [text[done:start], with_values(text[start:end], edits.changed[index])]
                done = end
        if spans and is_first:
            parts = [self._mark, text[: self._opening + 1]]
        # A new item is laid out like the first.
        end = spans[-1].end if spans else self._opening + 1
        lead = text[self._opening + 1 : spans[0].start] if spans else line_ending(text) + "  "
        inner = text[spans[0].start + 1 : after_gap(text, spans[0].start + 1)] if spans else ""
        indent = inner.removeprefix(lead) if "\n" in lead and inner.startswith(lead) else None
        new = [lead + dumps(item, indent).replace("\n", lead) for item in edits.added]
        comma = "," if lead else ", "
        parts += [text[done:end], comma * bool(new and not is_first), comma.join(new), text[end:]]
        return "".join(parts)

    def _rows(self, records: list[Any]) -> Iterator[FileRow]:
        line, counted = 1, 0
        for record, member in zip(records, members(self._text, self._opening), strict=True):
            line, counted = line + self._text.count("\n", counted, member.start), member.start
            if not isinstance(record, dict):
                raise BadFile(line, "this item is not a JSON object", _A_LIST)
            yield FileRow(line, record)


def _is_by_columns(whole: Any) -> bool:
    """Whether each key holds a cell for every item, in a list or by the number of its row."""
    if not isinstance(whole, dict) or next(_lists(whole, ()), None):
        return False
    places = [[*_by_row(column)] for column in whole.values()]
    is_numbered = bool(places and places[0]) and all(map(str.isdigit, places[0]))
    return is_numbered and all(each == places[0] for each in places)


def _by_row(column: Any) -> dict[str, Any]:
    if isinstance(column, list):
        return {str(row): cell for row, cell in enumerate(column)}
    return column if isinstance(column, dict) else {}


def _rows_of_columns(whole: dict[str, Any]) -> list[FileRow]:
    records = zip(*(_by_row(column).values() for column in whole.values()), strict=True)
    return [FileRow(1, dict(zip(whole, cells, strict=True))) for cells in records]


def _list_at(whole: Any, written: str | None) -> Steps:
    """The path of the list of items: the written one, or else the only list of objects."""
    if written:
        steps = (written,) if isinstance(whole, dict) and written in whole else steps_of(written)
        if "*" not in steps and isinstance(follow(whole, steps), list):
            return steps
    elif isinstance(whole, list):
        return ()
    lists = list(_lists(whole, ()))
    if len(lists) == 1 and not written:
        return lists[0]
    choices = " or ".join(f"`items_at: {as_yaml('.'.join(each))}`" for each in lists[:5])
    if written:
        hint = "remove `items_at`" if isinstance(whole, list) else choices and f"write {choices}"
        raise BadFile(1, f"the file has no list at {written!r}", hint or _A_LIST)
    if lists:
        raise BadFile(1, "the file has several lists", f"add {choices} to the Dataset")
    raise BadFile(1, "the file has no list of items", f"{_A_LIST}, or name it with `items_at`")


def _lists(value: Any, steps: Steps) -> Iterator[Steps]:
    if isinstance(value, dict) and len(steps) < _SEARCHED_DEPTH:
        for key, each in value.items():
            yield from _lists(each, (*steps, key))
    elif isinstance(value, list) and value and isinstance(value[0], dict):
        yield steps
