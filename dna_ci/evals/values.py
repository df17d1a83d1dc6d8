"""What goes into running a case, and what comes out."""

from collections.abc import Callable, Mapping
from typing import Any, Literal, NamedTuple

Status = Literal["passed", "failed", "error", "skipped", "unaffected"]
Change = Literal["regression", "improvement", "unchanged", "added", "removed"]
BROKEN = ("failed", "error")

Check = Mapping[str, Any]


class Job(NamedTuple):
    """One case or dataset item, with everything that decides its result."""

    scope: str
    case: str
    spec: Mapping[str, Any]  # `checks`, `input`, `expected`, `expected_facts`, ...
    target: Mapping[str, Any]  # As written: the case's, else the suite's.
    prompt: str | None  # The composed prompt or the file's text; None if the target has neither.
    error: str | None = None  # Why there is no prompt, when the target names one.
    end_user: Mapping[str, str] | None = None
    kernel: Callable[[], object] = object  # For Python targets.
    scores_count: bool = False  # A gate reads the mean of its scores.

    @property
    def target_type(self) -> str:
        return str(self.target.get("type") or "prompt")


class Reply(NamedTuple):
    """What a target gave back."""

    text: str
    ending: Literal["complete", "refused", "cut_off"] = "complete"
    tool_calls: tuple[Mapping[str, Any], ...] = ()  # Each is {"name": ..., "arguments": ...}.
    latency: float = 0.0  # Seconds.
    input_tokens: int = 0
    output_tokens: int = 0
    leaked: bool = False  # It holds, or held, a secret of the environment.


class CheckResult(NamedTuple):
    type: str
    passed: bool
    score: float  # From 0 to 1.
    value: str | int | float | None = None
    detail: str | None = None  # The reason. A text check gives one only when it fails.


class Result(NamedTuple):
    status: Status
    checks: tuple[CheckResult, ...] = ()  # In the order of the job's checks.
    error: str | None = None
    unanswered: bool = False  # An error that says nothing about the agent, such as a timeout.
    reply: Reply | None = None
    cost: float | None = None  # US dollars, when the model has a price.


class Usage(NamedTuple):
    calls: int = 0
    cached: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = None
