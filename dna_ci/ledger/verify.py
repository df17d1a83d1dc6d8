"""Whether the ledger's files are the ones that were written."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from dna_ci.ledger import layout
from dna_ci.ledger.entry import Damaged, Entry, digest, encode, parse
from dna_ci.ledger.layout import HEAD, PAGE, Pointer


class Verification(NamedTuple):
    entries: int  # How many are sound, from the first on.
    head: str | None  # The hash of the last of those.
    problems: tuple[str, ...]


Parse = Callable[[bytes, int], Entry]


def chain(files: Mapping[str, bytes], parse: Parse) -> list[Entry]:
    return list(_walk(files, parse))


def verify(files: Mapping[str, bytes], witnessed: Sequence[Pointer]) -> Verification:
    entries: list[Entry] = []
    try:
        entries += _walk(files, _parse_exactly)
    except Damaged as error:
        problems = [error.problem]
    else:
        problems = [
            *_against_history(entries, witnessed),
            *_attachments(entries, files),
            *_index(entries, files),
        ]
    return Verification(len(entries), entries[-1].hash if entries else None, tuple(problems))


def _parse_exactly(line: bytes, number: int) -> Entry:
    if encode((entry := parse(line, number)).as_json()) != line:
        raise Damaged(f"entry {number} was altered: it is not spelled as dna-ci writes one")
    return entry


def _walk(files: Mapping[str, bytes], parse: Parse) -> Iterator[Entry]:
    head, last = layout.parse_pointer(files.get(HEAD), HEAD), Pointer()
    for path in sorted(path for path in files if path.startswith("entries/")):
        for at, line in enumerate(files[path].splitlines(keepends=True)):
            entry = parse(line, last.number + 1)
            if entry.previous != last.hash:
                raise Damaged(f"entry {entry.number} does not hold the hash of the one before it")
            if (path, at) != (layout.page_path(entry.number), last.number % PAGE):
                raise Damaged(f"entry {entry.number} was moved to {path}")
            last = Pointer(entry.number, entry.hash)
            yield entry
    if last.number < head.number:
        raise Damaged(f"entry {last.number + 1} is missing")
    if last != head:
        raise Damaged(f"entry {last.number} is not the one that {HEAD} names")


def _against_history(entries: Sequence[Entry], witnessed: Sequence[Pointer]) -> Iterator[str]:
    present = {Pointer(entry.number, entry.hash) for entry in entries}
    if lost := [pointer.number for pointer in witnessed if pointer not in present]:
        yield f"entry {min(lost)} is not the one that the branch's history recorded"


def _attachments(entries: Sequence[Entry], files: Mapping[str, bytes]) -> Iterator[str]:
    users = {hash: (name, e.number) for e in entries for name, hash in e.attachments.items()}
    for hash, (name, number) in users.items():
        data = files.get(layout.attachment_path(hash))
        if data is None or digest(data) != hash:
            fault = "is missing" if data is None else "was altered"
            yield f"the attachment {name!r} of entry {number} {fault}"


def _index(entries: Sequence[Entry], files: Mapping[str, bytes]) -> Iterator[str]:
    expected = layout.pointer_files(entries)
    for path in sorted({*expected, *(path for path in files if path.startswith("index/"))}):
        if files.get(path) != expected.get(path):
            yield f"{path} does not agree with the entries"
