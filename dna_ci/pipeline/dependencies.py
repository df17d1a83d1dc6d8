"""Fetches `github:` dependencies, without the cost of that code in runs that have none."""

from dna_ci.tree import Tree


def fetch_dependency(owner: str, repo: str, ref: str | None) -> Tree:
    from dna_ci.read.dependency import github_tree

    return github_tree(owner, repo, ref)
