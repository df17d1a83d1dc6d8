"""A `github:` dependency, fetched without credentials because a document chose it."""

import os
import re
from collections.abc import Mapping

from dna_ci.errors import Undecided
from dna_ci.files.git import Git, is_ref_name
from dna_ci.files.objects import Objects
from dna_ci.files.remote import anonymous
from dna_ci.files.repository import CommitFiles
from dna_ci.files.scratch import Scratch
from dna_ci.files.tree import Layout, Tree

_NAME = re.compile(r"(?!\.+$)[A-Za-z0-9_.-]{1,100}")


def github_tree(
    owner: str, repo: str, ref: str | None, env: Mapping[str, str], layout: Layout
) -> Tree:
    """The files at a branch, tag or commit, or at the default branch when there is no `ref`."""
    source = f"github:{owner}/{repo}" + (f"@{ref}" if ref else "")
    hint = (
        f"correct the source, or commit {layout.cache} with a copy; "
        "the fetch is anonymous, so a private repository needs the copy"
    )
    if not (_NAME.fullmatch(owner) and _NAME.fullmatch(repo) and is_ref_name(ref or "HEAD")):
        raise Undecided(f"{source!r} does not name a repository and a ref", hint)
    url = f"https://github.com/{owner}/{repo.removesuffix('.git')}.git"
    # Outside any repository, git lists only the user's and the system's settings.
    settings = Git(os.path.abspath(os.sep), env).settings()
    # With no home folder, there is no .netrc to take a password from.
    objects = Objects(Scratch(anonymous(url, settings), {**env, "HOME": os.devnull}))
    try:
        if sha := objects.lookup(ref or "HEAD"):
            return Tree(CommitFiles(objects, sha, layout))
        reason = "there is no such branch or tag"
    except Undecided as error:
        reason = error.message
    raise Undecided(f"the dependency {source} cannot be had: {reason}", hint)
