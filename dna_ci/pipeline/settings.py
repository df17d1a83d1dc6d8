"""What the user asked for."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from dna_ci.evals.live.options import LiveOptions

if TYPE_CHECKING:
    from dna_ci.verdict.values import FailOn


@dataclass(frozen=True, slots=True)
class Settings:
    path: str | None = None
    scopes: tuple[str, ...] = ()
    suites: tuple[str, ...] = ()
    base: str | None = None
    default_branch: str | None = None
    baseline: str = "auto"
    fail_on: "tuple[FailOn, ...]" = ("regression",)
    record: bool = False
    live: LiveOptions = field(default_factory=LiveOptions)
