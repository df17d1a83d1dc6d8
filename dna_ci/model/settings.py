"""What the user asked for."""

from typing import Literal, NamedTuple

FailOn = Literal["regression", "new-failure", "failure", "weakened", "warning", "none"]
BASELINES = ("auto", "pinned", "none")  # Any other word names a pin.
# The model APIs that a document may name, each with its module and class in `run/providers`.
PROVIDERS = {"openai": "openai.OpenAi", "azure": "openai.Azure", "anthropic": "anthropic.Anthropic"}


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

    @property
    def makes_calls(self) -> bool:
        return not (self.offline or self.dry_run)


class Settings(NamedTuple):
    path: str | None = None
    scopes: tuple[str, ...] = ()
    suites: tuple[str, ...] = ()
    base: str | None = None
    default_branch: str | None = None
    baseline: str = "auto"
    fail_on: tuple[FailOn, ...] = ("regression",)
    record: bool = False
    shard: tuple[int, int] | None = None  # (I, N), from 1.
    ca_bundle: str | None = None
    live: LiveOptions = LiveOptions()
