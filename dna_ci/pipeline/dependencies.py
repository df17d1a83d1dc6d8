"""Fetches `github:` dependencies, without the cost of that code in runs that have none."""

import os
from collections.abc import Callable
from functools import cache

from dna_ci.files.tree import Tree
from dna_ci.sources.dna.layout import LAYOUT

Fetch = Callable[[str, str, str | None], Tree]


def fetcher() -> Fetch:
    """One for each run, so that the base and the head see the same commit of a dependency."""
    return cache(_fetch)


def _fetch(owner: str, repo: str, ref: str | None) -> Tree:
    from dna_ci.files.dependency import github_tree

    return github_tree(owner, repo, ref, os.environ, LAYOUT)
