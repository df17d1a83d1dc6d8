"""A Python object as a target: loading it, calling it, and reading what it returns."""

import asyncio
import importlib
import json
import re
import sys
from collections.abc import AsyncIterable, Awaitable, Callable, Iterable, Iterator, Mapping
from functools import reduce
from numbers import Number
from threading import Lock, Thread
from typing import Any

from dna_ci import limits
from dna_ci.errors import Invalid, Undecided
from dna_ci.model.sample import Transcript
from dna_ci.run import answers, streams
from dna_ci.run.fields import answer_among, fields_of, reports_error
from dna_ci.run.responses import too_large
from dna_ci.run.targets.parts import calls_at, with_context

_RETURN = "return text, a generator of text, or a mapping with `text`, `tool_calls` and `context`"
_CALL_KEYS = ("function", "name", "tool_name", "tool", "arguments", "args", "input", "parameters")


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


def loaded(address: str, folder: str, redact: Callable[[str], str], noun: str = "code") -> Any:
    """What MODULE:NAME names or, for a class, an instance of it."""
    module, _, name = address.partition(":")
    if folder not in sys.path:
        sys.path.insert(0, folder)
    try:
        found: Any = reduce(getattr, name.split("."), importlib.import_module(module))
        return found() if isinstance(found, type) else found
    except (Exception, SystemExit) as error:
        why = redact(f"{type(error).__name__}: {error}")
        message = f"the Python {noun} {address} cannot be loaded: {why}"
        raise Invalid(message, "run from the folder that holds it, with its packages") from None


def imported(address: str, folder: str, redact: Callable[[str], str]) -> Any:
    target = loaded(address, folder, redact, "target")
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
    except asyncio.CancelledError:
        raise Undecided("the target was cancelled before it answered") from None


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
    if answer is None or isinstance(answer, str | bytes):
        return answers.read(answer or "")
    if isinstance(answer, BaseException):
        raise RuntimeError(answer)
    if isinstance(answer, Mapping) and (reply := _from_mapping(answer)):
        return reply
    if (text := _own_text(answer)) is not None:
        return answers.read(text)
    raise Undecided(f"the target returned a {type(answer).__name__}, which is not text", _RETURN)


def _own_text(value: object) -> str | None:
    """An object's text. None if it has only a description of itself, or its fields, to give."""
    text = str(value)
    described = text == repr(value) or re.match(r"\w+=", text)
    return None if described and not isinstance(value, Number) else text


def _as_json(value: Any) -> Any:
    """A value in JSON's types. An object with no text of its own is blank, but in a named part."""

    def plain(each: object) -> Any:
        if isinstance(each, BaseException):
            return {"error": repr(each)}
        return dict(each) if isinstance(each, Mapping) else _own_text(each) or ""

    found = json.loads(json.dumps(value, default=plain, skipkeys=True))
    for part in filter(value.get, ("tool_calls", "context")) if isinstance(value, Mapping) else ():
        own = _as_calls(value[part]) if part == "tool_calls" else value[part]
        found[part] = json.loads(json.dumps(own, default=str, skipkeys=True))
    return found


def _as_calls(given: Any) -> Any:
    """An SDK's calls are objects, and the description of one would be taken for a tool's name."""
    if isinstance(given, str):
        return given
    if isinstance(given, Mapping):
        inner = {"function": _as_calls(given["function"])} if given.get("function") else {}
        return {**given, **inner}
    if own := {key: getattr(given, key) for key in _CALL_KEYS if hasattr(given, key)}:
        return _as_calls(own)
    return [*map(_as_calls, given)] if isinstance(given, Iterable) else {}


def _streamed(stream: Iterator[Any]) -> Transcript:
    chunks = _Chunks()
    for chunk in stream:
        chunks.take(chunk)
    for kind in (str, bytes):
        if all(isinstance(chunk, kind | None) for chunk in chunks):
            return answers.read(kind().join(filter(None, chunks)))
    return streams.joined(list(map(_as_json, chunks)))


def _from_mapping(answer: Mapping[str, Any]) -> Transcript | None:
    """With `text` or `tool_calls`, a mapping is a message. Any other is read as a URL's JSON is."""
    body = _as_json(answer)
    fields = list(fields_of(body))
    said = answer_among(fields)
    if answer.keys() & {"text", "tool_calls"} and (answer.get("text") or not reports_error(fields)):
        text = _reply(answer.get("text") if answer.get("text") is not None else said).text
        calls = calls_at([body.get("tool_calls") or []], "tool_calls") or streams.calls_in(body)
        return with_context(Transcript.of(text, calls), body.get("context"))
    is_wrapper = any(field.keys[:1] != (field.outer_key,) for field in fields)
    return answers.read(json.dumps(body)) if said or is_wrapper or reports_error(fields) else None
