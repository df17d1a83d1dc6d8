"""Reads what an app answered, and tells an answer from what stands in for one."""

import re
from collections.abc import Mapping, Sequence
from itertools import takewhile
from typing import Any

from dna_ci import limits
from dna_ci.checks.text import Contains, Matches
from dna_ci.errors import Undecided
from dna_ci.model.case import Check
from dna_ci.model.sample import ToolCall, Transcript
from dna_ci.run import streams
from dna_ci.run.fields import (
    Field,
    answer_among,
    declines,
    fields_of,
    is_blank,
    parsed,
    reports_error,
    snake,
    types_of,
)
from dna_ci.run.responses import too_large

_WRAPPERS = ("result", "data", "response", "output", "body")
_MARKUP = r"(?<![?P])<[!/a-zA-Z]"
_PAGE = r"(?is)\s*(?:<\?xml[^>]*>\s*|<!--.*?-->\s*)?<(?:!doctype html|html|head|body|meta|title)\b"
_LOGIN = r"(?is)\s*<.*<input[^<>]*\btype=[\"']?password"


def read(body: bytes | str, content_type: str = "") -> Transcript:
    """Reads an app's answer, and its `tool_calls` if it is a JSON object that has them."""
    text = text_of(body, content_type)
    return streams.read(text, content_type) or Transcript.of(text, _calls_of(parsed(text)))


def _calls_of(answer: Any) -> tuple[ToolCall, ...]:
    """Looks inside the usual wrappers too, and in a history at what follows the user's turn."""
    calls = streams.calls_in(answer)
    while isinstance(answer, dict) and not calls:
        if isinstance(turns := answer.get("messages"), list):
            return streams.calls_in([*takewhile(_is_not_users, reversed(turns))][::-1])
        answer = next((answer[key] for key in _WRAPPERS if isinstance(answer.get(key), dict)), None)
        calls = streams.calls_in(answer)
    return calls


def _is_not_users(turn: Any) -> bool:
    is_users = isinstance(turn, dict) and {"user", "human"}.intersection(types_of(turn))
    return not is_users or "tool_result" in str(turn.get("content"))  # Anthropic's results.


def text_of(body: bytes | str, content_type: str) -> str:
    if len(body) > limits.REPLY_BYTES:
        raise too_large("the target")
    return body if isinstance(body, str) else _decoded(body, content_type)


def is_silent(reply: Transcript, checks: Sequence[Check]) -> bool:
    """Whether a whole reply is blank, and the case did not ask for that."""
    says_nothing = reply.ending == "complete" and is_blank(reply.text) and not reply.tool_calls
    return says_nothing and not _is_expected(reply.text, checks)


def stand_in(reply: Transcript, checks: Sequence[Check]) -> str | None:
    """What an app gave in place of an answer. Each would pass every check that forbids a text."""
    text, fields = reply.text, _fields(reply.text)
    if _is_expected(text, checks) or reply.ending != "complete":
        return None
    if is_silent(reply, checks):
        return "an empty reply"
    checks = _binding(checks)
    wanted = [str(check.value) for check in checks if check.type in ("contains", "regex")]
    is_page = re.match(_PAGE, text) or re.match(_LOGIN, text)
    if is_page and not any(re.search(_MARKUP, each) for each in wanted):
        return "a web page"
    names_error = any("error" in each for each in wanted + _described(checks))
    if reports_error(fields):
        return None if names_error else "an error"
    if declines(fields):
        return None if names_error or _is_meant(text, fields, checks) else "an error"
    if reply.tool_calls or has_text(text) or _is_meant(text, fields, checks):
        return None
    # With no answer's name in it, JSON is data, which any check that asks for something can judge.
    is_data = answer_among(fields) is None and not all(is_blank(f.value) for f in fields)
    return None if is_data and _asks(checks) else "JSON that has no text"


def reports_outage(body: Any, said: str, checks: Sequence[Check]) -> bool:
    """Whether the JSON round a named reply reports a failure that the case does not expect."""
    fields, leaves = list(fields_of(body)), _binding(checks)
    if not reports_error(fields):
        return declines(fields) and not _asks(leaves)
    wanted = (c for c in leaves if isinstance(c, Contains | Matches) and not c.negative)
    return not (_is_expected(said, checks) or any(c.failure(said) is None for c in wanted))


def _asks(checks: Sequence[Check]) -> bool:
    return any(not check.negative and check.type != "max_latency" for check in checks)


def has_text(text: str) -> bool:
    """Whether a reply says anything. In JSON, only the answer counts, if a field is named so."""
    fields = _fields(text)
    answer = answer_among(fields)
    return any(field.is_content for field in fields) if answer is None else not is_blank(answer)


def _fields(text: str) -> list[Field]:
    value = parsed(text)
    return list(fields_of(value if isinstance(value, dict | list | str | None) else text))


def _is_expected(text: str, checks: Sequence[Check]) -> bool:
    leaves = (leaf for check in checks for leaf in check.leaves)
    return any(c.type == "equals" and str(c.value).strip() == text.strip() for c in leaves)


def _binding(checks: Sequence[Check]) -> list[Check]:
    """The leaves of some checks. An `any_of` that an empty text would pass asks for nothing."""
    found = []
    for check in checks:
        parts = [part for part in check.parts if part.negative or not check.negative]
        found += _binding(parts) if check.parts else [check]
    return found


def _is_meant(text: str, fields: list[Field], checks: Sequence[Check]) -> bool:
    """Whether JSON with no answer is what the case is about: a check asks for what it holds."""
    own = [f for f in fields if not f.part or f.outer_key in ("errors", "status", "type")]
    held = [field for field in own if not is_blank(field.value)]
    values = "\n".join(str(field.value) for field in held)
    for check in checks:
        if isinstance(check, Contains | Matches) and not check.negative:
            # A pattern such as `.+` would find something in any reply.
            has_words = isinstance(check, Contains) or re.search(r"(?<!\\)\w{3}", check.wanted)
            if has_words and check.failure(text if check.quotes_json else values) is None:
                return True
    schemas = _schemas(checks)
    if parsed(text) == [] or not any(check.negative for check in checks):
        is_record = fields and not declines(fields) and not any(f.rank for f in fields)
        return bool(schemas or (is_record and any(c.type == "is_json" for c in checks)))
    required = {snake(key) for schema in schemas for key in schema.get("required", ())}
    has_required = any(required.intersection(field.keys[:1]) for field in held)
    return has_required and not any(field.is_sure for field in fields)


def _schemas(checks: Sequence[Check]) -> list[Mapping[str, Any]]:
    return [check.written["schema"] for check in checks if "schema" in check.written]


def _described(checks: Sequence[Check]) -> list[str]:
    """What the case's schemas ask for. Beside a check that forbids, only what they require."""
    forbids = any(check.negative for check in checks)
    return [str(schema.get("required") if forbids else schema) for schema in _schemas(checks)]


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
