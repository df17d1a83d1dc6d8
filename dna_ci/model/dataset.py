"""A dataset and its items."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

from dna_ci.model.case import Place
from dna_ci.model.diagnostic import Diagnostic, Note

NO_OTHERS: Mapping[str, Any] = MappingProxyType({})
# These decide an item's result. Their order is part of a dataset's hash.
RUN_COLUMNS = (
    *("input", "expected", "expected_facts", "context", "checks", "critical"),
    *("mocks", "max_steps", "conversation", "simulated_user"),
)


class FileKeys(NamedTuple):
    """The keys of a dataset that say how its file is read."""

    columns: Mapping[str, str | None] = NO_OTHERS  # A heading or a path. None reads it from none.
    items_at: str | None = None
    variables: frozenset[str] = frozenset()  # The names that its suite's templates use.
    may_lack_input: bool = False  # Its suite's `messages` may say what the user says.


class Item(NamedTuple):
    name: str
    values: Mapping[str, Any]  # By column, with no blanks.
    place: Place
    in_file: bool
    position: int  # Its index among the items of the file, or of the document.
    others: Mapping[str, Any] = NO_OTHERS  # The cells that no column reads, by their own headings.

    @property
    def spec(self) -> dict[str, Any]:
        """The values that decide its result."""
        values = self.values
        return {column: values[column] for column in RUN_COLUMNS if column in values}

    @property
    def status(self) -> str:
        return str(self.values.get("status", "approved"))

    @property
    def own_vars(self) -> Mapping[str, Any]:
        """Its `vars`, which a file of JSON can hold too."""
        found = self.values.get("vars") or self.others.get("vars")
        return found if found and isinstance(found, Mapping) else NO_OTHERS

    @property
    def variables(self) -> Mapping[str, Any]:
        """Its `vars`, over the cells that no column reads."""
        has_object = isinstance(self.others.get("vars"), Mapping)
        others = {name: v for name, v in self.others.items() if name != "vars" or not has_object}
        return {**others, **self.own_vars}


class Dataset(NamedTuple):
    name: str
    agent: str | None
    path: str  # Of its document. Both paths are from the repository's root.
    file: str | None
    items: tuple[Item, ...]
    diagnostics: tuple[Diagnostic, ...]
    keys: FileKeys = FileKeys()
    notes: tuple[Note, ...] = ()  # What was read under another tool's names.
    headings: Mapping[str, str] = NO_OTHERS  # The column that each of its file's headings fills.
    position: int | None = None  # That of the suite which holds it, among its file's documents.
    description: str = ""

    @property
    def errors(self) -> list[Diagnostic]:
        return [found for found in self.diagnostics if found.severity == "error"]

    def having(self, status: str) -> list[Item]:
        return [item for item in self.items if item.status == status]

    def content(self) -> list[dict[str, Any]]:
        """The approved items, with only what decides their results."""
        return [
            {"name": item.name, **item.spec, **self._variables(item)}
            for item in self.having("approved")
        ]

    def _variables(self, item: Item) -> dict[str, Any]:
        used = {name: item.others[name] for name in sorted(self.keys.variables & {*item.others})}
        used |= item.own_vars
        return {"vars": used} if used else {}
