"""A dataset and its items."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from dna_ci.model.case import Place
from dna_ci.model.diagnostic import Diagnostic


class Item(NamedTuple):
    name: str
    values: Mapping[str, Any]  # By column, with no blanks.
    spec: Mapping[str, Any]  # Those that decide its result.
    place: Place
    in_file: bool
    position: int  # Its line in the dataset's file, or its index in the document's `items`.

    @property
    def status(self) -> str:
        return str(self.values.get("status", "approved"))


class Dataset(NamedTuple):
    name: str
    agent: str | None
    path: str  # Of its document. Both paths are from the repository's root.
    file: str | None
    items: tuple[Item, ...]
    diagnostics: tuple[Diagnostic, ...]

    @property
    def errors(self) -> list[Diagnostic]:
        return [found for found in self.diagnostics if found.severity == "error"]

    def having(self, status: str) -> list[Item]:
        return [item for item in self.items if item.status == status]

    def content(self) -> list[dict[str, Any]]:
        """The approved items, with only what decides their results."""
        return [{"name": item.name, **item.spec} for item in self.having("approved")]
