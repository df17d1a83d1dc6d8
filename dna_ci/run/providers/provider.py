"""What model APIs have in common. Documents choose the body, and never the address or key."""

import json
from collections.abc import Iterable, Mapping
from typing import Any, ClassVar, NamedTuple
from urllib.parse import urlsplit

from dna_ci import limits
from dna_ci.errors import Invalid, Undecided
from dna_ci.model.sample import ToolCall, Transcript

COMMON_SETTINGS = ("temperature", "top_p", "top_k", "max_tokens", "tool_choice", "thinking")
Messages = list[dict[str, str]]


class Reply(NamedTuple):
    """One response of a model, before anything is made of it."""

    transcript: Transcript
    has_text: bool
    reason: str | None  # Why it ended, in the API's own word.


class Provider:
    """One API: where a request goes, what it holds, and how its response is read."""

    address_variable: ClassVar[str]
    address: ClassVar[str] = ""
    # Each variable that may hold a key, with its header and prefix, in the order of the SDK.
    keys: ClassVar[tuple[tuple[str, str, str], ...]]
    ignores: ClassVar[tuple[str, ...]]  # The settings that only other providers take.

    def __init__(self, env: Mapping[str, str]) -> None:
        self.env = env

    def endpoint(self, root: str, query: str, model: str) -> tuple[str, str]:
        """The address of a call, and its query."""
        raise NotImplementedError

    def body(self, settings: Mapping[str, Any], messages: Messages, user: str | None) -> Any:
        raise NotImplementedError

    def read(self, body: Any) -> Reply:
        raise NotImplementedError

    def remedy(self, error: str) -> str | None:
        """The cure for an error that only this API gives, and that every call would meet."""
        return None

    def url(self, model: str) -> str:
        address = self.env.get(self.address_variable, "").strip() or self.address
        if not address:
            raise not_set(self.address_variable)
        if not is_http(address):
            message = f"{self.address_variable} is not an http or https address"
            raise Undecided(message, "correct the variable")
        root, _, query = address.partition("?")
        return "?".join(filter(None, self.endpoint(root.rstrip("/"), query, model)))

    def headers(self) -> dict[str, str]:
        """Raises Undecided when there is no key."""
        for variable, header, prefix in self.keys:
            if key := self.env.get(variable, "").strip():
                return {header: prefix + key}
        raise not_set(self.key_variable)

    @property
    def key_variable(self) -> str:
        """The variable whose key is sent or, if none is set, the usual one."""
        names = [variable for variable, *_ in self.keys]
        usual = next(name for name in names if name.endswith("_API_KEY"))
        return next((name for name in names if self.env.get(name, "").strip()), usual)


def not_set(variable: str) -> Undecided:
    line = f"{variable}: ${{{{ secrets.{variable} }}}}"
    hint = f"export it, or add `{line}` under the step's `env`"
    return Undecided(f"{variable} is not set", f"{hint}; a fork's pull request has no secrets")


def is_http(address: str) -> bool:
    try:
        parts = urlsplit(address)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False


def picked(mapping: Mapping[str, Any], *keys: str) -> dict[str, Any]:
    return {key: mapping[key] for key in keys if key in mapping}


def tool(written: Mapping[str, Any], schema_key: str) -> dict[str, Any]:
    """Reads either API's spelling. Other keys could name a tool that the provider runs itself."""
    bare = written.get("function", written)
    if not (isinstance(bare, Mapping) and bare.get("name")):
        raise Invalid("a tool of the target has no name", "add `name` to each of `tools`")
    described = picked(bare, "name", "description", "strict")
    schema = bare.get("parameters", bare.get("input_schema"))
    return {**described, schema_key: schema} if schema else described


def text_of(blocks: Iterable[Mapping[str, Any]]) -> str:
    return "".join(block["text"] for block in blocks if block["type"] == "text")


def tokens(usage: Mapping[str, Any], *names: str) -> int:
    return sum(max(0, int(usage.get(name) or 0)) for name in names)


def tool_calls(calls: Iterable[Mapping[str, Any]]) -> tuple[ToolCall, ...]:
    bare = (call.get("function", call) for call in calls)
    return tuple(ToolCall(str(call["name"]), _arguments(call)) for call in bare)


def _arguments(call: Mapping[str, Any]) -> Any:
    """Reads a call's arguments. Those that are not JSON stay text, which no check will match."""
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
