"""An entry's data as the value that it stores."""

from typing import TypeVar

from dna_ci.comparison.history import Logged
from dna_ci.documents.typed_json import decode
from dna_ci.errors import Invalid
from dna_ci.ledger.entry import Damaged, Entry

T = TypeVar("T")


def typed(kind: type[T], entry: Entry, stored: object = None) -> T:
    """Reads an entry's data, or an attachment of it. Anyone who can push can write one."""
    try:
        return decode(kind, entry.data if stored is None else stored)
    except Invalid as error:
        raise Damaged(f"in entry {entry.number}, {error.message}") from None


def logged(entry: Entry) -> Logged:
    """An entry as a line of the audit log."""
    if not isinstance(summary := entry.data.get("summary"), str):
        groups = (
            part if isinstance(part, dict) else {key: part} for key, part in entry.data.items()
        )
        summary = ", ".join(f"{key} {part}" for group in groups for key, part in group.items())
    where = (entry.scope, entry.agent, entry.commit)
    return Logged(entry.number, entry.time, entry.action, entry.actor, *where, summary)
