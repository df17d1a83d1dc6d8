"""Anthropic, and its Messages protocol."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby
from typing import Any, ClassVar

from dna_ci.model.digests import sha256
from dna_ci.model.sample import ToolCall, Turn
from dna_ci.run.providers import history, parameters, provider
from dna_ci.run.providers.openai import ENDINGS
from dna_ci.run.providers.parameters import Parameters, given, picked
from dna_ci.run.providers.provider import COMMON_SETTINGS, Api, Asked, Provider, Reply

# The next version, 2026-10-21, rejects `temperature`, `top_p` and `top_k` on every model.
_VERSION = "2023-06-01"
# The API takes no request without a limit, and thinking counts toward it.
_MAX_TOKENS = 4096
_MAX_TOKENS_WHEN_THINKING = 20_000
_THINKS_UNASKED = r"claude-[a-z]+-(?:[5-9]|\d\d)\b"
_EFFORTS = {"none": "low", "minimal": "low"}  # OpenAI's words that Anthropic lacks.
_NOT_TAKEN = ("seed", "presence_penalty", "frequency_penalty", "verbosity")
_PERSONAL = r"@|^\+?[\d ()-]{7,}$"
_CACHED: dict[str, Any] = {"cache_control": {"type": "ephemeral"}}
_READ, _STORED = "cache_read_input_tokens", "cache_creation_input_tokens"
# The keywords of a schema that structured output rejects.
_BOUNDS = (
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"),
    *("minLength", "maxLength", "minItems", "maxItems", "uniqueItems"),
)


class Messages(Api):
    name = "anthropic"
    path = "v1/messages"

    def unsent(self, settings: Parameters) -> dict[str, str]:
        found = parameters.lacking(settings, parameters.REMOVE, *_NOT_TAKEN)
        if parameters.response_format(settings).get("type") == "json_object":
            found["response_format"] = "give it a `json_schema`"
        return found

    def body(self, asked: Asked) -> dict[str, Any]:
        settings = asked.settings
        prompts = (asked.system, *(turn.text for turn in asked.turns if turn.role == "system"))
        system = [{"type": "text", "text": text} for text in prompts if text and text.strip()]
        described = parameters.tools(settings, "input_schema")
        tools = [{"input_schema": {"type": "object"}, **each} for each in described]
        # What cases share is the tools, and the agent's prompt, which follows them.
        for block in system[:1] or tools[-1:]:
            block.update(_CACHED)
        return given(
            system=system,
            messages=list(_messages(turn for turn in asked.turns if turn.role != "system")),
            **{"max_tokens": _limit(asked), **picked(settings, *COMMON_SETTINGS)},
            stop_sequences=parameters.stop_sequences(settings),
            output_config=_output_config(settings),
            tools=tools,
            tool_choice=_tool_choice(asked.choice),
            metadata=given(user_id=_user_id(asked.user)),
        )

    def read(self, body: Any) -> Reply:
        blocks, usage = body["content"] or [], body.get("usage") or {}
        text, reason = provider.text_of(blocks), body.get("stop_reason")
        if (ending := ENDINGS.get(reason, "complete")) == "refused":
            details = picked(body.get("stop_details") or {}, "category", "explanation")
            why = ": ".join(str(part) for part in details.values() if part)
            reply = provider.refused(text, why=why)
        else:
            calls = provider.identified([block for block in blocks if block["type"] == "tool_use"])
            is_plain = all(block["type"] in ("text", "tool_use") for block in blocks)
            native = "" if is_plain else json.dumps(blocks)
            reply = provider.answered(Turn("assistant", text, calls, native=native), ending)
        reply = reply._replace(
            input_tokens=provider.tokens(usage, "input_tokens", _READ, _STORED),
            output_tokens=provider.tokens(usage, "output_tokens"),
            cached_tokens=provider.tokens(usage, _READ),
            stored_tokens=provider.tokens(usage, _STORED),
        )
        return Reply(reply, any(block["type"] == "text" for block in blocks), reason)


class Anthropic(Provider):
    address_variable = "ANTHROPIC_BASE_URL"
    address = "https://api.anthropic.com"
    keys = (
        ("ANTHROPIC_API_KEY", "x-api-key", ""),
        ("ANTHROPIC_AUTH_TOKEN", "Authorization", "Bearer "),
    )
    optional_headers: ClassVar[Mapping[str, str]] = {
        "anthropic-workspace-id": "ANTHROPIC_WORKSPACE_ID"
    }

    def api(self, settings: Parameters) -> Api:
        return Messages()

    def endpoint(self, root: str, query: str, model: str, api: Api) -> tuple[str, str]:
        return super().endpoint(root.removesuffix("/v1"), query, model, api)

    def headers(self) -> dict[str, str]:
        return {"anthropic-version": _VERSION, **super().headers()}


def _limit(asked: Asked) -> Any:
    thinking = asked.settings.get("thinking", {})
    if isinstance(budget := thinking.get("budget_tokens"), int):
        limit = _MAX_TOKENS + budget
    elif thinking.get("type") == "adaptive" or re.search(_THINKS_UNASKED, asked.model):
        limit = _MAX_TOKENS_WHEN_THINKING
    else:
        limit = _MAX_TOKENS
    return asked.settings.get("max_completion_tokens", limit)


def _messages(turns: Iterable[Turn]) -> Iterator[dict[str, Any]]:
    """The results of parallel calls share one message."""
    for are_results, group in groupby(turns, lambda turn: turn.role == "tool"):
        if are_results:
            yield {"role": "user", "content": list(map(_result, group))}
        else:
            yield from ({"role": turn.role, "content": _content(turn)} for turn in group)


def _content(turn: Turn) -> Any:
    if turn.native:
        return json.loads(turn.native)
    said = [{"type": "text", "text": turn.text}] if turn.text.strip() else []
    return [*said, *map(_use, turn.tool_calls)] if turn.tool_calls else turn.text


def _use(call: ToolCall) -> dict[str, Any]:
    """The input must be an object, so anything else is wrapped in one."""
    value = {} if call.arguments is None else call.arguments
    arguments = value if isinstance(value, Mapping) else {"arguments": value}
    return {"type": "tool_use", "id": call.id, "name": call.name, "input": arguments}


def _result(turn: Turn) -> dict[str, Any]:
    block = {"type": "tool_result", "tool_use_id": history.call_id(turn), "content": turn.text}
    return {**block, "content": turn.text or "Error", "is_error": True} if turn.is_error else block


def _user_id(user: str | None) -> str | None:
    """The API rejects an id that looks like an e-mail address or a phone number."""
    return sha256(user.encode()) if user and re.search(_PERSONAL, user) else user or None


def _tool_choice(choice: parameters.ToolChoice) -> Any:
    mode, name, parallel = choice
    if isinstance(mode, Mapping) and not name:
        return mode
    one_at_a_time = parallel is False and mode != "none"
    kind = "tool" if name else "any" if mode == "required" else mode
    if one_at_a_time:
        return given(type=kind or "auto", name=name, disable_parallel_tool_use=True)
    return given(type=kind, name=name)


def _output_config(settings: Parameters) -> dict[str, Any]:
    effort = settings.get("reasoning_effort")
    schema = parameters.response_format(settings).get("schema")
    translated = given(
        effort=_EFFORTS.get(str(effort), effort),
        format={"type": "json_schema", "schema": _enforceable(schema)} if schema else None,
    )
    return {**translated, **settings.get("output_config", {})}


def _enforceable(schema: Any) -> Any:
    """A schema as structured output takes it: objects are closed, and bounds only described."""
    if isinstance(schema, list):
        return list(map(_enforceable, schema))
    if not isinstance(schema, Mapping):
        return schema
    kept = {key: value for key, value in schema.items() if key not in _BOUNDS}
    if "oneOf" in kept and "anyOf" not in kept:
        kept["anyOf"] = kept.pop("oneOf")
    for key in filter(kept.__contains__, ("items", "anyOf", "allOf")):
        kept[key] = _enforceable(kept[key])
    for key in ("properties", "$defs", "definitions"):
        if isinstance(kept.get(key), Mapping):
            kept[key] = {name: _enforceable(part) for name, part in kept[key].items()}
    if "object" in str(kept.get("type")):
        kept["additionalProperties"] = False
    if bounds := ", ".join(f"{key}: {value}" for key, value in picked(schema, *_BOUNDS).items()):
        kept["description"] = f"{kept.get('description', '')} ({bounds})".lstrip()
    return kept
