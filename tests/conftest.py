import os

import pytest

from tests.support.browser import browser, open_page  # noqa: F401
from tests.support.github import FakeGitHub
from tests.support.model import Model
from tests.support.project import Project

OUTSIDE = ("GITHUB_", "INPUT_", "DNA_", "OPENAI_", "AZURE_", "ANTHROPIC_", "RUNNER_", "GIT_")


@pytest.fixture(autouse=True)
def clean_environment(monkeypatch, tmp_path_factory):
    """Keep the developer's or the CI runner's own settings and keys out of every test."""
    for name in list(os.environ):
        if name.startswith(OUTSIDE) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    for name in ("CI", "NO_COLOR", "FORCE_COLOR"):
        monkeypatch.delenv(name, raising=False)
    home = tmp_path_factory.mktemp("home")
    (home / ".gitconfig").write_text("[user]\nname = dev\nemail = dev@example.invalid\n")
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("XDG_CACHE_HOME", str(home / "cache"))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")


@pytest.fixture
def folder(tmp_path):
    """An empty folder that is not a git repository."""
    return Project(tmp_path / "folder")


@pytest.fixture
def repo(tmp_path):
    """An empty git repository on `main`."""
    return Project(tmp_path / "repo").init()


@pytest.fixture
def hub(tmp_path):
    """A loopback GitHub: its REST API, and git over HTTP."""
    with FakeGitHub(tmp_path / "github") as server:
        yield server


@pytest.fixture
def model(monkeypatch):
    """A loopback model, named in the environment, that repeats its system prompt."""
    with Model(lambda call: call.system) as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        yield server
