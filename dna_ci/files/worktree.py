"""A repository's working folder as `Files`: git says what may be read, the disk what it holds.

Git is asked about one folder at a time, so a small root in a large repository stays cheap.
"""

from collections.abc import Mapping

from dna_ci.files.folder import is_private
from dna_ci.files.git import decode, is_sha
from dna_ci.files.listing import SUBMODULE, Listing
from dna_ci.files.repository import Repository
from dna_ci.files.tree import PathKind, join, leading, within

_LIST = ("ls-files", "-z", "-t", "--stage", "--cached", "--others", "--exclude-standard", "--")
_YAML = (".yaml", ".yml")
_LONGEST_NAME = 255


class Worktree:
    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self._disk = repository.disk
        self._layout = repository.layout
        self._in_ci = any(
            repository.env.get(name, "").lower() not in ("", "0", "false")
            for name in ("CI", "GITHUB_ACTIONS", "GITHUB_EVENT_NAME")
        )
        self._listing = Listing()
        self._listed: set[str] = set()
        self._sparse: set[str] = set()
        self._revealed: set[str] = set()
        self._nested: dict[str, Worktree] = {}
        self._entries: dict[str, Mapping[str, PathKind]] = {}
        self._roots: list[str] | None = None

    def reveal(self, root: str) -> None:
        """Read a root that the user asked for, even if git ignores all of it."""
        if root and self._disk.has_folder(root) and not self._in_submodule(root):
            self._list(root)
            if not self._listing.kind(root):
                self._revealed.add(root)

    def entries(self, folder: str) -> Mapping[str, PathKind]:
        if inner := self._inner(folder):
            return inner[0].entries(inner[1])
        if self._is_open(folder):
            return self._disk.entries(folder)
        if folder not in self._entries:
            self._list(folder)
            found = self._extras(folder)
            for name in self._listing.names(folder):
                if kind := self._listed_kind(join(folder, name)):
                    found[name] = kind
            self._entries[folder] = found
        return self._entries[folder]

    def kind(self, path: str) -> PathKind | None:
        folder, _, name = path.rpartition("/")
        if inner := self._inner(folder):
            return inner[0].kind(join(inner[1], name))
        if folder in self._entries or self._is_listed(folder) or self._is_open(folder):
            return self.entries(folder).get(name)
        if self._is_plain_folder(path):
            return "folder"  # Its name is no secret, and git has a say on everything in it.
        if folder or not name.isprintable() or len(name) > _LONGEST_NAME:
            return self.entries(folder).get(name)
        self._list(path)
        return self._listed_kind(path) or self._extras(folder).get(name)

    def read(self, path: str) -> bytes:
        if inner := self._inner(path):
            return inner[0].read(inner[1])
        if self._listing.mode(path) == SUBMODULE:
            return self._listing.object_id(path).encode()
        if path not in self._sparse or self._disk.probe(path):
            return self._disk.read(path)
        listing = self._listing
        others = listing.likely_next(path, self._layout)
        neighbours = (listing.object_id(other) for other in others if other in self._sparse)
        return self._repository.objects.blob(listing.object_id(path), neighbours)

    def roots(self) -> list[str]:
        if self._roots is None:
            name, loose = self._layout.folder, [f"*{each}" for each in self._layout.loose]
            self._add(*(f":(glob)**/{each}" for each in (name, f"{name}/**", *loose)))
            self._listed.update(found := self._listing.roots(self._layout))
            self._roots = [root for root in found if self._listed_kind(root)]
        return self._roots

    def loose_files(self, folder: str) -> list[str]:
        if folder:
            self._list(folder)
        else:
            self.roots()  # One question to git finds both.
        return [p for p in self._listing.loose_files(self._layout, folder) if self._listed_kind(p)]

    def _in_submodule(self, path: str) -> bool:
        folder = path.rpartition("/")[0]
        return bool(folder and (self._repository.nested(folder) or self._in_submodule(folder)))

    def _inner(self, path: str) -> "tuple[Worktree, str] | None":
        """The submodule that a path lies in, and the rest of the path."""
        for folder, nested in self._nested.items():
            if within(path, folder):
                return nested, path[len(folder) + 1 :]
        return None

    def _is_open(self, folder: str) -> bool:
        """Whether a folder is read as it is on disk, whatever git thinks of it."""
        cache = leading(folder, self._layout.cache)
        if cache and self._disk.has_folder(cache):
            return True
        return any(within(folder, root) for root in self._revealed)

    def _is_plain_folder(self, path: str) -> bool:
        """Whether a path is a folder and no submodule, which is empty or a repository."""
        if self._disk.kind(path) != "folder":
            return False
        return bool(self._disk.entries(path)) and not self._repository.nested(path)

    def _extras(self, folder: str) -> dict[str, PathKind]:
        """What is shown in a folder although git may ignore it."""
        on_disk = self._disk.entries(folder)
        folders = (self._layout.cache, *self._layout.stored_runs)
        found: dict[str, PathKind] = {
            name: "folder"
            for name, kind in on_disk.items()
            if kind == "folder" and (name in folders or self._leads_to_revealed(folder, name))
        }
        if folder.rpartition("/")[2] in self._layout.stored_runs:
            found.update({name: kind for name, kind in on_disk.items() if name.endswith(_YAML)})
        return found

    def _leads_to_revealed(self, folder: str, name: str) -> bool:
        return any(within(root, join(folder, name)) for root in self._revealed)

    def _listed_kind(self, path: str) -> PathKind | None:
        listed = self._listing.kind(path)
        if listed == "absent":
            return self._submodule_kind(path)
        on_disk = listed and self._disk.probe(path)
        if not on_disk:
            return None if self._sparse.isdisjoint((path, *self._listing.below(path))) else listed
        if on_disk == "file":
            # Where links cannot be made, git writes the target into a plain file.
            return None if listed == "folder" else listed
        return on_disk

    def _submodule_kind(self, path: str) -> PathKind:
        """A submodule is a folder if its checkout has reached the commit that git names."""
        if path not in self._nested and (nested := self._repository.nested(path)):
            named = self._listing.object_id(path)
            if not is_sha(named) or nested.has_reached(named):
                self._nested[path] = Worktree(nested)
        return "folder" if path in self._nested else "absent"

    def _is_listed(self, path: str) -> bool:
        while path and path not in self._listed:
            path = path.rpartition("/")[0]
        return path in self._listed

    def _list(self, path: str) -> None:
        if not self._is_listed(path):
            self._add(*([f":(literal){path}"] if path else []))
            self._listed.add(path)

    def _add(self, *pathspecs: str) -> None:
        records = {}
        for line in decode(self._repository.git.run(*_LIST, *pathspecs)).split("\0")[:-1]:
            if line[0] != "?":
                record, _, path = line[2:].partition("\t")
                records[path] = record[:-2]  # Without the merge stage.
                if line[0] == "S":
                    self._sparse.add(path)
            elif self._may_read_untracked(path := line[2:].removesuffix("/")):
                records[path] = SUBMODULE if line.endswith("/") else "100644"
        self._listing.add(records)

    def _may_read_untracked(self, path: str) -> bool:
        """Whether a new file counts. In CI only documents do: steps leave credentials about."""
        name = path.rpartition("/")[2]
        if any(is_private(part) for part in path.split("/")):
            return False
        if not self._in_ci or self._layout.is_loose(path):
            return True
        return self._layout.is_document(name) and self._layout.root_of(path) is not None
