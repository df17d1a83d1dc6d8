"""The last runs of one experiment in one checkout, in a folder that no commit can write to.

A run is a file of JSON lines: its summary, its rows, the words to search, and then each item. So a
list reads one line of each run, and a page decodes only the items that it shows.
"""

import io
import json
import os
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from itertools import chain, count, islice

from dna_ci.comparison.kept import ItemRow, KeptItem, KeptRun, Results, words_of
from dna_ci.documents.typed_json import decode, encode
from dna_ci.errors import Invalid, Undecided
from dna_ci.files.writes import write_bytes
from dna_ci.search import matching

MOST_RUNS = 20
_HEADINGS = 3  # The lines before the first item.


class Shelf:
    def __init__(self, folder: str) -> None:
        self._folder = folder

    def runs(self) -> list[KeptRun]:
        """Newest first. One that cannot be read stays in its place, as a run that is not whole."""
        return [self.run(str(number)) for number in self._numbers()]

    def has(self, id: str) -> bool:
        return id in map(str, self._numbers())

    def run(self, id: str) -> KeptRun:
        with suppress(Undecided), self._lines(id) as lines:
            return decode(KeptRun, json.loads(next(lines)))._replace(id=id)
        return KeptRun(id, "", "experiment run", "", unfinished="its file cannot be read")

    def rows(self, id: str, search: str = "") -> list[ItemRow]:
        """Those whose question, replies or reasons hold every word of `search`."""
        with self._lines(id) as lines:
            _, rows, texts = islice(lines, _HEADINGS)
            found = [ItemRow(*row) for row in json.loads(rows)]
            if not search:
                return found
            own = zip(found, json.loads(texts), strict=True)
            return [row for row, _ in matching(search, own, lambda each: each[1])]

    def results(self, id: str, names: Collection[str] | None = None) -> Results:
        """With `names`, only those items."""
        rows = self.rows(id)
        with self._lines(id) as lines:
            rest = islice(lines, _HEADINGS, None)
            own = zip(rows, islice(rest, len(rows)), strict=True)
            items = [_item(line) for row, line in own if names is None or row.name in names]
            return Results(rows, items, [*map(_item, rest)] if names is None else ())

    def add(self, run: KeptRun) -> KeptRun:
        """Gives a run its number, and lets the oldest go."""
        numbers = self._numbers()
        for number in count(numbers[0] + 1 if numbers else 1):
            with suppress(FileExistsError):  # Another command took that number just now.
                run = run._replace(id=str(number))
                write_bytes(self._path(run.id), _data(run, Results((), ())), overwrite=False)
                break
        for old in numbers[MOST_RUNS - 1 :]:
            self.remove(str(old))
        return run

    def put(self, run: KeptRun, results: Results) -> None:
        write_bytes(self._path(run.id), _data(run, results))

    def remove(self, id: str) -> None:
        with suppress(OSError):
            os.unlink(self._path(id))

    def _numbers(self) -> list[int]:
        names = os.listdir(self._folder) if os.path.isdir(self._folder) else []
        found = (re.fullmatch(r"([1-9][0-9]*)\.jsonl", name) for name in names)
        return sorted((int(each[1]) for each in found if each), reverse=True)

    def _path(self, id: str) -> str:
        return os.path.join(self._folder, f"{int(id)}.jsonl")

    @contextmanager
    def _lines(self, id: str) -> Iterator[Iterator[bytes]]:
        try:
            with open(self._path(id), "rb") as file:
                yield file
        except (OSError, ValueError, TypeError, StopIteration, Invalid):
            message = f"run {id} cannot be read from {self._path(id)}"
            raise Undecided(message, "run the experiment again") from None


def _item(line: bytes) -> KeptItem:
    return decode(KeptItem, json.loads(line))


def _data(run: KeptRun, results: Results) -> bytes:
    words, items = [*map(words_of, results.items)], (*results.items, *results.merged)
    parts = chain((encode(run), results.rows, words), map(encode, items))
    spell = json.JSONEncoder(separators=(",", ":"), default=str).encode
    lines = io.BytesIO()
    lines.writelines(f"{spell(part)}\n".encode() for part in parts)
    return lines.getvalue()
