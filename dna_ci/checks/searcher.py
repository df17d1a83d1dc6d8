"""Searches for a pattern in a child process, which ends itself when its time is up."""

import atexit
import marshal
import subprocess
import sys
from contextlib import suppress
from threading import Lock

from dna_ci import limits

# The timer counts processor time, and its signal ends the process. Windows has only the clock.
_PROGRAM = """
import faulthandler, marshal, re, signal, sys
has_timer = hasattr(signal, "setitimer")
while sys.stdin.buffer.peek():
    pattern, flags, text, seconds, stalled = marshal.load(sys.stdin.buffer)
    faulthandler.dump_traceback_later(stalled if has_timer else seconds, exit=True)
    if has_timer:
        signal.setitimer(signal.ITIMER_PROF, seconds)
    match = re.search(pattern, text, flags)
    if has_timer:
        signal.setitimer(signal.ITIMER_PROF, 0)
    faulthandler.cancel_dump_traceback_later()
    marshal.dump(match and match.span(), sys.stdout.buffer)
    sys.stdout.buffer.flush()
"""
_turn = Lock()
_children: list["subprocess.Popen[bytes]"] = []  # At most one.


def search(pattern: str, flags: int, text: str, seconds: float) -> tuple[int, int] | None:
    """Raises TimeoutError."""
    with _turn:
        if not _children:
            command = [sys.executable, "-I", "-S", "-W", "ignore", "-c", _PROGRAM]
            pipe, nowhere = subprocess.PIPE, subprocess.DEVNULL
            _children.append(subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=nowhere))
        child = _children[0]
        assert child.stdin and child.stdout
        request = str(pattern), int(flags), str(text), seconds, limits.STALLED_SECONDS
        try:
            child.stdin.write(marshal.dumps(request))
            child.stdin.flush()
            span: tuple[int, int] | None = marshal.load(child.stdout)
        except BaseException as error:
            _end()
            raise TimeoutError if isinstance(error, EOFError | OSError) else error from None
        return span


@atexit.register
def _end() -> None:
    while _children:
        with suppress(OSError), _children.pop() as child:
            child.kill()
