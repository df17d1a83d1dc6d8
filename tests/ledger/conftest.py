import pytest

from tests.support.ledger import add_bar
from tests.support.model import Model


@pytest.fixture
def model(monkeypatch):
    """It repeats its system prompt."""
    with Model(lambda call: call.system) as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        yield server


@pytest.fixture
def shop(repo, model):
    """The shop with a quality bar, committed on `main`."""
    add_bar(repo.shop()).commit()
    return repo
