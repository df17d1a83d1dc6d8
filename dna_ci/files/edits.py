"""The one way to change a user's files, which never overwrites what somebody has not seen."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from tempfile import gettempdir

from filelock import FileLock

from dna_ci.errors import Invalid, Undecided
from dna_ci.files.tree import Tree
from dna_ci.files.workspace import Workspace
from dna_ci.files.writes import cannot_write, write_text
from dna_ci.model.digests import digest, sha256


class Changed(Undecided):
    """A file is no longer what a person or a command saw, so nothing was written."""

    def __init__(self, path: str) -> None:
        message = f"{path} changed meanwhile, so nothing was written"
        super().__init__(message, "look at what it holds now, and make the change again")
        self.path = path


def stamp(tree: Tree, *paths: str | None) -> str:
    """Stands for some files as they are now. A form carries it, to say what the person saw."""
    there = (tree.resolve(path) for path in paths if path and tree.kind(path) == "file")
    return ".".join(sha256(path.encode() + b"\0" + tree.read(path))[:20] for path in there)


def require_seen(tree: Tree, seen: str | None, *paths: str | None) -> None:
    """Raises Changed for a file that is not in the stamp `seen`. None asks for no such check."""
    for path in filter(None, paths if seen is not None else ()):
        if (now := stamp(tree, path)) and now not in (seen or "").split("."):
            raise Changed(path)


def save(
    workspace: Workspace, texts: Mapping[str, str | None], seen: str | None = None
) -> list[str]:
    """Writes files by their paths from the root, or deletes those with None. Gives the paths.

    No file is touched unless each is as the workspace read it, and as `seen` stamped it.
    """
    tree = workspace.tree
    require_seen(tree, seen, *texts)
    read = {tree.resolve(p): tree.read(p) if tree.kind(p) == "file" else None for p in texts}
    for path, data in read.items():
        if (found := _on_disk(os.path.join(workspace.root, path))) is not None and data is None:
            raise Invalid(
                f"{path} is there already, so it was left as it is", "see whether git ignores it"
            )
        if found != data:
            raise Changed(path)
    new = {tree.resolve(path): text for path, text in texts.items()}
    changed = [p for p, text in new.items() if read[p] != (text if text is None else text.encode())]
    for path in changed:
        _put(os.path.join(workspace.root, path), new[path])
    return changed


@contextmanager
def lock(root: str) -> Iterator[None]:
    """Makes the commands that edit one checkout wait for each other."""
    # Outside the checkout, where git cannot pick it up, and open to all who share the checkout.
    file = FileLock(os.path.join(gettempdir(), f"dna-ci-{digest(root):.16}.lock"), mode=0o666)
    try:
        held = file.acquire()
    except OSError as error:
        raise cannot_write(file.lock_file, error) from None
    with held:
        yield


def _on_disk(path: str) -> bytes | None:
    try:
        with open(path, "rb") as file:
            return file.read()
    except FileNotFoundError:
        return None
    except OSError as error:
        raise cannot_write(path, error) from error


def _put(path: str, text: str | None) -> None:
    if text is not None:
        write_text(path, text)
        return
    try:
        os.remove(path)
    except OSError as error:
        raise cannot_write(path, error) from error
