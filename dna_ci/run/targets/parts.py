"""Reads the parts of an app's answer that its target names: `reply`, `tool_calls` and `context`."""

from collections.abc import Mapping, Sequence
from typing import Any

from dna_ci.datasets.paths import follow, steps_of
from dna_ci.errors import Undecided
from dna_ci.model.sample import ToolCall, Transcript, Turn
from dna_ci.model.turns import as_text
from dna_ci.run import answers, streams
from dna_ci.run.fields import parsed

PARTS = ("reply", "tool_calls", "context")


def read(body: bytes, content_type: str, target: Mapping[str, Any]) -> Transcript:
    """A part that the target does not name is found as `answers.read` finds it."""
    paths = {part: target[part] for part in PARTS if target.get(part) is not None}
    if not paths:
        return answers.read(body, content_type)
    text = answers.text_of(body, content_type)
    stream = streams.events_in(text, content_type)
    events = [parsed(text)] if stream is None else stream
    if stream and any(map(streams.is_failure, stream)):
        raise Undecided("the target's stream reports an error")
    found = {part: _values(part, path, events) for part, path in paths.items()}
    reply = answers.read(text, content_type)
    *beside, last = reply.turns
    if "tool_calls" in paths:
        last = last._replace(tool_calls=_calls(found["tool_calls"], paths["tool_calls"]))
    for part, path in paths.items():
        # A message that only calls a tool need have no text.
        if not (found[part] or path.endswith("?") or (part == "reply" and last.tool_calls)):
            raise _missing(part, path, events)
    if "reply" in paths:
        beside, last = [], last._replace(text=_text(found["reply"], paths["reply"]))
    return with_context(reply._replace(turns=(*beside, last)), _flat(found.get("context", ())))


def with_context(reply: Transcript, retrieved: Any) -> Transcript:
    """Adds what the app retrieved: one passage, or a list of them."""
    text = "\n\n".join(as_text(each) for each in _flat([retrieved]) if each)
    return reply._replace(turns=(Turn("context", text), *reply.turns)) if text else reply


def _values(part: str, path: Any, events: Sequence[Any]) -> list[Any]:
    """What each event has at a path. A null is there, and a missing key is not."""
    if not isinstance(path, str):
        hint = "write a dotted path, such as choices.0.text"
        raise Undecided(f"the target's `{part}` is not a path", hint)
    *outer, last = steps_of(path.removesuffix("?"))
    found = ((follow(event, tuple(outer)), follow(event, (*outer, last))) for event in events)
    return [
        value
        for holder, value in found
        if value is not None or (isinstance(holder, dict) and last in holder)
    ]


def _flat(values: Sequence[Any]) -> list[Any]:
    lists = (value if isinstance(value, list) else [value] for value in values)
    return [each for own in lists for each in own if each is not None]


def _text(values: Sequence[Any], path: str) -> str:
    pieces = _flat(values) if "*" in path else values
    return "".join(as_text(piece) for piece in pieces if piece is not None)


def _calls(values: Sequence[Any], path: str) -> tuple[ToolCall, ...]:
    listed = _flat(values)
    calls = streams.calls_in({"tool_calls": listed})
    if listed and not calls:
        hint = "point it at a list of {name, arguments}"
        raise Undecided(f"the target's answer has no tool calls at {path!r}", hint)
    return calls


def _missing(part: str, path: str, events: Sequence[Any]) -> Undecided:
    """Quotes nothing of the answer, since the paths say what may be shown of it."""
    is_json = any(isinstance(event, dict | list) for event in events)
    message = f"the target's answer has nothing at {path!r}{'' if is_json else ': it is not JSON'}"
    optional = "" if part == "reply" else ", or end it with `?` if the app may leave that out"
    return Undecided(message, f"correct the target's `{part}`{optional}")
