"""The forge that runs a job: from its event to commits, and from a report to a comment."""

from collections.abc import Mapping

import dna_ci.forge.github as github
from dna_ci.forge.protocol import Event, Forge

# How to read each forge's event, and how to connect to it. The first that answers is used.
_FORGES = ((github.read_event, github.connect),)


def read_event(env: Mapping[str, str]) -> Event | None:
    """What started this job; None outside a job."""
    return next((event for read, _ in _FORGES if (event := read(env))), None)


def connect(env: Mapping[str, str]) -> Forge | None:
    """The forge that there is a token for. Nothing is sent until it is asked something."""
    return next((forge for _, reach in _FORGES if (forge := reach(env))), None)
