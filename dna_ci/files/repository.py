"""The user's git repository, which is only ever read."""

import os
from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING

from dna_ci.files.folder import Folder
from dna_ci.files.git import Git, decode
from dna_ci.files.tree import Tree

if TYPE_CHECKING:
    from dna_ci.files.objects import Objects
    from dna_ci.files.remote import Remote
    from dna_ci.files.scratch import Scratch


class Repository:
    """Opening one starts no process. `named_base` only tells which files to read in bulk."""

    def __init__(self, root: str, env: Mapping[str, str], named_base: str | None = None) -> None:
        self.root = root
        self.env = env
        self.named_base = named_base
        self.git = Git(root, env, git_folder=os.path.join(root, ".git") if is_root(root) else root)
        self.disk = Folder(root)
        self._trees: dict[str, Tree] = {}
        self._scratches: list[Scratch] = []
        self._nested: dict[str, Repository] = {}
        self._untracked: dict[str, bool] = {}

    @cached_property
    def settings(self) -> list[tuple[str, str]]:
        return self.git.settings()

    @cached_property
    def remote(self) -> "Remote | None":
        from dna_ci.files.remote import find_remote

        return find_remote(self.root, self.settings, self.env)

    @cached_property
    def objects(self) -> "Objects":
        from dna_ci.files.objects import Objects

        scratch = self.scratch()
        scratch.borrow(self._common_folder)
        return Objects(scratch)

    @cached_property
    def _common_folder(self) -> str:
        return os.path.join(self.root, self.git.text("rev-parse", "--git-common-dir"))

    def fetch_from(self, url: str) -> None:
        """Use another remote than the clone's own from now on."""
        from dna_ci.files.remote import authenticated

        self.remote = authenticated("", url, self.settings, self.env)
        vars(self).pop("objects", None)

    def scratch(self) -> "Scratch":
        """A new, empty bare repository whose `origin` is our remote. It lasts until `close`."""
        from dna_ci.files.scratch import Scratch

        object_format = dict(self.settings).get("extensions.objectformat", "sha1")
        self._scratches.append(Scratch(self.remote, self.env, object_format))
        return self._scratches[-1]

    def commit(self, revision: str) -> str | None:
        """The commit that a name stands for in this clone."""
        return self.git.ask("rev-parse", "-q", "--verify", "--end-of-options", revision + "^0")

    def has_reached(self, sha: str) -> bool:
        """Whether a commit, or one that descends from it, is checked out."""
        return self.git.ask("merge-base", "--is-ancestor", sha, "HEAD") is not None

    def branch(self) -> str | None:
        """The branch that is checked out."""
        ref = self.git.ask("symbolic-ref", "-q", "HEAD")
        return ref and ref.removeprefix("refs/heads/")

    def tree(self, sha: str) -> Tree:
        from dna_ci.files.commit import CommitFiles

        if sha not in self._trees:
            self._trees[sha] = Tree(CommitFiles(self.objects, sha, self), self._from_lfs)
        return self._trees[sha]

    def _from_lfs(self, path: str, pointer: bytes) -> bytes | None:
        """The content that a pointer stands for, from the working folder or Git LFS's store."""
        from hashlib import sha256

        oid = decode(pointer).partition("\noid sha256:")[2][:64]
        store = Folder(self._common_folder), f"lfs/objects/{oid[:2]}/{oid[2:4]}/{oid}"
        for disk, place in ((self.disk, path), store):
            if disk.has_folder(place.rpartition("/")[0]) and disk.kind(place) == "file":
                data = disk.read(place)
                if sha256(data).hexdigest() == oid:
                    return data
        return None

    def nested(self, path: str) -> "Repository | None":
        """The submodule or other clone that is checked out at a path."""
        folder = os.path.join(self.root, path)
        if path not in self._nested and self.disk.has_folder(path) and is_root(folder):
            self._nested[path] = Repository(folder, self.env)
        return self._nested.get(path)

    def has_untracked_folder(self, path: str) -> bool:
        """Whether the working folder has a folder of which git tracks nothing."""
        if path not in self._untracked:
            tracked = ("ls-files", "-z", "--", f":(literal){path}")
            self._untracked[path] = self.disk.has_folder(path) and not self.git.run(*tracked)
        return self._untracked[path]

    def close(self) -> None:
        for scratch in self._scratches:
            scratch.close()
        for nested in self._nested.values():
            nested.close()


def is_root(folder: str) -> bool:
    marker = os.path.join(folder, ".git")
    return os.path.isfile(os.path.join(marker, "HEAD")) or os.path.isfile(marker)
