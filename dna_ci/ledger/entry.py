"""An entry of the ledger: what goes into one, and its bytes."""

import json
from collections.abc import Mapping
from datetime import datetime
from types import MappingProxyType
from typing import Any, NamedTuple

from dna_ci.documents import typed_json
from dna_ci.errors import Invalid, Undecided
from dna_ci.files.git import is_sha
from dna_ci.model.digests import sha256

FORMAT = 1


class Damaged(Undecided):
    """The ledger holds something that dna-ci did not write."""

    def __init__(self, problem: str) -> None:
        hint = "run `dna-ci audit --verify`, then restore the branch from a clone that verifies"
        super().__init__(f"the ledger is damaged: {problem}", hint)
        self.problem = problem


class Draft(NamedTuple):
    """An entry before it has a place in the chain."""

    action: str
    actor: str
    scope: str | None = None
    agent: str | None = None
    commit: str | None = None
    data: Mapping[str, Any] = MappingProxyType({})
    keys: tuple[str, ...] = ()  # `Ledger.latest` finds the newest entry that has a key.
    attachments: Mapping[str, Any] = MappingProxyType({})  # Large values, each stored once.


class Entry(NamedTuple):
    number: int  # From 1.
    time: str
    action: str
    actor: str
    scope: str | None
    agent: str | None
    commit: str | None
    data: dict[str, Any]
    keys: list[str]
    attachments: dict[str, str]  # Each name leads to the hash of a value.
    nonce: str  # Tells a writer its own entry from another job's that says the same.
    previous: str | None
    hash: str

    @property
    def moment(self) -> datetime:
        return datetime.fromisoformat(self.time)

    def as_json(self) -> dict[str, Any]:
        return {"format": FORMAT, **self._asdict()}


def encode(value: object) -> bytes:
    """The one spelling of a value, so that equal values have equal hashes."""
    return json.dumps(value, sort_keys=True, separators=(",", ":")).encode() + b"\n"


def digest(data: bytes) -> str:
    return sha256(data)


def decode(data: bytes | None, what: str) -> Any:
    if data is None:
        raise Damaged(f"{what} is missing")
    try:
        return json.loads(data)
    except (ValueError, RecursionError):
        raise Damaged(f"{what} is not JSON") from None


def seal(body: Mapping[str, Any]) -> Entry:
    """The entry that has these fields, and their hash."""
    return Entry(**body, hash=digest(encode({"format": FORMAT, **body})))


def parse(data: bytes | None, number: int) -> Entry:
    """The entry stored under a number, checked against its own hash."""
    what = f"entry {number}"
    try:
        entry = typed_json.decode(Entry, stored := decode(data, what))
        hashes = (entry.hash, *entry.attachments.values())
        sound = stored.get("format") == FORMAT and entry.moment.tzinfo and all(map(is_sha, hashes))
    except (Invalid, ValueError):
        sound = False
    if not sound:
        raise Damaged(f"{what} was altered: it is not an entry of format {FORMAT}")
    # Without its hash the line is what was hashed, which is much quicker than to encode it again.
    if digest((data or b"").replace(f'"hash":"{entry.hash}",'.encode(), b"", 1)) != entry.hash:
        raise Damaged(f"{what} was altered: it does not match its hash")
    if entry.number != number:
        raise Damaged(f"{what} was removed or moved: entry {entry.number} stands in its place")
    return entry
