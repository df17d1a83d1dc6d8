"""Anthropic's Messages API."""

from collections.abc import Mapping
from typing import Any

from dna_ci.model.sample import Transcript, Turn
from dna_ci.run.providers import provider
from dna_ci.run.providers.openai import ENDINGS, OWN_SETTINGS
from dna_ci.run.providers.provider import COMMON_SETTINGS, Messages, Provider, Reply, picked

# The API takes no request without a limit, which must be above the budget for thinking.
_MAX_TOKENS = 4096
_INPUT = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")


class Anthropic(Provider):
    address_variable = "ANTHROPIC_BASE_URL"
    address = "https://api.anthropic.com"
    keys = (
        ("ANTHROPIC_API_KEY", "x-api-key", ""),
        ("ANTHROPIC_AUTH_TOKEN", "Authorization", "Bearer "),
    )
    ignores = OWN_SETTINGS

    def endpoint(self, root: str, query: str, model: str) -> tuple[str, str]:
        return f"{root.removesuffix('/v1')}/v1/messages", query

    def headers(self) -> dict[str, str]:
        return {"anthropic-version": "2023-06-01", **super().headers()}

    def body(self, settings: Mapping[str, Any], messages: Messages, user: str | None) -> Any:
        budget = settings.get("thinking", {}).get("budget_tokens")
        limit = _MAX_TOKENS + (budget if isinstance(budget, int) else 0)
        body = {
            "messages": [each for each in messages if each["role"] != "system"],
            "max_tokens": settings.get("max_completion_tokens", limit),
            **picked(settings, *COMMON_SETTINGS, "stop_sequences", "output_config"),
        }
        if system := [each["content"] for each in messages if each["role"] == "system"]:
            body["system"] = "\n\n".join(system)
        if stop := settings.get("stop"):
            body["stop_sequences"] = [stop] if isinstance(stop, str) else stop
        if isinstance(choice := settings.get("tool_choice"), str):
            body["tool_choice"] = {"type": "any" if choice == "required" else choice}
        if tools := [provider.tool(each, "input_schema") for each in settings.get("tools") or ()]:
            body["tools"] = [{"input_schema": {"type": "object"}, **each} for each in tools]
        return {**body, "metadata": {"user_id": user}} if user else body

    def read(self, body: Any) -> Reply:
        blocks, usage = body["content"] or [], body.get("usage") or {}
        calls = provider.tool_calls(block for block in blocks if block["type"] == "tool_use")
        transcript = Transcript(
            (Turn("assistant", provider.text_of(blocks), calls),),
            ENDINGS.get(body.get("stop_reason"), "complete"),
            input_tokens=provider.tokens(usage, *_INPUT),
            output_tokens=provider.tokens(usage, "output_tokens"),
        )
        return Reply(transcript, any(b["type"] == "text" for b in blocks), body.get("stop_reason"))
