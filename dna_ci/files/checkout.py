"""A commit's files in a temporary folder, for a command to run in."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from dna_ci.errors import Undecided
from dna_ci.files.listing import SUBMODULE
from dna_ci.files.repository import Repository
from dna_ci.files.tree import LFS_POINTER

_POINTER_BYTES = 1024  # Git LFS's own limit.


@contextmanager
def checked_out(repository: Repository, sha: str) -> Iterator[str]:
    """Gives the folder, and removes it afterwards. It has no `.git`."""
    with tempfile.TemporaryDirectory(prefix="dna-ci-base-", ignore_cleanup_errors=True) as made:
        folder = Path(os.path.realpath(made))
        _write(repository, sha, folder)
        yield str(folder)


def _write(repository: Repository, sha: str, folder: Path) -> None:
    """Fills in submodules and LFS files as far as the working folder has them filled in."""
    listing = repository.objects.check_out(sha, str(folder))
    for path in listing.records:
        place = folder / path
        if listing.mode(path) == SUBMODULE:
            if nested := repository.nested(path):
                _write(nested, listing.object_id(path), _without_links(place))
        elif listing.kind(path) == "file" and (pointer := _pointer_at(place)):
            if (content := repository.from_lfs(path, pointer)) is not None:
                _without_links(place).write_bytes(content)
            elif not _pointer_at(Path(repository.root, path)):
                # An app that lacks a file may fail as the change does, and so excuse it.
                hint = f"run `git lfs fetch origin {sha}` first"
                raise Undecided(f"the base's version of {path} is in Git LFS, and not here", hint)


def _pointer_at(place: Path) -> bytes | None:
    is_small = place.is_file() and place.stat().st_size <= _POINTER_BYTES
    return data if is_small and (data := place.read_bytes()).startswith(LFS_POINTER) else None


def _without_links(place: Path) -> Path:
    """A crafted commit can hold a link and a file under one name."""
    if os.path.realpath(place) != str(place):
        raise Undecided(f"the base cannot be checked out: a link leads to {place.name}")
    return place
