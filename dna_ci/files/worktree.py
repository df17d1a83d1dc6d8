"""A repository's working folder as a `Source`: git says what may be read, the disk what it holds.

Git is asked about one folder at a time, so a small base in a large repository stays cheap.
"""

from collections.abc import Mapping

from dna_ci.files.folder import BASE, CACHE, is_private
from dna_ci.files.git import decode, is_sha
from dna_ci.files.listing import SUBMODULE, Listing, base_of, leading, within
from dna_ci.files.repository import Repository
from dna_ci.files.tree import EntryKind, join

_LIST = ("ls-files", "-z", "-t", "--stage", "--cached", "--others", "--exclude-standard", "--")
_STORED = ("eval-runs", "eval-baselines")
_YAML = (".yaml", ".yml")
_LONGEST_NAME = 255


class Worktree:
    def __init__(self, repository: Repository, stored_runs: bool = False) -> None:
        self._repository = repository
        self._disk = repository.disk
        self._stored_runs = stored_runs
        self._in_ci = any(
            repository.env.get(name, "").lower() not in ("", "0", "false")
            for name in ("CI", "GITHUB_ACTIONS", "GITHUB_EVENT_NAME")
        )
        self._listing = Listing()
        self._listed: set[str] = set()
        self._sparse: set[str] = set()
        self._revealed: set[str] = set()
        self._nested: dict[str, Worktree] = {}
        self._entries: dict[str, Mapping[str, EntryKind]] = {}
        self._bases: list[str] | None = None

    def reveal(self, base: str) -> None:
        """Read a base that the user asked for, even if git ignores all of it."""
        if base and self._disk.has_folder(base) and not self._in_submodule(base):
            self._list(base)
            if not self._listing.kind(base):
                self._revealed.add(base)

    def entries(self, folder: str) -> Mapping[str, EntryKind]:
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

    def kind(self, path: str) -> EntryKind | None:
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
        others = listing.likely_next(path, self._repository.named_base)
        neighbours = (listing.object_id(other) for other in others if other in self._sparse)
        return self._repository.objects.blob(listing.object_id(path), neighbours)

    def bases(self) -> list[str]:
        if self._bases is None:
            self._add(f":(glob)**/{BASE}", f":(glob)**/{BASE}/**")
            self._listed.update(found := self._listing.bases())
            self._bases = [base for base in found if self._listed_kind(base)]
        return self._bases

    def _in_submodule(self, path: str) -> bool:
        folder = path.rpartition("/")[0]
        return bool(folder and (self._repository.nested(folder) or self._in_submodule(folder)))

    def _inner(self, path: str) -> "tuple[Worktree, str] | None":
        """The submodule that a path lies in, and the rest of the path."""
        for root, nested in self._nested.items():
            if within(path, root):
                return nested, path[len(root) + 1 :]
        return None

    def _is_open(self, folder: str) -> bool:
        """Whether a folder is read as it is on disk, whatever git thinks of it."""
        cache = leading(folder, CACHE)
        if cache and self._disk.has_folder(cache):
            return True
        return any(within(folder, base) for base in self._revealed)

    def _is_plain_folder(self, path: str) -> bool:
        """A submodule's folder is either empty or a repository."""
        if self._disk.kind(path) != "folder":
            return False
        return bool(self._disk.entries(path)) and not self._repository.nested(path)

    def _extras(self, folder: str) -> dict[str, EntryKind]:
        """What is shown in a folder although git may ignore it."""
        on_disk = self._disk.entries(folder)
        folders = (CACHE, *_STORED) if self._stored_runs else (CACHE,)
        found: dict[str, EntryKind] = {
            name: "folder"
            for name, kind in on_disk.items()
            if kind == "folder" and (name in folders or self._leads_to_revealed(folder, name))
        }
        if self._stored_runs and folder.rpartition("/")[2] in _STORED:
            found.update({name: kind for name, kind in on_disk.items() if name.endswith(_YAML)})
        return found

    def _leads_to_revealed(self, folder: str, name: str) -> bool:
        return any(within(base, join(folder, name)) for base in self._revealed)

    def _listed_kind(self, path: str) -> EntryKind | None:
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

    def _submodule_kind(self, path: str) -> EntryKind:
        """A checkout that lags behind the commit that git names does not hold the change."""
        if path not in self._nested and (nested := self._repository.nested(path)):
            named = self._listing.object_id(path)
            if not is_sha(named) or nested.has_reached(named):
                self._nested[path] = Worktree(nested, self._stored_runs)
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
        """In CI, earlier steps leave credentials about, so only generated documents count."""
        name = path.rpartition("/")[2]
        if any(is_private(part) for part in path.split("/")):
            return False
        if not self._in_ci:
            return True
        is_document = name.endswith(_YAML) or (name.endswith(".md") and name[:-3].isupper())
        return is_document and base_of(path, self._repository.named_base) is not None
