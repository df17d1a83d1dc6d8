"""One comment on a pull request, edited in place."""

from collections.abc import Callable
from functools import cached_property
from typing import Any
from urllib.parse import quote

from dna_ci.forge.client import ApiError, GitHub, RateLimited
from dna_ci.forge.event import dig

# GitHub takes 65,536 characters, and a character is at least one byte.
BUDGET = 60_000
_DEFAULT_AUTHOR = "github-actions[bot]"
_REFUSED = (401, 403, 404)


class Comment:
    """Anyone can paste the marker, so our comment is the one with the marker and our author."""

    def __init__(self, github: GitHub, number: int, key: str | None, author: str | None) -> None:
        self._github = github
        self._number = number
        self._named_author = author
        self._all = github.repo(f"/issues/{number}/comments")
        self._marker = (
            f"<!-- dna-ci: {quote(key, errors='replace')} -->" if key else "<!-- dna-ci -->"
        )

    def write(
        self, render: Callable[[int], str], head: str | None, base: str, *, create: bool
    ) -> list[str]:
        """`render` takes a budget in bytes. Returns warnings; a refusal raises ApiError."""
        existing = self._find()
        if not existing and not create:
            return []
        body = f"{self._marker}\n{render(BUDGET - len(self._marker) - 1)}"
        if head and (now := self._moved_to(head, base)):
            return [f"no comment was posted on {head[:7]}: the pull request has moved on to {now}"]
        if existing and self._edit(existing, body):
            return []
        return self._create(body)

    def _find(self) -> Any:
        for comment in self._github.paged(self._all):
            first_line = str(dig(comment, "body")).partition("\n")[0].strip()
            if first_line == self._marker and self._is_ours(comment):
                return comment
        return None

    def _is_ours(self, comment: Any) -> bool:
        login = dig(comment, "user", "login")
        return isinstance(login, str) and login.lower() == self._author.lower()

    @cached_property
    def _author(self) -> str:
        if self._named_author:
            return self._named_author
        if login := _unless_refused(lambda: dig(self._github.request("GET", "/user"), "login")):
            return str(login)
        # Only an app is refused `/user`, and GraphQL may leave out the suffix that REST gives it.
        app = _unless_refused(self._github.viewer)
        return f"{app.removesuffix('[bot]')}[bot]" if app else _DEFAULT_AUTHOR

    def _moved_to(self, head: str, base: str) -> str | None:
        """A slow run can finish after a newer one, and must not overwrite what that one said."""
        path = self._github.repo(f"/pulls/{self._number}")
        pull = _unless_refused(lambda: self._github.request("GET", path))
        if (sha := dig(pull, "head", "sha")) not in (None, head):
            return f"{sha:.7}"
        branch = dig(pull, "base", "ref")
        return f"the base {branch}" if base and branch not in (None, base) else None

    def _edit(self, comment: Any, body: str) -> bool:
        """False when the comment has been deleted since it was listed."""
        path = self._github.repo(f"/issues/comments/{comment['id']}")
        try:
            if comment["body"] != body:
                self._github.request("PATCH", path, {"body": body})
        except ApiError as error:
            if error.status != 404:
                raise
            return False
        return True

    def _create(self, body: str) -> list[str]:
        posted = self._github.request("POST", self._all, {"body": body}, already_done=self._find)
        login = dig(posted, "user", "login")
        if not login or self._is_ours(posted):
            return []
        return [
            f"the comment was posted as {login}, but the next run will look for one by "
            f"{self._author} and post another; set comment_author to {login}"
        ]


def explain(error: ApiError, *, from_fork: bool) -> str:
    """Why there is no comment, and what would bring it back."""
    if isinstance(error, RateLimited):
        remedy = "the token's rate limit is spent; run the job again later"
    elif error.status == 401:
        remedy = "the token is wrong or has expired"
    elif error.status == 403 and "locked" in error.message.lower():
        remedy = "the conversation is locked; unlock it and run the job again"
    elif error.status in _REFUSED and from_fork:
        remedy = (
            "a fork's token lacks `pull-requests: write`; "
            "post the report with `dna-ci comment` from a `workflow_run` job"
        )
    elif error.status in _REFUSED:
        remedy = "add `pull-requests: write` to the job's `permissions`"
    else:
        remedy = "run the job again to retry"
    return f"no comment was posted: {remedy} ({error.message})"


def _unless_refused(ask: Callable[[], Any]) -> Any:
    try:
        return ask()
    except ApiError as error:
        if isinstance(error, RateLimited) or not 400 <= error.status < 500:
            raise
        return None
