"""OpenAI's Responses protocol. The provider stores nothing, so each request holds every turn."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

from dna_ci.model.sample import Ending, Turn
from dna_ci.run.providers import history, parameters, provider
from dna_ci.run.providers.parameters import Parameters, given, picked
from dna_ci.run.providers.provider import Api, Asked, Reply

_ONLY_IN_CHAT = ("seed", "presence_penalty", "frequency_penalty", "top_k", "thinking")
# Left to itself, this protocol makes a tool strict, and so its optional arguments required.
_TOOL = {"type": "function", "parameters": {"type": "object", "properties": {}}, "strict": False}


class Responses(Api):
    name = "the Responses API"
    path = "responses"

    def unsent(self, settings: Parameters) -> dict[str, str]:
        return {
            **parameters.lacking(settings, "remove it, or set `api: chat`", *_ONLY_IN_CHAT),
            **parameters.lacking(settings, parameters.REMOVE, "output_config"),
        }

    def stops(self, settings: Parameters) -> tuple[str, ...]:
        return tuple(parameters.stop_sequences(settings))

    def body(self, asked: Asked) -> dict[str, Any]:
        settings, choice = asked.settings, asked.choice
        items = [item for turn in asked.turns for item in _items(turn)]
        form = parameters.response_format(settings)
        mark = parameters.cache_mark(asked.host, asked.model, asked.system, settings)
        # `instructions` cannot carry a mark, and JSON mode looks for its word in `input` alone.
        if is_item := asked.system and (mark or form.get("type") == "json_object"):
            part = {"type": "input_text", "text": asked.system, **mark}
            items.insert(0, _message("system", [part]))
        text = given(format=form, **picked(settings, "verbosity"))
        return given(
            instructions=None if is_item else asked.system or None,
            input=items,
            store=False,
            **picked(settings, "temperature", "top_p"),
            max_output_tokens=settings.get("max_completion_tokens", settings.get("max_tokens")),
            reasoning=given(effort=settings.get("reasoning_effort")),
            text=text,
            tools=[_TOOL | each for each in parameters.tools(settings, "parameters")],
            tool_choice=_named(choice.name) if choice.name else _mode(choice.mode),
            parallel_tool_calls=choice.parallel,
            user=asked.user or None,
        )

    def read(self, body: Any) -> Reply:
        items, status = body["output"], body.get("status")
        why = (body.get("incomplete_details") or {}).get("reason")
        messages = [item for item in items if item["type"] == "message"]
        refusal = provider.text_of(_parts(messages), "refusal", "refusal")
        if why == "content_filter" or any(part["type"] == "refusal" for part in _parts(messages)):
            reply = provider.refused(refusal, _text(messages), "" if refusal else provider.FILTERED)
        else:
            calls = [item for item in items if item["type"] == "function_call"]
            ending: Ending = "cut_off" if status == "incomplete" else "complete"
            answer, aside = _answer_and_aside(messages)
            turn = Turn("assistant", answer, provider.identified(calls, "call_id"))
            native = "" if any(map(_is_only_an_id, items)) else json.dumps(items)
            reply = provider.answered(turn._replace(native=native), ending, aside)
        reply = provider.metered(reply, body.get("usage") or {}, "input_tokens", "output_tokens")
        return Reply(reply, bool(messages), status)


def _is_only_an_id(item: Mapping[str, Any]) -> bool:
    """Such reasoning would be looked up in vain, and the items after it cannot go back alone."""
    holds = item.get("encrypted_content") or item.get("content")
    return item["type"] == "reasoning" and not holds


def _parts(messages: Iterable[Mapping[str, Any]]) -> list[Mapping[str, Any]]:
    return [part for message in messages for part in message["content"]]


def _text(messages: Iterable[Mapping[str, Any]]) -> str:
    return provider.text_of(_parts(messages), "output_text")


def _answer_and_aside(messages: list[Mapping[str, Any]]) -> tuple[str, str]:
    """Commentary that leads up to an answer is no part of it."""
    final = _text(each for each in messages if each.get("phase") != "commentary")
    commentary = _text(each for each in messages if each.get("phase") == "commentary")
    return (final, commentary) if final else (commentary, "")


def _items(turn: Turn) -> list[dict[str, Any]]:
    if turn.native:
        return list(json.loads(turn.native))
    if turn.role == "tool":
        text = history.result_text(turn)
        return [{"type": "function_call_output", "call_id": history.call_id(turn), "output": text}]
    calls = [
        {
            "type": "function_call",
            "call_id": call.id,
            "name": call.name,
            "arguments": history.arguments_text(call),
        }
        for call in turn.tool_calls
    ]
    return [_message(turn.role, turn.text), *calls] if turn.text or not calls else calls


def _message(role: str, content: Any) -> dict[str, Any]:
    """The type is optional at OpenAI, and required at a Foundry project."""
    return {"type": "message", "role": role, "content": content}


def _named(tool: str | None) -> dict[str, Any]:
    return {"type": "function", "name": tool}


def _mode(mode: Any) -> Any:
    """Chat Completions nests a choice among several tools one level deeper."""
    allowed = mode.get("allowed_tools") if isinstance(mode, Mapping) else None
    if not (isinstance(allowed, Mapping) and isinstance(allowed.get("tools"), list)):
        return mode
    tools = [_named(parameters.name_in(each)) for each in allowed["tools"]]
    return {"type": "allowed_tools", **allowed, "tools": tools}
