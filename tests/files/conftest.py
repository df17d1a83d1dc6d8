import os

import pytest

from dna_ci.files.workspace import open_workspace
from dna_ci.sources.dna.layout import LAYOUT


@pytest.fixture
def workspace():
    """Opens a project's workspace as a command would."""
    opened = []

    def open_one(project, path=None, cwd=".", env=None, **options):
        env = {**os.environ, **(env or {})}
        opened.append(open_workspace(str(project.path / cwd), path, env, LAYOUT, **options))
        return opened[-1]

    yield open_one
    for each in opened:
        each.close()
