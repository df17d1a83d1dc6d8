"""What the user asked for."""

from typing import NamedTuple

from dna_ci.model.fail_on import FailOn
from dna_ci.run.options import LiveOptions


class Settings(NamedTuple):
    path: str | None = None
    scopes: tuple[str, ...] = ()
    suites: tuple[str, ...] = ()
    base: str | None = None
    default_branch: str | None = None
    baseline: str = "auto"
    fail_on: tuple[FailOn, ...] = ("regression",)
    record: bool = False
    ca_bundle: str | None = None
    live: LiveOptions = LiveOptions()
