"""What providers and their protocols share. Documents choose the body, never the address or key."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple
from urllib.parse import urlsplit

from dna_ci import limits
from dna_ci.errors import Undecided
from dna_ci.model.sample import Ending, ToolCall, Transcript, Turn
from dna_ci.model.settings import model_of
from dna_ci.model.turns import as_text
from dna_ci.run.providers.history import made_up_id
from dna_ci.run.providers.parameters import ToolChoice, tool_choice

COMMON_SETTINGS = ("temperature", "top_p", "top_k", "max_tokens", "thinking")
FILTERED = "the provider's content filter stopped the reply"


class Reply(NamedTuple):
    """One response of a model, before anything is made of it."""

    transcript: Transcript
    has_text: bool
    reason: str | None  # Why it ended, in the API's own word.


class Asked(NamedTuple):
    """What a request is to hold, in no protocol's spelling."""

    model: str
    settings: Mapping[str, Any]
    system: str | None
    turns: Sequence[Turn]  # Each call has an id and a result.
    user: str | None
    host: str  # Only a provider's own is known to take its newest parameters.

    @property
    def choice(self) -> ToolChoice:
        """After a tool's result no call is forced, or the model could never answer."""
        choice = tool_choice(self.settings)
        return choice.unforced() if self.turns and self.turns[-1].role == "tool" else choice


class Api:
    """One protocol: what a request holds, and how its response is read."""

    name: ClassVar[str]
    path: ClassVar[str]

    def unsent(self, settings: Mapping[str, Any]) -> dict[str, str]:
        """The settings that the protocol has no word for, each with the remedy."""
        raise NotImplementedError

    def stops(self, settings: Mapping[str, Any]) -> tuple[str, ...]:
        """The stop sequences that the server cannot be told, so that its reply is cut at them."""
        return ()

    def body(self, asked: Asked) -> dict[str, Any]:
        raise NotImplementedError

    def read(self, body: Any) -> Reply:
        raise NotImplementedError


class Provider:
    """One service: where a request goes, with which key, and in which protocol."""

    address_variable: ClassVar[str]
    address: ClassVar[str] = ""
    # Each variable that may hold a key, with its header and prefix, in the order of the SDK.
    keys: ClassVar[tuple[tuple[str, str, str], ...]]
    optional_headers: ClassVar[Mapping[str, str]] = {}  # Each with the variable that fills it.

    def __init__(self, env: Mapping[str, str]) -> None:
        self.env = env

    def api(self, settings: Mapping[str, Any]) -> Api:
        raise NotImplementedError

    def model(self, settings: Mapping[str, Any]) -> str:
        """The name by which the service knows the model."""
        return model_of(settings)[1]

    def endpoint(self, root: str, query: str, model: str, api: Api) -> tuple[str, str]:
        """The address of a call, and its query."""
        return f"{root}/{api.path}", query

    def remedy(self, error: str) -> str | None:
        """The cure for an error that only this service gives, and that every call would meet."""
        return None

    def url(self, model: str, api: Api) -> str:
        root, _, query = self._address.partition("?")
        return "?".join(filter(None, self.endpoint(root.rstrip("/"), query, model, api)))

    @property
    def host(self) -> str:
        return str(urlsplit(self._address).hostname)

    @property
    def _address(self) -> str:
        address = self.env.get(self.address_variable, "").strip() or self.address
        if not address:
            raise not_set(self.address_variable)
        if not is_http(address):
            message = f"{self.address_variable} is not an http or https address"
            raise Undecided(message, "correct the variable")
        return address

    def headers(self) -> dict[str, str]:
        """Raises Undecided when there is no key."""
        named = self.optional_headers.items()
        found = {header: self.env[name] for header, name in named if self.env.get(name)}
        for variable, header, prefix in self.keys:
            if key := self.env.get(variable, "").strip():
                return {**found, header: prefix + key}
        raise not_set(self.key_variable)

    @property
    def key_variable(self) -> str:
        """The variable whose key is sent or, if none is set, the usual one."""
        names = [variable for variable, *_ in self.keys]
        usual = next(name for name in names if name.endswith("_API_KEY"))
        return next((name for name in names if self.env.get(name, "").strip()), usual)


class Request(NamedTuple):
    provider: Provider
    api: Api
    priced_as: str  # `provider:id`, as the documents name it.
    url: str
    body: Mapping[str, Any]
    stops: tuple[str, ...]
    plain: Mapping[str, Any] | None = None  # The body without a schema that no document asked for.
    may_be_empty: bool = False  # It follows a mock's result, to which a model may add nothing.

    @property
    def model(self) -> str:
        return str(self.body["model"])

    def without_schema(self) -> "Request":
        return self._replace(body=self.plain or self.body, plain=None)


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


def text_of(blocks: Iterable[Mapping[str, Any]], kind: str = "text", key: str = "text") -> str:
    return "".join(block[key] for block in blocks if block["type"] == kind)


def answered(turn: Turn, ending: Ending, aside: str = "") -> Transcript:
    """A reply, after anything else that the model said on the way to it."""
    return Transcript((Turn("aside", aside), turn) if aside else (turn,), ending)


def refused(words: str = "", begun: str = "", why: str = "") -> Transcript:
    """A refusal in the model's `words`, or for the provider's reason. Its calls do not count."""
    reply = answered(Turn("assistant", words or begun), "refused", words and begun)
    return reply._replace(why_refused=why)


def tokens(usage: Mapping[str, Any], *names: str) -> int:
    return sum(max(0, int(usage.get(name) or 0)) for name in names)


def metered(reply: Transcript, usage: Mapping[str, Any], sent: str, written: str) -> Transcript:
    """Adds the counts of tokens in OpenAI's layout, where the input includes what was cached."""
    details = usage.get(f"{sent}_details") or {}
    return reply._replace(
        input_tokens=tokens(usage, sent),
        output_tokens=tokens(usage, written),
        cached_tokens=tokens(details, "cached_tokens"),
        stored_tokens=tokens(details, "cache_write_tokens"),
    )


def tool_calls(calls: Iterable[Mapping[str, Any]]) -> tuple[ToolCall, ...]:
    bare = (call.get("function", call) for call in calls)
    return tuple(ToolCall(str(call["name"]), _arguments(call)) for call in bare)


def identified(calls: Sequence[Mapping[str, Any]], key: str = "id") -> tuple[ToolCall, ...]:
    """A model's calls with their ids, which some compatible servers leave out."""
    ids = (str(call.get(key) or made_up_id(number)) for number, call in enumerate(calls))
    return tuple(call._replace(id=id) for call, id in zip(tool_calls(calls), ids, strict=True))


def _arguments(call: Mapping[str, Any]) -> Any:
    """Reads a call's arguments. Those that are not JSON, or nest too deeply, stay text."""
    given = call.get("arguments", call.get("input")) or {}
    try:
        value = json.loads(given) if isinstance(given, str) else given
    except (ValueError, RecursionError):
        return given
    return as_text(given) if _is_too_deep(value) else value


def _is_too_deep(value: Any, depth: int = 0) -> bool:
    items = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return depth > limits.YAML_DEPTH or any(_is_too_deep(item, depth + 1) for item in items)
