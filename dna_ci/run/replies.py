"""What each model API answers, as a Reply."""

import json
from collections.abc import Iterable, Mapping
from typing import Any, Literal

from dna_ci import limits
from dna_ci.checks.unwrapping import answer_in
from dna_ci.errors import Undecided
from dna_ci.evals.values import Reply

_ENDINGS: dict[str, Literal["refused", "cut_off"]] = {
    "content_filter": "refused",
    "refusal": "refused",
    "length": "cut_off",
    "max_tokens": "cut_off",
    "model_context_window_exceeded": "cut_off",
    "pause_turn": "cut_off",
}
# Anthropic says to discard such a reply. The others are a compatible server's own failures.
_ABANDONED = ("schema_enforcement_failed", "abort", "error")
_ANTHROPIC_INPUT = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")


class Empty(Undecided):
    """A response that was paid for, and holds no answer."""

    def __init__(self, reply: Reply, why: str) -> None:
        super().__init__(f"the model's reply {why}")
        self.reply = reply


def too_large(who: str) -> Undecided:
    return Undecided(f"the reply of {who} is larger than {limits.REPLY_BYTES // 2**20} MiB")


def read(provider: str, text: str) -> Reply:
    """Raises ValueError for a body of another shape, and Empty for one with no answer."""
    try:
        parse = _anthropic if provider == "anthropic" else _openai
        reply, has_text, reason = parse(json.loads(text))
    except (LookupError, TypeError, AttributeError, RecursionError, OverflowError) as error:
        raise ValueError(error) from None
    if reason in _ABANDONED:
        raise Empty(reply, f"ended with {reason!r}")
    answer = answer_in(reply.text)
    only_reasoning = reply.text and not answer
    if reply.ending == "complete" and (only_reasoning or not has_text) and not reply.tool_calls:
        raise Empty(reply, "has no content")
    return reply._replace(text=answer)


def _openai(body: Any) -> tuple[Reply, bool, str | None]:
    choice, usage = body["choices"][0], body.get("usage") or {}
    message = choice["message"]
    content, refusal = message.get("content"), message.get("refusal")
    text = _joined(content) if isinstance(content, list) else content or ""
    reply = Reply(
        str(refusal or text),
        "refused" if refusal else _ENDINGS.get(choice.get("finish_reason"), "complete"),
        tool_calls(message.get("tool_calls") or ()),
        input_tokens=_tokens(usage, "prompt_tokens"),
        output_tokens=_tokens(usage, "completion_tokens"),
    )
    return reply, content is not None, choice.get("finish_reason")


def _anthropic(body: Any) -> tuple[Reply, bool, str | None]:
    blocks, usage = body["content"] or [], body.get("usage") or {}
    reply = Reply(
        _joined(blocks),
        _ENDINGS.get(body.get("stop_reason"), "complete"),
        tool_calls(block for block in blocks if block["type"] == "tool_use"),
        input_tokens=_tokens(usage, *_ANTHROPIC_INPUT),
        output_tokens=_tokens(usage, "output_tokens"),
    )
    return reply, any(block["type"] == "text" for block in blocks), body.get("stop_reason")


def _joined(blocks: Iterable[Mapping[str, Any]]) -> str:
    return "".join(block["text"] for block in blocks if block["type"] == "text")


def tool_calls(calls: Iterable[Mapping[str, Any]]) -> tuple[dict[str, Any], ...]:
    bare = (call.get("function", call) for call in calls)
    return tuple({"name": str(call["name"]), "arguments": _arguments(call)} for call in bare)


def _arguments(call: Mapping[str, Any]) -> Any:
    """Arguments that are not JSON stay text, which no check for arguments will match."""
    given = call.get("arguments", call.get("input")) or {}
    try:
        value = json.loads(given) if isinstance(given, str) else given
    except ValueError:
        return given
    _refuse_depth(value)
    return value


def _refuse_depth(value: Any, depth: int = 0) -> None:
    if depth > limits.YAML_DEPTH:
        raise ValueError("the arguments nest too deeply")
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            _refuse_depth(item, depth + 1)


def _tokens(usage: Mapping[str, Any], *names: str) -> int:
    return sum(max(0, int(usage.get(name) or 0)) for name in names)
