"""Which files differ between a commit and the working folder, and which of them a glob names."""

import os
import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from itertools import accumulate

from dna_ci.files.git import decode
from dna_ci.files.listing import LINK, SUBMODULE
from dna_ci.files.repository import Repository

_STATUS = (
    *("status", "--porcelain", "-z", "--no-renames"),
    *("--untracked-files=all", "--ignore-submodules=none"),
)


class FileChanges:
    """A renamed file counts under both names, and a new one unless git ignores it."""

    def __init__(self, repository: Repository, base: str, head: str) -> None:
        then, now = (repository.objects.listing(sha).records for sha in (base, head))
        self._changed = {path for path, _ in then.items() ^ now.items()}.union(edited(repository))
        links = [path for path in now if now[path].startswith(LINK)]
        self._changed |= _leading_to(self._changed, links, repository.root)
        self._all = self._changed.union(now)
        self._submodules = {
            path for side in (then, now) for path in side if side[path].startswith(SUBMODULE)
        }

    def has(self, glob: str) -> bool:
        """Whether either side has such a file."""
        return self._any(glob, self._all)

    def touch(self, glob: str) -> bool:
        return self._any(glob, self._changed)

    def _any(self, glob: str, paths: set[str]) -> bool:
        spelled = re.sub(r"(?<![^/])\*\*(?=[^/])", "**/*", glob)  # As in a workflow's `**.py`.
        steps = [step for step in spelled.split("/") if step not in ("", ".")]
        return any(_fits(steps, path.split("/"), path in self._submodules) for path in paths)


def edited(repository: Repository) -> list[str]:
    """The files of the working folder that are not as the last commit has them."""
    lines = decode(repository.git.run(*_STATUS)).split("\0")[:-1]
    # Running a Python app leaves these behind.
    return [line[3:] for line in lines if not re.match(r"\?\? (?:.*/)?__pycache__/", line)]


def _leading_to(paths: set[str], links: Sequence[str], root: str) -> set[str]:
    """Each of some files under the name that a link gives it, since an app reads through links."""
    ends: dict[str, list[str]] = {}
    for link in links:
        ends.setdefault(os.path.realpath(os.path.join(root, link)), []).append(link)
    return {
        link + path.removeprefix(start)
        for path in (paths if ends else ())
        for start in accumulate(path.split("/"), "{}/{}".format)
        for link in ends.get(os.path.normpath(os.path.join(root, start)), ())
    }


def differing(repository: Repository, commit: str) -> list[str]:
    """The tracked files of the working folder that are not as a commit has them."""
    asked = ("diff", "--name-only", "--no-renames", "-z", "--end-of-options", commit, "--")
    return decode(repository.git.run(*asked)).split("\0")[:-1]


def _fits(steps: Sequence[str], names: Sequence[str], is_submodule: bool) -> bool:
    """A glob that names a folder covers all in it, and a submodule may hold anything."""
    if not (steps and names):
        return not steps or is_submodule
    if steps[0] == "**":
        return _fits(steps[1:], names, is_submodule) or _fits(steps, names[1:], is_submodule)
    # A folder such as `[id]` is named by its own spelling too.
    is_named = names[0] == steps[0] or fnmatchcase(names[0], steps[0])
    return is_named and _fits(steps[1:], names[1:], is_submodule)
