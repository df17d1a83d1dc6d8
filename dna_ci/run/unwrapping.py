"""Takes the answer out of what surrounds it: reasoning, JSON and streamed events."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

ANSWER_KEYS = frozenset(
    {"text", "content", "reply", "answer", "output", "response", "result", "message"}
    | {"completion", "output_text", "generated_text", "delta", "token", "chunk", "data"}
)
_THOUGHT = r"(?:\w+:)?(?:think|thinking|thought|thoughts|reasoning|scratchpad)"
_TAG = (
    rf"(?i)(?<!`)(?:(?P<opens><{_THOUGHT}>|\[think\]|◁think▷|<\|begin_of_thought\|>)"
    rf"|</{_THOUGHT}>|\[/think\]|◁/think▷|<\|end_of_thought\|>|<\|channel\|>final<\|message\|>)"
)
_STRING = r'"(?:[^"\\]|\\.)*+"'
_UNREAD = object()

KeyPath = tuple[str, ...]


def answer_in(text: str) -> str:
    """A reply without its reasoning. JSON keeps its layout, and loses its needless escapes."""
    if not isinstance(parsed(text), dict | list | str):
        return _writable(_without_reasoning(text))

    def plain(string: re.Match[str]) -> str:
        return json.dumps(_without_reasoning(json.loads(string[0])), ensure_ascii=False)

    return _writable(re.sub(_STRING, plain, text))


def parsed(text: str) -> Any:
    """The JSON value that a text is, or an object of no JSON type."""
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return _UNREAD


def decoded(text: str) -> str | None:
    """The text as a person would be shown it, where that differs."""
    shown, lines = text, text.strip().split("\n")
    if text.lstrip()[:1] in ("{", "[", '"') and "\\" in text and parsed(text) is not _UNREAD:
        shown = re.sub(_STRING, lambda string: f" {json.loads(string[0])} ", text)
    elif lines[1:] and all(line[:1] == "{" and isinstance(parsed(line), dict) for line in lines):
        shown = answer_in(joined(map(parsed, lines))) or text
    shown = re.sub(r"\x1b\[[\d;]*m", "", shown)
    return None if shown == text else shown


def leaves(value: Any) -> Iterator[tuple[KeyPath, Any]]:
    """Each plain value in some JSON, in order, with the keys that lead to it."""
    waiting: list[tuple[KeyPath, Any]] = [((), value)]
    while waiting:
        path, value = waiting.pop()
        if isinstance(value, dict):
            waiting += reversed([((*path, str(key).lower()), each) for key, each in value.items()])
        elif isinstance(value, list):
            waiting += reversed([(path, each) for each in value])
        else:
            yield path, value


def joined(events: Iterable[Any]) -> str:
    """The text that a stream gave piece by piece: that under an answer's usual key, if any."""
    strands: dict[KeyPath, list[str]] = {}
    for event in events:
        for path, piece in leaves(event):
            if isinstance(piece, str) and piece and not _is_reasoning(path, event):
                strands.setdefault(path, []).append(piece)
    answers = [pieces for path, pieces in strands.items() if not path or path[-1] in ANSWER_KEYS]
    # What labels the events is the same in each of them.
    varied = (pieces for path, pieces in strands.items() if not _is_label(path, pieces))
    longest = max(answers, key=len, default=None)
    return "".join(longest) if longest else "\n".join(map("".join, varied))


def _is_label(path: KeyPath, pieces: list[str]) -> bool:
    named = path[-1] in (
        "type",
        "event",
        "id",
        "role",
        "model",
        "object",
        "status",
        "finish_reason",
    )
    return named or len(pieces) > len(set(pieces)) == 1


def _is_reasoning(path: KeyPath, event: Any) -> bool:
    kind = str(event.get("type") or event.get("event")) if isinstance(event, dict) else ""
    return bool(re.search("reasoning|think|thought", " ".join((kind, *path))))


def _without_reasoning(text: str) -> str:
    """Cuts out what reasoning tags hold. A server may leave the opening one in the prompt."""
    kept: list[str] = []
    start, opened = 0, None
    for tag in re.finditer(_TAG, text):
        if tag["opens"]:
            opened = tag.start() if opened is None else opened
        else:
            kept = [] if opened is None else [*kept, text[start:opened]]
            start, opened = tag.end(), None
    # In the middle of a line, a tag that is never closed is only being spoken of.
    unfinished = opened is not None and not text[start:opened].rpartition("\n")[2].strip()
    answer = "".join([*kept, text[start : opened if unfinished else None]])
    return answer.strip() if start or unfinished else answer


def _writable(text: str) -> str:
    """Replaces half a surrogate pair, which is legal in JSON and cannot be written to a file."""
    return text.encode(errors="replace").decode()
