"""Reads what an app answered, and tells an answer from what stands in for one."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from dna_ci import limits
from dna_ci.errors import Undecided
from dna_ci.model.case import Check
from dna_ci.model.sample import ToolCall, Transcript
from dna_ci.run.providers.provider import tool_calls
from dna_ci.run.responses import too_large
from dna_ci.run.unwrapping import ANSWER_KEYS, answer_in, joined, leaves, parsed

_EVENTS = r"(?:(?:data|event|id|retry)?:.*\n|\n)*?data:"
_NOT_TEXT = r"(?:^|[._-])(?:ping|done|end)$|think|reasoning"  # Of an event's name.
_MARKUP = r"(?<![?P])<[!/a-zA-Z]"
_PAGE = r"(?is)\s*(?:<\?xml[^>]*>\s*|<!--.*?-->\s*)?<(?:!doctype html|html|head|body|meta|title)\b"
_LOGIN = r"(?is)\s*<.*<input[^<>]*\btype=[\"']?password"


def read(body: bytes | str, content_type: str = "") -> Transcript:
    """Reads an app's answer, and its `tool_calls` if it is a JSON object that has them."""
    if len(body) > limits.REPLY_BYTES:
        raise too_large("the target")
    text = body if isinstance(body, str) else _decoded(body, content_type)
    lines = re.sub(r"\r\n?", "\n", text)
    if "event-stream" in content_type or (re.match(_EVENTS, lines) and _is_stream(lines)):
        return from_events(_events(lines))
    return Transcript.of(answer_in(text), _calls_in(parsed(text)))


def from_events(events: Iterable[Any]) -> Transcript:
    """Joins a stream. An error in it stands for the whole, since the text may be cut short."""
    listed = list(events)
    if failed := [event for event in listed if _is_error(event)]:
        return Transcript.of(json.dumps({"error": failed[0]}, ensure_ascii=False, default=str))
    calls = tuple(call for event in listed for call in _calls_in(event))
    said = ({**e, "tool_calls": None} if isinstance(e, dict) else e for e in listed)
    return Transcript.of(answer_in(joined(said)), calls)


def is_silent(reply: Transcript, checks: Sequence[Check]) -> bool:
    """Whether a whole reply is blank, and the case did not ask for that."""
    says_nothing = reply.ending == "complete" and _is_blank(reply.text) and not reply.tool_calls
    return says_nothing and not _is_expected(reply.text, checks)


def stand_in(reply: Transcript, checks: Sequence[Check]) -> str | None:
    """What an app gave in place of an answer. Each would pass every check that forbids a text."""
    text, schemas = reply.text, [str(c.written["schema"]) for c in checks if "schema" in c.written]
    wanted = schemas + [str(c.value) for c in checks if c.type in ("contains", "regex")]
    if _is_expected(text, checks):
        return None
    if is_silent(reply, checks):
        return "an empty reply"
    if _is_error(parsed(text)) and not any("error" in each for each in wanted):
        return "an error"
    is_page = re.match(_PAGE, text) or re.match(_LOGIN, text)
    if is_page and not any(re.search(_MARKUP, each) for each in wanted):
        return "a web page"
    return None if reply.tool_calls or schemas or has_text(text) else "JSON that has no text"


def _is_expected(text: str, checks: Sequence[Check]) -> bool:
    return any(c.type == "equals" and str(c.value).strip() == text.strip() for c in checks)


def _is_blank(value: object) -> bool:
    return value is None or not any(c.isprintable() and not c.isspace() for c in str(value))


def has_text(text: str) -> bool:
    """Whether a reply says anything. In JSON, only an answer's usual keys count, if it has any."""
    value = parsed(text)
    if not isinstance(value, dict | list | str | None):
        return not _is_blank(text)
    found = [(path, leaf) for path, leaf in leaves(value) if "tool_calls" not in path]
    answers = [leaf for path, leaf in found if path and path[-1] in ANSWER_KEYS]
    return not all(map(_is_blank, answers or [leaf for _, leaf in found]))


def _is_error(value: Any) -> bool:
    if not isinstance(value, dict):
        return False
    fields = {re.sub("[_-]", "", str(key).lower()): each for key, each in value.items()}
    said = (fields.get(key) for key in ("text", "content", "reply", "answer", "output", "response"))
    if any(isinstance(text, str) and text.strip() for text in said):
        return False
    labels = [str(fields.get(key)).lower() for key in ("status", "statuscode", "type")]
    return (
        any(fields.get(key) for key in ("error", "errors", "errormessage", "exception"))
        or any(fields.get(key) is False for key in ("ok", "success"))
        or any(re.fullmatch(r"error|[45]\d\d", label) for label in labels)
        or [*fields] == ["detail"]
    )


def _calls_in(value: Any) -> tuple[ToolCall, ...]:
    try:
        return tool_calls(value["tool_calls"])
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return ()


def _decoded(body: bytes, content_type: str) -> str:
    named = re.search(r"(?i)charset=\"?([\w-]+)", content_type)
    encoding = named[1] if named else "UTF-8"
    try:
        text = body.decode(encoding).removeprefix("\ufeff")
    except (UnicodeError, LookupError):
        text = "\0"
    if "\0" in text:
        raise Undecided(f"the target's answer is not text in {encoding}", "have it write UTF-8")
    return text


def _is_stream(text: str) -> bool:
    fields = ("data:", "event:", "id:", "retry:", ":")
    return "\n" in text and all(line.startswith(fields) for line in text.split("\n") if line)


def _events(text: str) -> Iterator[Any]:
    """The data of each server-sent event, as JSON where it is an object or a string."""
    for block in text.split("\n\n"):
        fields = [line.partition(":")[::2] for line in block.split("\n")]
        data = "\n".join(value.removeprefix(" ") for name, value in fields if name == "data")
        kind = "".join(value.strip() for name, value in fields if name == "event")
        value = parsed(data) if isinstance(parsed(data), dict | str) else data
        if kind == "error":
            yield {"error": value or "(no message)"}
        elif data.strip() != "[DONE]" and not re.search(_NOT_TEXT, kind):
            yield value
