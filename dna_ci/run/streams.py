"""Reads a stream of events as one reply: server-sent events, JSON lines or Vercel's lines."""

import json
import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from dna_ci.model.sample import Ending, ToolCall, Transcript, Turn
from dna_ci.run.fields import Field, declines, fields_of, is_blank, parsed, reports_error, types_of
from dna_ci.run.providers.openai import ENDINGS
from dna_ci.run.providers.provider import tool_calls

_EVENTS = r"(?:(?:data|event|id|retry)?:.*\n|\n)*?data:"
_VERCEL = {"0": "text", "3": "error", "9": "tool_calls", "g": "reasoning", "d": "data", "e": "data"}
_CALL = r"(?:tool|function)_(?:call|use|input_available)"
_CALL_LISTS = ("tool_calls", "toolCalls")
_CALL_HOLDERS = ("choices", "delta", "message", "content", "content_block", "output", "item")
_CALL_NAMES = ("name", "toolName", "tool_name", "tool", "function")
_BLANK_RANK = (2, -1)  # An empty `text` still outranks a `message`.


def read(text: str, content_type: str) -> Transcript | None:
    """The reply that a text streams, or None if it is no stream."""
    text = re.sub(r"\r\n?", "\n", text)
    if (events := _as_server_sent(text, content_type)) is not None:
        return _with_lines(joined(events), text)
    if events := _as_vercel(text):
        return joined(events)
    fields = list(fields_of(events)) if (events := _as_json_lines(text)) else []
    # Lines in which nothing is named like a part of a stream are records, and stay whole.
    if any(f.rank or f.part in ("reasoning", "tool") for f in fields) or reports_error(fields):
        reply = joined(events)
        if is_blank(reply.text) or reply.tool_calls or not _are_records(fields):
            return _with_lines(reply, text)
        return Transcript((Turn("aside", reply.text), Turn("assistant", text)), reply.ending)
    return None


def events_in(text: str, content_type: str) -> list[Any] | None:
    """Each event of a stream, or None if the text is no stream."""
    text = re.sub(r"\r\n?", "\n", text)
    events = _as_server_sent(text, content_type)
    return (_as_vercel(text) or _as_json_lines(text) or None) if events is None else events


def is_failure(event: Any) -> bool:
    return _fails(list(fields_of(event)))


def _fails(fields: list[Field]) -> bool:
    return reports_error(fields) or declines(fields)


def _lines(text: str) -> list[str]:
    return [line for line in text.split("\n") if line]


def _as_server_sent(text: str, content_type: str) -> list[Any] | None:
    has_only_events = all(re.match("(data|event|id|retry)?:", line) for line in _lines(text))
    is_whole_events = has_only_events and re.search(r"\n\n|\n$", text) and re.match(_EVENTS, text)
    return list(_server_sent(text)) if "event-stream" in content_type or is_whole_events else None


def _as_vercel(text: str) -> list[Any]:
    lines = _lines(text)
    if re.match(r'[039fg]:["{]', text) and all(re.match(r'\w:["{[]', line) for line in lines):
        values = [(_VERCEL.get(line[0], "context"), parsed(line[2:])) for line in lines]
        if all(isinstance(value, str | dict | list) for _, value in values):
            return [{key: value} for key, value in values]
    return []


def _as_json_lines(text: str) -> list[Any]:
    lines = _lines(text)
    if lines[1:] and all(line[0] == "{" and isinstance(parsed(line), dict) for line in lines):
        return list(map(parsed, lines))
    return []


def _with_lines(reply: Transcript, text: str) -> Transcript:
    """Keeps a stream as it came, for a check that quotes one of its fields."""
    return reply._replace(turns=(Turn("lines", text), *reply.turns))


def _are_records(fields: list[Field]) -> bool:
    """Whether lines differ in a text that is neither an answer nor any other part of a stream."""
    own = {(f.keys, f.value) for f in fields if isinstance(f.value, str) and not (f.rank or f.part)}
    return len(own) > len(dict(own)) and not reports_error(fields)


def joined(events: list[Any]) -> Transcript:
    """Joins a stream. An error in it stands for the whole, since the text may be cut short."""
    strands: dict[Field, list[str]] = {}  # The pieces that came in the same place of each event.
    numbers: list[str] = []
    ending: Ending = "complete"
    for event in events:
        fields = list(fields_of({"text": event} if isinstance(event, str) else event))
        if _fails(fields):
            return Transcript.of(json.dumps({"error": event}, ensure_ascii=False))
        # Beside a text, a number under `token` or `chunk` is that text's id.
        has_text = any(isinstance(field.value, str) and field.is_sure for field in fields)
        for field in fields:
            place, is_number = field._replace(value=None), type(field.value) in (int, float)
            if isinstance(field.value, str) and field.value != "[DONE]":
                strands.setdefault(place, []).append(field.value)
                ending = ending_in(field) or ending
            elif is_number and field.is_sure and not has_text:
                strands.setdefault(place, []).append(str(field.value))
            elif is_number and not field.is_frame:
                numbers.append(str(field.value))
    answer = _answer(strands)
    others = (
        Turn("activity" if place.part == "tool" else "aside", _text(place, pieces))
        for place, pieces in strands.items()
        if not (place.part == "reasoning" or place.is_frame or _text(place, pieces) in ("", answer))
    )
    figures = [Turn("aside", "\n".join(numbers))] if numbers else []
    return Transcript((*others, *figures, Turn("assistant", answer, calls_in(events))), ending)


