"""The files of one commit or folder, behind one interface.

Paths use `/` and are relative to the repository root, which is `""`. Links are followed here and
never by the operating system, so nothing outside a tree's own listing can be reached.
"""

from collections.abc import Callable, Mapping
from typing import Literal, NamedTuple, Protocol

from dna_ci import limits
from dna_ci.errors import Invalid

# "absent" is listed by git but not there to read: a submodule that was not checked out,
# and every path below it.
PathKind = Literal["file", "folder", "link", "absent"]
FOLDERS = ("folder", "absent")
_Found = tuple[str, PathKind | None]  # A resolved path, and what lies there.

LFS_POINTER = b"version https://git-lfs.github.com/spec/v1\n"
_GET_LFS = "give actions/checkout `lfs: true`, or run `git lfs pull`"
_GET_SUBMODULE = (
    "give actions/checkout `submodules: true` (`submodules: recursive` for nested ones), "
    "or run `git submodule update --init --recursive`"
)


class Unreadable(Invalid):
    """A path that gives no bytes. `code` is the diagnostic code for it."""

    def __init__(self, code: str, message: str, hint: str) -> None:
        super().__init__(message, hint)
        self.code = code


class Layout(NamedTuple):
    """Where a source keeps its files. A "root" is a folder that holds its documents."""

    folder: str = ""  # The name by which a root is found.
    cache: str = ""  # The name of folders that are read from disk, even if git ignores them.
    stored_runs: tuple[str, ...] = ()  # The names of folders whose YAML is read likewise.
    # Whether a file in a root is a document, by its name. In CI no other untracked file is read.
    is_document: Callable[[str], bool] = lambda name: False
    root_from_env: Callable[[Mapping[str, str]], str | None] = lambda env: None
    named_by: str = "--path"  # The ways to name a root, for hints.
    loose: tuple[str, ...] = ()  # The names of files that need no root, alone or after `NAME.`
    named_root: str | None = None  # The one that the user named. `Workspace` fills it in.

    def is_loose(self, path: str) -> bool:
        """A workflow may well have the same name."""
        fits = any(f"/{path}".endswith((f"/{name}", f".{name}")) for name in self.loose)
        return fits and not any(leading(path, each) for each in (".github", ".gitea", ".forgejo"))

    def root_of(self, path: str) -> str | None:
        """The root that holds a path: the named one, or one that is found by its name."""
        named = self.named_root
        return named if named is not None and within(path, named) else leading(path, self.folder)


NO_LAYOUT = Layout()


class Files(Protocol):
    """Raw access. `Tree` passes only paths that exist and whose folders hold no link."""

    def entries(self, folder: str) -> Mapping[str, PathKind]:
        """What lies directly in a folder."""

    def kind(self, path: str) -> PathKind | None:
        """What lies at a path whose folder exists, without listing that folder if it is costly."""

    def read(self, path: str) -> bytes:
        """A file's bytes, a link's target or an absent submodule's commit.

        More than `limits.FILE_BYTES` may be cut off.
        """

    def roots(self) -> list[str]:
        """Every folder with the name that the layout gives to roots, sorted."""

    def loose_files(self, folder: str) -> list[str]:
        """Every path at or below `folder` that the layout calls loose, sorted."""


