"""Fixtures for cases that call a scripted model. A folder's conftest.py imports them."""

import pytest

from tests.support.model import Model


@pytest.fixture
def model():
    with Model() as running:
        yield running


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr("dna_ci.run.transport.FIRST_WAIT_SECONDS", 0.001)


@pytest.fixture
def check_live(repo, model):
    """`check --json` against the scripted model."""

    def run(*args, **env):
        return repo.run("check", "--json", *args, env={**model.env, **env})

    return run


@pytest.fixture
def alone(check_live):
    """`check` with no baseline, so each case is sampled once and any failure blocks."""
    return lambda *args, **env: check_live("--baseline", "none", *args, **env)


@pytest.fixture
def run(repo, model):
    """Any command against the scripted model, whose calls then count from none."""

    def run(*args, job=repo):
        model.calls.clear()
        return job.run(*args, env=model.env)

    return run
