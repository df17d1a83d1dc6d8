"""Fixtures for a scope with a quality bar. A folder's conftest.py imports them."""

import pytest

from tests.support.ledger import add_bar


@pytest.fixture
def shop(repo, model):
    """The shop with a quality bar, committed on `main`."""
    add_bar(repo.shop()).commit()
    return repo
