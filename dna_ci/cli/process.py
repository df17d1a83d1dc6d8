"""Runs the command line, or the action's stand-in for it, as a whole process."""

import atexit
import gc
import os
import sys
import threading
from typing import NoReturn

from dna_ci.tables import load

_SECONDS_FOR_THREADS = 0.5


def start(module: str = "main") -> NoReturn:
    """Runs the `main` of a module of `cli`, and exits with its code."""
    # Importing and running build many small objects and few cycles, so collections only cost time.
    gc.set_threshold(1_000_000, 10, 10)
    code = load(__package__, f"{module}.main")()
    sys.stdout.flush()
    gc.freeze()  # Nor need the last one look at them all.
    # Python waits for every thread that a target started, even one that will never end.
    others = (each for each in threading.enumerate() if each is not threading.main_thread())
    if any(not each.daemon for each in others):
        timer = threading.Timer(_SECONDS_FOR_THREADS, os._exit, [code])
        timer.daemon = True
        timer.start()
        atexit.register(timer.cancel)  # Exit handlers run after the threads, and may take long.
    sys.exit(code)
