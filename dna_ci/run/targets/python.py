"""A Python object as a target: loading it, calling it, and reading what it returns."""

import asyncio
import importlib
import json
import re
import sys
from collections.abc import AsyncIterable, Awaitable, Callable, Iterator, Mapping
from functools import reduce
from numbers import Number
from threading import Lock, Thread
from typing import Any

from dna_ci import limits
from dna_ci.errors import Invalid, Undecided
from dna_ci.model.sample import Transcript
from dna_ci.run import answers
from dna_ci.run.providers.provider import tool_calls
from dna_ci.run.responses import too_large
from dna_ci.run.unwrapping import ANSWER_KEYS

_RETURN = "return text, a generator of text, or a mapping with `text` and `tool_calls`"


class EventLoop:
    """One loop for a whole run, since a target's clients belong to the loop that made them."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._loop: asyncio.AbstractEventLoop | None = None

    def finish(self, pending: Any) -> Any:
        """The value of an awaitable, or the items of an async generator."""
        with self._lock:
            if self._loop is None:
                self._loop = asyncio.new_event_loop()
                Thread(target=_run, args=(self._loop,), daemon=True).start()
        return asyncio.run_coroutine_threadsafe(_finished(pending), self._loop).result()

    def close(self) -> None:
        if self._loop:
            self._loop.call_soon_threadsafe(self._loop.stop)


def _run(loop: asyncio.AbstractEventLoop) -> None:
    loop.run_forever()
    loop.close()


def imported(address: str, folder: str, redact: Callable[[str], str]) -> Any:
    module, _, name = address.partition(":")
    if folder not in sys.path:
        sys.path.insert(0, folder)
    try:
        found: Any = reduce(getattr, name.split("."), importlib.import_module(module))
        target = found() if isinstance(found, type) else found
    except (Exception, SystemExit) as error:
        why = redact(f"{type(error).__name__}: {error}")
        message = f"the Python target {address} cannot be loaded: {why}"
        raise Invalid(message, "run from the folder that holds it, with its packages") from None
    if not callable(getattr(target, "run", target)):
        hint = "give it `run(target, case, *, kernel, scope)`"
        raise Invalid(f"the Python target {address} has no `run` method", hint)
    return target


def call(run: Callable[[], Any], loop: EventLoop, redact: Callable[[str], str]) -> Transcript:
    try:
        answer = run()
        if isinstance(answer, Awaitable | AsyncIterable):
            answer = loop.finish(answer)
        return _reply(answer)
    except Undecided:
        raise
    except (Exception, SystemExit) as error:
        raise Undecided(f"target raised: {redact(str(error))}") from None


class _Chunks(list[Any]):
    """What a generator has given so far."""

    size = 0

    def take(self, chunk: Any) -> None:
        if not isinstance(chunk, str | bytes | dict | None):
            raise Undecided(
                f"the target yielded a {type(chunk).__name__}, which is not text", _RETURN
            )
        self.size += len(chunk if isinstance(chunk, str | bytes) else str(chunk)) or 1
        if self.size > limits.REPLY_BYTES:
            raise too_large("the target")
        self.append(chunk)


async def _finished(pending: Any) -> Any:
    try:
        value = await pending if isinstance(pending, Awaitable) else pending
        if not isinstance(value, AsyncIterable):
            return value
        chunks = _Chunks()
        async for chunk in value:
            chunks.take(chunk)
    except SystemExit as error:  # It would end the loop.
        raise RuntimeError(error) from None
    return iter(chunks)


def _reply(answer: Any) -> Transcript:
    if isinstance(answer, Iterator):
        return _streamed(answer)
    if isinstance(answer, Mapping) and answer.keys() & {"text", "tool_calls"}:
        return _from_mapping(answer)
    if isinstance(answer, Mapping) and answer.keys() & {*ANSWER_KEYS, "error"}:
        return answers.read(json.dumps(dict(answer), default=str, skipkeys=True))
    if answer is None or isinstance(answer, str | bytes):
        return answers.read(answer or "")
    text = str(answer)
    # Other objects have only a description of themselves, or a list of their fields, to give.
    if isinstance(answer, Number) or not (text == repr(answer) or re.match(r"\w+=", text)):
        return answers.read(text)
    raise Undecided(f"the target returned a {type(answer).__name__}, which is not text", _RETURN)


def _streamed(stream: Iterator[Any]) -> Transcript:
    chunks = _Chunks()
    for chunk in stream:
        chunks.take(chunk)
    for kind in (str, bytes):
        if all(isinstance(chunk, kind | None) for chunk in chunks):
            return answers.read(kind().join(filter(None, chunks)))
    return answers.from_events(chunks)


def _from_mapping(answer: Mapping[str, Any]) -> Transcript:
    if answer.get("error") and not answer.get("text"):
        return answers.read(json.dumps({"error": answer["error"]}, default=str))
    plain = json.loads(json.dumps(answer.get("tool_calls") or [], default=str, skipkeys=True))
    text = _reply(answer.get("text")).text
    return Transcript.of(text, tool_calls(plain))
