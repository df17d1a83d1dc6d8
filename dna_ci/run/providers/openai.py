"""Chat Completions, at OpenAI, at a compatible server and at Azure."""

from collections.abc import Mapping
from typing import Any, ClassVar
from urllib.parse import quote

from dna_ci.errors import Invalid
from dna_ci.model.sample import Ending, Transcript, Turn
from dna_ci.run.providers import provider
from dna_ci.run.providers.provider import COMMON_SETTINGS, Messages, Provider, Reply, picked

OWN_SETTINGS = (
    *("seed", "presence_penalty", "frequency_penalty", "reasoning_effort", "verbosity"),
    *("response_format", "parallel_tool_calls"),
)
# A compatible server may pass on the words of the model behind it.
ENDINGS: dict[str, Ending] = {
    **dict.fromkeys(("content_filter", "refusal"), "refused"),
    **dict.fromkeys(("length", "max_tokens", "model_context_window_exceeded"), "cut_off"),
    "pause_turn": "cut_off",
}
_AZURE_VERSION = "2024-10-21"


class OpenAi(Provider):
    address_variable = "OPENAI_BASE_URL"
    address = "https://api.openai.com/v1"
    keys: ClassVar[tuple[tuple[str, str, str], ...]] = (
        ("OPENAI_API_KEY", "Authorization", "Bearer "),
    )
    ignores = ("output_config",)

    def endpoint(self, root: str, query: str, model: str) -> tuple[str, str]:
        return f"{root}/chat/completions", query

    def headers(self) -> dict[str, str]:
        named = {"OpenAI-Organization": "OPENAI_ORG_ID", "OpenAI-Project": "OPENAI_PROJECT_ID"}
        found = {header: self.env[name] for header, name in named.items() if self.env.get(name)}
        return {**found, **super().headers()}

    def body(self, settings: Mapping[str, Any], messages: Messages, user: str | None) -> Any:
        sent = picked(settings, *COMMON_SETTINGS, "max_completion_tokens", "stop", *OWN_SETTINGS)
        body = {"messages": messages, **sent}
        if "stop_sequences" in settings:
            body["stop"] = settings["stop_sequences"]
        if tools := [provider.tool(each, "parameters") for each in settings.get("tools") or ()]:
            body["tools"] = [{"type": "function", "function": each} for each in tools]
        return {**body, "user": user} if user else body

    def read(self, body: Any) -> Reply:
        choice, usage = body["choices"][0], body.get("usage") or {}
        message, reason = choice["message"], choice.get("finish_reason")
        content, refusal = message.get("content"), message.get("refusal")
        text = provider.text_of(content) if isinstance(content, list) else content or ""
        calls = provider.tool_calls(message.get("tool_calls") or ())
        transcript = Transcript(
            (Turn("assistant", str(refusal or text), calls),),
            "refused" if refusal else ENDINGS.get(reason, "complete"),
            input_tokens=provider.tokens(usage, "prompt_tokens"),
            output_tokens=provider.tokens(usage, "completion_tokens"),
        )
        return Reply(transcript, content is not None, reason)


class Azure(OpenAi):
    address_variable = "AZURE_OPENAI_ENDPOINT"
    address = ""
    keys = (
        ("AZURE_OPENAI_AD_TOKEN", "Authorization", "Bearer "),
        ("AZURE_OPENAI_API_KEY", "api-key", ""),
    )

    def endpoint(self, root: str, query: str, model: str) -> tuple[str, str]:
        if root.endswith("/openai/v1"):
            return super().endpoint(root, query, model)
        if not model.isascii() or quote(model, safe="") != model or not model.strip("."):
            hint = "use the deployment's name: letters, digits, `-`, `_` and `.`"
            raise Invalid(f"{model!r} is not the name of an Azure deployment", hint)
        if "api-version=" not in query:
            named = self.env.get("OPENAI_API_VERSION") or self.env.get("AZURE_OPENAI_API_VERSION")
            query = f"{query}&api-version={quote(named or _AZURE_VERSION)}".lstrip("&")
        return f"{root.removesuffix('/openai')}/openai/deployments/{model}/chat/completions", query

    def headers(self) -> dict[str, str]:
        return Provider.headers(self)

    def remedy(self, error: str) -> str | None:
        hint = f"set OPENAI_API_VERSION, or end {self.address_variable} with /openai/v1"
        return hint if "only for api versions" in error else None
