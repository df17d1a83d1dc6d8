"""Makes the commands that edit the datasets of one checkout wait their turn."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import sha256
from tempfile import gettempdir

from filelock import FileLock

from dna_ci.files.writes import cannot_write
from dna_ci.pipeline.context import Context


@contextmanager
def turn(context: Context) -> Iterator[Context]:
    """Holds the checkout's lock, and gives a context that has read nothing from before it."""
    checkout = sha256(os.fsencode(context.workspace.root)).hexdigest()[:16]
    # Outside the checkout, where git cannot pick it up, and open to all who share the checkout.
    lock = FileLock(os.path.join(gettempdir(), f"dna-ci-{checkout}.lock"), mode=0o666)
    try:
        held = lock.acquire()
    except OSError as error:
        raise cannot_write(lock.lock_file, error) from None
    with held, Context(context.settings, context.env, context.redactor) as fresh:
        yield fresh
