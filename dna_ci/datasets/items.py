"""A Dataset document and its file, as items."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from itertools import islice
from typing import Any

from dna_ci.datasets.columns import COLUMNS, OPENINGS, RUN_COLUMNS, BadFile, FileRow, decode
from dna_ci.datasets.json_lines import JsonLines, parse_cell
from dna_ci.datasets.table import Table
from dna_ci.documents.document import Document
from dna_ci.files.tree import Tree, Unreadable, join
from dna_ci.model.case import Place, Problem
from dna_ci.model.dataset import Dataset, Item
from dna_ci.model.diagnostic import Diagnostic, respell
from dna_ci.model.digests import sha256

Fits = Callable[[Mapping[str, Any]], bool]  # Whether an item has the shape that its schema asks.
STATUSES = ("approved", "draft", "rejected")
_MOST_DIAGNOSTICS = 20
_ADD_INPUT = "put what the user says in its `input`"
# The columns that hold JSON, with what each must be and an example of it.
_SHAPES = {
    "checks": ("a list of valid checks", '[{"type": "contains", "value": "30 days"}]'),
    "mocks": ("a valid result for each tool", '{"find_order": {"returns": "delivered"}}'),
    "max_steps": ("a whole number above 0", "10"),
    "conversation": ("a list of the user's turns", '[{"user": "Hello"}, {"user": "Yes."}]'),
    "simulated_user": ("a valid user", '{"goal": "Get a refund.", "max_turns": 6}'),
}


def read_dataset(document: Document, tree: Tree, fits: Fits) -> Dataset:
    """Reads a dataset, its own items first. What cannot be read is left out, with an error."""
    inline = enumerate(document.spec.get("items") or ())
    found = [(_without_blanks(values), False, position) for position, values in inline]
    file = None
    diagnostics: list[Diagnostic] = []
    if written := document.spec.get("file"):
        file = written if written[0] == "/" else join(document.path.rpartition("/")[0], written)
        try:
            file = tree.resolve(file)
            rows, diagnostics = _read_file(Place(file, int, document.label), tree, fits)
            found += rows
        except Unreadable as error:
            at = ("spec", "file")
            diagnostics = [document.diagnostic(error.code, error.message, error.hint or "", at=at)]
    items, taken = [], {values["name"]: 1 for values, *_ in found if "name" in values}
    for values, in_file, position in found:
        line = partial(_line, None if in_file else document, position)
        place = Place(file if file and in_file else document.path, line, document.label)
        spec = {column: values[column] for column in RUN_COLUMNS if column in values}
        name = values.get("name") or name_for(values, taken)
        items.append(Item(name, values, spec, place, in_file, position))
    diagnostics += islice(_item_problems(items), _MOST_DIAGNOSTICS)
    agent = document.spec.get("agent")
    return Dataset(document.name, agent, document.path, file, tuple(items), tuple(diagnostics))


def _line(document: Document | None, position: int, *keys: object) -> int:
    return document.line("spec", "items", position) if document else position


def content_hash(dataset: Dataset) -> str:
    return sha256(json.dumps(dataset.content(), default=str, skipkeys=True).encode())


def as_json(item: Item) -> dict[str, Any]:
    values = {**item.values, "name": item.name, "status": item.status}
    return {column: values[column] for column in COLUMNS if column in values}


def open_file(path: str, data: bytes) -> Table | JsonLines:
    suffix = path.rpartition(".")[2].lower()
    if suffix in ("jsonl", "ndjson"):
        return JsonLines(decode(data))
    if suffix in ("csv", "tsv"):
        return Table(decode(data), "," if suffix == "csv" else "\t")
    hint = "save it as CSV, TSV or JSON Lines, and end its name with .csv, .tsv or .jsonl"
    raise BadFile(1, "a dataset cannot be read from this kind of file", hint)


def read_row(row: FileRow, fits: Fits = bool) -> dict[str, Any]:
    """The values of a row, shaped like those of an item in the document."""
    values = _without_blanks(row.values)
    for column, value in values.items():
        if isinstance(value, bool):
            values[column] = value = json.dumps(value)
        if column == "expected_facts":
            values[column] = _facts(value, row.line)
        elif column in _SHAPES and isinstance(value, str):
            values[column] = parse_cell(value, column, row.line)
        elif column not in ("input", *_SHAPES) and not isinstance(value, str):
            raise BadFile(row.line, f"{column} is not text", "write it as a JSON string")
    if "status" in values:
        values["status"] = _status(values["status"], row.line)
    if "critical" in values:
        values["critical"] = _is_true(values["critical"], row.line)
    _refuse_bad_shape(values, row.line, fits)
    return _without_blanks(values)


def name_for(values: Mapping[str, Any], taken: dict[str, int]) -> str:
    """A name from an item's input. `taken` holds the names in use, and gains this one."""
    text = _opening(values)
    stem = name = "-".join(re.findall(r"[^\W_]+", text[:80].lower())[:6])[:48] or "item"
    while name in taken:
        taken[stem] += 1
        name = f"{stem}-{taken[stem]}"
    taken[name] = 1
    return name


