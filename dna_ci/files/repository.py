"""The user's git repository, which is only ever read, and the files of its commits."""

import os
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property

from dna_ci.files.folder import Folder
from dna_ci.files.git import Git, decode
from dna_ci.files.listing import SUBMODULE
from dna_ci.files.objects import Objects
from dna_ci.files.remote import Remote, authenticated, find_remote
from dna_ci.files.scratch import Scratch
from dna_ci.files.tree import NO_LAYOUT, Layout, PathKind, Tree, join, leading
from dna_ci.model.digests import sha256


class Repository:
    """A clone. Opening one starts no process."""

    def __init__(self, root: str, env: Mapping[str, str], layout: Layout = NO_LAYOUT) -> None:
        self.root = root
        self.env = env
        self.layout = layout
        git_folder = os.path.join(root, ".git") if is_repository(root) else root
        self.git = Git(root, env, git_folder=git_folder)
        self.disk = Folder(root)
        self._trees: dict[str, Tree] = {}
        self._closers: list[Callable[[], object]] = []
        self._nested: dict[str, Repository] = {}
        self._untracked: dict[str, bool] = {}

    @cached_property
    def settings(self) -> list[tuple[str, str]]:
        return self.git.settings()

    @cached_property
    def remote(self) -> Remote | None:
        return find_remote(self.root, self.settings, self.env)

    @cached_property
    def objects(self) -> Objects:
        return Objects(self.scratch(self._common_folder))

    @cached_property
    def own_folder(self) -> str:
        """Git's folder for this checkout alone, which another worktree does not share."""
        return os.path.join(self.root, self.git.text("rev-parse", "--git-dir"))

    @cached_property
    def _common_folder(self) -> str:
        return os.path.join(self.root, self.git.text("rev-parse", "--git-common-dir"))

    def fetch_from(self, url: str) -> None:
        """Use another remote than the clone's own from now on."""
        self.remote = authenticated("", url, self.settings, self.env)
        vars(self).pop("objects", None)

    def scratch(self, lender: str | None = None) -> Git:
        """A new, empty bare repository whose `origin` is our remote. It lasts until `close`."""
        object_format = dict(self.settings).get("extensions.objectformat", "sha1")
        scratch = Scratch(self.remote, self.env, object_format, lender)
        self._closers.append(scratch.close)
        return scratch

    def commit(self, revision: str) -> str | None:
        """The commit that a name stands for in this clone."""
        return self.git.ask("rev-parse", "-q", "--verify", "--end-of-options", revision + "^0")

    def has_reached(self, sha: str) -> bool:
        """Whether a commit, or one that descends from it, is checked out."""
        return self.git.ask("merge-base", "--is-ancestor", sha, "HEAD") is not None

    @cached_property
    def branch(self) -> str | None:
        """The branch that is checked out."""
        ref = self.git.ask("symbolic-ref", "-q", "HEAD")
        return ref and ref.removeprefix("refs/heads/")

    def tree(self, sha: str) -> Tree:
        if sha not in self._trees:
            self._trees[sha] = Tree(
                CommitFiles(self.objects, sha, self.layout, self), self.from_lfs
            )
        return self._trees[sha]

    def from_lfs(self, path: str, pointer: bytes) -> bytes | None:
        """The content that a pointer stands for, from the working folder or Git LFS's store."""
        oid = decode(pointer).partition("\noid sha256:")[2][:64]
        store = Folder(self._common_folder), f"lfs/objects/{oid[:2]}/{oid[2:4]}/{oid}"
        for disk, place in ((self.disk, path), store):
            if disk.has_folder(place.rpartition("/")[0]) and disk.kind(place) == "file":
                data = disk.read(place)
                if sha256(data) == oid:
                    return data
        return None

    def nested(self, path: str) -> "Repository | None":
        """The submodule or other clone that is checked out at a path."""
        folder = os.path.join(self.root, path)
        if path not in self._nested and self.disk.has_folder(path) and is_repository(folder):
            self._nested[path] = Repository(folder, self.env, self.layout._replace(named_root=None))
            self._closers.append(self._nested[path].close)
        return self._nested.get(path)

    def has_untracked_folder(self, path: str) -> bool:
        """Whether the working folder has a folder of which git tracks nothing."""
        if path not in self._untracked:
            tracked = ("ls-files", "-z", "--", f":(literal){path}")
            self._untracked[path] = self.disk.has_folder(path) and not self.git.run(*tracked)
        return self._untracked[path]

    def close(self) -> None:
        for close in self._closers:
            close()


class CommitFiles:
    """A commit as `Files`. `checkout` supplies what it only points to: submodules and caches."""

    def __init__(
        self, objects: Objects, sha: str, layout: Layout, checkout: Repository | None = None
    ) -> None:
        self._objects = objects
        self._listing = objects.listing(sha)
        self._checkout = checkout
        self._layout = layout
        self._mounted: dict[str, Objects] = {}

    def entries(self, folder: str) -> Mapping[str, PathKind]:
        if disk := self._lender(folder):
            return disk.entries(folder)
        self._mount(folder)
        names = filter(None, (*self._listing.names(folder), self._layout.cache))
        return {name: kind for name in names if (kind := self.kind(join(folder, name)))}

    def kind(self, path: str) -> PathKind | None:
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

    def roots(self) -> list[str]:
        return self._listing.roots(self._layout)

    def loose_files(self, folder: str) -> list[str]:
        found = self._listing.loose_files(self._layout, folder)
        return [path for path in found if not self._listing.submodule_of(path)]

    def _lender(self, path: str) -> Folder | None:
        """The working folder, for a path in a cache that only it has."""
        cache = leading(path, self._layout.cache)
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
        for other in listing.likely_next(path, self._layout):
            if not self._mounted or listing.submodule_of(other) == owner:
                yield listing.object_id(other)


def is_repository(folder: str) -> bool:
    marker = os.path.join(folder, ".git")
    return os.path.isfile(os.path.join(marker, "HEAD")) or os.path.isfile(marker)
