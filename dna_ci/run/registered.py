"""Targets that the command line registers: a Python object, a command or a URL."""

import json
import time
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from dna_ci.errors import Invalid, Undecided
from dna_ci.evals.values import Job, Reply
from dna_ci.run import answers, providers
from dna_ci.run.python_target import EventLoop, call, imported
from dna_ci.run.shared import Shared
from dna_ci.run.workers import within

_FORMS = "write TYPE=python:MODULE:NAME, TYPE=command:CMD or TYPE=URL"


class Registry:
    def __init__(self, shared: Shared, objects: Mapping[str, Any]) -> None:
        self._shared = shared
        self._loop = EventLoop()
        self._closers: list[Callable[[], None]] = [self._loop.close]
        self._headers = [_header(text) for text in shared.options.target_headers]
        shared.redact.add(*(part for *_, name in self._headers for part in self._secrets(name)))
        self._targets: dict[str, Callable[[Job], Reply]] = {}
        self._urls: set[str] = set()
        self.python = set(objects)  # The types that compose their own prompt.
        for text in shared.options.targets:
            self._register(text)
        for kind, target in objects.items():
            self._targets[kind] = partial(
                self._timed, partial(call, target, self._loop, shared.redact.error)
            )
        for kind in sorted({kind for kind, *_ in self._headers} - self._urls):
            message = f"--target-header names {kind!r}, which is not a URL target"
            raise Invalid(message, f"add --target {kind}=URL")

    def __contains__(self, kind: str) -> bool:
        return kind in self._targets

    def ask(self, job: Job) -> Reply:
        reply = self._targets[job.target_type](job)
        if fault := answers.fault(reply, job.spec["checks"]):
            said = " ".join(self._shared.redact.error(reply.text).split())[:200]
            raise Undecided(f"the target answered with {fault}{said and ': '}{said}")
        return reply

    def close(self) -> None:
        for close in self._closers:
            close()

    def _secrets(self, variable: str) -> list[str]:
        """The whole value, and the token without its `Bearer`."""
        value = self._shared.env.get(variable, "")
        return [value, *value.split()[-1:]]

    def _register(self, text: str) -> None:
        kind, _, address = text.partition("=")
        scheme, _, rest = address.partition(":")
        options = self._shared.options
        if kind in self._targets:
            raise Invalid(f"--target registers {kind!r} twice", "keep one of them")
        if kind and providers.is_http(address):
            self._urls.add(kind)
            self._targets[kind] = partial(self._post, kind, address)
        elif kind and scheme == "command" and rest.strip():
            from dna_ci.run.command import Command

            command = Command(rest, self._shared)
            self._closers.append(command.close)
            self._targets[kind] = partial(
                self._timed, lambda job: answers.read(command.run(_encoded(job)))
            )
        elif kind and scheme == "python" and all(rest.partition(":")):
            target = (
                None
                if options.offline or options.dry_run
                else imported(rest, self._shared.redact.error)
            )
            self.python.add(kind)
            self._targets[kind] = partial(self._timed, partial(self._call_limited, target))
        else:
            raise Invalid(f"--target {kind or text!r} cannot be read", _FORMS)

    def _call_limited(self, target: Any, job: Job) -> Reply:
        work = partial(call, target, self._loop, self._shared.redact.error, job)
        return within(self._shared.options.timeout, "the Python target", work)

    def _timed(self, run: Callable[[Job], Reply], job: Job) -> Reply:
        self._shared.budget.count_call()
        started = time.perf_counter()
        return run(job)._replace(latency=time.perf_counter() - started)

    def _post(self, kind: str, url: str, job: Job) -> Reply:
        headers = {}
        for _, header, variable in filter(lambda each: each[0] == kind, self._headers):
            headers[header] = self._shared.env.get(variable, "").strip()
            if not headers[header]:
                raise providers.missing(variable)
        response = self._shared.transport(url, headers).post(_payload(job))
        if response.status == 202:
            raise Undecided("the target answered 202: it took the request, and gave no reply to it")
        reply = answers.read(response.body, response.headers.get("content-type", ""))
        return reply._replace(latency=response.latency)


def _header(text: str) -> tuple[str, str, str]:
    kind, _, rest = text.partition("=")
    header, _, variable = (part.strip() for part in rest.partition(":"))
    if not (kind and header and variable.isidentifier()):
        hint = "write TYPE=HEADER:VARIABLE, naming the environment variable that holds the value"
        raise Invalid(f"--target-header for {kind.partition(':')[0]!r} cannot be read", hint)
    return kind, header, variable


def _payload(job: Job) -> dict[str, Any]:
    return {
        "prompt": job.prompt,
        "input": job.spec.get("input"),
        "case": {"name": job.case, **job.spec},
        "target": dict(job.target),
        "end_user": dict(job.end_user) if job.end_user else None,
    }


def _encoded(job: Job) -> bytes:
    return json.dumps(_payload(job), default=str, skipkeys=True).encode() + b"\n"
