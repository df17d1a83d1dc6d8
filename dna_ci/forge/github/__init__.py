"""GitHub, and the forges that imitate it. Only this package sees a REST path or a payload."""

from collections.abc import Mapping

from dna_ci.forge.github.event import read_event
from dna_ci.forge.protocol import Forge

__all__ = ["connect", "read_event"]


def connect(env: Mapping[str, str]) -> Forge | None:
    """The API, if there is a token. Only then is the HTTP library loaded."""
    if not (token := env.get("GITHUB_TOKEN", "").strip()):
        return None
    from dna_ci.forge.github.api import GitHub

    return GitHub(env, token)