class Tree:
    """Safe access to `Files`. `from_lfs` turns a path and its Git LFS pointer into the content."""

    def __init__(
        self, files: Files, from_lfs: Callable[[str, bytes], bytes | None] = lambda *_: None
    ) -> None:
        self.unread: dict[str, Unreadable] = {}  # The needed submodules and LFS files not at hand.
        self._files = files
        self._from_lfs = from_lfs
        self._listings: dict[str, Mapping[str, PathKind]] = {}
        self._found: dict[str, _Found] = {"": ("", "folder")}
        self._contents: dict[str, bytes] = {}

    def over(self, layer: "Callable[[Files], Files]") -> "Tree":
        """The same files, seen through another layer."""
        return Tree(layer(self._files), self._from_lfs)

    def roots(self) -> list[str]:
        return self._files.roots()

    def loose_files(self, folder: str) -> list[str]:
        return self._files.loose_files(folder)

    def resolve(self, path: str) -> str:
        """The path with links, `.` and `..` resolved, whether or not it exists."""
        return self._find(path)[0]

    def kind(self, path: str) -> PathKind | None:
        """What a path leads to; None when that is nothing, or is outside the repository."""
        try:
            return self._find(path)[1]
        except Unreadable:
            return None

    def entries(self, folder: str) -> Mapping[str, PathKind]:
        """What lies directly in a folder, sorted by name; empty for anything but a folder."""
        return self._listing(self.resolve(folder)) if self.kind(folder) == "folder" else {}

    def read(self, path: str, *, needed: bool = True) -> bytes:
        """A file's bytes. If it is `needed` and the checkout left it out, it joins `unread`."""
        real, kind = self._find(path)
        if kind == "absent":
            while self.kind(parent := real.rpartition("/")[0]) == "absent":
                real = parent
            message = f"the submodule {real} is not checked out"
            raise self._left_out(real, Unreadable("unread-file", message, _GET_SUBMODULE), needed)
        if kind != "file":
            hint = "correct the path or the link, and make sure that git tracks the file"
            raise Unreadable("missing-file", f"{path} is not a file in the repository", hint)
        if real not in self._contents:
            data: bytes | None = self._files.read(real)
            if data and data.startswith(LFS_POINTER):
                data = self._from_lfs(real, data)
            if data is None:
                message = f"{path} is a Git LFS pointer, not the file's content"
                raise self._left_out(real, Unreadable("lfs-pointer", message, _GET_LFS), needed)
            self._contents[real] = _checked(path, data)
        return self._contents[real]

    def stored(self, path: str) -> bytes | None:
        """What git keeps for a file or an absent submodule, to tell whether it changed."""
        kind = self.kind(path)
        if kind == "absent" and self.kind(self.resolve(path).rpartition("/")[0]) == "absent":
            return None
        return self._files.read(self.resolve(path)) if kind in ("file", "absent") else None

    def _left_out(self, real: str, error: Unreadable, needed: bool) -> Unreadable:
        if needed:
            self.unread.setdefault(real, error)
        return error

    def _listing(self, real: str) -> Mapping[str, PathKind]:
        if real not in self._listings:
            listing = self._listings[real] = dict(sorted(self._files.entries(real).items()))
            # These paths are about to be read, and asking for each again is slow.
            prefix = f"{real}/" if real else ""
            plain = ((prefix + name, kind) for name, kind in listing.items() if kind != "link")
            self._found.update({place[0]: place for place in plain})
        return self._listings[real]

    def _find(self, path: str, hops: int = 0) -> _Found:
        if path not in self._found:
            if path.startswith("/"):
                raise _outside(path)
            folder, _, name = path.rpartition("/")
            if folder in self._found:
                self._found[path] = self._step(self._found[folder], name, hops)
            else:
                self._found[folder] = self._walk(folder, hops)
                return self._find(path, hops)
        return self._found[path]

    def _walk(self, path: str, hops: int) -> _Found:
        place = self._found[""]
        for name in path.split("/"):
            place = self._step(place, name, hops)
        return place

    def _step(self, place: _Found, name: str, hops: int) -> _Found:
        folder, folder_kind = place
        if name in ("", "."):
            return place
        if name == "..":
            if not folder:
                raise _outside(name)
            return self._find(folder.rpartition("/")[0], hops)
        path = join(folder, name)
        if folder_kind == "absent":
            return path, "absent"
        kind = self._files.kind(path) if folder_kind == "folder" else None
        return self._follow(folder, path, hops) if kind == "link" else (path, kind)

    def _follow(self, folder: str, link: str, hops: int) -> _Found:
        if hops >= limits.LINK_HOPS:
            hint = "point the link at a file or folder"
            raise Unreadable("missing-file", f"the link {link} leads in a circle", hint)
        target = self._files.read(link).decode(errors="replace")
        if target.startswith("/"):
            raise _outside(link)
        return self._find(join(folder, target), hops + 1)


def join(*parts: str) -> str:
    return "/".join(filter(None, parts))


def leading(path: str, name: str) -> str | None:
    """The path up to and including its first part that is `name`."""
    before, found, _ = f"/{path}/".partition(f"/{name}/")
    return join(before[1:], name) if name and found else None


def within(path: str, folder: str) -> bool:
    return not folder or path == folder or path.startswith(folder + "/")


def _outside(path: str) -> Unreadable:
    hint = "use a relative path or link to a file inside the repository"
    return Unreadable("outside-repository", f"{path} leads outside the repository", hint)


def _checked(path: str, data: bytes) -> bytes:
    if len(data) > limits.FILE_BYTES:
        message = f"{path} is larger than {limits.FILE_BYTES // 2**20} MiB"
        raise Unreadable("too-large", message, "split the file, or move it out of the scope")
    return data
