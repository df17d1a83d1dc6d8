"""A Python program in a child process, for work that nothing else could stop in time."""

import atexit
import subprocess
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from threading import Lock
from typing import IO, Any


class ChildProgram:
    """Answers one request at a time. The program must end itself when its time is up."""

    def __init__(self, program: str, arguments: Callable[[], Sequence[str]] = tuple) -> None:
        self._command = [sys.executable, "-I", "-S", "-W", "ignore", "-c", program]
        self._arguments, self._turn = arguments, Lock()
        self._process: subprocess.Popen[bytes] | None = None
        atexit.register(self.end)

    def ask(self, request: bytes, read: Callable[[IO[bytes]], Any]) -> Any:
        """Starts the program if need be. Raises TimeoutError when it has ended itself."""
        with self._turn:
            child = self._process = self._process or self._start()
            assert child.stdin and child.stdout
            try:
                child.stdin.write(request)
                child.stdin.flush()
                return read(child.stdout)
            except BaseException as error:
                self.end()
                has_ended = isinstance(error, EOFError | ValueError | OSError)
                raise TimeoutError if has_ended else error from None

    def end(self) -> None:
        child, self._process = self._process, None
        if child:
            with suppress(OSError), child:
                child.kill()

    def _start(self) -> "subprocess.Popen[bytes]":
        command, pipe = [*self._command, *self._arguments()], subprocess.PIPE
        return subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL)
