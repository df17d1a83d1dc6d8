"""The forge that runs a job: from its event to commits, and from a report to a comment."""

from collections.abc import Mapping

from dna_ci.forge.protocol import Event, Forge
from dna_ci.tables import load

# Modules with the two functions below. The first that answers is used.
FORGES = ["github"]


def read_event(env: Mapping[str, str]) -> Event | None:
    """What started this job; None outside a job."""
    events = (load(__name__, f"{name}.read_event")(env) for name in FORGES)
    return next(filter(None, events), None)


def connect(env: Mapping[str, str]) -> Forge | None:
    """The forge that there is a token for. Nothing is sent until it is asked something."""
    forges = (load(__name__, f"{name}.connect")(env) for name in FORGES)
    return next(filter(None, forges), None)
