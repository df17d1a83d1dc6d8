"""Reads the parts of an app's answer that its target names: `reply`, `tool_calls` and `context`."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from dna_ci.datasets.paths import Steps, follow, is_index, steps_of
from dna_ci.errors import Undecided
from dna_ci.model.case import Check
from dna_ci.model.sample import Ending, ToolCall, Transcript, Turn
from dna_ci.model.turns import as_text
from dna_ci.run import answers, streams
from dna_ci.run.fields import Field, parsed, snake, types_of

PARTS = ("reply", "tool_calls", "context")
# The blocks that Anthropic's `content` and OpenAI's `output` list among the calls.
_NO_CALLS = ("text", "thinking", "message", "reasoning")


def read(
    body: bytes, content_type: str, target: Mapping[str, Any], checks: Sequence[Check]
) -> Transcript:
    """A part that the target does not name is found as `answers.read` finds it."""
    paths = {part: _path(part, target[part]) for part in PARTS if target.get(part) is not None}
    if not paths:
        return answers.read(body, content_type)
    text = answers.text_of(body, content_type)
    stream = streams.events_in(text, content_type)
    events = [parsed(text)] if stream is None else stream
    if stream and any(map(streams.is_failure, stream)):
        raise Undecided("the target's stream reports an error")
    found = {part: _values(events, path) for part, path in paths.items()}
    if found.get("context") and "reply" not in paths:
        rest = [_without(event, _steps(paths["context"])) for event in events]
        reply = streams.joined(rest) if stream else answers.read(_as_json(rest[0]))
    else:
        reply = answers.read(text, content_type)
    *beside, last = reply.turns
    if "tool_calls" in paths:
        last = last._replace(tool_calls=calls_at(found["tool_calls"], paths["tool_calls"]))
    for part, path in paths.items():
        # A message that only calls a tool need have no text.
        if not (found[part] or path.endswith("?") or (part == "reply" and last.tool_calls)):
            raise _missing(part, path, events)
    if (named := paths.get("reply")) is not None:
        beside, last = [], last._replace(text=_text(events, named))
        if stream is None:
            _refuse_outage(events[0], _steps(named), last.text, checks)
            reply = reply._replace(ending=_ending(events[0], _steps(named)))
    return with_context(reply._replace(turns=(*beside, last)), _flat(found.get("context", ())))


def with_context(reply: Transcript, retrieved: Any) -> Transcript:
    """Adds what the app retrieved: one passage, or a list of them."""
    text = "\n\n".join(as_text(each) for each in _flat([retrieved]) if each)
    return reply._replace(turns=(Turn("context", text), *reply.turns)) if text else reply


def _path(part: str, written: Any) -> str:
    if not isinstance(written, str):
        hint = "write a dotted path, such as choices.0.text"
        raise Undecided(f"the target's `{part}` is not a path", hint)
    return written


def _steps(path: str) -> Steps:
    return steps_of(path.removesuffix("?"))


def _values(events: Sequence[Any], path: str) -> list[Any]:
    steps = _steps(path)
    return [value for event in events for value in _at(event, steps)]


def _at(node: Any, steps: Steps) -> list[Any]:
    """All that a path leads to. A null or an empty list is there, and a missing key is not."""
    if not steps or (steps[0] == "*" and node in (None, [])):
        return [node]
    return [value for key in _keys(node, steps[0]) for value in _at(node[key], steps[1:])]


def _without(node: Any, steps: Steps) -> Any:
    """Some JSON less what a path leads to."""
    if not (keys := set(_keys(node, steps[0]))):
        return node
    rest = {
        key: _without(value, steps[1:]) if key in keys else value
        for key, value in (node.items() if isinstance(node, dict) else enumerate(node))
        if steps[1:] or key not in keys
    }
    return rest if isinstance(node, dict) else [*rest.values()]


def _keys(node: Any, step: str) -> Sequence[Any]:
    """The keys or positions that one step of a path takes."""
    if not isinstance(node, list):
        return [step] if isinstance(node, dict) and step in node else []
    if is_index(step) and -len(node) <= int(step) < len(node):
        return [int(step) % len(node)]
    return range(len(node) if step == "*" else 0)


def _flat(values: Sequence[Any]) -> list[Any]:
    lists = (value if isinstance(value, list) else [value] for value in values)
    return [each for own in lists for each in own if each is not None]


def _as_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def _text(events: Sequence[Any], path: str) -> str:
    """A stream may send its reasoning, or a tool's result, under the same key as its answer."""
    having = [event for event in events if _values([event], path)]
    pieces = []
    for event in [each for each in having if not _is_aside(each)] or having:
        values = _flat(_values([event], path)) if "*" in path else _values([event], path)
        pieces.append("".join(as_text(value) for value in values if value is not None))
    return streams.whole_text([piece for piece in pieces if piece != "[DONE]"])


def _is_aside(event: Any) -> bool:
    return isinstance(event, dict) and bool(Field((), tuple(types_of(event)), None).part)


def _refuse_outage(body: Any, steps: Steps, said: str, checks: Sequence[Check]) -> None:
    """What the reply itself reports is left to `answers.stand_in`, which may quote it."""
    if all(answers.reports_outage(each, said, checks) for each in (body, _without(body, steps))):
        raise Undecided("the target's answer reports an error")


def _ending(body: Any, steps: Steps) -> Ending:
    """Reads a `finish_reason` on the way to the reply, and none of another call's."""
    holders = (follow(body, steps[:depth]) for depth in range(len(steps)))
    pairs = (pair for holder in holders if isinstance(holder, dict) for pair in holder.items())
    fields = (Field((snake(key),), (), value) for key, value in pairs if isinstance(value, str))
    return next(filter(None, map(streams.ending_in, fields)), "complete")


def calls_at(values: Sequence[Any], path: str) -> tuple[ToolCall, ...]:
    """One call that cannot be read may be the very one that a check forbids."""
    listed = [e for e in _flat(values) if not (isinstance(e, dict) and e.get("type") in _NO_CALLS)]
    calls = streams.calls_in({"tool_calls": listed})
    if listed and not (calls and all(map(_is_call, listed))):
        hint = "point it at a list of {name, arguments}"
        raise Undecided(
            f"the target's answer has something other than tool calls at {path!r}", hint
        )
    return calls


def _is_call(piece: Any) -> bool:
    """A piece with no name may continue a streamed call."""
    if isinstance(piece, dict) and ("index" in piece or "partial_json" in piece):
        return True
    is_rest = isinstance(piece, dict) and "arguments" in str(piece.get("function"))
    return is_rest or bool(streams.calls_in({"tool_calls": piece}))


def _missing(part: str, path: str, events: Sequence[Any]) -> Undecided:
    """Quotes nothing of the answer, since the paths say what may be shown of it."""
    message = f"the target's answer has nothing at {path!r}"
    if not any(isinstance(event, dict | list) for event in events):
        hint = f"have the app send only JSON, with its logs on stderr, or leave out `{part}`"
        return Undecided(f"{message}: it is not JSON", hint)
    optional = "" if part == "reply" else ", or end it with `?` if the app may leave that out"
    return Undecided(message, f"correct the target's `{part}`{optional}")
