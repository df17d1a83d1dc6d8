"""An agent, and who may publish it."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from dna_ci.model.frozen import Frozen

FORCE = "agent:publish:force"


class Agent(NamedTuple):
    """All that decides how an agent behaves for one tenant."""

    prompt: str
    model: str | None
    tools: tuple[str, ...]
    tool_settings: Mapping[str, Any]  # Every field about tools, and the tools' own definitions.


class Grant(NamedTuple):
    roles: frozenset[str] = frozenset()  # Both in lower case, since the forge ignores case.
    users: frozenset[str] = frozenset()


class Access(NamedTuple):
    """Who may override a gate, and which users an experiment may run as."""

    permissions: Mapping[str, Grant]
    test_users: tuple[Frozen, ...] = ()
    path: str = ""

    def allows(self, permission: str, user: str, role: str) -> bool:
        """Whether someone has a permission. One that nothing mentions belongs to the admins."""
        grant = self.permissions.get(permission, Grant(frozenset({"admin"})))
        return user.lower() in grant.users or role.lower() in grant.roles
