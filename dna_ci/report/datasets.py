"""Datasets and their items, for a terminal."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from dna_ci.datasets.cells import STATUSES
from dna_ci.model.turns import as_text
from dna_ci.report import terminal
from dna_ci.report.text import Cells, Line, Section, Styled, name, prose

Json = Mapping[str, Any]
_SHOWN = (
    *("input", "conversation", "simulated_user", "vars", "expected", "expected_facts", "context"),
    *("checks", "mocks", "tags", "critical", "reply", "label", "notes"),
)
_LABELS = {"expected_facts": "fact", "tags": "tag"}


def render_datasets(datasets: Sequence[Json], *, colour: bool) -> str:
    labels = ("Dataset", "Agent", "Approved", "Drafts", "Rejected")
    rows = ([Cells(tuple(_cells(each)))] for each in datasets)
    table = Section("", rows, len(datasets), False, tuple((label,) for label in labels))
    return terminal.render_sections([table], colour=colour)


def render_items(items: Sequence[Json], *, colour: bool, with_status: bool = False) -> str:
    """Every item in full, since whoever approves one must be able to read all of it."""
    sections = (Section("", [list(_item(item, with_status))], 1) for item in items)
    return terminal.render_sections(sections, colour=colour)


def _cells(dataset: Json) -> Iterator[tuple[str | Styled]]:
    yield from ((name(dataset["name"]),), (name(dataset["agent"] or "–"),))
    yield from ((f"{dataset[status]:,}",) for status in STATUSES)


def _item(item: Json, with_status: bool) -> Iterator[Line]:
    author = item.get("drafted_by", "")
    by = f", {item['status']}" if with_status and item["status"] != "approved" else ""
    by += f", model-drafted by {author[6:]}" if author.startswith("model:") else ""
    place = Styled("place", item["path"], item["line"])
    yield Line((Styled("subject", item["name"]), " (", place, prose(by), ")"))
    for column in _SHOWN:
        value = item.get(column, [])
        for each in value if isinstance(value, list) else [value]:
            text = as_text(each).replace("\n", "\\n")
            pieces = (prose(text[start : start + 500]) for start in range(0, len(text), 500))
            yield Line((f"{_LABELS.get(column, column)}: ", *pieces), 2)
