"""Whether someone may force a version or override a check."""

from collections.abc import Iterable

from dna_ci.errors import Refused
from dna_ci.files.remote import server_url, slug_on
from dna_ci.forge.protocol import ApiError, Forge, Person, RateLimited
from dna_ci.pipeline.context import Context
from dna_ci.pipeline.view import ScopeView
from dna_ci.sources.dna.access import FORCE, may, read_access


def confirmed_askers(context: Context) -> list[Person]:
    """Raises Refused when the forge does not say who is asking."""
    unconfirmed = "the forge cannot confirm who is asking"
    hint = "set GITHUB_TOKEN and GITHUB_REPOSITORY; a workflow needs `actions: read`"
    if not context.github:
        raise Refused(f"{unconfirmed}: there is no token", hint)
    github = _about_origin(context, context.github)
    if not github.repository:
        raise Refused(f"{unconfirmed}: the repository's name is not known", hint)
    try:
        return [github.person(login) for login in github.askers()]
    except ApiError as error:
        if error.wait is not None or isinstance(error, RateLimited):
            hint = "try again when the forge answers"
        raise Refused(f"{unconfirmed}: {error.message}", hint) from None


def denial(person: Person, scopes: Iterable[ScopeView | None]) -> str | None:
    """Why a person may not force. The scopes are the trusted commit's; None has no Access."""
    for view in scopes:
        access = read_access(view.records("Access").values() if view else ())
        if not any(may(access, FORCE, person.login, role) for role in person.roles):
            where = f" in {view.name!r}" if view else ""
            return f"{person.login} ({person.roles[0]}) does not have {FORCE}{where}"
    return None


def trusted_scope(context: Context, view: ScopeView) -> ScopeView | None:
    """A scope that the trusted commit lacks has what it would inherit there from `_lib`."""
    if (trusted := context.trusted) is None:
        return None
    return trusted.counterpart(view) or trusted.view(view.base_dir, view.name)


def _about_origin(context: Context, github: Forge) -> Forge:
    """The role that counts is the one in the repository that holds the ledger."""
    repository = context.workspace.repository
    if repository and repository.remote:
        slug = slug_on(server_url(context.env), repository.remote.url)
        github.repository = slug or github.repository
    return github
