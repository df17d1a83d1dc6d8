"""Turns a provider that is a model into the settings of an `llm` target or a judge."""

import re
from typing import Any, NamedTuple

from dna_ci.commands.typed_secrets import masked_target
from dna_ci.compat.promptfoo.config import ConfigFiles, Lost, as_list, as_mapping, is_file

# The services that speak OpenAI's protocol, each with its address and its key's usual variable.
_COMPATIBLE = {
    "openai": ("", "OPENAI_API_KEY"),
    "openrouter": ("https://openrouter.ai/api/v1", "OPENROUTER_API_KEY"),
    "groq": ("https://api.groq.com/openai/v1", "GROQ_API_KEY"),
    "google": ("https://generativelanguage.googleapis.com/v1beta/openai", "GOOGLE_API_KEY"),
    "mistral": ("https://api.mistral.ai/v1", "MISTRAL_API_KEY"),
    "deepseek": ("https://api.deepseek.com/v1", "DEEPSEEK_API_KEY"),
    "togetherai": ("https://api.together.xyz/v1", "TOGETHER_API_KEY"),
    "xai": ("https://api.x.ai/v1", "XAI_API_KEY"),
    "cerebras": ("https://api.cerebras.ai/v1", "CEREBRAS_API_KEY"),
    "perplexity": ("https://api.perplexity.ai", "PERPLEXITY_API_KEY"),
    "fireworks": ("https://api.fireworks.ai/inference/v1", "FIREWORKS_API_KEY"),
    "github": ("https://models.github.ai/inference", "GITHUB_TOKEN"),
    "litellm": ("http://localhost:4000", "LITELLM_API_KEY"),
    "localai": ("http://localhost:8080/v1", ""),
    "ollama": ("http://localhost:11434/v1", ""),
}
_OWN = {"anthropic": "anthropic", "azure": "azure", "azureopenai": "azure"}
_ADDRESSES = {
    "openai": "OPENAI_BASE_URL",
    "anthropic": "ANTHROPIC_BASE_URL",
    "azure": "AZURE_OPENAI_ENDPOINT",
}
_KEYS = {"anthropic": "ANTHROPIC_API_KEY", "azure": "AZURE_OPENAI_API_KEY"}
_NOT_CHAT = (
    r"(?:embeddings?|image|moderation|realtime|assistant|transcription|video|live|agents?|chatkit"
    r"|codex[\w-]*|claude-(?:code|agent-sdk)|foundry-agent)(?::|$)"
)
_NUMBERS = ("temperature", "top_p", "presence_penalty", "frequency_penalty")
_TYPES: dict[str, Any] = {
    **dict.fromkeys(_NUMBERS, int | float),
    **dict.fromkeys(("top_k", "max_tokens", "max_completion_tokens", "seed"), int),
    **dict.fromkeys(("reasoning_effort", "verbosity"), str),
    **dict.fromkeys(("response_format", "thinking", "output_config"), dict),
    **dict.fromkeys(("stop", "stop_sequences"), list),
}
_BOUNDS = {
    **dict.fromkeys(("max_tokens", "max_completion_tokens"), (1, None)),
    "temperature": (0, None),
    "top_p": (0, 1),
}
_RENAMED = {
    **dict.fromkeys(("num_predict", "maxOutputTokens", "max_output_tokens"), "max_tokens"),
    "topP": "top_p",
    "topK": "top_k",
    "stopSequences": "stop",
}
# They say how to reach the model, and not what to ask it.
_CONNECTION = (
    r"(?i)api_?(?:key\w*|host|base_?url|version)|base_?url|organization|deployment\w*|azure\w+"
    r"|max_?retries|timeout\w*|(?:input|output)?cost|stream|keep_alive|showThinking|omitDefaults"
    r"|isReasoningModel|model"
)
_FROM_ENV = r"""\{\{\s*env\.(\w+)\s*(?:(?:\|\s*default\(|or)\s*['"](.*?)['"][^{}]*)?\}\}"""
_REASONS = r"(?:.*/)?(?:ft:)?(?:o\d|gpt-[5-9])"
_CLAUDE_THINKS = r"claude-(?:mythos|[a-z]+-[5-9](?![a-z\d]))"


class Declared(NamedTuple):
    """A provider as the config gives it."""

    id: str
    label: str
    config: dict[str, Any]
    keys: dict[str, Any]


class Service(NamedTuple):
    """Where a model is, which the job's environment must say."""

    protocol: str
    address: str
    key: str  # The variable that held the key, if the service takes one.

    @property
    def variables(self) -> dict[str, str]:
        key = {_KEYS.get(self.protocol, "OPENAI_API_KEY"): f"${self.key}" if self.key else "none"}
        return {_ADDRESSES[self.protocol]: self.address, **key} if self.address else key


class Hosted(NamedTuple):
    settings: dict[str, Any]
    service: Service
    unsent: list[str]  # The keys of its config that no target has.


def declared(given: Any, files: ConfigFiles) -> list[Declared]:
    """The providers in one entry, which may name a file of several."""
    if is_file(given) and given.endswith((".yaml", ".yml", ".json")):
        return [_declared(each) for each in as_list(files.loaded(given))]
    one = _declared(given)
    if is_file(one.id) and one.id.endswith((".yaml", ".yml", ".json")):
        inner = _declared(files.loaded(one.id))
        one = Declared(inner.id, one.label or inner.label, inner.config | one.config, one.keys)
    return [one]


