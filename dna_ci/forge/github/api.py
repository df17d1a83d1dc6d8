"""GitHub as a `Forge`. The protocol documents the public methods."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property, partial
from typing import Any
from urllib.parse import quote

from dna_ci.files.git import as_sha
from dna_ci.forge.github.client import Client
from dna_ci.forge.github.event import dig, dig_text
from dna_ci.forge.protocol import PULL_EVENTS, ApiError, Comment, Event, Person, RateLimited

# GitHub takes 65,536 characters, and a character is at least one byte.
_COMMENT_BYTES = 60_000
_DEFAULT_AUTHOR = "github-actions[bot]"
_REFUSED = (401, 403, 404)
_BLOCKED = ("failure", "timed_out")


class GitHub:
    def __init__(self, env: Mapping[str, str], token: str) -> None:
        self.repository = env.get("GITHUB_REPOSITORY", "")
        self._env = env
        self._client = Client(env, token)

    def default_branch(self) -> str | None:
        if self.repository:
            with suppress(ApiError):  # Git can tell too.
                return dig_text(self._get(""), "default_branch") or None
        return None

    def comments(self, pull: int) -> Iterator[Comment]:
        for item in self._client.paged(self._path(f"/issues/{pull}/comments")):
            match item:
                case {"id": int(id), "body": str(body), "user": {"login": str(user)}}:
                    created = item.get("created_at")
                    edited = not created or created != item.get("updated_at")
                    yield Comment(id, user, body, dig_text(item, "html_url") or None, edited)

    def our_comments(self, pull: int, author: str | None) -> Iterator[Comment]:
        """They have the marker and our author, since anyone can paste the marker."""
        marked = (c for c in self.comments(pull) if c.body.lstrip().startswith("<!-- dna-ci"))
        return (comment for comment in marked if self._is_us(comment.user, author))

    def upsert_comment(
        self,
        event: Event,
        pull: int,
        render: Callable[[int, str], str],
        *,
        head: str | None,
        key: str | None,
        author: str | None,
        create: bool,
    ) -> list[str]:
        marker = f"<!-- dna-ci: {quote(key, errors='replace')} -->" if key else "<!-- dna-ci -->"
        find = partial(self._our_comment, pull, marker, author)
        try:
            existing = find()
            if not existing and not create:
                return []
            text = render(_COMMENT_BYTES - len(marker) - 1, existing.body if existing else "")
            body = f"{marker}\n{text}"
            if head and (now := self._moved_to(pull, head, event.base_ref)):
                moved = f"the pull request has moved on to {now}"
                return [f"no comment was posted on {head[:7]}: {moved}"]
            if existing and self._edit(existing, body):
                return []
            path = self._path(f"/issues/{pull}/comments")
            posted = self._client.request("POST", path, {"body": body}, already_done=find)
            login = dig_text(posted, "user.login")
            if not login or self._is_us(login, author):
                return []
        except ApiError as error:
            return [f"no comment was posted: {_remedy(error, event)} ({error.message})"]
        return [
            f"the comment was posted as {login}, but the next run will look for one by "
            f"{author or self._own_login} and post another; set comment_author to {login}"
        ]

    def head_of(self, pull: int) -> str:
        if sha := as_sha(dig(self._get(f"/pulls/{pull}"), "head.sha")):
            return sha
        raise ApiError(f"the forge names no last commit for pull request {pull}")

    def find_pull(self, event: Event, base: str | None) -> int | None:
        if event.name != "workflow_run":
            return event.pull_number
        # The payload's own `pull_requests` is empty for forks.
        source = event.head_repository or event.repository
        query = {"state": "open", "head": f"{source.partition('/')[0]}:{event.head_ref}"}
        wanted = {"sha": event.tested_commit(), "ref": event.head_ref, "repo.full_name": source}
        found = [
            pull
            for pull in self._client.paged(self._path("/pulls"), query)
            if all(dig(pull, f"head.{key}") == value for key, value in wanted.items())
        ]
        found.sort(key=lambda pull: dig(pull, "base.ref") != base)
        return int(found[0]["number"]) if found else None

    def person(self, login: str) -> Person:
        path = f"/collaborators/{quote(login, safe='')}/permission"
        answer = self._get(path)
        level = dig_text(answer, "permission")
        # Gitea calls the admin who owns a repository its owner. A role's name can be anything.
        roles = (dig_text(answer, "role_name"), "admin" if level == "owner" else level)
        if not any(roles):
            raise ApiError(f"GET {self._path(path)} named no role")
        return Person(login, tuple(dict.fromkeys(filter(None, roles))))

    def askers(self) -> list[str]:
        """A workflow's starter, then the token's user.

        A personal token's user counts in a workflow too, since only a variable names the run.
        """
        run_id = self._env.get("GITHUB_RUN_ID", "")
        logins = [self._starter(run_id)] if run_id or self._env.get("GITHUB_ACTIONS") else []
        try:
            logins.append(_login(self._client.request("GET", "/user"), "GET /user"))
        except ApiError as error:
            # A workflow's or an app's token has no user.
            if not logins or error.status not in _REFUSED or isinstance(error, RateLimited):
                raise
        return list(dict.fromkeys(logins))

    def run_again(self, sha: str, workflow: str | None) -> list[str]:
        listed = dig(self._get("/actions/runs", head_sha=sha, per_page="100"), "workflow_runs")
        newest: dict[str, Mapping[str, object]] = {}
        for run in listed if isinstance(listed, list) else ():
            if isinstance(dig(run, "id"), int) and _is_the_check(run, sha, workflow):
                newest.setdefault(f"{run.get('workflow_id')} {run.get('event')}", run)
        failed = [run for run in newest.values() if run.get("conclusion") in _BLOCKED]
        for run in failed:
            self._client.request("POST", self._path(f"/actions/runs/{run['id']}/rerun-failed-jobs"))
        return [str(run.get("name") or run["id"]) for run in failed]

    def close(self) -> None:
        self._client.close()

    def _path(self, below: str) -> str:
        return f"/repos/{self.repository}{below}"

    def _get(self, below: str, **params: str) -> Any:
        return self._client.request("GET", self._path(below), params=params)

    def _starter(self, run_id: str) -> str:
        """Whoever started this attempt of a run."""
        if not run_id.isdecimal():
            raise ApiError("GITHUB_RUN_ID names no workflow run")
        run = self._get(f"/actions/runs/{run_id}")
        # Otherwise a job could name an old run that an admin started.
        if dig(run, "status") == "completed":
            raise ApiError(f"workflow run {run_id} is over, so it is not the one that is asking")
        return _login(dig(run, "triggering_actor"), f"workflow run {run_id}")

    def _our_comment(self, pull: int, marker: str, author: str | None) -> Comment | None:
        ours = self.our_comments(pull, author)
        return next((c for c in ours if c.body.partition("\n")[0].strip() == marker), None)

    def _is_us(self, login: str, author: str | None) -> bool:
        return login.lower() == (author or self._own_login).lower()

    @cached_property
    def _own_login(self) -> str:
        if login := dig(_unless_refused(lambda: self._client.request("GET", "/user")), "login"):
            return str(login)
        # Only an app is refused `/user`, and GraphQL may leave out the suffix that REST gives it.
        answer = _unless_refused(lambda: self._client.graphql("{viewer{login}}"))
        app = dig_text(answer, "data.viewer.login")
        return f"{app.removesuffix('[bot]')}[bot]" if app else _DEFAULT_AUTHOR

    def _moved_to(self, pull: int, head: str, base: str) -> str | None:
        """Where a pull request has moved to. A slow run must not overwrite what a newer said."""
        now = _unless_refused(lambda: self._get(f"/pulls/{pull}"))
        if (sha := dig(now, "head.sha")) not in (None, head):
            return f"{sha:.7}"
        branch = dig(now, "base.ref")
        return f"the base {branch}" if base and branch not in (None, base) else None

    def _edit(self, comment: Comment, body: str) -> bool:
        """Give a comment a new body. False when it has been deleted since it was listed."""
        path = self._path(f"/issues/comments/{comment.id}")
        try:
            if comment.body != body:
                self._client.request("PATCH", path, {"body": body})
        except ApiError as error:
            if error.status != 404:
                raise
            return False
        return True


def _remedy(error: ApiError, event: Event) -> str:
    """Why there is no comment, and what would bring it back."""
    if isinstance(error, RateLimited):
        return "the token's rate limit is spent; run the job again later"
    if error.status == 401:
        return "the token is wrong or has expired"
    if error.status == 403 and "locked" in error.message.lower():
        return "the conversation is locked; unlock it and run the job again"
    if error.status not in _REFUSED:
        return "run the job again to retry"
    if event.is_from_fork:
        return (
            "a fork's token lacks `pull-requests: write`; "
            "post the report with `dna-ci comment` from a `workflow_run` job"
        )
    return "add `pull-requests: write` to the job's `permissions`"


def _unless_refused(ask: Callable[[], Any]) -> Any:
    try:
        return ask()
    except ApiError as error:
        if isinstance(error, RateLimited) or not 400 <= error.status < 500:
            raise
        return None


def _is_the_check(run: Mapping[str, object], sha: str, workflow: str | None) -> bool:
    file = str(run.get("path")).partition("@")[0].rpartition("/")[2]
    on_the_pull = run.get("event", PULL_EVENTS[0]) in PULL_EVENTS
    return on_the_pull and run.get("head_sha", sha) == sha and workflow in (None, file)


def _login(user: object, source: str) -> str:
    if login := dig_text(user, "login"):
        return login
    raise ApiError(f"{source} named no user")
