"""An entry of the ledger: what goes into one, and its bytes."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from datetime import datetime
from hashlib import sha256
from typing import Any, get_origin

from dna_ci.errors import Undecided
from dna_ci.files.git import is_sha

FORMAT = 1


class Damaged(Undecided):
    """The ledger holds something that dna-ci did not write."""

    def __init__(self, problem: str) -> None:
        hint = "run `dna-ci audit --verify`, then restore the branch from a clone that verifies"
        super().__init__(f"the ledger is damaged: {problem}", hint)
        self.problem = problem


@dataclass(frozen=True, slots=True)
class Draft:
    """An entry before it has a place in the chain."""

    action: str
    actor: str
    scope: str | None = None
    agent: str | None = None
    commit: str | None = None
    data: Mapping[str, Any] = field(default_factory=dict)
    keys: tuple[str, ...] = ()  # `Ledger.latest` finds the newest entry that has a key.
    attachments: Mapping[str, Any] = field(default_factory=dict)  # Large values, stored once each.


@dataclass(frozen=True, slots=True)
class Entry:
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
        return {"format": FORMAT, **{key.name: getattr(self, key.name) for key in fields(self)}}


def encode(value: object) -> bytes:
    """The one spelling of a value, so that equal values have equal hashes."""
    return json.dumps(value, sort_keys=True, separators=(",", ":")).encode() + b"\n"


def digest(data: bytes) -> str:
    return sha256(data).hexdigest()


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
    found = decode(data, what)
    if not _well_formed(found):
        raise Damaged(f"{what} was altered: it is not an entry of format {FORMAT}")
    entry = seal({key.name: found[key.name] for key in fields(Entry) if key.name != "hash"})
    if encode(entry.as_json()) != data:
        raise Damaged(f"{what} was altered: it does not match its hash")
    if entry.number != number:
        raise Damaged(f"{what} was removed or moved: entry {entry.number} stands in its place")
    return entry


_TYPES: dict[str, Any] = {
    key.name: get_origin(key.type) if get_origin(key.type) in (dict, list) else key.type
    for key in fields(Entry)
}


def _well_formed(found: Any) -> bool:
    if not isinstance(found, dict):
        return False
    if not all(name in found and isinstance(found[name], kind) for name, kind in _TYPES.items()):
        return False
    try:
        zoned = datetime.fromisoformat(found["time"]).tzinfo is not None
    except ValueError:
        return False
    hashes = found["attachments"].values()
    texts = all(isinstance(text, str) for text in (*found["keys"], *hashes))
    return zoned and texts and all(map(is_sha, hashes))
