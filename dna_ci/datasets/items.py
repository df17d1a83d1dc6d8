"""A Dataset document and its file, as items."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from dna_ci.datasets.columns import COLUMNS, RUN_COLUMNS, BadFile, Row, decode
from dna_ci.datasets.json_lines import Lines, parse_cell
from dna_ci.datasets.table import Table
from dna_ci.documents.document import Document
from dna_ci.files.tree import Tree, Unreadable, join
from dna_ci.model.diagnostic import Diagnostic, Severity, respell
from dna_ci.sources.dna.kinds import OWN_API
from dna_ci.sources.dna.schemas import is_valid

STATUSES = ("approved", "draft", "rejected")
_MOST_DIAGNOSTICS = 20
_ADD_INPUT = "put what the user says in its `input`"


@dataclass(frozen=True, slots=True)
class Item:
    name: str
    values: Mapping[str, Any]  # By column, with no blanks.
    in_file: bool
    place: int  # Its line in the dataset's file, or its position in the document's `items`.

    @property
    def status(self) -> str:
        return str(self.values.get("status", "approved"))

    @property
    def spec(self) -> dict[str, Any]:
        """What decides the item's result."""
        return {column: self.values[column] for column in RUN_COLUMNS if column in self.values}

    def as_json(self) -> dict[str, Any]:
        values = {**self.values, "name": self.name, "status": self.status}
        return {column: values[column] for column in COLUMNS if column in values}


@dataclass(frozen=True, slots=True)
class Dataset:
    document: Document
    file: str | None  # From the repository's root.
    items: tuple[Item, ...]
    diagnostics: tuple[Diagnostic, ...]
    # The faults in the checks of approved items. They stop a run, but not an edit that mends them.
    lint: tuple[Diagnostic, ...] = ()

    @property
    def name(self) -> str:
        return self.document.name

    @property
    def errors(self) -> list[Diagnostic]:
        return [found for found in self.diagnostics if found.severity == "error"]

    def having(self, status: str) -> list[Item]:
        return [item for item in self.items if item.status == status]

    def content(self) -> list[dict[str, Any]]:
        """The approved items, with only what decides their results."""
        return [{"name": item.name, **item.spec} for item in self.having("approved")]

    def hash(self) -> str:
        from hashlib import sha256

        text = json.dumps(self.content(), default=str, skipkeys=True)
        return sha256(text.encode()).hexdigest()

    def locate(self, item: Item) -> tuple[str, int]:
        if self.file and item.in_file:
            return self.file, item.place
        return self.document.path, self.document.line("spec", "items", item.place)

    def diagnostic(
        self, item: Item, code: str, message: str, hint: str, severity: Severity = "error"
    ) -> Diagnostic:
        path, line = self.locate(item)
        found = self.document.diagnostic(code, message, hint, severity=severity, subject=item.name)
        return found._replace(path=path, line=line)


def read_dataset(document: Document, tree: Tree) -> Dataset:
    """The document's own items come first. What cannot be read is left out, with an error."""
    inline = enumerate(document.spec.get("items") or ())
    items = [Item("", _without_blanks(values), False, position) for position, values in inline]
    file = None
    diagnostics: list[Diagnostic] = []
    if written := document.spec.get("file"):
        file = written if written[0] == "/" else join(document.path.rpartition("/")[0], written)
        try:
            file = tree.resolve(file)
            from_file, diagnostics = _read_file(document, file, tree)
            items += from_file
        except Unreadable as error:
            at = ("spec", "file")
            diagnostics = [document.diagnostic(error.code, error.message, error.hint or "", at=at)]
    dataset = Dataset(document, file, tuple(_named(items)), ())
    diagnostics += _item_problems(dataset)
    return replace(dataset, diagnostics=tuple(diagnostics))


def open_file(path: str, data: bytes) -> Table | Lines:
    suffix = path.rpartition(".")[2].lower()
    if suffix in ("jsonl", "ndjson"):
        return Lines(decode(data))
    if suffix in ("csv", "tsv"):
        return Table(decode(data), "," if suffix == "csv" else "\t")
    hint = "save it as CSV, TSV or JSON Lines, and end its name with .csv, .tsv or .jsonl"
    raise BadFile(1, "a dataset cannot be read from this kind of file", hint)


