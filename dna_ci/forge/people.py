"""Who is asking, and their role. Only the forge's own answer counts, never a variable's."""

from collections.abc import Mapping
from dataclasses import dataclass
from urllib.parse import quote

from dna_ci.forge.client import ApiError, GitHub, RateLimited
from dna_ci.forge.event import dig


@dataclass(frozen=True, slots=True)
class Person:
    login: str
    # The exact role, then the level that it builds on: `maintain` is also `write`.
    roles: tuple[str, ...]


def askers(github: GitHub, env: Mapping[str, str]) -> list[str]:
    """Everyone who must have a permission: a workflow's starter, then the token's user.

    A personal token's user counts in a workflow too, since a variable is all that names the run.
    """
    run_id = env.get("GITHUB_RUN_ID", "")
    if not (run_id or env.get("GITHUB_ACTIONS")):
        return [_token_user(github)]
    starter = _starter(github, run_id)
    try:
        return list(dict.fromkeys((starter, _token_user(github))))
    except ApiError as error:
        # A workflow's or an app's token has no user.
        if error.status not in (401, 403, 404) or isinstance(error, RateLimited):
            raise
    return [starter]


def _token_user(github: GitHub) -> str:
    return _login(github.request("GET", "/user"), "GET /user")


def _starter(github: GitHub, run_id: str) -> str:
    """Whoever started this attempt of a run."""
    if not run_id.isdecimal():
        raise ApiError("GITHUB_RUN_ID names no workflow run")
    run = github.request("GET", github.repo(f"/actions/runs/{run_id}"))
    # Otherwise a job could name an old run that an admin started.
    if dig(run, "status") == "completed":
        raise ApiError(f"workflow run {run_id} is over, so it is not the one that is asking")
    return _login(dig(run, "triggering_actor"), f"workflow run {run_id}")


def look_up(github: GitHub, login: str) -> Person:
    path = github.repo(f"/collaborators/{quote(login, safe='')}/permission")
    answer = github.request("GET", path)
    level = dig(answer, "permission")
    # Gitea calls the admin who owns a repository its owner. A role's name can be anything.
    named = (dig(answer, "role_name"), "admin" if level == "owner" else level)
    roles = [role for role in named if isinstance(role, str)]
    if not any(roles):
        raise ApiError(f"GET {path} named no role")
    return Person(login, tuple(dict.fromkeys(filter(None, roles))))


def _login(user: object, source: str) -> str:
    login = dig(user, "login")
    if not (login and isinstance(login, str)):
        raise ApiError(f"{source} named no user")
    return login
