"""Takes out of a Jinja text that cannot be rendered yet what no rendering of it would hold."""

import re
from collections.abc import Callable
from typing import NamedTuple

_COMMENT = re.compile(r"(?s)\{#.*?(?:#\}|\Z)")
_TAG = re.compile(
    r"\{%[-+]?\s{0,80}(if|elif|else|endif|for|endfor)\b(.{0,400}?)[-+]?%\}", re.DOTALL
)
_ASSIGNMENT = re.compile(
    r"\{%[-+]?\s{0,80}(?:set|for|with|macro)\b([\w\s,(]{1,200}?)(?:[=)%]|\sin\s)"
)


class _Block(NamedTuple):
    is_possible: bool  # Whether the branch that is open can be rendered.
    is_settled: bool  # Whether no later branch can be.


def assigned_in(text: str) -> set[str]:
    """The names that a template sets itself, so that the variables do not tell their values."""
    return {name for names in _ASSIGNMENT.findall(text) for name in re.findall(r"\w+", names)}


def possible(text: str, holds: Callable[[str], bool | None]) -> str:
    """`holds` gives None for a condition that depends on an unknown variable."""
    text, kept, done = _COMMENT.sub("", text), [], 0
    blocks = [_Block(True, False)]
    for tag in _TAG.finditer(text):
        word, condition = tag.groups()
        kept += [text[done : tag.start()] if blocks[-1].is_possible else "", tag[0]]
        done = tag.end()
        if word in ("if", "for"):
            blocks.append(_Block(False, not blocks[-1].is_possible))
        if not blocks[1:]:
            continue
        block = blocks.pop()
        if not word.startswith("end"):
            is_tested = word.endswith("if") and not block.is_settled
            value = holds(condition) if is_tested else None
            is_possible = not block.is_settled and value is not False
            blocks.append(_Block(is_possible, block.is_settled or value is True))
    # Tags that do not pair up were quoted.
    return text if blocks[1:] else "".join([*kept, text[done:]])
