"""Which files make up the ledger. Folders stay small, so an append rewrites little."""

import re
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple

from dna_ci.errors import Undecided
from dna_ci.ledger.entry import FORMAT, Damaged, Draft, Entry, decode, digest, encode, seal

HEAD = "head.json"
PAGE = 100


class Pointer(NamedTuple):
    """Names an entry. The default is the head of an empty ledger."""

    number: int = 0
    hash: str | None = None


def page_path(number: int) -> str:
    """The file that holds an entry, one a line."""
    page = (number - 1) // PAGE
    return f"entries/{page // 100:03}/{page * PAGE + 1:07}.jsonl"


def line_of(page: bytes | None, number: int) -> bytes | None:
    lines = (page or b"").splitlines(keepends=True)
    at = (number - 1) % PAGE
    return lines[at] if at < len(lines) else None


def attachment_path(hash: str) -> str:
    return f"attachments/{hash[:2]}/{hash[2:]}"


def index_path(key: str) -> str:
    hash = digest(encode(key))
    return f"index/{hash[:2]}/{hash[2:]}"


def parse_pointer(data: bytes | None, path: str) -> Pointer:
    match decode(data, path):
        case {"format": int(format)} if format > FORMAT:
            message = f"the ledger has format {format}, and this dna-ci reads format {FORMAT}"
            raise Undecided(message, "upgrade dna-ci")
        case {"number": int(number), "hash": str(hash)} if number > 0:
            return Pointer(number, hash)
    raise Damaged(f"{path} does not name an entry")


def pointer_files(entries: Iterable[Entry]) -> dict[str, bytes]:
    """The head and the index after these entries."""
    newest = {path: entry for entry in entries for path in (HEAD, *map(index_path, entry.keys))}
    return {
        path: encode({"format": FORMAT, "number": entry.number, "hash": entry.hash})
        for path, entry in newest.items()
    }


def extend(
    head: Pointer, page: bytes, drafts: Sequence[Draft], nonce: str
) -> tuple[list[Entry], dict[str, bytes]]:
    """The entries that follow a head, and the files to write. `page` is the one they start in."""
    entries: list[Entry] = []
    files = {page_path(head.number + 1): page}
    for draft in drafts:
        attached = {name: encode(value) for name, value in draft.attachments.items()}
        hashes = {name: digest(data) for name, data in attached.items()}
        entry = seal({**_body(draft, head), "attachments": hashes, "nonce": nonce})
        files |= {attachment_path(hashes[name]): data for name, data in attached.items()}
        path = page_path(entry.number)
        files[path] = files.get(path, b"") + encode(entry.as_json())
        entries.append(entry)
        head = Pointer(entry.number, entry.hash)
    return entries, files | pointer_files(entries)


def commit_message(entries: Sequence[Entry]) -> str:
    """Names each entry's hash, so that git's history exposes a chain that was computed anew."""
    actions = ", ".join(dict.fromkeys(entry.action for entry in entries))
    return f"Record {actions}\n\n" + "".join(f"Entry: {e.number} {e.hash}\n" for e in entries)


def witnessed(messages: str) -> list[Pointer]:
    found = re.findall(r"^Entry: (\d{1,9}) (\w+)$", messages, re.MULTILINE | re.ASCII)
    return [Pointer(int(number), hash) for number, hash in found]


def _body(draft: Draft, head: Pointer) -> dict[str, Any]:
    return {
        "number": head.number + 1,
        "previous": head.hash,
        "time": datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
        "action": draft.action,
        "actor": draft.actor,
        "scope": draft.scope,
        "agent": draft.agent,
        "commit": draft.commit,
        "data": dict(draft.data),
        "keys": list(draft.keys),
    }
