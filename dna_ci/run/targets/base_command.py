"""Runs the base's commands in a temporary checkout, which is made when a case first needs it."""

import os
import re
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from dna_ci.errors import DnaCiError, Undecided
from dna_ci.run.calls import Calls
from dna_ci.run.targets.command import Command

_REST_OF_PATH = r"""[^\s"'`;:,&|<>()$*?]*"""


class Checkout(NamedTuple):
    """Points a command at the base's files wherever it would reach the change's.

    Otherwise both sides would fail alike, and a regression would pass as an old failure.
    """

    top: str
    root: str  # The repository's working folder.
    cwd: str  # Where dna-ci runs.

    def place_of(self, path: str) -> str | None:
        """Where the checkout would have a path of the repository."""
        real = os.path.join(os.path.realpath(os.path.join(self.cwd, path)), "")
        rest = real.removeprefix(os.path.join(self.root, ""))
        return None if rest == real else os.path.normpath(os.path.join(self.top, rest))

    def folder(self) -> str:
        here = self.place_of("") or self.top
        if not os.path.isdir(here):
            missing = os.path.relpath(here, self.top)
            message = f"the base has no folder {missing} to run its command in"
            raise Undecided(message, "run dna-ci from the repository's root")
        return here

    def moved(self, path: str) -> str:
        """The base's own version of an absolute path. One that it lacks, such as `.venv`, stays."""
        place = self.place_of(path) if os.path.isabs(path) else None
        if not (place and os.path.exists(place)):
            return path
        return os.path.join(place, "") if path.endswith("/") else place

    def environment(self, env: Mapping[str, str]) -> dict[str, str]:
        here, own = self.folder(), {name: self.moved(value) for name, value in env.items()}
        listed = [*filter(None, env.get("PYTHONPATH", "").split(os.pathsep))]
        packages = (_packages_of(folder) for folder in (here, self.top))
        imports = filter(None, (here, *map(self.place_of, listed), self.top, *packages, *listed))
        if "PATH" in env:
            both = (each for f in env["PATH"].split(os.pathsep) for each in (self.moved(f), f))
            own["PATH"] = os.pathsep.join(dict.fromkeys(both))
        return {**own, "PYTHONPATH": os.pathsep.join(dict.fromkeys(imports)), "PWD": here}

    def line(self, line: str, env: Mapping[str, str]) -> str:
        """Moves the paths in a command, also those that begin with a variable."""

        def moved(found: re.Match[str]) -> str:
            name = found["bare"] or found["braced"]
            if not name:
                return self.moved(found[0])
            start = env.get(name, "")
            if name == "PWD" or not os.path.isabs(start):
                return found[0]
            path = start + found["rest"]
            is_elsewhere = self.moved(start) == start and self.moved(path) == path
            return found[0] if is_elsewhere else self.moved(path)

        literal = rf"(?<![^\s\"'=:])(?:{re.escape(self.root)}|/)"
        start = rf"\$(?P<bare>\w+)|\$\{{(?P<braced>\w+)\}}|{literal}"
        return re.sub(rf"(?:{start})(?P<rest>{_REST_OF_PATH})", moved, line)


def _packages_of(project: str) -> str | None:
    """The `src` of a Python project, whose installed copy is the change's."""
    source = Path(project, "src")
    is_project = any(Path(project, name).is_file() for name in ("pyproject.toml", "setup.py"))
    # Loose modules there are run by their path, and might hide a library of the same name.
    return str(source) if is_project and source.is_dir() and not any(source.glob("*.py")) else None


class BaseCommands:
    def __init__(self, calls: Calls, check_out: Callable[[ExitStack], Checkout]) -> None:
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
            checkout = self._check_out(self._closing)
            folder = checkout.folder()
        except DnaCiError as error:
            self._fault = error
            return
        calls, env = self._calls, checkout.environment(self._calls.env)
        for kind, written in self.lines.items():
            line = checkout.line(written, calls.env)
            self._commands[kind] = Command(line, env, calls.options.timeout, calls.redact, folder)
            self._closing.callback(self._commands[kind].close)

    def run(self, kind: str, payload: bytes) -> bytes:
        if self._fault:
            raise Undecided(self._fault.message, self._fault.hint)
        return self._commands[kind].run(payload)

    def close(self) -> None:
        self._closing.close()
