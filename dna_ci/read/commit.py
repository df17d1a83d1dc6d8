"""A commit as a `Source`."""

from collections.abc import Callable, Iterator, Mapping

from dna_ci.read.folder import CACHE, Folder
from dna_ci.read.listing import SUBMODULE, leading
from dna_ci.read.objects import Objects
from dna_ci.tree import EntryKind, join


class CommitFiles:
    """`disk` is the working folder, whose caches stand in for those that the commit lacks.

    `submodule` gives the objects of the submodule at a path, or None if it is not checked out.
    """

    def __init__(
        self,
        objects: Objects,
        sha: str,
        disk: Folder | None = None,
        submodule: Callable[[str], Objects | None] = lambda path: None,
        named_base: str | None = None,
    ) -> None:
        self._objects = objects
        self._listing = objects.listing(sha)
        self._disk = disk
        self._submodule = submodule
        self._named_base = named_base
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
        owner = self._listing.submodule_of(path) if self._mounted else None
        objects = self._mounted[owner] if owner else self._objects
        return objects.blob(self._listing.object_id(path), self._neighbours(path, owner))

    def bases(self) -> list[str]:
        return self._listing.bases()

    def _lender(self, path: str) -> Folder | None:
        """The working folder, for a path in a cache that only it has."""
        cache = leading(path, CACHE)
        if not cache or not self._disk or self._listing.kind(cache):
            return None
        return self._disk if self._disk.has_folder(cache) else None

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
