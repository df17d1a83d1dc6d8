"""The program that parses and renders Jinja, a line of JSON for each request and each answer.

It is a process of its own because Jinja's sandbox bounds neither time nor memory.
"""

import faulthandler
import json
import signal
import sys
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

from jinja2 import DictLoader, StrictUndefined, TemplateSyntaxError, Undefined, meta, nodes
from jinja2.sandbox import ImmutableSandboxedEnvironment


class _Testable(StrictUndefined):
    """A missing variable can be tested, as in `{% if name %}`, and never printed."""

    __bool__ = Undefined.__bool__  # type: ignore[assignment]
    __eq__, __ne__ = Undefined.__eq__, Undefined.__ne__  # type: ignore[assignment]
    __hash__ = Undefined.__hash__  # type: ignore[assignment]


class _Sandbox(ImmutableSandboxedEnvironment):
    # Otherwise Jinja would work out `'a' * 40000000` while it compiles, and compile the result.
    intercepted_binops = frozenset("*")

    def __init__(self, files: dict[str, str], links: dict[str, Any], is_strict: bool) -> None:
        super().__init__(
            loader=DictLoader(files),
            undefined=StrictUndefined if is_strict else _Testable,
            keep_trailing_newline=True,
            finalize=_printable,
            extensions=["jinja2.ext.loopcontrols"],
        )
        self._links = links
        # The same files must give the same prompt every time.
        del self.filters["random"], self.globals["lipsum"]

    def join_path(self, template: str, parent: str) -> str:
        return str(self._links.get(parent, {}).get(template, f"{template} "))


def _printable(value: Any) -> Any:
    if not isinstance(value, Undefined) and (callable(value) or isinstance(value, Iterator)):
        raise TypeError("a function or an iterator cannot be printed")
    return value


@lru_cache(maxsize=256)
def _template(source: str, is_strict: bool) -> Any:
    files, links = json.loads(source)
    return _Sandbox(files, links, is_strict).get_template("")


def _render(request: dict[str, Any], most: int) -> dict[str, Any]:
    pieces, size = [], 0
    for piece in _template(request["source"], request["is_strict"]).generate(request["variables"]):
        pieces.append(piece)
        if (size := size + len(piece)) > most:
            raise MemoryError
    return {"text": "".join(pieces)}


def _scan(text: str) -> dict[str, Any]:
    """The variables that a text uses, and the files that it names."""
    tree, named = _Sandbox({}, {}, False).parse(text), []
    node: Any
    for node in tree.find_all((nodes.Extends, nodes.Include, nodes.Import, nodes.FromImport)):
        choices = [*_choices(node.template)]
        is_needed = not (choices[1:] or getattr(node, "ignore_missing", False))
        named += [(_pieces(each), node.lineno, is_needed) for each in choices]
    return {"names": sorted(meta.find_undeclared_variables(tree)), "named": named}


def _choices(node: Any) -> Iterator[Any]:
    if isinstance(node, nodes.CondExpr):
        yield from (each for side in (node.expr1, node.expr2) if side for each in _choices(side))
    else:
        yield from node.items if isinstance(node, nodes.List | nodes.Tuple) else [node]


def _pieces(node: Any) -> list[str | None]:
    """A file's name, with None for each part that only rendering can tell."""
    if isinstance(node, nodes.Concat | nodes.Add):
        return [piece for part in node.iter_child_nodes() for piece in _pieces(part)]
    return [str(node.value) if isinstance(node, nodes.Const) else None]


def _failure(error: Exception) -> dict[str, Any]:
    if isinstance(error, TemplateSyntaxError):
        return {"error": "syntax", "said": error.message, "line": error.lineno}
    frames = traceback.extract_tb(error.__traceback__)
    lines = [frame.lineno for frame in frames if frame.filename == "<template>"]
    return {"error": type(error).__name__, "said": str(error)[:200], "line": (*lines, 1)[0]}


@contextmanager
def _ending_after(seconds: float, stalled: float) -> Iterator[None]:
    """Ends the process after `seconds` on the processor, or `stalled` on the clock."""
    if sys.platform == "win32":  # It has no timer for the processor.
        stalled = seconds
    else:
        signal.setitimer(signal.ITIMER_PROF, seconds)
    faulthandler.dump_traceback_later(stalled, exit=True)
    yield
    faulthandler.cancel_dump_traceback_later()
    if sys.platform != "win32":
        signal.setitimer(signal.ITIMER_PROF, 0)


def main(seconds: float, stalled: float, memory: int, most: int) -> None:
    if sys.platform == "linux":
        resource = __import__("resource")
        hard = resource.getrlimit(resource.RLIMIT_AS)[1]
        resource.setrlimit(resource.RLIMIT_AS, (memory if hard < 0 else min(memory, hard), hard))
    for line in sys.stdin:
        request, started = json.loads(line), time.process_time()
        with _ending_after(seconds, stalled):
            try:
                answer = _scan(request["scan"]) if "scan" in request else _render(request, most)
            except Exception as error:
                answer = _failure(error)
        sys.stdout.buffer.write(json.dumps([answer, time.process_time() - started]).encode())
        sys.stdout.buffer.write(b"\n")
        sys.stdout.buffer.flush()
