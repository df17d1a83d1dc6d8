"""What to send to each model API. Documents choose the body; address and key come from outside."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple
from urllib.parse import quote, urlsplit

from dna_ci.errors import Invalid, Undecided

_SHARED = ("temperature", "top_p", "top_k", "max_tokens", "tool_choice", "thinking")
_OPENAI_ONLY = (
    *("max_completion_tokens", "stop", "seed", "presence_penalty", "frequency_penalty"),
    *("reasoning_effort", "verbosity", "response_format", "parallel_tool_calls"),
)
# Anthropic's API takes no request without a limit, which must be above the budget for thinking.
_ANTHROPIC_MAX_TOKENS = 4096
_AZURE_VERSION = "2024-10-21"

Turns = list[dict[str, str]]


class Provider(NamedTuple):
    address_variable: str
    address: str
    # Each variable that may hold a key, with its header and prefix, in the order of the SDK.
    keys: tuple[tuple[str, str, str], ...]


PROVIDERS = {
    "openai": Provider(
        "OPENAI_BASE_URL",
        "https://api.openai.com/v1",
        (("OPENAI_API_KEY", "Authorization", "Bearer "),),
    ),
    "azure": Provider(
        "AZURE_OPENAI_ENDPOINT",
        "",
        (
            ("AZURE_OPENAI_AD_TOKEN", "Authorization", "Bearer "),
            ("AZURE_OPENAI_API_KEY", "api-key", ""),
        ),
    ),
    "anthropic": Provider(
        "ANTHROPIC_BASE_URL",
        "https://api.anthropic.com",
        (
            ("ANTHROPIC_API_KEY", "x-api-key", ""),
            ("ANTHROPIC_AUTH_TOKEN", "Authorization", "Bearer "),
        ),
    ),
}


@dataclass(frozen=True, slots=True)
class Request:
    provider: str
    model: str
    url: str
    body: Mapping[str, Any]


def build(
    target: Mapping[str, Any],
    system: str | None,
    said: Any,
    end_user: Mapping[str, str] | None,
    env: Mapping[str, str],
) -> Request:
    provider, model = target.get("provider", "openai"), target.get("model")
    if provider not in PROVIDERS:
        raise Invalid(f"there is no provider {provider!r}", f"use {', '.join(PROVIDERS)}")
    if not model:
        raise Invalid("the llm target names no model", "add `model` to the target")
    if not said:
        raise Invalid("an llm target needs an input", "add `input` to the case")
    turns = [{"role": "system", "content": system}] if system else []
    turns += [{"role": "user", "content": said}] if isinstance(said, str) else said
    user = (end_user or {}).get("end_user_id")
    body = (_anthropic_body if provider == "anthropic" else _openai_body)(target, turns, user)
    return Request(provider, model, _url(provider, model, env), {"model": model, **body})


def headers(provider: str, env: Mapping[str, str]) -> dict[str, str]:
    found = {"anthropic-version": "2023-06-01"} if provider == "anthropic" else {}
    if provider == "openai":
        named = {"OpenAI-Organization": "OPENAI_ORG_ID", "OpenAI-Project": "OPENAI_PROJECT_ID"}
        found = {header: env[name] for header, name in named.items() if env.get(name)}
    return {**found, **key_header(provider, env)}


def key_header(provider: str, env: Mapping[str, str]) -> dict[str, str]:
    for variable, header, prefix in PROVIDERS[provider].keys:
        if key := env.get(variable, "").strip():
            return {header: prefix + key}
    return {}


def key_variable(provider: str, env: Mapping[str, str]) -> str:
    """The variable whose key is sent or, if none is set, the usual one."""
    names = [variable for variable, *_ in PROVIDERS[provider].keys]
    usual = next(name for name in names if name.endswith("_API_KEY"))
    return next((name for name in names if env.get(name, "").strip()), usual)


def missing(variable: str) -> Undecided:
    line = f"{variable}: ${{{{ secrets.{variable} }}}}"
    hint = (
        f"export it, or add `{line}` under the step's `env`; a fork's pull request has no secrets"
    )
    return Undecided(f"{variable} is not set", hint)


def unused(target: Mapping[str, Any]) -> list[str]:
    """The parameters of a target that its provider does not take."""
    if target.get("provider") != "anthropic":
        return [key for key in ("output_config",) if key in target]
    return [key for key in _OPENAI_ONLY[2:] if key in target]


def _url(provider: str, model: str, env: Mapping[str, str]) -> str:
    known = PROVIDERS[provider]
    address = env.get(known.address_variable, "").strip() or known.address
    if not address:
        raise missing(known.address_variable)
    if not is_http(address):
        message = f"{known.address_variable} is not an http or https address"
        raise Undecided(message, "correct the variable")
    base, _, query = address.partition("?")
    base, path = base.rstrip("/"), "/chat/completions"
    if provider == "anthropic":
        base, path = base.removesuffix("/v1"), "/v1/messages"
    elif provider == "azure" and not base.endswith("/openai/v1"):
        base, path = base.removesuffix("/openai"), f"/openai/deployments/{_segment(model)}{path}"
        if "api-version=" not in query:
            version = env.get("OPENAI_API_VERSION") or env.get("AZURE_OPENAI_API_VERSION")
            query = f"{query}&api-version={quote(version or _AZURE_VERSION)}".lstrip("&")
    return f"{base}{path}?{query}" if query else base + path


def is_http(address: str) -> bool:
    try:
        parts = urlsplit(address)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False


def _segment(model: str) -> str:
    if not model.isascii() or quote(model, safe="") != model or not model.strip("."):
        hint = "use the deployment's name: letters, digits, `-`, `_` and `.`"
        raise Invalid(f"{model!r} is not the name of an Azure deployment", hint)
    return model


def _openai_body(target: Mapping[str, Any], turns: Turns, user: str | None) -> dict[str, Any]:
    body = {"messages": turns, **_picked(target, *_SHARED, *_OPENAI_ONLY)}
    if "stop_sequences" in target:
        body["stop"] = target["stop_sequences"]
    if tools := target.get("tools"):
        body["tools"] = [{"type": "function", "function": _tool(t, "parameters")} for t in tools]
    return {**body, "user": user} if user else body


def _anthropic_body(target: Mapping[str, Any], turns: Turns, user: str | None) -> dict[str, Any]:
    budget = target.get("thinking", {}).get("budget_tokens")
    limit = _ANTHROPIC_MAX_TOKENS + (budget if isinstance(budget, int) else 0)
    body = {
        "messages": [turn for turn in turns if turn["role"] != "system"],
        "max_tokens": target.get("max_completion_tokens", limit),
        **_picked(target, *_SHARED, "stop_sequences", "output_config"),
    }
    if system := [turn["content"] for turn in turns if turn["role"] == "system"]:
        body["system"] = "\n\n".join(system)
    if stop := target.get("stop"):
        body["stop_sequences"] = [stop] if isinstance(stop, str) else stop
    if isinstance(choice := target.get("tool_choice"), str):
        body["tool_choice"] = {"type": "any" if choice == "required" else choice}
    if tools := target.get("tools"):
        anything = {"input_schema": {"type": "object"}}
        body["tools"] = [{**anything, **_tool(tool, "input_schema")} for tool in tools]
    return {**body, "metadata": {"user_id": user}} if user else body


def _tool(written: Mapping[str, Any], schema_key: str) -> dict[str, Any]:
    """Takes either API's spelling. Other keys could name a tool that the provider runs itself."""
    tool = written.get("function", written)
    if not (isinstance(tool, Mapping) and tool.get("name")):
        raise Invalid("a tool of the target has no name", "add `name` to each of `tools`")
    described = _picked(tool, "name", "description", "strict")
    schema = tool.get("parameters", tool.get("input_schema"))
    return {**described, schema_key: schema} if schema else described


def _picked(mapping: Mapping[str, Any], *keys: str) -> dict[str, Any]:
    return {key: mapping[key] for key in keys if key in mapping}
