"""Turns and tool calls as text, and the step at which two transcripts part."""

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from dna_ci.model.frozen import ordered
from dna_ci.model.sample import SPEAKERS, ToolCall, Transcript, Turn
from dna_ci.wording import count, listed

_CALLS_SHOWN = 8
_ARGUMENT_CHARS = 200


def as_json(value: Any) -> str:
    """JSON for any value of YAML, which also has dates."""
    return json.dumps(value, ensure_ascii=False, default=str, skipkeys=True)


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else as_json(value)


def as_written(turns: Iterable[Turn]) -> list[dict[str, Any]]:
    """Turns in the shape that `input` has."""
    found: list[dict[str, Any]] = []
    for turn in (each for each in turns if each.role in SPEAKERS):
        calls = [{"name": call.name, "arguments": call.arguments} for call in turn.tool_calls]
        name = turn.answers.name if turn.answers else None
        more = {"tool_calls": calls, "name": name, "is_error": turn.is_error}.items()
        found.append({"role": turn.role, "content": turn.text} | {k: v for k, v in more if v})
    return found


def in_words(turns: Iterable[Turn]) -> str:
    """A line for each thing that was said, each call and each result."""
    return "\n".join(line for turn in turns if turn.role in SPEAKERS for line in _lines(turn))


def _lines(turn: Turn) -> Iterator[str]:
    if turn.answers:
        yield f"{turn.answers.name} {'failed' if turn.is_error else 'returned'}: {turn.text}"
    elif turn.text or not turn.tool_calls:
        yield f"{turn.role}: {turn.text}"
    yield from (f"{turn.role} calls {c.name} with {as_text(c.arguments)}" for c in turn.tool_calls)


class Parting(NamedTuple):
    """The calls of each side, in words, in the first turn where they differ."""

    base: str
    head: str
    turn: int | None = None  # From 1, where there are several.


def where_they_part(base: Transcript, head: Transcript) -> Parting | None:
    """Finds the first turn whose calls differ.

    Other tools count before other arguments, which are often free text. None when only the words
    differ, as they do between any two replies.
    """
    old, new = ([each.tool_calls for each in side.exchanges] for side in (base, head))
    pairs = list(enumerate(zip(old, new, strict=False), 1))

    def told(turn: int, was: str, now: str) -> Parting:
        return Parting(was, now, turn if old[1:] or new[1:] else None)

    for turn, sides in pairs:
        was, now = ([call.name for call in calls] for calls in sides)
        if was != now:
            shared = zip([*was, None], [*now, None], strict=False)
            first = next(at for at, (one, other) in enumerate(shared) if one != other)
            return told(turn, _names(was, first), _names(now, first))
    for turn, sides in pairs:
        for one, other in zip(*sides, strict=True):
            if ordered(one.arguments) != ordered(other.arguments):
                return told(turn, with_arguments(one), with_arguments(other))
    if len(old) == len(new):
        return None
    return Parting(count(len(old), "turn"), count(len(new), "turn"))


def _names(names: Sequence[str], first: int) -> str:
    """Some of the names, with the one at `first` among them."""
    start = max(0, first - _CALLS_SHOWN // 2) if first >= _CALLS_SHOWN else 0
    return ("…, " if start else "") + listed(names[start:], _CALLS_SHOWN) or "no tool"


def with_arguments(call: ToolCall) -> str:
    """A call in a few words."""
    text = as_text(call.arguments)
    return f"{call.name} {text[:_ARGUMENT_CHARS]}{'…' if text[_ARGUMENT_CHARS:] else ''}"
