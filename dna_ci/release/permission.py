"""Who may force a version or override a check, and which users an experiment may run as."""

from collections.abc import Iterable

from dna_ci.errors import Invalid, Refused
from dna_ci.forge.protocol import ApiError, Forge, Person, RateLimited
from dna_ci.model.agent import FORCE, Access
from dna_ci.model.suite import Suite
from dna_ci.sources.project import Scope


def confirmed_askers(forge: Forge | None, origin: str | None) -> list[Person]:
    """Who is asking, with their roles in `origin`, the repository that holds the ledger."""
    unconfirmed = "the forge cannot confirm who is asking"
    hint = "set GITHUB_TOKEN and GITHUB_REPOSITORY; a workflow needs `actions: read`"
    if not forge:
        raise Refused(f"{unconfirmed}: there is no token", hint)
    forge.repository = origin or forge.repository
    if not forge.repository:
        raise Refused(f"{unconfirmed}: the repository's name is not known", hint)
    try:
        return [forge.person(login) for login in forge.askers()]
    except ApiError as error:
        if error.wait is not None or isinstance(error, RateLimited):
            hint = "try again when the forge answers"
        raise Refused(f"{unconfirmed}: {error.message}", hint) from None


def denial(person: Person, scopes: Iterable[Scope | None]) -> str | None:
    """Why a person may not force. The scopes are the trusted commit's; None has no Access."""
    for scope in scopes:
        access = scope.access() if scope else Access({})
        if not any(access.allows(FORCE, person.login, role) for role in person.roles):
            where = f" in {scope.name!r}" if scope else ""
            return f"{person.login} ({person.roles[0]}) does not have {FORCE}{where}"
    return None


def require_test_user(suite: Suite, trusted: Scope | None) -> None:
    user = suite.common.scenario.end_user
    if user and not (trusted and user in trusted.access().test_users):
        raise Invalid(
            f"{suite.name!r} runs as the test user {user['end_user_id']!r}, whom the "
            "default branch's Access does not list",
            "add the user to `test_users` in an Access document, and merge that first",
        )
