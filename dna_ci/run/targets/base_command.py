"""Runs the base's commands in a temporary checkout, which is made when a case first needs it."""

import os
from collections.abc import Callable
from contextlib import ExitStack

from dna_ci.errors import DnaCiError, Undecided
from dna_ci.run.calls import Calls
from dna_ci.run.targets.command import Command

# Gives the folder to run in, and those in which Python should look first.
CheckOut = Callable[[ExitStack], tuple[str, list[str]]]


class BaseCommands:
    def __init__(self, calls: Calls, check_out: CheckOut) -> None:
        self.lines: dict[str, str] = {}  # By the target's type.
        self._calls, self._check_out = calls, check_out
        self._commands: dict[str, Command] = {}
        self._fault: DnaCiError | None = None
        self._closing = ExitStack()

    def prepare(self) -> None:
        """For the main thread, where an interrupt stops git before its folder is removed."""
        if self._commands or self._fault:
            return
        try:
            folder, imports = self._check_out(self._closing)
        except DnaCiError as error:
            self._fault = error
            return
        calls = self._calls
        path = os.pathsep.join(filter(None, (*imports, calls.env.get("PYTHONPATH"))))
        env = {**calls.env, "PYTHONPATH": path, "PWD": folder}
        for kind, line in self.lines.items():
            self._commands[kind] = Command(line, env, calls.options.timeout, calls.redact, folder)
            self._closing.callback(self._commands[kind].close)

    def run(self, kind: str, payload: bytes) -> bytes:
        if self._fault:
            raise Undecided(self._fault.message, self._fault.hint)
        return self._commands[kind].run(payload)

    def close(self) -> None:
        self._closing.close()
