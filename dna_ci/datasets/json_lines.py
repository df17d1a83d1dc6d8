"""Items in JSON Lines."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from dna_ci.datasets.columns import (
    NO_INPUT,
    OPENINGS,
    BadFile,
    FileRow,
    column_for,
    line_ending,
    read_headings,
)

_ONE_A_LINE = 'write one JSON object on each line, such as {"input": "Hello"}'
_TYPED = ("checks", "mocks", "max_steps", "conversation", "simulated_user")


class JsonLines:
    """A file's rows. An edit gives new text in which every other line is as it was."""

    def __init__(self, text: str) -> None:
        self._mark = "\ufeff" if text.startswith("\ufeff") else ""
        self._ending = line_ending(text)
        self._break = "\r" if self._ending == "\r" else "\n"
        self._lines = text.removeprefix("\ufeff").split(self._break)
        self._columns: dict[tuple[str, ...], list[str | None]] = {}
        self.ignored: list[str] = []
        self.header_line = 1
        self.rows = [
            self._row(number, line)
            for number, line in enumerate(self._lines, 1)
            if line.strip() and not line.lstrip().startswith(("#", "//"))
        ]
        if self.rows and not any(c in OPENINGS for each in self._columns.values() for c in each):
            raise BadFile(self.rows[0].line, "no line has the key 'input'", NO_INPUT)

    def edited(
        self, changes: Mapping[int, Mapping[str, str]], added: Sequence[Mapping[str, Any]]
    ) -> str:
        """The new text. `changes` holds new values for the rows on the given lines."""
        lines = list(self._lines)
        for number, values in changes.items():
            for column, value in values.items():
                lines[number - 1] = _with_value(lines[number - 1], column, value)
        text = self._mark + self._break.join(lines)
        if added and lines[-1]:
            text += self._ending
        return text + "".join(_dumps(item) + self._ending for item in added)

    def _row(self, number: int, line: str) -> FileRow:
        # A number stays as it was typed, so that 1.10 is not looked for as 1.1.
        record = _parse(line, number, parse_int=str, parse_float=str, parse_constant=_blank)
        if not isinstance(record, dict):
            raise BadFile(number, "this line is not a JSON object", _ONE_A_LINE)
        keys = tuple(record)
        if keys not in self._columns:
            self._columns[keys], ignored = read_headings(keys, number)
            if ignored and not self.ignored:
                self.header_line = number
            self.ignored = list(dict.fromkeys([*self.ignored, *ignored]))
        values = {}
        for column, key in zip(self._columns[keys], keys, strict=True):
            if column:
                typed = column in _TYPED or (column == "input" and isinstance(record[key], list))
                values[column] = json.loads(line)[key] if typed else record[key]
        return FileRow(number, values)


def parse_cell(text: str, column: str, line: int, **options: Any) -> Any:
    try:
        return _parse(text, line, **options)
    except BadFile as error:
        hint = "write a JSON list, with double quotes round each text"
        raise BadFile(line, f"{column}: {error.message}", hint) from None


def _parse(text: str, line: int, **options: Any) -> Any:
    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        record = dict(pairs)
        if len(record) < len(pairs):
            twice = next(key for key, value in pairs if record.pop(key, record) is record)
            raise BadFile(line, f"the key {twice!r} appears twice", "keep one of them")
        return record

    try:
        value = json.loads(text, object_pairs_hook=unique, **options)
        if "\\ud" in text.lower():
            json.dumps(value, ensure_ascii=False).encode()
    except json.JSONDecodeError as error:
        message = f"not valid JSON: {error.msg} (character {error.pos + 1})"
        raise BadFile(line, message, _ONE_A_LINE) from None
    except (RecursionError, ValueError):
        message = "the JSON is nested too deeply, or holds half of a surrogate pair"
        raise BadFile(line, message, _ONE_A_LINE) from None
    return value


def _blank(constant: str) -> None:
    """Read a constant as null, since pandas writes NaN for an empty cell."""


def _dumps(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False)
    # Some tools take these for the end of a line.
    return text.translate({code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)})


def _with_value(line: str, column: str, value: str) -> str:
    """The line with one member set. Dumping it anew would respell its numbers and escapes."""
    decoder = json.JSONDecoder()
    position, close = line.index("{") + 1, line.rindex("}")
    while (start := line.find('"', position, close)) >= 0:
        key, after = decoder.raw_decode(line, start)
        start = len(line) - len(line[line.index(":", after) + 1 :].lstrip())
        _, position = decoder.raw_decode(line, start)
        if column_for(key) == column:
            return line[:start] + _dumps(value) + line[position:]
    return f'{line[:position]}, "{column}": {_dumps(value)}{line[position:]}'
