"""The turn that a command takes to edit the user's files."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeVar

from dna_ci.commands.context import Context
from dna_ci.files.edits import lock

_Context = TypeVar("_Context", bound=Context)


@contextmanager
def turn(context: _Context) -> Iterator[_Context]:
    """Holds the checkout's lock, and gives a context that has read nothing from before it."""
    with lock(context.workspace.root), type(context)(context.settings, context.host) as fresh:
        yield fresh
