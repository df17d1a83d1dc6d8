"""Tells by their names which fields of an app's JSON are its answer, and what the others are."""

import json
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any, NamedTuple

# An answer's usual names, the surest first. They are matched in snake case.
_ANSWERS = (
    r"(?:.*_)?(?:answer|reply)",
    r"(?:.*_)?(?:text|content|output|response|completion|delta)|token|chunk",
    r"messages?|result|data|body|choices",
)
_EVEN_BLANK = r"(?:.*_)?(?:answer|reply)|(?:output_)?text|content|output|response|choices"
_RETRIEVED = r"sources?|citations?|documents?|context|retriev\w+"
# What is sent beside an answer, by a word in the name of a field or the type of an event.
_PARTS = {
    "reasoning": r"think|thinking|thoughts?|reasoning",
    "tool": r"tools?|function|intermediate|partial_json",
    "echo": r"\b(?:input|user|human|system)\b",
    "aside": _RETRIEVED + r"|suggest(?!ed_(?:answer|reply|text|response)\b)\w+"
    r"|status|progress|ping|heartbeat|debug|logs?|warnings?|errors?",
    "label": r"metadata|usage|logprobs",
}
_LABEL = (
    r"(?:.*_)?(?:id|type|event|role|model|object|index|at|timestamp|fingerprint|version|tier)"
    r"|(?:finish|stop|done)_reason|created|provider|obfuscation|ok|success"
)
# These two are matched against `key=value`.
_ERROR = (
    r"(?is)(?:error|error_?message|exception)=(?!False$).*"
    r"|(?:status|status_?code|type|event|finish_reason)=(?:error|[45]\d\d)"
)
_DECLINED = (
    r"(?is)errors=(?!False$).*|(?:ok|success)=False|status=fail(?:ed|ure)|code=(?:4[012]|50)\d"
)
# These say only that a request arrived, or is being worked on.
_RECEIPT = (
    r"(?is)(?:.*_)?(?:id|at|timestamp|created|tokens|input)=.*|(?:ok|success)=True|status=2\d\d"
    r"|status=(?:ok|success|succeeded|done|complete|completed|accepted|queued|pending|running)"
)
_UNREAD = object()


class Field(NamedTuple):
    """A plain value in some JSON."""

    keys: tuple[str, ...]  # Those that lead to it.
    types: tuple[str, ...]  # What the objects on the way call themselves.
    value: Any

    @property
    def key(self) -> str:
        return self.keys[-1] if self.keys else ""

    @property
    def part(self) -> str | None:
        """What it is, when it cannot be the answer: a key of `_PARTS`."""
        return _part(self.key, (*self.keys, *self.types))

    @property
    def rank(self) -> tuple[int, int] | None:
        """Lower for a surer name, then for fewer unknown objects round it. None for no answer."""
        tier = _tier(self.key)
        if tier is None or self.part:
            return None
        return tier, sum(_tier(key) is None for key in self.keys)

    @property
    def is_sure(self) -> bool:
        """Whether its name is one that only an answer has, unlike `message`."""
        return _tier(self.key) in (0, 1) and not self.part

    @property
    def is_content(self) -> bool:
        """Whether it says something, as opposed to ids, receipts, reasoning and tool calls."""
        is_receipt = re.fullmatch(_RECEIPT, f"{self.key}={self.value}")
        return not (is_receipt or is_blank(self.value) or self.part in ("reasoning", "tool"))

    @property
    def is_passage(self) -> bool:
        """Whether it is retrieved text, and not just the name or the address of a source."""
        is_retrieved = re.search(rf"(?:\b|_)(?:{_RETRIEVED})(?:\b|_)", "/".join(self.keys))
        return bool(is_retrieved and str(self.value).split(maxsplit=1)[1:])

    @property
    def is_frame(self) -> bool:
        """Whether it only labels an event of a stream, as `role` and `created` do."""
        is_data = self.key.endswith("_id") or "metadata" in self.keys[:-1]
        return self.part == "label" and not (is_data or _part("", self.keys[:-1]) == "aside")

    @property
    def outer_key(self) -> str:
        """Its first key past the wrappers of an answer, such as `error` in `result.error.code`."""
        return next((key for key in self.keys if _tier(key) is None), "")


def parsed(text: str) -> Any:
    """The JSON value that a text is, or an object of no JSON type."""
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return _UNREAD


def fields_of(value: Any) -> Iterator[Field]:
    """Each plain value in some JSON, in order. An empty list counts as null."""
    waiting = [Field((), (), value)]
    while waiting:
        keys, types, value = field = waiting.pop()
        # A gateway such as AWS Lambda's gives the app's JSON as a string.
        if field.key == "body" and isinstance(value, str) and isinstance(parsed(value), dict):
            value = parsed(value)
        if isinstance(value, dict):
            types = (*types, *types_of(value))
            inner = [Field((*keys, snake(key)), types, each) for key, each in value.items()]
            waiting += reversed(inner)
        elif isinstance(value, list):
            waiting += [Field(keys, types, each) for each in reversed(value or [None])]
        else:
            yield field


def types_of(node: dict[str, Any]) -> list[str]:
    named = (node.get(key) for key in ("event", "type", "role"))
    types = [snake(name) for name in named if isinstance(name, str) and name != "assistant"]
    return [*types, "thought"] if node.get("thought") is True else types


def answer_among(fields: Iterable[Field]) -> str | None:
    """The text under the best-ranked name, blank or not. None if no field has such a name."""
    # A blank `flagged_text` or `message` may be a detail of some other answer.
    named = (f for f in fields if not is_blank(f.value) or re.fullmatch(_EVEN_BLANK, f.key))
    ranked = [(rank, field.value) for field in named if (rank := field.rank)]
    best = min((rank for rank, _ in ranked), default=None)
    said = (str(value) for rank, value in ranked if rank == best and value is not None)
    return "\n".join(filter(None, said)) if ranked else None


def is_blank(value: object) -> bool:
    return value is None or not any(c.isprintable() and not c.isspace() for c in str(value))


def reports_error(fields: list[Field]) -> bool:
    """Whether JSON says that the app itself failed, and holds no sure answer besides."""
    only_detail = {field.keys[:1] for field in fields} == {("detail",)}  # FastAPI's errors.
    return only_detail or _says(_ERROR, fields)


def declines(fields: list[Field]) -> bool:
    """Likewise for JSON that may be either an outage or the app's verdict."""
    return _says(_DECLINED, fields)


def _says(pattern: str, fields: list[Field]) -> bool:
    own = (field for field in fields if field.part != "tool")
    stated = (f"{f.outer_key}={f.value}" for f in own if f.value or f.value is False)
    if not any(re.fullmatch(pattern, each) for each in stated):
        return False
    return is_blank(answer_among(field for field in fields if field.is_sure))


@lru_cache(maxsize=1024)
def snake(name: str) -> str:
    return re.sub(r"\W|(?<=[a-z])(?=[A-Z])", "_", name).lower()


@lru_cache(maxsize=1024)
def _tier(key: str) -> int | None:
    return next((at for at, names in enumerate(_ANSWERS) if re.fullmatch(names, key)), None)


@lru_cache(maxsize=1024)
def _part(key: str, names: tuple[str, ...]) -> str | None:
    path = "/".join(names)
    named = (p for p, words in _PARTS.items() if re.search(rf"(?:\b|_)(?:{words})(?:\b|_)", path))
    part = next(named, None)
    return "label" if part != "tool" and re.fullmatch(_LABEL, key) else part
