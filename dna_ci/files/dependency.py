"""A `github:` dependency, fetched without credentials because a document chose it."""

import os
import re

from dna_ci.errors import Undecided
from dna_ci.files.commit import CommitFiles
from dna_ci.files.git import Git, is_ref_name
from dna_ci.files.objects import Objects
from dna_ci.files.remote import anonymous
from dna_ci.files.scratch import Scratch
from dna_ci.files.tree import Tree

_NAME = re.compile(r"(?!\.+$)[A-Za-z0-9_.-]{1,100}")
_HINT = (
    "correct the source, or commit .dna-cache with a copy; "
    "the fetch is anonymous, so a private repository needs the copy"
)


def github_tree(owner: str, repo: str, ref: str | None) -> Tree:
    """The files at a branch, tag or commit, or at the default branch when there is no `ref`."""
    source = f"github:{owner}/{repo}" + (f"@{ref}" if ref else "")
    if not (_NAME.fullmatch(owner) and _NAME.fullmatch(repo) and is_ref_name(ref or "HEAD")):
        raise Undecided(f"{source!r} does not name a repository and a ref", _HINT)
    url = f"https://github.com/{owner}/{repo.removesuffix('.git')}.git"
    # Outside any repository, git lists only the user's and the system's settings.
    settings = Git(os.path.abspath(os.sep), os.environ).settings()
    # With no home folder, there is no .netrc to take a password from.
    objects = Objects(Scratch(anonymous(url, settings), {**os.environ, "HOME": os.devnull}))
    try:
        if sha := objects.lookup(ref or "HEAD"):
            return Tree(CommitFiles(objects, sha))
        reason = "there is no such branch or tag"
    except Undecided as error:
        reason = error.message
    raise Undecided(f"the dependency {source} cannot be had: {reason}", _HINT)