def _opening(values: Mapping[str, Any]) -> str:
    """The words that an item is named after."""
    if isinstance(given := values.get("input"), str):
        return given
    if given:
        said = (turn for turn in reversed(given) if turn.get("role") != "tool")
        return next((str(turn["content"]) for turn in said if turn.get("content") is not None), "")
    if turns := values.get("conversation"):
        return str(turns[0].get("user", ""))
    return str(values.get("simulated_user", {}).get("goal", ""))


def _read_file(
    place: Place, tree: Tree, fits: Fits
) -> tuple[list[tuple[dict[str, Any], bool, int]], list[Diagnostic]]:
    def refusal(error: BadFile, *alike: BadFile) -> Diagnostic:
        message = error.message + (f" (and {len(alike):,} more like it)" if alike else "")
        problem = Problem(message, error.hint or "", "bad-dataset")
        return place.diagnostic(problem, error.line, subject=error.message)

    try:
        file = open_file(place.path, tree.read(place.path))
    except BadFile as error:
        return [], [refusal(error)]
    rows = []
    faults: dict[str, list[BadFile]] = {}
    for row in file.rows:
        try:
            rows.append((read_row(row, fits), True, row.line))
        except BadFile as error:
            faults.setdefault(error.message, []).append(error.with_traceback(None))
    diagnostics = [refusal(*same) for same in list(faults.values())[:_MOST_DIAGNOSTICS]]
    hint = "start its name with _ if that is right; `dna-ci schema Dataset` lists the columns"
    for heading in file.ignored[:_MOST_DIAGNOSTICS]:
        problem = Problem(f"the column {heading!r} is ignored", hint, "ignored-column", "warning")
        diagnostics.append(place.diagnostic(problem, file.header_line, subject=heading))
    return rows, diagnostics


def _without_blanks(values: Mapping[str, Any]) -> dict[str, Any]:
    return {
        column: value
        for column, value in values.items()
        if (value.strip() if isinstance(value, str) else value not in (None, []))
    }


def _facts(value: Any, line: int) -> list[str]:
    """A cell holds one fact a line, or a JSON list. No other character separates facts."""
    if isinstance(value, str):
        listed = re.match(r"""\s*\[\s*(["']|[\d.,\s]*\]\s*$)""", value)
        options = {"parse_int": str, "parse_float": str}
        value = (
            parse_cell(value, "expected_facts", line, **options) if listed else value.split("\n")
        )
    if not isinstance(value, list) or not all(isinstance(fact, str) for fact in value):
        raise BadFile(line, "expected_facts is not a list of texts", 'write it as ["one", "two"]')
    return [fact.strip() for fact in value if fact.strip()]


def _status(written: str, line: int) -> str:
    status = written.strip().lower()
    if status not in STATUSES:
        hint = respell(status, STATUSES, "use approved, draft or rejected, or leave it blank")
        raise BadFile(line, f"unknown status {written!r}", hint)
    return status


def _is_true(written: str, line: int) -> bool:
    word = written.strip().lower()
    if word not in ("true", "yes", "1", "false", "no", "0"):
        raise BadFile(line, f"critical is {written!r}", "write true or false, or leave it blank")
    return word in ("true", "yes", "1")


def _refuse_bad_shape(values: Mapping[str, Any], line: int, fits: Fits) -> None:
    openings = [column for column in OPENINGS if column in values]
    if not openings:
        raise BadFile(line, "this item has no input", _ADD_INPUT)
    if not isinstance(values.get("input", ""), str) and not fits({"input": values["input"]}):
        hint = 'write it as [{"role": "user", "content": "Hello"}]'
        raise BadFile(line, "input is neither text nor a list of turns", hint)
    for column in (column for column in _SHAPES if column in values):
        if not fits({column: values[column]} | ({} if column in OPENINGS else {"input": "text"})):
            shape, example = _SHAPES[column]
            raise BadFile(line, f"{column} is not {shape}", f"write it as {example}")
    if openings[1:] and not fits({column: values[column] for column in openings}):
        raise BadFile(line, f"this item has both {openings[0]} and {openings[1]}", "keep one")


def _item_problems(items: list[Item]) -> Iterator[Diagnostic]:
    seen = set()
    for item in items:
        if item.name in seen:
            problem = Problem(f"two items are named {item.name!r}", "rename one of them")
            yield item.place.diagnostic(problem._replace(code="duplicate-item"), subject=item.name)
        elif item.values.keys().isdisjoint(OPENINGS):
            problem = Problem("this item has no input", _ADD_INPUT, "bad-dataset")
            yield item.place.diagnostic(problem, subject=item.name)
        seen.add(item.name)
