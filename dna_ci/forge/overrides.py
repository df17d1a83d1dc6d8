"""`/dna-ci override` comments, and the merge queue's entries."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from dna_ci.files.git import is_sha
from dna_ci.forge.protocol import Forge

COMMAND = "/dna-ci override"
QUEUE_REFS = "refs/heads/gh-readonly-queue/"


class OverrideRequest(NamedTuple):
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


def requests_on(forge: Forge, pull: int) -> list[OverrideRequest]:
    """The requests, oldest first. They come from the API, since a re-run replays the old event."""
    requests = []
    for id, user, body, url, edited in forge.comments(pull):
        if is_request(body):
            sha, reason, *_ = (*body.split(None, 3)[2:], "", "")
            requests.append(
                OverrideRequest(pull, id, user, sha.lower(), reason.strip(), url, edited)
            )
    return requests


def is_request(body: str) -> bool:
    """Whether a comment starts with the command. Our own quotes it, but never at the start."""
    return body.split(None, 2)[:2] == COMMAND.split()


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
