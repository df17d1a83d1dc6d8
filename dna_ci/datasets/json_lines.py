"""Items in JSON Lines."""

from collections.abc import Iterable

from dna_ci.datasets.json_text import dumps, parse, with_values
from dna_ci.datasets.rows import BadFile, Edits, FileRow, decode, line_ending
from dna_ci.model.dataset import FileKeys

_ONE_A_LINE = 'write one JSON object on each line, such as {"input": "Hello"}'


class JsonLines:
    is_table = False
    found_at: str | None = None

    def __init__(self, data: bytes, keys: FileKeys) -> None:
        self._text = decode(data)
        self._ending = line_ending(self._text)
        self._break = "\r" if self._ending == "\r" else "\n"
        self.rows = [
            _row(number, line)
            for number, line in enumerate(self._lines(), 1)
            if line.strip() and not line.lstrip().startswith(("#", "//"))
        ]
        self.headings = headings_of(self.rows)

    def edited(self, edits: Edits) -> str:
        lines = self._lines()
        for index, values in edits.changed.items():
            at = self.rows[index].line - 1
            lines[at] = with_values(lines[at], values)
        gone = {self.rows[index].line for index in edits.removed}
        lines += [""] * (len(lines) in gone)  # The line above keeps its ending.
        lines = [line for number, line in enumerate(lines, 1) if number not in gone]
        text = "\ufeff" * self._text.startswith("\ufeff") + self._break.join(lines)
        if edits.added and lines[-1]:
            text += self._ending
        return text + "".join(dumps(item) + self._ending for item in edits.added)

    def _lines(self) -> list[str]:
        return self._text.removeprefix("\ufeff").split(self._break)


def headings_of(rows: Iterable[FileRow]) -> dict[str, int]:
    headings: dict[str, int] = {}
    for line, cells in rows:
        if not cells.keys() <= headings.keys():
            headings |= {key: line for key in cells if key not in headings}
    return headings


def _row(number: int, line: str) -> FileRow:
    record = parse(line, number, _ONE_A_LINE)
    if not isinstance(record, dict):
        hint = f"{_ONE_A_LINE}; the name of a file that is one list ends with .json"
        raise BadFile(number, "this line is not a JSON object", hint)
    return FileRow(number, record)
