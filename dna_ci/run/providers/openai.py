"""OpenAI and every compatible server, and the Chat Completions protocol."""

import json
import re
from collections.abc import Mapping
from typing import Any, ClassVar

from dna_ci.errors import Invalid
from dna_ci.model.sample import Ending, Turn
from dna_ci.run.providers import history, parameters, provider
from dna_ci.run.providers.parameters import Parameters, given, picked
from dna_ci.run.providers.provider import COMMON_SETTINGS, Api, Asked, Provider, Reply
from dna_ci.run.providers.responses import Responses

# A compatible server may pass on the words of the model behind it.
ENDINGS: dict[str, Ending] = {
    **dict.fromkeys(("content_filter", "refusal"), "refused"),
    **dict.fromkeys(("length", "max_tokens", "model_context_window_exceeded"), "cut_off"),
    "pause_turn": "cut_off",
}
_AS_WRITTEN = (
    *COMMON_SETTINGS,
    *("max_completion_tokens", "seed", "presence_penalty", "frequency_penalty"),
    *("reasoning_effort", "verbosity"),
)
# Where compatible servers put the reasoning that they want back with the results of its calls.
_REASONING = ("reasoning", "reasoning_content", "reasoning_details", "extra_content")
_OWN_HOSTS = (
    r"(?:.+\.)?(?:api\.openai\.com|api\.cognitive\.microsoft\.com"
    r"|(?:openai|services\.ai|cognitiveservices)\.azure\.(?:com|us|cn))"
)


class Chat(Api):
    name = "Chat Completions"
    path = "chat/completions"

    def unsent(self, settings: Parameters) -> dict[str, str]:
        return parameters.lacking(settings, parameters.REMOVE, "output_config")

    def body(self, asked: Asked) -> dict[str, Any]:
        settings, choice = asked.settings, asked.choice
        sent = picked(settings, *_AS_WRITTEN)
        if "max_tokens" in sent and _is_own(asked.host) and re.match(r"gpt-[5-9]|o\d", asked.model):
            sent.setdefault("max_completion_tokens", sent.pop("max_tokens"))
        tools = parameters.tools(settings, "parameters")
        named = {"type": "function", "function": {"name": choice.name}}
        return given(
            messages=[*_prompt(asked), *map(_message, asked.turns)],
            **sent,
            stop=settings.get("stop_sequences") or settings.get("stop"),
            response_format=_format(parameters.response_format(settings)),
            tools=[{"type": "function", "function": each} for each in tools],
            tool_choice=named if choice.name else choice.mode,
            parallel_tool_calls=choice.parallel,
            user=asked.user or None,
        )

    def read(self, body: Any) -> Reply:
        choice = body["choices"][0]
        reason = choice.get("finish_reason")
        ending = ENDINGS.get(reason, "complete")
        # Azure sends no message where its filter held all of it back.
        message = choice.get("message") or {} if ending == "refused" else choice["message"]
        content, calls = message.get("content"), message.get("tool_calls") or ()
        text = provider.text_of(content) if isinstance(content, list) else str(content or "")
        if message.get("refusal") or ending == "refused":
            words = str(message.get("refusal") or "")
            reply = provider.refused(words, text, "" if words else provider.FILTERED)
        else:
            turn = Turn("assistant", text, provider.identified(calls), native=_native(message))
            reply = provider.answered(turn, ending)
        usage = body.get("usage") or {}
        reply = provider.metered(reply, usage, "prompt_tokens", "completion_tokens")
        return Reply(reply, content is not None, reason)


class OpenAi(Provider):
    address_variable = "OPENAI_BASE_URL"
    address = "https://api.openai.com/v1"
    keys: ClassVar[tuple[tuple[str, str, str], ...]] = (
        ("OPENAI_API_KEY", "Authorization", "Bearer "),
    )
    optional_headers: ClassVar[Mapping[str, str]] = {
        "OpenAI-Organization": "OPENAI_ORG_ID",
        "OpenAI-Project": "OPENAI_PROJECT_ID",
    }

    def api(self, settings: Parameters) -> Api:
        name = settings.get("api") or ("responses" if _is_own(self.host) else "chat")
        if name not in ("responses", "chat"):
            raise Invalid(f"there is no api {name!r}", "use responses or chat")
        return Chat() if name == "chat" else Responses()


def _is_own(host: str) -> bool:
    return bool(re.fullmatch(_OWN_HOSTS, host))


def _prompt(asked: Asked) -> list[dict[str, Any]]:
    mark = parameters.cache_mark(asked.host, asked.model, asked.system, asked.settings)
    content = [{"type": "text", "text": asked.system, **mark}] if mark else asked.system
    return [{"role": "system", "content": content}] if content else []


def _message(turn: Turn) -> dict[str, Any]:
    if turn.role == "tool":
        text = history.result_text(turn)
        return {"role": "tool", "tool_call_id": history.call_id(turn), "content": text}
    if not turn.tool_calls:
        return {"role": turn.role, "content": turn.text}
    own, *of_calls = json.loads(turn.native) if turn.native else [{}] * (len(turn.tool_calls) + 1)
    calls = [
        {
            "id": call.id,
            "type": "function",
            "function": {"name": call.name, "arguments": history.arguments_text(call)},
            **kept,
        }
        for call, kept in zip(turn.tool_calls, of_calls, strict=False)
    ]
    return {"role": turn.role, "content": turn.text or None, "tool_calls": calls, **own}


def _native(message: Mapping[str, Any]) -> str:
    """The reasoning of a message that calls tools, and then that of each call."""
    calls = message.get("tool_calls") or ()
    kept = [given(**picked(each, *_REASONING)) for each in (message, *calls)]
    return json.dumps(kept) if calls and any(kept) else ""


def _format(flat: dict[str, Any]) -> dict[str, Any]:
    if flat.get("type") != "json_schema":
        return flat
    return {"type": flat.pop("type"), "json_schema": flat}
