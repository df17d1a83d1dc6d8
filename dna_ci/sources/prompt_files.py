"""The `file` target: a plain file as a prompt."""

import io
import re
from collections.abc import Mapping

from dna_ci import limits
from dna_ci.files.tree import Tree, Unreadable
from dna_ci.model.prompt import Prompt, Span, plain_prompt

_PLACEHOLDER = r"\{\{[ \t]*([^\W\d][\w.-]*)[ \t]*\}\}"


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
