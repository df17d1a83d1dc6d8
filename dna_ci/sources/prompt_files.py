"""The `file` target: a plain file as a prompt. Also what can be wrong with any prompt's text."""

import io
import re
from collections.abc import Iterator, Mapping
from itertools import islice

from dna_ci import limits
from dna_ci.files.tree import Tree, Unreadable
from dna_ci.model.diagnostic import Diagnostic
from dna_ci.model.prompt import Prompt, Span, plain_prompt

ENGINES = ("plain", "jinja", "format")  # The values of `template`.
_PLACEHOLDER = r"\{\{[ \t]*([^\W\d][\w.-]*)[ \t]*\}\}"
_FENCE = r"(?m)^[ \t]*(`{3,}(?!.*`)|~{3,})(.*)"
# A word in capitals, other than HEAD, is no label of git's: prompts ask for SEARCH and REPLACE so.
_MARKER = r"(?m)^(?:<{7} (?:HEAD|(?![A-Z]+\s*$))|={7}\r?$|>{7} )"


def read_prompt(tree: Tree, path: str) -> Prompt:
    try:
        text = io.TextIOWrapper(io.BytesIO(tree.read(path)), "utf-8-sig").read()
    except UnicodeDecodeError:
        raise Unreadable("not-utf8", f"{path} is not UTF-8", "save it as UTF-8") from None
    return plain_prompt(tree.resolve(path), text)


def fill(prompt: Prompt, variables: Mapping[str, object]) -> Prompt:
    """Replace each `{{name}}`. A line's text keeps that line as its source."""
    lines: list[str] = []
    spans: list[Span] = []
    size = 0

    def value(match: re.Match[str]) -> str:
        nonlocal size
        if variables.get(match[1]) is None:
            message = f"{prompt.name}:{span.line} uses {match[0]}, which `vars` does not define"
            raise Unreadable("undefined-variable", message, f"add {match[1]!r} to target.vars")
        text = str(variables[match[1]])
        size += len(text)
        if size > limits.PROMPT_CHARS:
            message = f"{prompt.name} grows past {limits.PROMPT_CHARS:,} characters when filled in"
            raise Unreadable("too-large", message, "shorten the values in target.vars")
        return text

    for span in prompt.spans:
        filled = re.sub(_PLACEHOLDER, value, prompt.text[span.start : span.end])
        for piece in plain_prompt(prompt.name, filled).spans:
            start = spans[-1].end if spans else 0
            spans.append(Span(start, start + piece.end - piece.start, span.path, span.line))
        lines.append(filled)
    return Prompt(prompt.name, "".join(lines), lambda: tuple(spans))


def merge_conflicts(text: str, path: str) -> Iterator[tuple[int, Diagnostic]]:
    """Finds the conflicts that git left, with their offsets. One in a code fence is an example."""
    if "<<<<<<< " not in text:
        return
    marks = [*re.finditer(_MARKER, _without_fences(text))]
    found = re.finditer("<=+>", "".join(mark[0][0] for mark in marks))
    for conflict in islice(found, limits.FAULTS):
        start, end = marks[conflict.start()].start(), marks[conflict.end() - 1].end()
        line, subject = text.count("\n", 0, start) + 1, text[start:end][:200]
        message = "the model is told an unresolved merge conflict"
        hint = "resolve it; if it is an example, put it in a code fence"
        yield start, Diagnostic("merge-conflict", path, line, message, hint, subject=subject)


def _without_fences(text: str) -> str:
    """Blanks each code block that is closed, and keeps every offset."""
    kept, done, opening = [], 0, None
    for fence in re.finditer(_FENCE, text):
        if not opening:
            opening = fence
        elif fence[1].startswith(opening[1]) and not fence[2].strip():
            kept += [text[done : opening.start()], " " * (fence.end() - opening.start())]
            done, opening = fence.end(), None
    return "".join([*kept, text[done:]])
