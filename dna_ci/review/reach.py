"""How much of a text a regular expression can depend on, so that the rest need not be searched."""

import re
import warnings
from collections.abc import Iterable
from functools import lru_cache
from math import inf
from re import _parser  # type: ignore[attr-defined]
from typing import Any

_NEWLINE = ord("\n")
_NEWLINE_CLASSES = ("CATEGORY_SPACE", "CATEGORY_NOT_DIGIT", "CATEGORY_NOT_WORD")


class _LooksElsewhere(Exception):
    pass


@lru_cache(maxsize=4096)
def line_breaks(pattern: str) -> float | None:
    """The most runs of line breaks that one match can hold; `inf` when there is no limit.

    None when a match depends on more than its own text and the characters next to it, as with a
    lookahead, or when the pattern is not understood.
    """
    try:
        with warnings.catch_warnings(action="error"):
            parsed = _parser.parse(pattern)
        return _breaks(parsed, bool(parsed.state.flags & re.DOTALL))
    except (_LooksElsewhere, Warning, re.error, RecursionError, OverflowError):
        return None


def _breaks(items: Iterable[tuple[Any, Any]], dotall: bool) -> float:
    return sum(_item_breaks(str(op), argument, dotall) for op, argument in items)


def _item_breaks(op: str, argument: Any, dotall: bool) -> float:
    if op in ("LITERAL", "NOT_LITERAL", "IN", "ANY", "AT"):
        return _matches_newline(op, argument, dotall)
    if op == "BRANCH":
        return max(_breaks(branch, dotall) for branch in argument[1])
    if op == "SUBPATTERN":
        _, added, _, inner = argument
        return _breaks(inner, dotall or bool(added & re.DOTALL))
    if op in ("MAX_REPEAT", "MIN_REPEAT"):
        _, most, inner = argument
        each = _breaks(inner, dotall)
        # `\s*` can hold any number of line breaks, but no text between them.
        if not each or str(inner) == "[(IN, [(CATEGORY, CATEGORY_SPACE)])]":
            return each
        return inf if most == _parser.MAXREPEAT else each * int(most)
    raise _LooksElsewhere


def _matches_newline(op: str, argument: Any, dotall: bool) -> bool:
    if op == "IN":
        listed = any(_matches_newline(str(kind), value, dotall) for kind, value in argument)
        return listed != (str(argument[0][0]) == "NEGATE")
    if op == "RANGE":
        return bool(argument[0] <= _NEWLINE <= argument[1])
    if op in ("LITERAL", "NOT_LITERAL"):
        return bool(argument == _NEWLINE) == (op == "LITERAL")
    return (op == "ANY" and dotall) or (op == "CATEGORY" and str(argument) in _NEWLINE_CLASSES)
