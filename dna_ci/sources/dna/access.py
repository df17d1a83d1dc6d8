"""Access documents: who may override a gate, and which users an experiment may run as."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from dna_ci.documents.document import Document

FORCE = "agent:publish:force"


@dataclass(frozen=True, slots=True)
class Grant:
    roles: frozenset[str]  # Both in lower case, since the forge ignores case.
    users: frozenset[str]


@dataclass(frozen=True, slots=True)
class Access:
    permissions: Mapping[str, Grant]
    test_users: tuple[Mapping[str, str], ...]


_ADMINS = Grant(frozenset({"admin"}), frozenset())


def read_access(documents: Iterable[Document]) -> Access:
    """What the Access documents of a scope allow between them."""
    permissions: dict[str, Grant] = {}
    test_users: list[Mapping[str, str]] = []
    for document in documents:
        test_users += document.spec.get("test_users", ())
        for permission, given in document.spec.get("permissions", {}).items():
            earlier = permissions.get(permission, Grant(frozenset(), frozenset()))
            permissions[permission] = Grant(
                earlier.roles | {role.lower() for role in given.get("roles", ())},
                earlier.users | {user.lower() for user in given.get("users", ())},
            )
    return Access(permissions, tuple(test_users))


def may(access: Access | None, permission: str, user: str, role: str | None) -> bool:
    """A permission that no document mentions belongs to the repository's admins."""
    grant = access.permissions.get(permission, _ADMINS) if access else _ADMINS
    return user.lower() in grant.users or (role or "").lower() in grant.roles
