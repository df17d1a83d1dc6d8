"""The team's own app as a target: a Python object, a command or a URL."""

import copy
import json
import re
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from typing import Any, NamedTuple, Protocol
from urllib.parse import unquote

from dna_ci.errors import Invalid, Undecided
from dna_ci.model.case import OFFLINE_TARGETS, Case, PromptSource, TargetSpec
from dna_ci.model.frozen import Frozen
from dna_ci.model.sample import Ask, Transcript
from dna_ci.run.calls import Calls
from dna_ci.run.providers.provider import is_http, not_set
from dna_ci.run.responses import Rejected, filtered
from dna_ci.run.targets import parts, python
from dna_ci.run.targets.base_command import BaseCommands, Checkout
from dna_ci.run.targets.bodies import request_body, used_values
from dna_ci.run.targets.command import Command
from dna_ci.run.targets.wiring import MergedWirings, wiring_of
from dna_ci.run.unwrapping import without_reasoning, writable
from dna_ci.run.workers import within

_FORMS = "write TYPE=python:MODULE:NAME, TYPE=command:CMD or TYPE=URL"
_HEADER_NAME = r"[A-Za-z0-9!#$%&'*+.^_`|~-]+"
_KEY_IN_URL = r"(?i)[?&](?:[\w-]*(?:key|token|secret|password|signature)|code|sig)=([^&#]+)"


class App:
    """Runs one version of the team's code, so it cannot say how another did."""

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


class Past(Protocol):
    """What apps need of other commits."""

    def merged_cases(self) -> list[Case] | None:
        """Those of the trusted commit. None on a user's own files that have no history."""

    def check_out_base(self, closing: ExitStack) -> Checkout:
        """Writes the base's files to a folder that lasts until `closing` closes."""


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
        past: Callable[[], Past],
    ) -> None:
        self._calls, self._folder, self._kernel = calls, folder, kernel
        self._loop = python.EventLoop()
        self._commands: list[Command] = []
        self._base_commands = BaseCommands(calls, lambda closing: past().check_out_base(closing))
        options = calls.options
        self._headers = _headers(
            "--target-header", options.target_headers, (*options.targets, *options.base_targets)
        )
        self._base_headers = _headers(
            "--base-target-header", options.base_target_headers, options.base_targets
        )
        headers = (*self._headers, *self._base_headers)
        for value in (calls.env.get(header.variable, "") for header in headers):
            calls.redact.add(value, *value.split()[-1:])  # Also the token without its `Bearer`.
        for url in (text.partition("=")[2] for text in (*options.targets, *options.base_targets)):
            keys = re.findall(_KEY_IN_URL, url) if is_http(url) else []
            calls.redact.add(*keys, *map(unquote, keys))  # An app may repeat its own address.
        self._routes: dict[tuple[str, bool], object] = {}  # Of each URL, by type and side.
        self.in_process = set(objects)  # These compose their own prompt.
        self.targets: dict[str, App] = {}
        for kind, _, address in (text.partition("=") for text in options.targets):
            if kind in self.targets:
                raise Invalid(f"--target registers {kind!r} twice", "keep one of them")
            self.targets[kind] = App(self._reach(kind, address))
        for kind, target in objects.items():
            self.targets[kind] = App(partial(self._timed, partial(self._call, target)))
        bases = (text.partition("=") for text in options.base_targets)
        self._bases = {kind: App(self._reach_base(kind, address)) for kind, _, address in bases}
        merged = past().merged_cases() if headers and options.makes_calls else None
        self._merged = None if merged is None else MergedWirings(merged)

    def of(self, case: Case) -> App | None:
        return (self._bases if case.subject.on_base_app else self.targets).get(case.target.type)

    def prepare(self, cases: Iterable[Case]) -> None:
        """Checks the base out, if one of these cases runs there."""
        kinds = self._base_commands.lines
        if any(case.subject.on_base_app and case.target.type in kinds for case in cases):
            self._base_commands.prepare()

    def require_two_sides(self, sides: Iterable[tuple[Case, Case]]) -> None:
        """Takes each case for the change's app and for the base's, which must not be one app.

        One URL can stand for both if the requests differ, or hold the prompt and so could.
        """
        alike: dict[tuple[str, TargetSpec], bool] = {}
        for here, there in sides:
            kind, key = here.target.type, (here.scope.name, here.target)
            if (route := self._routes.get((kind, False))) and route == self._routes.get(
                (kind, True)
            ):
                now, was = self._sent(here), self._sent(there)
                alike[key] = alike.get(key, True) and now == was and now[1].get("prompt") is None
        for kind in (target.type for (_, target), is_alike in alike.items() if is_alike):
            raise Invalid(
                f"--target and --base-target would send {kind!r} the same requests at the same URL,"
                " so nothing would be compared",
                "give --base-target a deployment of the base, or leave it out",
            )

    def close(self) -> None:
        self._base_commands.close()
        self._loop.close()
        for command in self._commands:
            command.close()

    def _reach(self, kind: str, address: str) -> Callable[[Case], Transcript]:
        scheme, _, rest = address.partition(":")
        options, redact = self._calls.options, self._calls.redact
        if kind and is_http(address):
            return self._poster(kind, address, _own(kind, self._headers), is_base=False)
        if kind and scheme == "command" and rest.strip():
            self._commands.append(Command(rest, self._calls.env, options.timeout, redact))
            return partial(self._timed, partial(_run_command, self._commands[-1].run))
        if kind and scheme == "python" and all(rest.partition(":")):
            self.in_process.add(kind)
            target = options.makes_calls and python.imported(rest, self._folder, redact.error)
            return partial(self._timed, partial(self._call_limited, target))
        raise Invalid(f"--target {kind or '=' + address!r} cannot be read", _FORMS)

    def _reach_base(self, kind: str, address: str) -> Callable[[Case], Transcript]:
        if is_http(address):
            headers = _own(kind, self._base_headers) or _own(kind, self._headers)
            return self._poster(kind, address, headers, is_base=True)
        if not address.startswith("command:"):
            raise Invalid(f"--base-target for {kind!r} cannot be read", "correct its URL")
        self._base_commands.lines[kind] = address.removeprefix("command:")
        return partial(self._timed, partial(_run_command, partial(self._base_commands.run, kind)))

    def _poster(
        self, kind: str, url: str, headers: Sequence[_Header], *, is_base: bool
    ) -> Callable[[Case], Transcript]:
        values = {h.name.lower(): self._calls.env.get(h.variable) or h.variable for h in headers}
        self._routes[kind, is_base] = url.rstrip("/"), values
        return partial(self._post, url, headers)

    def _sent(self, case: Case) -> tuple[Any, dict[str, Any]]:
        """The template of a case's request, and the values that go into it."""
        merged = self._merged if _own(case.target.type, self._headers) else None
        template = (merged.of(case) if merged else wiring_of(case)).get("body")
        return template, _payload(case) if template is None else used_values(template, case)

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

    def _post(self, url: str, named: Sequence[_Header], case: Case) -> Transcript:
        kind, headers = case.target.type, {}
        for header in named:
            headers[header.name] = self._calls.env.get(header.variable, "").strip()
            if not headers[header.name]:
                raise not_set(header.variable)
        wiring = self._merged.of(case) if headers and self._merged else wiring_of(case)
        if wiring != wiring_of(case):
            message = f"{kind!r} is sent a credential, so its `body` and paths are the default"
            self._calls.notice(f"{message} branch's", "an edit to them counts once it is merged")
        template = wiring.get("body")
        body = _payload(case) if template is None else request_body(template, case)
        try:
            response = self._calls.post(url, headers, body)
        except Rejected as rejected:
            if not rejected.response.refusal:
                raise
            return filtered(rejected.response, self._calls.redact)
        if response.status == 202:
            raise Undecided("the target answered 202: it took the request, and gave no reply to it")
        content_type = response.headers.get("content-type", "")
        reply = parts.read(response.body, content_type, wiring, case.checks)
        return reply._replace(latency=response.latency)


