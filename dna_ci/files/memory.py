"""Texts that are held in memory, as `Files`."""

from collections.abc import Mapping
from posixpath import normpath

from dna_ci.files.listing import Listing
from dna_ci.files.tree import PathKind, join


class MemoryFiles:
    def __init__(self, texts: Mapping[str, str]) -> None:
        self._texts = {normpath(path): text for path, text in texts.items()}
        self._listing = Listing()
        self._listing.add(dict.fromkeys(self._texts, "100644"))

    def entries(self, folder: str) -> Mapping[str, PathKind]:
        return {name: self.kind(join(folder, name)) for name in self._listing.names(folder)}

    def kind(self, path: str) -> PathKind:
        """All else is a folder, so that a path may lead out of one that holds none of them."""
        return self._listing.kind(path) or "folder"

    def read(self, path: str) -> bytes:
        return self._texts[path].encode()

    def roots(self) -> list[str]:
        return []

    def loose_files(self, folder: str) -> list[str]:
        return []
