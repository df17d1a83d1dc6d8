"""A shell command as a target: JSON on its stdin, the reply on its stdout."""

import os
import re
import signal
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from typing import IO

from dna_ci import limits
from dna_ci.errors import Undecided
from dna_ci.redaction import Redactor
from dna_ci.run.responses import too_large
from dna_ci.run.workers import within

# The command runs the change's own code, which has no business writing to the repository.
_FORGE_TOKENS = ("GITHUB_TOKEN", "GH_TOKEN", "INPUT_GITHUB_TOKEN")
_RUNNER_TOKENS = ("ACTIONS_RUNTIME_TOKEN", "ACTIONS_ID_TOKEN_REQUEST_TOKEN")
# A line that names an exception. The frames and the code of a stack trace are indented.
_EXCEPTION = re.compile(r"(?m)^(?:Uncaught )?(?:[\w.$]*(?:Error|Exception)|panic)\b.*")
_TAIL_CHARS, _SHORT_TAIL = 300, 120


class Command:
    def __init__(
        self,
        line: str,
        env: Mapping[str, str],
        timeout: float,
        redact: Redactor,
        folder: str | None = None,
    ) -> None:
        self._line, self._timeout, self._redact, self._folder = line, timeout, redact, folder
        withheld = (*_FORGE_TOKENS, *_RUNNER_TOKENS)
        self._env = {name: value for name, value in env.items() if name not in withheld}
        # Left to itself, Python on Windows writes to a pipe in the local code page.
        self._env.setdefault("PYTHONIOENCODING", "utf-8")
        self._running: set[subprocess.Popen[bytes]] = set()

    def run(self, payload: bytes) -> bytes:
        # Files cannot fill up as pipes do, so only stdout needs a reader.
        with tempfile.TemporaryFile() as stdin, tempfile.TemporaryFile() as stderr:
            stdin.write(payload)
            stdin.seek(0)
            process = subprocess.Popen(
                self._line,
                shell=True,
                cwd=self._folder,
                env=self._env,
                stdin=stdin,
                stdout=subprocess.PIPE,
                stderr=stderr,
                start_new_session=True,
            )
            self._running.add(process)
            try:
                output = within(self._timeout, "the command", lambda: _read(process))
            finally:
                _kill(process)
                self._running.discard(process)
            if process.returncode:
                raise Undecided(
                    f"the command exited with {process.returncode}: {self._tail(stderr)}"
                )
        return output.replace(b"\r\n", b"\n").removesuffix(b"\n")

    def close(self) -> None:
        for process in list(self._running):
            _kill(process)

    def _tail(self, stderr: IO[bytes]) -> str:
        """The end of what it wrote. The cause goes first, since a headline shows only a start."""
        stderr.seek(max(0, stderr.seek(0, os.SEEK_END) - limits.REPLY_BYTES))
        text = self._redact.error(stderr.read().decode(errors="replace"))
        tail = " ".join(text.split())[-_TAIL_CHARS:]
        if len(tail) <= _SHORT_TAIL:
            return tail or "(no message)"
        line = (_EXCEPTION.findall(text) or text.strip().splitlines())[-1]
        cause = " ".join(line.split())
        if tail in cause:
            return tail
        return f"{cause[:_TAIL_CHARS]}\n(stderr: {tail})"


def _read(process: "subprocess.Popen[bytes]") -> bytes:
    assert process.stdout
    with process.stdout as stdout:
        output: bytes = stdout.read(limits.REPLY_BYTES + 1)
    if len(output) > limits.REPLY_BYTES:
        raise too_large("the command")
    process.wait()
    return output


def _kill(process: "subprocess.Popen[bytes]") -> None:
    """Ends a command that has not finished, with whatever its shell started."""
    if process.returncode is not None:
        return
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(process.pid)], capture_output=True)
    else:
        with suppress(OSError):
            os.killpg(process.pid, signal.SIGKILL)
    process.wait()
