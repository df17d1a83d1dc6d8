"""A folder on disk as `Files`, for where there is no git to say what may be read."""

import os
import stat
from collections.abc import Mapping
from functools import cached_property

from dna_ci import limits
from dna_ci.files.tree import NO_LAYOUT, Layout, PathKind, Unreadable, join, within

_KINDS: dict[int, PathKind] = {stat.S_IFREG: "file", stat.S_IFDIR: "folder", stat.S_IFLNK: "link"}


class Folder:
    def __init__(self, root: str | os.PathLike[str], layout: Layout = NO_LAYOUT) -> None:
        self._layout = layout
        self._root = os.path.join(root, "")
        self._listings: dict[str, dict[str, PathKind]] = {}

    def entries(self, folder: str) -> Mapping[str, PathKind]:
        if folder not in self._listings:
            try:
                with os.scandir(self._root + folder) as listing:
                    kinds = {e.name: _kind(e) for e in listing if not is_private(e.name)}
            except FileNotFoundError:
                kinds = {}
            except OSError as error:
                raise _unreadable(folder, error) from None
            self._listings[folder] = {name: kind for name, kind in kinds.items() if kind}
        return self._listings[folder]

    def kind(self, path: str) -> PathKind | None:
        folder, _, name = path.rpartition("/")
        return self.entries(folder).get(name)

    def has_folder(self, path: str) -> bool:
        """Whether a folder is there, with no link on the way to it."""
        parent = path.rpartition("/")[0]
        return not path or (self.has_folder(parent) and self.kind(path) == "folder")

    def probe(self, path: str) -> PathKind | None:
        """What the system finds at a path, private or spelt otherwise on disk though it may be."""
        try:
            return self.kind(path) or _KINDS.get(stat.S_IFMT(os.lstat(self._root + path).st_mode))
        except OSError:
            return None

    def read(self, path: str) -> bytes:
        try:
            if self.probe(path) == "link":
                return os.fsencode(os.readlink(self._root + path).replace(os.sep, "/"))
            with open(self._root + path, "rb", buffering=0) as file:
                too_large = os.fstat(file.fileno()).st_size > limits.FILE_BYTES
                return bytes(limits.FILE_BYTES + 1) if too_large else file.readall()
        except OSError as error:
            raise _unreadable(path, error) from None

    def roots(self) -> list[str]:
        return self._walked[0]

    def loose_files(self, folder: str) -> list[str]:
        return [path for path in self._walked[1] if within(path, folder)]

    @cached_property
    def _walked(self) -> tuple[list[str], list[str]]:
        layout, roots, loose = self._layout, [], list[str]()
        for place, names, files in os.walk(self._root):
            folder = place[len(self._root) :].replace(os.sep, "/")
            if layout.folder in names:
                roots.append(join(folder, layout.folder))
            loose += (join(folder, name) for name in files if layout.is_loose(name))
            names[:] = [name for name in names if name[0] != "." and name != "node_modules"]
        return sorted(roots), sorted(loose)


def is_private(name: str) -> bool:
    return name == ".git" or name.startswith(".env")


def _kind(entry: os.DirEntry[str]) -> PathKind | None:
    """What an entry is. None for a FIFO, socket or device, which could block a reader for ever."""
    if entry.is_symlink():
        return "link"
    return "file" if entry.is_file() else "folder" if entry.is_dir() else None


def _unreadable(path: str, error: OSError) -> Unreadable:
    message = f"{path or 'the root folder'} cannot be read: {error.strerror}"
    return Unreadable("missing-file", message, "give the user who runs dna-ci read access to it")
