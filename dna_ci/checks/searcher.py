"""Searches for a pattern in a child process, which ends itself when its time is up."""

import marshal

from dna_ci import limits
from dna_ci.children import ChildProgram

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
_child = ChildProgram(_PROGRAM)


def search(pattern: str, flags: int, text: str, seconds: float) -> tuple[int, int] | None:
    """Raises TimeoutError."""
    request = str(pattern), int(flags), str(text), seconds, limits.STALLED_SECONDS
    span: tuple[int, int] | None = _child.ask(marshal.dumps(request), marshal.load)
    return span
