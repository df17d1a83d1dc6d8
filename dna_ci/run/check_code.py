"""Runs the code of custom checks: a Python object or a command."""

import asyncio
import json
import os
import re
from collections import Counter
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from threading import Event, Lock
from typing import Any

from dna_ci import limits
from dna_ci.checks.custom import Custom
from dna_ci.errors import DnaCiError, Invalid, NoVerdict, Undecided
from dna_ci.model.case import Case, Check
from dna_ci.model.sample import Sample, Score, Transcript
from dna_ci.model.settings import LiveOptions
from dna_ci.redaction import Redactor
from dna_ci.run import workers
from dna_ci.run.pool import Pool
from dna_ci.run.targets import python
from dna_ci.run.targets.command import Command

_Code = Callable[[str], object]  # Takes the JSON that a check is given.
_SAID_CHARS = 2000
_MEND = "mend the check's code"
# The script that a command begins by running. Any later one may be in another folder or machine.
_SCRIPT = re.compile(
    r"""\s*(?:["']?(?:[\w./-]*/)?(?:python[\d.]*|node|bash|sh|ruby|perl)["']?(?: -[BEIOSsu]+)*"""
    r" ([\w./][\w./-]*\.(?:py|[cm]?js|sh|rb|pl))|([\w.-]+/[\w./-]+\.\w+|\./[\w./-]+))(?!\S)"
)


class CheckCode:
    """`objects` are the library's own, which run one at a time and with no time limit."""

    def __init__(
        self,
        options: LiveOptions,
        objects: Mapping[str, Callable[[Any], object]],
        folder: str,
        env: Mapping[str, str],
        redact: Redactor,
    ) -> None:
        self._options, self._objects, self._folder = options, objects, folder
        self._env, self._redact = env, redact
        self._loop, self._loading = python.EventLoop(), Lock()
        self._commands: list[Command] = []
        self._loaded: dict[str, _Code | NoVerdict] = {}
        self._timeouts = Counter[str]()
        self._is_quiet = False

    def fault(self, name: str) -> NoVerdict | None:
        """Why the code of a registered name cannot be loaded."""
        with self.quiet(), self._loading:
            if name not in self._loaded:
                try:
                    self._loaded[name] = self._load(name)
                except DnaCiError as error:
                    self._loaded[name] = self._no_verdict(name, error)
        found = self._loaded[name]
        return found if isinstance(found, NoVerdict) else None

    def score(self, check: Check, case: Case, transcript: Transcript) -> Score:
        assert isinstance(check, Custom)
        self.fault(name := check.value)
        if isinstance(code := self._loaded[name], NoVerdict):
            raise NoVerdict(code.message, code.hint)
        try:
            # Code that hangs would otherwise take the whole time limit for each of many items.
            if self._timeouts[name] >= limits.SLOW_CHECKS:
                raise workers.TimedOut("it", self._options.timeout)
            with self.quiet():
                found = check.read(code(check.question(case, transcript)))
        except DnaCiError as error:
            self._timeouts[name] += isinstance(error, workers.TimedOut)
            raise self._no_verdict(name, error) from None
        return found._replace(detail=self._redact.reply(str(found.detail))[:_SAID_CHARS])

    def each(self, work: Callable[[Case], Sample], cases: Sequence[Case]) -> list[Sample]:
        """Scores offline cases side by side, since a command takes long to start."""
        if self._objects or not cases[1:]:
            return [*map(work, cases)]
        pool = Pool[int, Sample](lambda at, _: work(cases[at]), self._options.concurrency, Event())
        return pool.run(range(len(cases)))

    @contextmanager
    def quiet(self) -> Iterator[None]:
        """Masks what the code prints, and keeps it off stdout. Enter it before threads start."""
        if self._is_quiet:
            yield
            return
        self._is_quiet = True
        try:
            with workers.printing_to_stderr(self._redact.error):
                yield
        finally:
            self._is_quiet = False

    def close(self) -> None:
        self._loop.close()
        for command in self._commands:
            command.close()

    def _load(self, name: str) -> _Code:
        if name in self._objects:
            return partial(self._call, self._objects[name])
        scheme, _, where = self._options.check_code[name].partition(":")
        timeout = self._options.timeout
        if scheme == "command":
            if (found := _SCRIPT.match(where)) and not os.path.exists(path := found[1] or found[2]):
                raise Invalid(f"{path} does not exist", "restore it, or correct --check")
            self._commands.append(Command(where, self._env, timeout, self._redact))
            return partial(_run, self._commands[-1])
        load = partial(python.loaded, where, self._folder, self._redact.error)
        function = workers.within(timeout, f"the import of {where}", load)
        if not callable(function):
            raise Invalid(f"{where} cannot be called", "name a function of one argument")
        return lambda given: workers.within(timeout, "it", partial(self._call, function, given))

    def _call(self, function: Callable[[Any], object], given: str) -> object:
        try:
            answer = function(json.loads(given))
            return self._loop.finish(answer) if isinstance(answer, Awaitable) else answer
        except (Exception, SystemExit, asyncio.CancelledError) as error:
            raise Undecided(f"it raised {type(error).__name__}: {error}") from None

    def _no_verdict(self, name: str, error: DnaCiError) -> NoVerdict:
        said = self._redact.error(error.message)[:_SAID_CHARS]
        return NoVerdict(f"the custom check {name!r} gave no verdict: {said}", error.hint or _MEND)


def _run(command: Command, given: str) -> object:
    """What a command wrote: as JSON if it is, else as text, which is no verdict."""
    output = command.run(f"{given}\n".encode(errors="replace")).decode("utf-8-sig", "replace")
    try:
        return json.loads(output)
    except (ValueError, RecursionError):
        return output
