"""A Python target runs in our process, and must not spoil its output or hold up its exit."""

import atexit
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from threading import Timer

_SECONDS_FOR_THREADS = 0.5


@contextmanager
def printing_to_stderr() -> Iterator[None]:
    """Keeps the JSON on stdout clean. Child processes and C libraries write to the descriptor."""
    sys.stdout.flush()
    stdout = os.dup(1)
    try:
        os.dup2(2, 1)
        with redirect_stdout(sys.stderr):
            yield
    finally:
        os.dup2(stdout, 1)
        os.close(stdout)


def limit_wait_at_exit(code: int) -> None:
    """Python waits for every thread that a target started, even one that will never end."""
    sys.stdout.flush()
    timer = Timer(_SECONDS_FOR_THREADS, os._exit, [code])
    timer.daemon = True
    timer.start()
    # Exit handlers run once the threads have ended, and may take their time.
    atexit.register(timer.cancel)
