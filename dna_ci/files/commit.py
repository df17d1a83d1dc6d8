"""A commit as a `Source`."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

from dna_ci.files.folder import CACHE, Folder
from dna_ci.files.listing import SUBMODULE, leading
from dna_ci.files.objects import Objects
from dna_ci.files.tree import EntryKind, join

if TYPE_CHECKING:
    from dna_ci.files.repository import Repository


class CommitFiles:
    """`checkout` supplies what a commit only points to: submodules, and cached dependencies."""

    def __init__(self, objects: Objects, sha: str, checkout: "Repository | None" = None) -> None:
        self._objects = objects
        self._listing = objects.listing(sha)
        self._checkout = checkout
        self._named_base = checkout.named_base if checkout else None
        self._mounted: dict[str, Objects] = {}

    def entries(self, folder: str) -> Mapping[str, EntryKind]:
        if disk := self._lender(folder):
            return disk.entries(folder)
        self._mount(folder)
        names = (*self._listing.names(folder), CACHE)
        return {name: kind for name in names if (kind := self.kind(join(folder, name)))}

    def kind(self, path: str) -> EntryKind | None:
        if disk := self._lender(path):
            return disk.kind(path)
        self._mount(path.rpartition("/")[0])
        kind = self._listing.kind(path)
        return "folder" if kind == "absent" and self._submodule(path) else kind

    def read(self, path: str) -> bytes:
        if disk := self._lender(path):
            return disk.read(path)
        if self._listing.mode(path) == SUBMODULE:
            return self._listing.object_id(path).encode()
        owner = self._listing.submodule_of(path) if self._mounted else None
        objects = self._mounted[owner] if owner else self._objects
        return objects.blob(self._listing.object_id(path), self._neighbours(path, owner))

    def bases(self) -> list[str]:
        return self._listing.bases()

    def _lender(self, path: str) -> Folder | None:
        """The working folder, for a path in a cache that only it has."""
        cache = leading(path, CACHE)
        if not cache or not self._checkout or self._listing.kind(cache):
            return None
        # A cache that the change commits is part of the change, and must not alter its baseline.
        return self._checkout.disk if self._checkout.has_untracked_folder(cache) else None

    def _submodule(self, path: str) -> Objects | None:
        nested = self._checkout and self._checkout.nested(path)
        return nested.objects if nested else None

    def _mount(self, folder: str) -> None:
        """List a submodule's commit when it is first entered, since that may take a fetch."""
        if self._listing.mode(folder) != SUBMODULE or folder in self._mounted:
            return
        if objects := self._submodule(folder):
            inner = objects.listing(self._listing.object_id(folder)).records
            self._listing.add({join(folder, path): record for path, record in inner.items()})
            self._mounted[folder] = objects

    def _neighbours(self, path: str, owner: str | None) -> Iterator[str]:
        listing = self._listing
        for other in listing.likely_next(path, self._named_base):
            if not self._mounted or listing.submodule_of(other) == owner:
                yield listing.object_id(other)