def _headers(flag: str, texts: Iterable[str], targets: Iterable[str]) -> list[_Header]:
    urls = {kind for kind, _, where in (each.partition("=") for each in targets) if is_http(where)}
    found = []
    for kind, _, rest in (text.partition("=") for text in texts):
        name, _, variable = (part.strip() for part in rest.partition(":"))
        if not (kind and re.fullmatch(_HEADER_NAME, name) and variable.isidentifier()):
            hint = (
                "write TYPE=HEADER:VARIABLE, naming the environment variable that holds the value"
            )
            raise Invalid(f"{flag} for {kind.partition(':')[0]!r} cannot be read", hint)
        if kind not in urls:
            message = f"{flag} names {kind!r}, which is not a URL target"
            raise Invalid(message, f"add {flag.removesuffix('-header')} {kind}=URL")
        found.append(_Header(kind, name, variable))
    return found


def _own(kind: str, headers: Iterable[_Header]) -> list[_Header]:
    return [header for header in headers if header.target == kind]


def _target(case: Case) -> dict[str, Any]:
    named = {key: value for key, value in case.target.ref._asdict().items() if value is not None}
    variables = {"vars": dict(named["vars"])} if "vars" in named else {}
    return {"type": case.target.type, **named, **variables, **case.subject.settings}


def _spec(case: Case) -> dict[str, Any]:
    checks = [check.written for check in case.checks if not check.turn]
    # A `Frozen` equals no dict, and some libraries refuse to write one.
    plain = {key: dict(v) if isinstance(v, Frozen) else v for key, v in case.written.items()}
    return {**plain, "checks": checks}


def _payload(case: Case) -> dict[str, Any]:
    return {
        "prompt": case.subject.prompt,
        "input": case.written.get("input"),
        **{key: case.written[key] for key in ("messages", "session") if key in case.written},
        "case": {"name": case.name, **_spec(case)},
        "target": _target(case),
        "end_user": case.scenario.end_user,
    }


def _run_command(run: Callable[[bytes], bytes], case: Case) -> Transcript:
    payload = json.dumps(_payload(case), default=str, skipkeys=True)
    return parts.read(run(f"{payload}\n".encode()), "", wiring_of(case), case.checks)
