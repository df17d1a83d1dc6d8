"""Watches what dna-ci does with git and to a `.git` folder."""

import subprocess
from contextlib import contextmanager
from unittest import mock


@contextmanager
def git_calls():
    """The arguments of each git process that is started meanwhile."""
    calls = []

    class Spy(subprocess.Popen):
        def __init__(self, command, **options):
            calls.append(command[3:])  # After `git -C FOLDER`.
            super().__init__(command, **options)

    with mock.patch("subprocess.Popen", Spy):
        yield calls


def git_folder(project):
    """Every file and folder in `.git`, with its bytes."""
    paths = (project.path / ".git").rglob("*")
    return {path: path.is_file() and path.read_bytes() for path in paths}