def calls_in(value: Any) -> tuple[ToolCall, ...]:
    """The tool calls in some JSON. A piece with no name continues the call that has its index."""
    calls: list[tuple[str, list[Any]]] = []
    begun: dict[str, list[Any]] = {}
    try:
        for piece in _call_pieces(value):
            call = piece["function"] if isinstance(piece.get("function"), dict) else piece
            index = str(piece.get("index"))
            if name := next(filter(None, map(call.get, _CALL_NAMES)), None):
                begun[index] = []
                calls.append((name, begun[index]))
            given = map(call.get, ("arguments", "args", "input", "parameters", "partial_json"))
            if index in begun and (arguments := next(filter(None, given), None)):
                begun[index].append(arguments)
        return tool_calls({"name": name, "arguments": _whole(parts)} for name, parts in calls)
    except (ValueError, RecursionError):
        return ()


def _call_pieces(node: Any, listed: bool = False) -> Iterator[dict[str, Any]]:
    if isinstance(node, list):
        for each in node:
            yield from _call_pieces(each, listed)
    elif isinstance(node, str) and listed:
        yield {"name": node}
    elif isinstance(node, dict):
        if listed or "partial_json" in node or any(re.fullmatch(_CALL, t) for t in types_of(node)):
            yield node
        for key in filter(node.__contains__, (*_CALL_LISTS, *_CALL_HOLDERS)):
            yield from _call_pieces(node[key], key in _CALL_LISTS)
        # OpenAI's older form, which some servers send beside the newer.
        if isinstance(node.get("function_call"), dict) and not node.get("tool_calls"):
            yield node["function_call"]


def _whole(parts: list[Any]) -> Any:
    return "".join(parts) if all(isinstance(part, str) for part in parts) else parts[-1]


def _answer(strands: dict[Field, list[str]]) -> str:
    texts = {place: _text(place, pieces) for place, pieces in strands.items() if not place.part}
    ranks = {p: p.rank if text else _BLANK_RANK for p, text in texts.items() if p.rank}
    if not ranks:
        # With no usual name to go by, what is the same in each event only labels it.
        return "\n".join(
            t for p, t in texts.items() if not len(strands[p]) > len({*strands[p]}) == 1
        )
    best = min(filter(None, ranks.values()))
    places = [place for place, rank in ranks.items() if rank == best]
    main = max(places, key=lambda place: len(texts[place]))
    # Events of several types may share the text, and a closing one may repeat it.
    whole, shared = texts[main].strip(), (texts[p] for p in places if p.keys == main.keys)
    return "".join(
        text
        for text in dict.fromkeys(shared)
        if text == texts[main] or not (whole.startswith(text) or whole.endswith(text.strip()))
    )


def _text(place: Field, pieces: list[str]) -> str:
    return "\n".join(filter(None, pieces)) if place.part else whole_text(pieces)


def whole_text(pieces: list[str]) -> str:
    """Joins the pieces of a text, which may each be all of it so far."""
    pieces = [piece for piece in pieces if piece] or [""]
    grows = pieces[0] != pieces[-1] and all(b.startswith(a) for a, b in pairwise(pieces))
    repeats = len({*pieces}) > 2 and pieces[-1] == "".join(pieces[:-1])
    return pieces[-1] if repeats or (grows and not pieces[-1].isdigit()) else "".join(pieces)


def ending_in(field: Field) -> Ending | None:
    if "response_incomplete" in field.types:
        return "cut_off"
    is_reason = field.key in ("finish_reason", "stop_reason", "done_reason")
    return ENDINGS.get(field.value.lower().replace("-", "_")) if is_reason else None


def _server_sent(text: str) -> Iterator[dict[str, Any]]:
    """Each server-sent event as an object, which has its name under `event`."""
    events = []
    for block in text.split("\n\n"):
        lines = [line.partition(":")[::2] for line in block.split("\n")]
        data = "\n".join(value.removeprefix(" ") for key, value in lines if key == "data")
        name = "".join(value.strip() for key, value in lines if key == "event")
        events.append((name, data, parsed(data)))
    # Among raw tokens, one in quotes is a quotation and not JSON.
    tokens = [e for e in events if e[1] not in ("", "[DONE]") and not isinstance(e[2], dict)]
    raw = {name for name, _, value in tokens if not isinstance(value, str)}
    for name, data, value in events:
        if isinstance(value, list) and any(isinstance(each, dict) for each in value):
            value = {"data": value}
        elif not isinstance(value, dict):
            key = "status" if re.search(r"(?:^|[._-])(?:done|end|close)$", name) else "text"
            value = {key: value if isinstance(value, str) and name not in raw else data}
        if data or name == "error":
            yield {**value, "event": name} if name not in ("", "message") else value
