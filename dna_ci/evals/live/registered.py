"""Targets that the command line registers: a Python object, a command or a URL."""

import copy
import importlib
import json
import os
import sys
import time
from collections.abc import Callable, Coroutine, Mapping
from functools import partial, reduce
from typing import Any

from dna_ci import limits
from dna_ci.errors import Invalid, Undecided
from dna_ci.evals.live import providers, replies
from dna_ci.evals.live.shared import Shared
from dna_ci.evals.live.workers import within
from dna_ci.evals.values import Job, Reply

_FORMS = "write TYPE=python:MODULE:NAME, TYPE=command:CMD or TYPE=URL"


class Registry:
    def __init__(self, shared: Shared, objects: Mapping[str, Any]) -> None:
        self._shared = shared
        self._closers: list[Callable[[], None]] = []
        self._headers = [_header(text) for text in shared.options.target_headers]
        shared.redact.add(*(part for *_, name in self._headers for part in self._secrets(name)))
        self._targets: dict[str, Callable[[Job], Reply]] = {}
        self._urls: set[str] = set()
        self.python = set(objects)  # The types that compose their own prompt.
        for text in shared.options.targets:
            self._register(text)
        for kind, target in objects.items():
            self._targets[kind] = partial(self._timed, partial(_call_python, target))
        for kind in sorted({kind for kind, *_ in self._headers} - self._urls):
            message = f"--target-header names {kind!r}, which is not a URL target"
            raise Invalid(message, f"add --target {kind}=URL")

    def __contains__(self, kind: str) -> bool:
        return kind in self._targets

    def ask(self, job: Job) -> Reply:
        return replies.redacted(self._targets[job.target_type](job), self._shared.redact)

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
            from dna_ci.evals.live.command import Command

            command = Command(rest, self._shared)
            self._closers.append(command.close)
            self._targets[kind] = partial(self._timed, lambda job: command.run(_encoded(job)))
        elif kind and scheme == "python" and all(rest.partition(":")):
            target = None if options.offline or options.dry_run else _imported(rest)
            self.python.add(kind)
            self._targets[kind] = partial(self._timed, partial(self._call_limited, target))
        else:
            raise Invalid(f"--target {kind or text!r} cannot be read", _FORMS)

    def _call_limited(self, target: Any, job: Job) -> str:
        call = partial(_call_python, target, job)
        return within(self._shared.options.timeout, "the Python target", call)

    def _timed(self, run: Callable[[Job], str], job: Job) -> Reply:
        self._shared.budget.count_call()
        started = time.perf_counter()
        text = run(job)
        latency = time.perf_counter() - started
        if len(text) > limits.REPLY_BYTES:
            raise replies.too_large("the target")
        return replies.from_text(text)._replace(latency=latency)

    def _post(self, kind: str, url: str, job: Job) -> Reply:
        headers = {}
        for _, header, variable in filter(lambda each: each[0] == kind, self._headers):
            headers[header] = self._shared.env.get(variable, "").strip()
            if not headers[header]:
                raise providers.missing(variable)
        response = self._shared.transport(url, headers).post(_payload(job))
        return replies.from_text(response.text)._replace(latency=response.latency)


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


def _imported(address: str) -> Any:
    module, _, name = address.partition(":")
    if os.getcwd() not in sys.path:
        sys.path.insert(0, os.getcwd())
    try:
        found: Any = reduce(getattr, name.split("."), importlib.import_module(module))
        target = found() if isinstance(found, type) else found
    except (Exception, SystemExit) as error:
        message = f"the Python target {address} cannot be loaded: {type(error).__name__}: {error}"
        raise Invalid(message, "run from the folder that holds it, with its packages") from None
    if not callable(getattr(target, "run", target)):
        hint = "give it `run(target, case, *, kernel, scope)`"
        raise Invalid(f"the Python target {address} has no `run` method", hint)
    return target


def _call_python(target: Any, job: Job) -> str:
    user = {"end_user": job.end_user} if job.end_user else {}
    written, case = (copy.deepcopy({**part, **user}) for part in (job.target, job.spec))
    try:
        answer = getattr(target, "run", target)(written, case, kernel=job.kernel(), scope=job.scope)
        if isinstance(answer, Coroutine):
            import asyncio

            answer = asyncio.run(answer)
        return str(answer)
    except (Exception, SystemExit) as error:
        raise Undecided(f"target raised: {error}") from None
