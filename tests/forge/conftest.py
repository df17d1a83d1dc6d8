import pytest

from tests.support.shop import break_refunds


@pytest.fixture
def broken(repo):
    """`main` passes, and `feature`, which is checked out, has one regression."""
    repo.shop().commit("first")
    repo.branch()
    break_refunds(repo)
    return repo


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    """The seconds that the client would have waited."""
    waited = []
    monkeypatch.setattr("dna_ci.forge.github.client.sleep", waited.append)
    return waited
