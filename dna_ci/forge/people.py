"""Who is asking, and their role. Only the forge's own answer counts, never a variable's."""

from collections.abc import Mapping
from dataclasses import dataclass
from urllib.parse import quote

from dna_ci.forge.client import ApiError, GitHub
from dna_ci.forge.event import dig


@dataclass(frozen=True, slots=True)
class Person:
    login: str
    # The exact role, then the level that it builds on: `maintain` is also `write`.
    roles: tuple[str, ...]


def asker(github: GitHub, env: Mapping[str, str]) -> str:
    """The token's user or, for a workflow's token, whoever started this attempt of the run."""
    try:
        return _login(github.request("GET", "/user"), "GET /user")
    except ApiError as error:
        run_id = env.get("GITHUB_RUN_ID", "")
        if error.status not in (401, 403, 404) or not run_id.isdecimal():
            raise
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
