"""What the rest of the package knows of a forge."""

from collections.abc import Callable, Iterator
from typing import NamedTuple, Protocol

from dna_ci.errors import Invalid, Undecided

PULL_EVENTS = (
    "pull_request",
    "pull_request_target",
    "pull_request_review_comment",
    "pull_request_review",
)


class Event(NamedTuple):
    """What started the job. Every forge uses GitHub's names, and any field may be missing."""

    name: str
    sha: str = ""
    ref: str = ""
    repository: str = ""  # "owner/name"
    server_url: str = ""
    default_branch: str = ""
    run_url: str | None = None  # The run with the full report: this one, or what started it.
    pull_number: int | None = None  # What the event is about, or is a comment on.
    head_sha: str | None = None  # The pull request's own last commit, never the test merge.
    head_ref: str = ""
    head_repository: str = ""  # Another repository than ours, for a fork.
    base_ref: str = ""  # The branch that the pull request or the queue is aimed at.
    base_sha: str | None = None  # Where that branch stood; in a queue, the entry before this one.
    merge_base: str | None = None  # Where the forge works it out itself.
    is_stacked: bool = False
    is_edit: bool = False
    is_merged: bool = False
    before: str | None = None  # What a push replaced.
    is_forced: bool = False
    queue_ref: str = ""
    queue_sha: str = ""
    comment_id: int | None = None
    comment_body: str = ""
    upstream_sha: str | None = None  # What the run that started this one tested.
    is_indirect: bool = False  # A change started it, but it checks out the default branch.

    @property
    def is_from_fork(self) -> bool:
        """Whether the job has a fork's read-only token."""
        unprivileged = self.name in PULL_EVENTS and self.name != "pull_request_target"
        return unprivileged and self.head_repository not in ("", self.repository)

    @property
    def repository_url(self) -> str:
        return f"{self.server_url}/{self.repository}"

    def tested_commit(self) -> str:
        """The commit of a pull request that a saved report must be about."""
        if sha := self.upstream_sha or self.head_sha:
            return sha
        hint = "run `dna-ci comment` in a `workflow_run` or `pull_request` job"
        raise Invalid(f"this {self.name} event names no commit of a pull request", hint)


class Comment(NamedTuple):
    id: int
    user: str
    body: str
    url: str | None
    edited: bool


class Person(NamedTuple):
    login: str
    # The exact role, then the level that it builds on: `maintain` is also `write`.
    roles: tuple[str, ...]


class ApiError(Undecided):
    """A failed request. `status` is 0 with no answer; `wait` is set if a retry may help."""

    def __init__(self, message: str, status: int = 0, wait: float | None = None) -> None:
        super().__init__(message)
        self.status = status
        self.wait = wait


class RateLimited(ApiError):
    """The token's rate limit is spent, which says nothing about its permissions."""


class Forge(Protocol):
    """A forge, as one token sees it. Unless a method says otherwise, a failure is an ApiError."""

    repository: str  # "owner/name", or empty if the environment has none.

    def default_branch(self) -> str | None:
        """The default branch's name; None if the forge does not tell."""

    def comments(self, pull: int) -> Iterator[Comment]:
        """A pull request's comments as they are now, oldest first."""

    def our_comments(self, pull: int, author: str | None) -> Iterator[Comment]:
        """Those that a job of ours wrote, whichever its key."""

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
        """Bring our comment up to date, unless the pull request has moved on from `head`.

        `render` takes a budget in bytes and the text that it replaces. Returns warnings, of which
        a failure is one.
        """

    def head_of(self, pull: int) -> str:
        """A pull request's last commit."""

    def find_pull(self, event: Event, base: str | None) -> int | None:
        """The open pull request whose last commit was tested. `base` only breaks a tie."""

    def person(self, login: str) -> Person:
        """Someone's roles in the repository."""

    def askers(self) -> list[str]:
        """The logins that must all have a permission, on the forge's word, never a variable's."""

    def run_again(self, sha: str, workflow: str | None) -> list[str]:
        """Re-run the failed jobs of each workflow's newest run on a commit. Gives their names."""

    def close(self) -> None: ...
