"""What the user asked for."""

from typing import TYPE_CHECKING, NamedTuple

from dna_ci.evals.live.options import LiveOptions

if TYPE_CHECKING:
    from dna_ci.verdict.values import FailOn


class Settings(NamedTuple):
    path: str | None = None
    scopes: tuple[str, ...] = ()
    suites: tuple[str, ...] = ()
    base: str | None = None
    default_branch: str | None = None
    baseline: str = "auto"
    fail_on: "tuple[FailOn, ...]" = ("regression",)
    record: bool = False
    live: LiveOptions = LiveOptions()
