"""Has Jinja's sandbox render a text, in a child process with limits on its time and memory."""

import json
import os
import re
from collections.abc import Iterable, Mapping
from importlib.util import find_spec
from typing import Any

from dna_ci import limits
from dna_ci.children import ChildProgram
from dna_ci.sources.templates.syntax import BadTemplate, too_large, undefined

_START = """
import json, runpy, sys
sys.path += sys.argv[3:]
runpy.run_path(sys.argv[1])["main"](*json.loads(sys.argv[2]))
"""
_SECONDS_EACH = 0.005


class Jinja:
    """The renderings of one commit, which share an allowance of time."""

    def __init__(self) -> None:
        self._left = 2 * limits.TEMPLATE_SECONDS
        self._endless: set[str] = set()

    def scan(self, text: str) -> tuple[list[str], list[tuple[list[str | None], int, bool]]]:
        """The variables that a text uses; and each file's name, line, and whether it is needed."""
        answer = self._ask(text, {"scan": text}, {})
        return answer["names"], answer["named"]

    def render(
        self, source: str, variables: Mapping[str, Any], names: Iterable[str], *, is_strict: bool
    ) -> str:
        """`source` is the JSON of the files, among which the text has the name "", and links."""
        used = {name: variables[name] for name in names if name in variables}
        request = {"source": source, "variables": used, "is_strict": is_strict}
        return str(self._ask(source, request, variables)["text"])

    def _ask(self, key: str, request: object, variables: Mapping[str, Any]) -> Any:
        if key in self._endless or self._left <= 0:
            raise _too_slow()
        try:
            answer, seconds = _exchange(json.dumps(request, default=str, skipkeys=True))
        except TimeoutError:
            self._endless.add(key)
            self._left -= limits.TEMPLATE_SECONDS * 0.9
            raise _too_slow() from None
        self._left += _SECONDS_EACH - seconds
        if "error" in answer:
            raise _fault(answer["error"], answer["said"], answer["line"], variables)
        return answer


def _fault(kind: str, said: str, line: int, variables: Mapping[str, Any]) -> BadTemplate:
    if kind in ("MemoryError", "OverflowError"):
        return too_large()
    if kind == "UndefinedError" and (name := re.search(r"'([^']*)'( is undefined)?$", said)):
        return undefined(repr(name[1]), name[1], variables, line)
    if kind.startswith("Template") and kind.endswith("NotFound"):
        message = f"includes a file that is not in the repository: {said.split(' in search')[0]}"
        return BadTemplate("missing-file", message, "correct its name, and have git track it", line)
    hints = {
        "syntax": "mend it, or put text that is no template between {% raw %} and {% endraw %}",
        "SecurityError": "a template can read its variables, and nothing else",
        "RecursionError": "let no file include itself, and no macro call itself for ever",
    }
    hint = hints.get(kind, "mend the template, or the values in `vars`")
    return BadTemplate("bad-template", f"cannot be rendered as Jinja: {said}", hint, line)


def _too_slow() -> BadTemplate:
    message = f"takes too long to render; the limit is {limits.TEMPLATE_SECONDS:g} seconds"
    return BadTemplate("template-limit", message, "simplify its loops")


def _exchange(request: str) -> Any:
    """Raises TimeoutError when the child has ended itself."""
    return _child.ask(f"{request}\n".encode(), lambda answers: json.loads(answers.readline()))


def _arguments() -> list[str]:
    """The child is told where Jinja is, so that no module of the repository can stand in for it."""
    found = (find_spec(name) for name in ("jinja2", "markupsafe"))
    folders = [os.path.dirname(os.path.dirname(s.origin)) for s in found if s and s.origin]
    program = os.path.join(os.path.dirname(__file__), "jinja_worker.py")
    times = limits.TEMPLATE_SECONDS, limits.STALLED_SECONDS
    bounds = json.dumps([*times, limits.TEMPLATE_BYTES, limits.PROMPT_CHARS])
    return [program, bounds, *folders]


_child = ChildProgram(_START, _arguments)
