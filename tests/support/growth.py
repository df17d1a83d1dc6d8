"""Tells work that grows with its input from work that grows with the square of it."""

import time


def grows_linearly(work, size):
    """Eight times the size may take sixteen times the processor time; a square would take 64.

    A garbage collection or a busy machine can spoil one measurement, but not ten in a row.
    """

    def seconds(size):
        started = time.process_time()
        work(size)
        return time.process_time() - started

    work(100)  # The first run pays for the imports.
    return any(seconds(8 * size) < 16 * seconds(size) for _ in range(10))
