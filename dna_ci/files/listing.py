"""Git's flat list of paths, seen as folders. Only the folders that are asked for cost time."""

from bisect import bisect_left
from collections.abc import Mapping

from dna_ci.files.tree import Layout, PathKind, join, leading, within

LINK = "120000"
SUBMODULE = "160000"
_AFTER_SLASH = chr(ord("/") + 1)


class Listing:
    def __init__(self) -> None:
        self.records: dict[str, str] = {}  # Path -> "MODE ... ID", as git lists it.
        self._paths: list[str] = []

    def add(self, records: Mapping[str, str]) -> None:
        self.records.update(records)
        self._paths = sorted(self.records)

    def mode(self, path: str) -> str:
        return self.records.get(path, "")[:6]

    def object_id(self, path: str) -> str:
        return self.records[path].rpartition(" ")[2]

    def kind(self, path: str) -> PathKind | None:
        if path not in self.records:
            start, end = self._span(path)
            return "folder" if start < end else None
        mode = self.mode(path)
        return "link" if mode == LINK else "absent" if mode == SUBMODULE else "file"

    def below(self, folder: str) -> list[str]:
        start, end = self._span(folder)
        return self._paths[start:end]

    def names(self, folder: str) -> list[str]:
        """What lies directly in a folder."""
        names = []
        at, end = self._span(folder)
        skip = len(folder) + 1 if folder else 0
        while at < end:
            name, deeper, _ = self._paths[at][skip:].partition("/")
            at = self._span(join(folder, name))[1] if deeper and name else at + 1
            # Git never writes such names, but a stranger can craft a tree that has them.
            if name not in ("", ".", "..", ".git"):
                names.append(name)
        return names

    def likely_next(self, path: str, layout: Layout) -> list[str]:
        """The files worth reading along with one: all of its root, or else those beside it."""
        root, folder = layout.root_of(path), path.rpartition("/")[0]
        if root is None:
            paths = [join(folder, name) for name in self.names(folder)]
        else:
            paths = self.below(root)
        return [other for other in paths if self.mode(other) not in ("", SUBMODULE)]

    def submodule_of(self, path: str) -> str | None:
        """The submodule that a path names or lies in."""
        while path and self.mode(path) != SUBMODULE:
            path = path.rpartition("/")[0]
        return path or None

    def roots(self, layout: Layout) -> list[str]:
        found = {leading(path, layout.folder) for path in self._paths if layout.folder in path}
        folders = (root for root in found if root and self.kind(root) != "file")
        return sorted(root for root in folders if not leading(root, layout.cache))

    def loose_files(self, layout: Layout, folder: str) -> list[str]:
        named = (path for path in self._paths if path.endswith(layout.loose))
        return [path for path in named if layout.is_loose(path) and within(path, folder)]

    def _span(self, folder: str) -> tuple[int, int]:
        if not folder:
            return 0, len(self._paths)
        start = bisect_left(self._paths, folder + "/")
        return start, bisect_left(self._paths, folder + _AFTER_SLASH, start)
