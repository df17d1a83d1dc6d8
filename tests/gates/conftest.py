import pytest

from tests.support.model import Model
from tests.support.quality import parrot, quality


@pytest.fixture
def model(monkeypatch):
    with Model(parrot) as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        yield server


@pytest.fixture
def shop(folder):
    """The scope in a plain folder, which is quicker than a repository."""
    return quality(folder)


@pytest.fixture
def change(repo):
    """A branch off a `main` that has the scope."""
    quality(repo).commit()
    return repo.branch()
