"""A bar on a terminal, and a line now and then in a log."""

from time import monotonic
from typing import TextIO

_WIDTH = 24
_BAR_SECONDS = 0.2
_LINE_SECONDS = 10.0


class Progress:
    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._terminal = stream.isatty()
        self._shown_at = monotonic()
        self._drawn = 0

    def show(self, done: int, total: int, calls: int) -> None:
        if done == total:
            self.clear()
            return
        pause = _BAR_SECONDS if self._terminal else _LINE_SECONDS
        if monotonic() - self._shown_at < pause:
            return
        self._shown_at = monotonic()
        counts = f"{done}/{total} samples, {calls} calls"
        if self._terminal:
            bar = f"[{'#' * (_WIDTH * done // total):<{_WIDTH}}] {counts}".ljust(self._drawn)
            self._drawn = len(bar)
            self._write(f"\r{bar}")
        else:
            self._write(f"live evals: {counts}\n")

    def clear(self) -> None:
        if self._drawn:
            self._write(f"\r{' ' * self._drawn}\r")
            self._drawn = 0

    def _write(self, text: str) -> None:
        self._stream.write(text)
        self._stream.flush()
