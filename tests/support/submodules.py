"""Submodules and Git LFS pointers, and a checkout that leaves them out."""

import hashlib
import shutil

from tests.support.project import Project

FILES = ("-c", "protocol.file.allow=always")


def split_off(repo, folder):
    """Commits the folder as a submodule, and returns the checkout of that."""
    origin = Project(repo.path.parent / "origin")
    shutil.copytree(repo.path / folder, origin.path, dirs_exist_ok=True)
    shutil.rmtree(repo.path / folder)
    origin.init().commit()
    repo.git(*FILES, "submodule", "add", "-q", origin.path.as_uri(), folder)
    repo.commit()
    return Project(repo.path / folder)


def plain_checkout(repo, *options):
    """The current branch with no submodules and no local `main`, as a CI job has it."""
    clone = Project(repo.path.parent / "checkout")
    clone.git("clone", "-q", *options, repo.path.as_uri(), ".")
    clone.git("remote", "set-head", "origin", "-d" if options else "main")
    repo.git("checkout", "-q", "main")
    return clone


def pointer(text):
    oid = hashlib.sha256(text.encode()).hexdigest()
    return f"version https://git-lfs.github.com/spec/v1\noid sha256:{oid}\nsize {len(text)}\n"
