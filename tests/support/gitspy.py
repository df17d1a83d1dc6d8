"""Watches what dna-ci does with git and to a `.git` folder."""

import os
import subprocess
from contextlib import contextmanager
from unittest import mock

import pytest

_VERSION = subprocess.check_output(["git", "version"], text=True).split()[2].split(".")
as_another_user = pytest.mark.skipif(
    not hasattr(os, "geteuid") or os.geteuid() != 0 or tuple(map(int, _VERSION[:2])) < (2, 38),
    reason="needs root, and a git that takes safe.directory from the environment",
)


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