def _declared(given: Any) -> Declared:
    keys = {"id": given} if isinstance(given, str) else as_mapping(given, "the provider")
    if "id" not in keys and len(keys) == 1:
        [(name, inner)] = keys.items()
        keys = {**as_mapping(inner, "the provider"), "id": name}
    if not isinstance(keys.get("id"), str):
        raise Lost("the provider has no `id`")
    config = as_mapping(keys.get("config"), "`config`")
    return Declared(keys["id"], str(keys.get("label") or ""), config, keys)


def hosted(provider: Declared, files: ConfigFiles) -> Hosted:
    vendor, _, model = re.sub(_FROM_ENV, lambda tag: tag[2] or tag[0], provider.id).partition(":")
    if "{{" in vendor:
        raise Lost("the environment names the provider, and a suite file must name it")
    if vendor not in (*_COMPATIBLE, *_OWN) or re.match(_NOT_CHAT, model):
        kind = ":".join(re.findall(r"^[\w-]+", vendor) + re.findall(f"^{_NOT_CHAT}", model))
        raise Lost(f"dna-ci has no provider like {kind.rstrip(':') or 'this'}")
    api = "responses" if model.startswith("responses:") else "chat"
    model = re.sub(r"^(?:chat|responses|messages|completion)(?::|$)", "", model)
    if not (model := model or str(provider.config.get("model") or "")) or "{{" in model:
        raise Lost("the config does not name the model, and a suite file must")
    protocol = _OWN.get(vendor, "openai")
    settings: dict[str, Any] = {"model": f"{protocol}:{model}"}
    service = _service(vendor, protocol, provider.config)
    if protocol != "anthropic" and (api != "chat" or protocol == "azure" or not service.address):
        settings["api"] = api
    given, unsent = _parameters(provider.config, files)
    if protocol == "anthropic":
        given = _for_claude(model, given)
    elif re.match(_REASONS, model) or provider.config.get("isReasoningModel"):
        given = _without(given, "temperature", "max_tokens")
    elif vendor in ("openai", *_OWN) and not provider.config.get("omitDefaults"):
        given = {"temperature": 0, "max_tokens": 1024, **given}
    return Hosted(settings | given, service, unsent)


def _for_claude(model: str, given: dict[str, Any]) -> dict[str, Any]:
    """With promptfoo's defaults, and without the settings that the model would refuse."""
    is_new = bool(re.search(_CLAUDE_THINKS, model))
    thinks = given.get("thinking", {}).get("type", "adaptive" if is_new else "")
    thinks = thinks in ("enabled", "adaptive")
    given = {"temperature": 0, "max_tokens": 2048 if thinks else 1024, **given}
    if is_new or re.search(r"claude-opus-4-[78](?!\d)", model):
        return _without(given, "temperature", "top_p", "top_k")
    if thinks:
        return _without(given, "temperature", "top_k")
    return _without(given, "temperature") if "top_p" in given else given


def _without(given: dict[str, Any], *keys: str) -> dict[str, Any]:
    return {key: value for key, value in given.items() if key not in keys}


def settings_in(options: dict[str, Any]) -> dict[str, Any]:
    """Those of a test's options that promptfoo lays over the model's config."""
    known = (*_TYPES, *_RENAMED, "tools", "tool_choice", "functions", "passthrough")
    return {key: value for key, value in options.items() if key in known}


def _parameters(config: dict[str, Any], files: ConfigFiles) -> tuple[dict[str, Any], list[str]]:
    flat = dict(config)
    for nested in ("generationConfig", "passthrough"):
        flat |= as_mapping(flat.pop(nested, None), f"`{nested}`")
    given, unsent = {}, []
    for key, value in flat.items():
        if value is None or re.fullmatch(_CONNECTION, key):
            continue
        name = _RENAMED.get(key, key)
        if (key, value) in (("responseMimeType", "application/json"), ("format", "json")):
            name, value = "response_format", {"type": "json_object"}
        if (key, value) == ("think", False):
            name, value = "reasoning_effort", "none"
        if name in _TYPES:
            value = as_list(value) if name == "stop" else files.loaded(value)
        if _fits(name, value):
            given[name] = value
        else:
            unsent.append(key)
    return given, unsent


def _fits(name: str, value: Any) -> bool:
    if isinstance(value, bool) or not isinstance(value, _TYPES.get(name, ())):
        return False
    if isinstance(value, list):
        return all(isinstance(each, str) for each in value)
    least, most = _BOUNDS.get(name, (None, None))
    return bool((least is None or value >= least) and (most is None or value <= most))


def _service(vendor: str, protocol: str, config: dict[str, Any]) -> Service:
    address, key = _COMPATIBLE.get(vendor) or ("", _KEYS[protocol])
    if host := config.get("apiHost"):
        address = f"https://{str(host).removeprefix('https://').rstrip('/')}"
        address += "/v1" * (protocol == "openai")
    address = str(config.get("apiBaseUrl") or address)
    if protocol == "azure":
        address = address or f"${_ADDRESSES[protocol]}"
    named = re.fullmatch(r"[A-Z][A-Z\d_]*", str(config.get("apiKeyEnvar")))
    named = named or re.search(r"(?<=env\.)\w+(?= *\}\})", str(config.get("apiKey")))
    return Service(protocol, printable(address), named[0] if named else key)


def printable(address: str) -> str:
    """An address or a command without its secrets, and with variables as a shell names them."""
    named = re.sub(_FROM_ENV, lambda t: f"${{{t[1]}{f':-{t[2]}' if t[2] else ''}}}", address)
    return masked_target(f"_={named}")[2:]
