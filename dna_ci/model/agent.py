"""An agent, and who may publish it."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from dna_ci.model.frozen import Frozen

FORCE = "agent:publish:force"


class Agent(NamedTuple):
    """All that decides how an agent behaves for one tenant."""

    prompt: str
    model: str | None
    tools: tuple[str, ...]
    tool_settings: Mapping[str, Any]  # Every field about tools, and the tools' own definitions.
    recipe: str | None = None  # What its source needs to render it again, if it has templates.


class Trait(NamedTuple):
    """One thing about an agent's model or tools, such as a tool's description.

    The name of one that belongs to the prompt or the model starts with `prompt: ` or `model: `.
    """

    name: str
    value: Any  # None for one that is written, and empty.
    place: Callable[[], tuple[str, int]]  # Gives the path and the line.


class Equipment(NamedTuple):
    """What an agent has beside its prompt."""

    model: str | None = None
    tools: tuple[Frozen, ...] = ()  # As a model is offered them.
    traits: tuple[Trait, ...] = ()

    @property
    def tool_names(self) -> tuple[str, ...]:
        return tuple(str(tool.get("function", tool)["name"]) for tool in self.tools)

    @property
    def tooling(self) -> Frozen | None:
        """All about its tools, also what no model is sent, such as a flag or an MCP server."""
        return (
            Frozen({t.name: t.value for t in self.traits if t.name != "model" and t.value}) or None
        )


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
