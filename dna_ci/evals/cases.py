"""Which cases a suite runs, and against what."""

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from dna_ci.documents.document import Document


class Entry(NamedTuple):
    """A case as one suite runs it."""

    name: str
    document: Document | None  # None when the case is missing or invalid.
    target: Mapping[str, Any]
    invalid: bool = False

    @property
    def spec(self) -> Mapping[str, Any]:
        return self.document.spec if self.document else {}

    @property
    def skipped(self) -> bool:
        return bool(self.spec.get("skip"))

    @property
    def runs(self) -> bool:
        return self.document is not None and not self.skipped


class Suite(NamedTuple):
    document: Document
    entries: tuple[Entry, ...]  # In the order that they run, repeats included.

    @property
    def name(self) -> str:
        return self.document.name


def build_suite(suite: Document, pool: Mapping[str, Document], invalid: Collection[str]) -> Suite:
    names = suite.spec.get("cases") or sorted({*pool, *invalid})
    shared = suite.spec.get("target") or {}

    def entry(name: str) -> Entry:
        case = pool.get(name)
        # As in DNA, a case's target replaces the suite's; the two are never merged.
        target = (case.spec.get("target") if case else None) or shared
        return Entry(name, case, target, case is None and name in invalid)

    return Suite(suite, tuple(map(entry, names)))
