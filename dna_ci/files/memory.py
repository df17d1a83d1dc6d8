"""Texts that are held in memory, as `Files`."""

from collections.abc import Mapping
from posixpath import normpath

from dna_ci.files.listing import Listing
from dna_ci.files.tree import Files, PathKind, Tree, join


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


class _Edited:
    def __init__(self, files: Files, texts: Mapping[str, str]) -> None:
        self._files, self._texts, self._new = files, texts, Listing()
        self._new.add(dict.fromkeys(texts, "100644"))
        self.roots, self.loose_files = files.roots, files.loose_files

    def entries(self, folder: str) -> Mapping[str, PathKind]:
        own = self._files.entries(folder) if self._is_old(folder) else {}
        new = {name: self._new.kind(join(folder, name)) for name in self._new.names(folder)}
        return {**{name: kind for name, kind in new.items() if kind}, **own}

    def kind(self, path: str) -> PathKind | None:
        own = self._files.kind(path) if self._is_old(path.rpartition("/")[0]) else None
        return own or self._new.kind(path)

    def read(self, path: str) -> bytes:
        return self._texts[path].encode() if path in self._texts else self._files.read(path)

    def _is_old(self, folder: str) -> bool:
        parent = folder.rpartition("/")[0]
        return not folder or (self._is_old(parent) and self._files.kind(folder) is not None)


def with_texts(tree: Tree, texts: Mapping[str, str]) -> Tree:
    """A tree as it would be with these files written, to see what an edit comes to."""
    resolved = {tree.resolve(path): text for path, text in texts.items()}
    return tree.over(lambda files: _Edited(files, resolved))
