"""A folder on disk as a `Source`."""

import os
from collections.abc import Mapping

from dna_ci import limits
from dna_ci.tree import EntryKind


class Folder:
    def __init__(self, root: str | os.PathLike[str]) -> None:
        self._root = os.fspath(root)

    def entries(self, folder: str) -> Mapping[str, EntryKind]:
        with os.scandir(os.path.join(self._root, folder)) as listing:
            return {
                entry.name: "link" if entry.is_symlink() else "folder" if entry.is_dir() else "file"
                for entry in listing
            }

    def read(self, path: str) -> bytes:
        full = os.path.join(self._root, path)
        if os.path.islink(full):
            return os.fsencode(os.readlink(full))
        with open(full, "rb") as file:
            return file.read(min(os.fstat(file.fileno()).st_size, limits.FILE_BYTES + 1))

    def bases(self) -> list[str]:
        return [".dna"] if ".dna" in self.entries("") else []
