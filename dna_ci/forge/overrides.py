"""`/dna-ci override` comments, the merge queue's entries, and running a check again."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from dna_ci.files.git import is_sha
from dna_ci.forge.client import ApiError, GitHub
from dna_ci.forge.event import PULL_EVENTS, dig

COMMAND = "/dna-ci override"
QUEUE_REFS = "refs/heads/gh-readonly-queue/"
_BLOCKED = ("failure", "timed_out")


@dataclass(frozen=True, slots=True)
class Request:
    """A comment that asks for an override, as the forge has it now."""

    pull: int
    comment: int
    user: str
    sha: str
    reason: str
    url: str | None
    edited: bool

    def fault(self, head: str) -> str | None:
        """Why it does not count for a pull request's last commit, whoever wrote it."""
        if self.edited:
            return "the comment was edited"
        # Whoever pushes can make another commit that starts with the same few digits.
        if not is_sha(self.sha):
            return "it does not give the commit's full SHA"
        if self.sha != head:
            return f"it is for {self.sha[:7]}, and the pull request is now at {head[:7]}"
        return None if self.reason else "it gives no reason"


def requests_on(github: GitHub, pull: int) -> list[Request]:
    """Oldest first. They come from the API, since a re-run replays the event as it was."""
    comments = github.paged(github.repo(f"/issues/{pull}/comments"))
    return [request for comment in comments if (request := _request(pull, comment))]


def is_request(body: str) -> bool:
    """Our own comment quotes the command, but never starts with it."""
    return body.split(None, 2)[:2] == COMMAND.split()


def head_of(github: GitHub, pull: int) -> str:
    sha = dig(github.request("GET", github.repo(f"/pulls/{pull}")), "head", "sha")
    if not (isinstance(sha, str) and is_sha(sha)):
        raise ApiError(f"the forge names no last commit for pull request {pull}")
    return sha


def queue_entry(ref: str) -> tuple[int, str] | None:
    """The pull request that a queue's branch adds, and the commit that it adds it to."""
    found = re.fullmatch(r"(?:refs/heads/)?gh-readonly-queue/.+/pr-(\d{1,9})-(\w+)", ref, re.ASCII)
    return (int(found[1]), found[2]) if found else None


def earlier_in_queue(tips: Mapping[str, str], previous: str, base: str) -> list[int] | None:
    """The pull requests from `previous` back to `base`; None if one of them cannot be told."""
    waiting = {sha: queue_entry(ref) for ref, sha in tips.items()}
    pulls = []
    while previous != base:
        if not (entry := waiting.pop(previous, None)):
            return None
        pull, previous = entry
        pulls.append(pull)
    return pulls


def run_again(github: GitHub, sha: str, workflow: str | None) -> list[str]:
    """Re-run the failed jobs of each workflow's newest run on a commit. Gives their names."""
    params = {"head_sha": sha, "per_page": "100"}
    listed = dig(
        github.request("GET", github.repo("/actions/runs"), params=params), "workflow_runs"
    )
    newest: dict[str, Mapping[str, object]] = {}
    for run in listed if isinstance(listed, list) else ():
        if isinstance(dig(run, "id"), int) and _is_the_check(run, sha, workflow):
            newest.setdefault(f"{run.get('workflow_id')} {run.get('event')}", run)
    failed = [run for run in newest.values() if run.get("conclusion") in _BLOCKED]
    for run in failed:
        github.request("POST", github.repo(f"/actions/runs/{run['id']}/rerun-failed-jobs"))
    return [str(run.get("name") or run["id"]) for run in failed]


def _is_the_check(run: Mapping[str, object], sha: str, workflow: str | None) -> bool:
    file = str(run.get("path")).partition("@")[0].rpartition("/")[2]
    on_the_pull = run.get("event", PULL_EVENTS[0]) in PULL_EVENTS
    return on_the_pull and run.get("head_sha", sha) == sha and workflow in (None, file)


def _request(pull: int, comment: object) -> Request | None:
    match comment:
        case {"id": int(id), "body": str(body), "user": {"login": str(user)}} if is_request(body):
            sha, reason, *_ = (*body.split(None, 3)[2:], "", "")
            url, created = dig(comment, "html_url"), dig(comment, "created_at")
            edited = not created or created != dig(comment, "updated_at")
            link = url if url and isinstance(url, str) else None
            return Request(pull, id, user, sha.lower(), reason.strip(), link, edited)
    return None
