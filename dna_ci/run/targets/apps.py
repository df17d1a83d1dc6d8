"""The team's own app as a target: a Python object, a command or a URL."""

import copy
import json
import time
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

from dna_ci.errors import Invalid, Undecided
from dna_ci.model.case import OFFLINE_TARGETS, Case, PromptSource
from dna_ci.model.sample import Ask, Transcript
from dna_ci.run import answers
from dna_ci.run.calls import Calls
from dna_ci.run.providers.provider import is_http, not_set
from dna_ci.run.responses import Rejected, filtered
from dna_ci.run.targets import python
from dna_ci.run.targets.command import Command
from dna_ci.run.unwrapping import without_reasoning, writable
from dna_ci.run.workers import within

_FORMS = "write TYPE=python:MODULE:NAME, TYPE=command:CMD or TYPE=URL"


class App:
    """Runs today's code, so it cannot say how the base did."""

    live = True
    replayable = False

    def __init__(self, answer: Callable[[Case], Transcript]) -> None:
        self._answer = answer

    def run(self, case: Case, ask: Ask) -> Transcript:
        reply = self._answer(case)
        if case.target.type not in OFFLINE_TARGETS:
            return without_reasoning(reply)
        # It gives a prompt, where reasoning tags are examples and part of the text.
        return reply._replace(turns=tuple(t._replace(text=writable(t.text)) for t in reply.turns))


class _Header(NamedTuple):
    target: str
    name: str
    variable: str


class Apps:
    """The targets that the command line or the library registered, by their types."""

    def __init__(
        self,
        calls: Calls,
        folder: str,
        objects: Mapping[str, Any],
        kernel: Callable[[PromptSource], object],
    ) -> None:
        self._calls, self._folder, self._kernel = calls, folder, kernel
        self._loop = python.EventLoop()
        self._commands: list[Command] = []
        self._headers = [_header(text) for text in calls.options.target_headers]
        for value in (calls.env.get(header.variable, "") for header in self._headers):
            calls.redact.add(value, *value.split()[-1:])  # Also the token without its `Bearer`.
        self.in_process = set(objects)  # These compose their own prompt.
        self._urls: set[str] = set()
        self.targets: dict[str, App] = {}
        for kind, _, address in (text.partition("=") for text in calls.options.targets):
            if kind in self.targets:
                raise Invalid(f"--target registers {kind!r} twice", "keep one of them")
            self.targets[kind] = App(self._reach(kind, address))
        for kind, target in objects.items():
            self.targets[kind] = App(partial(self._timed, partial(self._call, target)))
        for kind in sorted({header.target for header in self._headers} - self._urls):
            message = f"--target-header names {kind!r}, which is not a URL target"
            raise Invalid(message, f"add --target {kind}=URL")

    def close(self) -> None:
        self._loop.close()
        for command in self._commands:
            command.close()

    def _reach(self, kind: str, address: str) -> Callable[[Case], Transcript]:
        scheme, _, rest = address.partition(":")
        options, redact = self._calls.options, self._calls.redact
        if kind and is_http(address):
            self._urls.add(kind)
            return partial(self._post, kind, address)
        if kind and scheme == "command" and rest.strip():
            self._commands.append(Command(rest, self._calls.env, options.timeout, redact))
            return partial(self._timed, partial(_run_command, self._commands[-1]))
        if kind and scheme == "python" and all(rest.partition(":")):
            self.in_process.add(kind)
            target = options.makes_calls and python.imported(rest, self._folder, redact.error)
            return partial(self._timed, partial(self._call_limited, target))
        raise Invalid(f"--target {kind or '=' + address!r} cannot be read", _FORMS)

    def _call(self, target: Any, case: Case) -> Transcript:
        user = {"end_user": dict(case.scenario.end_user)} if case.scenario.end_user else {}
        given = [copy.deepcopy({**part, **user}) for part in (_target(case), _spec(case))]
        named = {"kernel": self._kernel(case.scope), "scope": case.scope.name}
        run = partial(getattr(target, "run", target), *given, **named)
        return python.call(run, self._loop, self._calls.redact.error)

    def _call_limited(self, target: Any, case: Case) -> Transcript:
        work = partial(self._call, target, case)
        return within(self._calls.options.timeout, "the Python target", work)

    def _timed(self, answer: Callable[[Case], Transcript], case: Case) -> Transcript:
        self._calls.budget.count_call()
        started = time.perf_counter()
        return answer(case)._replace(latency=time.perf_counter() - started)

    def _post(self, kind: str, url: str, case: Case) -> Transcript:
        headers = {}
        for header in (each for each in self._headers if each.target == kind):
            headers[header.name] = self._calls.env.get(header.variable, "").strip()
            if not headers[header.name]:
                raise not_set(header.variable)
        try:
            response = self._calls.post(url, headers, _payload(case))
        except Rejected as rejected:
            if not rejected.response.refusal:
                raise
            return filtered(rejected.response, self._calls.redact)
        if response.status == 202:
            raise Undecided("the target answered 202: it took the request, and gave no reply to it")
        reply = answers.read(response.body, response.headers.get("content-type", ""))
        return reply._replace(latency=response.latency)


def _header(text: str) -> _Header:
    kind, _, rest = text.partition("=")
    name, _, variable = (part.strip() for part in rest.partition(":"))
    if not (kind and name and variable.isidentifier()):
        hint = "write TYPE=HEADER:VARIABLE, naming the environment variable that holds the value"
        raise Invalid(f"--target-header for {kind.partition(':')[0]!r} cannot be read", hint)
    return _Header(kind, name, variable)


def _target(case: Case) -> dict[str, Any]:
    named = {key: value for key, value in case.target.ref._asdict().items() if value is not None}
    variables = {"vars": dict(named["vars"])} if "vars" in named else {}
    return {"type": case.target.type, **named, **variables, **case.subject.settings}


def _spec(case: Case) -> dict[str, Any]:
    return {**case.written, "checks": [check.written for check in case.checks if not check.turn]}


def _payload(case: Case) -> dict[str, Any]:
    return {
        "prompt": case.subject.prompt,
        "input": case.written.get("input"),
        **{key: case.written[key] for key in ("messages", "session") if key in case.written},
        "case": {"name": case.name, **_spec(case)},
        "target": _target(case),
        "end_user": case.scenario.end_user,
    }


def _run_command(command: Command, case: Case) -> Transcript:
    payload = json.dumps(_payload(case), default=str, skipkeys=True)
    return answers.read(command.run(f"{payload}\n".encode()))
