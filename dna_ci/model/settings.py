"""What the user asked for."""

import re
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from dna_ci.model.frozen import Frozen

FailOn = Literal["regression", "new-failure", "failure", "weakened", "warning", "none"]
BASELINES = ("auto", "pinned", "none")  # Any other word names a pin.
# The model APIs that a document may name, each with its module and class in `run/providers`.
PROVIDERS = {"openai": "openai.OpenAi", "azure": "azure.Azure", "anthropic": "anthropic.Anthropic"}
_OTHER_NAMES = dict.fromkeys(("azureopenai", "azure_openai", "foundry"), "azure")
# The setting that holds an agent's own Azure model, for which the job may name a deployment.
DEPLOYED = "deployed_model"


def is_code(address: str) -> bool:
    """Whether an app or a check runs on this machine, and not behind a URL."""
    return address.startswith(("python:", "command:"))


class LiveOptions(NamedTuple):
    targets: tuple[str, ...] = ()  # TYPE=python:MODULE:NAME, TYPE=command:CMD or TYPE=URL
    target_headers: tuple[str, ...] = ()  # TYPE=HEADER:VARIABLE
    timeout: float = 120.0  # Seconds for one call.
    offline: bool = False
    dry_run: bool = False
    concurrency: int = 8
    max_calls: int = 5000
    max_cost: float | None = None
    prices: tuple[str, ...] = ()  # MODEL=IN/OUT
    cache: str | None = None  # None is the user's cache folder.
    no_cache: bool = False
    checks: tuple[str, ...] = ()  # NAME=python:MODULE:NAME or NAME=command:CMD
    base_targets: tuple[str, ...] = ()  # TYPE=command:CMD or TYPE=URL
    base_target_headers: tuple[str, ...] = ()  # TYPE=HEADER:VARIABLE
    target_paths: tuple[str, ...] = ()  # TYPE=GLOB

    @property
    def base_apps(self) -> frozenset[str]:
        """The types of target whose base can be reached."""
        return frozenset(text.partition("=")[0] for text in self.base_targets)

    @property
    def url_apps(self) -> frozenset[tuple[str, bool]]:
        """Each type of target that is reached by a URL, with whether that is its base's."""
        return frozenset(
            (kind, is_base)
            for is_base, texts in ((False, self.targets), (True, self.base_targets))
            for kind, _, address in (text.partition("=") for text in texts)
            if not is_code(address)
        )

    @property
    def check_code(self) -> dict[str, str]:
        """Where the code of each custom check is, by its name."""
        return dict(text.split("=", 1) for text in self.checks)

    @property
    def makes_calls(self) -> bool:
        return not (self.offline or self.dry_run)


class Settings(NamedTuple):
    path: str | None = None
    scopes: tuple[str, ...] = ()
    suites: tuple[str, ...] = ()
    cases: tuple[str, ...] = ()
    base: str | None = None
    default_branch: str | None = None
    baseline: str = "auto"
    fail_on: tuple[FailOn, ...] = ("regression",)
    record: bool = False
    shard: tuple[int, int] | None = None  # (I, N), from 1.
    ca_bundle: str | None = None
    live: LiveOptions = LiveOptions()


def split_model(name: str) -> tuple[str | None, str]:
    """The provider and the id in `provider:id`. A name such as `llama3:8b` has no provider."""
    provider, _, rest = name.partition(":")
    return (provider, rest) if provider in PROVIDERS and rest else (None, name)


def agent_model(name: str) -> str:
    """An agent's model as `provider:id`. An agent may also write `provider/id`, or a bare id."""
    prefix, *rest = re.split("[:/]", name, maxsplit=1)
    provider = _OTHER_NAMES.get(prefix.lower(), prefix.lower())
    return f"{provider}:{rest[0]}" if provider in PROVIDERS and any(rest) else name


def model_of(settings: Mapping[str, Any]) -> tuple[str, str]:
    """The provider and the id that a target or a judge names. A prefix wins over `provider`."""
    provider, model = split_model(str(settings.get("model") or ""))
    return provider or str(settings.get("provider", "openai")), model


def on_agent_model(settings: Mapping[str, Any], name: str) -> Frozen:
    """A target's settings, with an agent's own model in place of any that they name."""
    found = {**settings, "model": agent_model(name)}
    return Frozen(found | {DEPLOYED: found["model"]} if model_of(found)[0] == "azure" else found)
