"""Fixtures for a scope with a gated experiment. A folder's conftest.py imports them."""

import pytest

from tests.support.quality import quality


@pytest.fixture
def shop(folder):
    """The scope in a plain folder, which is quicker than a repository."""
    return quality(folder)


@pytest.fixture
def change(repo):
    """A branch off a `main` that has the scope."""
    quality(repo).commit()
    return repo.branch()
