"""Reading the ledger, and appending to it while other jobs do the same."""

import os
import random
import time
from collections.abc import Mapping, Sequence
from functools import cache, cached_property
from typing import Any

from dna_ci import limits
from dna_ci.errors import Invalid, Undecided, full_disk_hint
from dna_ci.files.repository import Repository
from dna_ci.ledger import layout
from dna_ci.ledger.branch import NAME, RemoteBranch, open_branch
from dna_ci.ledger.entry import Damaged, Draft, Entry, decode, digest, parse
from dna_ci.ledger.layout import HEAD, PAGE, Pointer
from dna_ci.ledger.verify import Verification, chain, verify
from dna_ci.redaction import Redactor

_PATIENCE_SECONDS = 300  # While other jobs keep getting in first.
_REFUSALS = 4  # In a row, while the branch stands still.


class Unconfirmed(Undecided):
    """The remote went away during a push, which may have arrived all the same."""


class PushRefused(Undecided):
    """The remote answers, and does not take this job's pushes."""


class Ledger:
    """Reads see the branch as it was when first read, or as our last append left it."""

    def __init__(self, repository: Repository, redactor: Redactor) -> None:
        self._branch = open_branch(repository)
        self._redactor = redactor
        self._files: dict[str, bytes | None] = {}
        self._parse = cache(parse)  # After an append, only the new entries are parsed.
        self._chain: tuple[str | None, list[Entry]] = None, []

    def entries(self) -> list[Entry]:
        """All of them, oldest first."""
        if (tip := self._tip) and tip != self._chain[0]:
            self._chain = tip, chain(self._branch.read(tip, HEAD, "entries"), self._parse)
        return self._chain[1][:] if tip else []

    @property
    def is_remote(self) -> bool:
        return isinstance(self._branch, RemoteBranch)

    def refresh(self) -> None:
        """Has the next read look at the branch again."""
        vars(self).pop("_tip", None)
        self._files.clear()

    def latest(self, key: str) -> Entry | None:
        """The newest entry with a key. It costs the same however long the ledger is."""
        path = layout.index_path(key)
        if self._read(path, HEAD) is None:
            self._head()  # A ledger that is damaged, or of a later format, is not an empty one.
            return None
        entry = self._entry(layout.parse_pointer(self._read(path), path))
        if key not in entry.keys:
            raise Damaged(f"{path} names entry {entry.number}, which is about something else")
        return entry

    def attachment(self, entry: Entry, name: str) -> Any:
        what = f"the attachment {name!r} of entry {entry.number}"
        hash = entry.attachments.get(name)
        data = self._read(layout.attachment_path(hash)) if hash else None
        if data is not None and digest(data) != hash:
            raise Damaged(f"{what} was altered")
        return decode(data, what)

    def verify(self) -> Verification:
        if self._tip is None:
            return Verification(0, None, ())
        files = self._branch.read(self._tip, HEAD, "entries", "index", "attachments")
        return verify(files, layout.witnessed(self._branch.messages(self._tip)))

    def append(self, *drafts: Draft) -> list[Entry]:
        """Writes all of them, once, or raises Undecided."""
        drafts = tuple(map(self._redacted, drafts))
        nonce, began, refusals = os.urandom(8).hex(), time.monotonic(), 0
        tried: dict[str, list[Entry]] = {}
        failure: Undecided | None = None
        while refusals < _REFUSALS and time.monotonic() - began < _PATIENCE_SECONDS:
            start, before = time.monotonic(), vars(self).get("_tip")
            try:
                self.refresh()
                if landed := self._landed(tried):
                    return landed
                refusals = 0 if self._tip != before else refusals
                return self._write(drafts, nonce, tried)
            except (Damaged, _TooLarge):
                raise
            except Undecided as error:
                failure, refusals = error, refusals + 1
            # The longer the queue, the wider the jobs spread out.
            time.sleep(random.uniform(0, min(time.monotonic() - start, 2) * min(len(tried) + 1, 8)))
        return self._give_up(tried, failure)

    def _write(
        self, drafts: Sequence[Draft], nonce: str, tried: dict[str, list[Entry]]
    ) -> list[Entry]:
        head = self._head()
        path = layout.page_path(head.number + 1)
        page = self._read(path) or b""
        if len(page.splitlines()) != head.number % PAGE:
            raise Damaged(f"{path} does not end with entry {head.number}")
        entries, files = layout.extend(head, page, drafts, nonce)
        if max(map(len, files.values())) > limits.FILE_BYTES:
            message = f"a ledger entry cannot hold more than {limits.FILE_BYTES // 2**20} MiB"
            raise _TooLarge(message, "split the dataset or the suite")
        tried[entries[0].hash] = entries
        self._branch.advance(self._tip, files, layout.commit_message(entries))
        self.refresh()
        return entries

    def _landed(self, tried: Mapping[str, list[Entry]]) -> list[Entry] | None:
        """The entries of a push that arrived although its answer was lost, if there is one."""
        for entries in tried.values():
            number = entries[0].number
            line = layout.line_of(self._read(layout.page_path(number), HEAD), number)
            if line and parse(line, number).hash == entries[0].hash:
                return entries
        return None

    def _give_up(self, tried: Mapping[str, list[Entry]], failure: Undecided | None) -> list[Entry]:
        assert failure
        self.refresh()
        try:
            if landed := self._landed(tried):
                return landed
        except Undecided as error:
            message = f"cannot tell whether the ledger took the entry: {error.message}"
            raise Unconfirmed(message, "look at `dna-ci audit` before you try again") from None
        raise self._explained(failure)

    def _explained(self, failure: Undecided) -> Undecided:
        start = "cannot write to the ledger"
        message = f"{start}: {failure.message}"
        if hint := full_disk_hint(message) or failure.hint:
            return Undecided(message, hint)
        if other := self._branch.in_the_way():
            message = f"{start}: git cannot have the branch {NAME} beside one named {other}"
            return Undecided(message, f"rename or delete the branch {other}")
        if not self.is_remote:
            return Undecided(message, "this user must be able to write to the clone's .git folder")
        hint = f"the job needs `contents: write`, and {NAME} must accept its pushes"
        return PushRefused(message, hint)

    @cached_property
    def _tip(self) -> str | None:
        return self._branch.tip()

    def _read(self, path: str, *soon: str) -> bytes | None:
        """A file. Those that are needed `soon` come in the same fetch."""
        if path not in self._files:
            found = self._branch.read(self._tip, path, *soon)
            self._files |= {name: found.get(name) for name in (path, *soon)}
        return self._files[path]

    def _head(self) -> Pointer:
        return layout.parse_pointer(self._read(HEAD), HEAD) if self._tip else Pointer()

    def _entry(self, pointer: Pointer) -> Entry:
        page = self._read(layout.page_path(pointer.number))
        entry = parse(layout.line_of(page, pointer.number), pointer.number)
        if entry.hash != pointer.hash:
            raise Damaged(f"entry {entry.number} was altered: the index has another hash for it")
        return entry

    def _redacted(self, draft: Draft) -> Draft:
        """Removes secrets, but not from the names that every writer must find an entry by."""
        parts = ("actor", "data", "attachments")
        return draft._replace(**{name: self._redactor.json(getattr(draft, name)) for name in parts})


class _TooLarge(Undecided):
    pass


def open_ledger(repository: Repository | None, redactor: Redactor) -> Ledger:
    if repository is None:
        raise Invalid("the ledger needs a git repository", "run this inside one")
    return Ledger(repository, redactor)