def read_row(row: Row) -> dict[str, Any]:
    """The values of a row, shaped like those of an item in the document."""
    values = _without_blanks(row.values)
    for column, value in values.items():
        if isinstance(value, bool):
            values[column] = value = json.dumps(value)
        if column == "expected_facts":
            values[column] = _facts(value, row.line)
        elif column == "checks" and isinstance(value, str):
            values[column] = parse_cell(value, column, row.line)
        elif column not in ("input", "checks") and not isinstance(value, str):
            raise BadFile(row.line, f"{column} is not text", "write it as a JSON string")
    if "status" in values:
        values["status"] = _status(values["status"], row.line)
    _refuse_bad_shape(values, row.line)
    return _without_blanks(values)


def name_for(values: Mapping[str, Any], taken: dict[str, int]) -> str:
    """A name from an item's input. `taken` holds the names in use, and gains this one."""
    given = values.get("input", "")
    text = given if isinstance(given, str) else str(given[-1].get("content"))
    stem = name = "-".join(re.findall(r"[^\W_]+", text[:80].lower())[:6])[:48] or "item"
    while name in taken:
        taken[stem] += 1
        name = f"{stem}-{taken[stem]}"
    taken[name] = 1
    return name


def _read_file(document: Document, path: str, tree: Tree) -> tuple[list[Item], list[Diagnostic]]:
    def placed(found: Diagnostic, line: int) -> Diagnostic:
        return found._replace(path=path, line=line)

    def refusal(error: BadFile, *alike: BadFile) -> Diagnostic:
        message = error.message + (f" (and {len(alike):,} more like it)" if alike else "")
        found = document.diagnostic("bad-dataset", message, error.hint or "", subject=error.message)
        return placed(found, error.line)

    try:
        file = open_file(path, tree.read(path))
    except BadFile as error:
        return [], [refusal(error)]
    items = []
    faults: dict[str, list[BadFile]] = {}
    for row in file.rows:
        try:
            items.append(Item("", read_row(row), True, row.line))
        except BadFile as error:
            faults.setdefault(error.message, []).append(error.with_traceback(None))
    diagnostics = [refusal(*same) for same in list(faults.values())[:_MOST_DIAGNOSTICS]]
    hint = "start its name with _ if that is right; `dna-ci schema Dataset` lists the columns"
    for heading in file.ignored[:_MOST_DIAGNOSTICS]:
        message = f"the column {heading!r} is ignored"
        found = document.diagnostic(
            "ignored-column", message, hint, severity="warning", subject=heading
        )
        diagnostics.append(placed(found, file.header_line))
    return items, diagnostics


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


def _refuse_bad_shape(values: Mapping[str, Any], line: int) -> None:
    if "input" not in values:
        raise BadFile(line, "this item has no input", _ADD_INPUT)
    if not isinstance(values["input"], str) and not _fits({"input": values["input"]}):
        hint = 'write it as [{"role": "user", "content": "Hello"}]'
        raise BadFile(line, "input is neither text nor a list of turns", hint)
    if "checks" in values and not _fits({"input": "text", "checks": values["checks"]}):
        hint = 'write it as [{"type": "contains", "value": "30 days"}]'
        raise BadFile(line, "checks is not a list of valid checks", hint)


def _fits(item: Mapping[str, Any]) -> bool:
    envelope = {"apiVersion": OWN_API, "kind": "Dataset", "metadata": {"name": "file"}}
    return is_valid("Dataset", {**envelope, "spec": {"items": [item]}})


def _named(items: list[Item]) -> Iterator[Item]:
    taken = {item.values["name"]: 1 for item in items if "name" in item.values}
    for item in items:
        name = item.values.get("name") or name_for(item.values, taken)
        yield Item(name, item.values, item.in_file, item.place)


def _item_problems(dataset: Dataset) -> list[Diagnostic]:
    found: list[Diagnostic] = []
    seen = set()
    for item in dataset.items:
        if item.name in seen:
            message = f"two items are named {item.name!r}"
            found.append(dataset.diagnostic(item, "duplicate-item", message, "rename one of them"))
        elif "input" not in item.values:
            message = "this item has no input"
            found.append(dataset.diagnostic(item, "bad-dataset", message, _ADD_INPUT))
        if len(found) == _MOST_DIAGNOSTICS:
            break
        seen.add(item.name)
    return found
