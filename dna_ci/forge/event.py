"""What started the job. Payloads differ by event and by forge, so every field may be missing."""

import json
from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

from dna_ci.errors import Undecided
from dna_ci.files.git import is_sha
from dna_ci.files.remote import server_url

PULL_EVENTS = (
    "pull_request",
    "pull_request_target",
    "pull_request_review_comment",
    "pull_request_review",
)


class Event(NamedTuple):
    name: str
    payload: Mapping[str, Any] = MappingProxyType({})
    repository: str = ""  # "owner/name"
    server_url: str = ""
    sha: str = ""
    ref: str = ""
    run_id: str = ""

    def get(self, *keys: str) -> Any:
        """A nested value of the payload, or None."""
        return dig(self.payload, *keys)

    def text(self, *keys: str) -> str:
        value = self.get(*keys)
        return value if isinstance(value, str) else ""

    def commit(self, *keys: str) -> str | None:
        return text if is_sha(text := self.text(*keys)) else None

    @property
    def pull_number(self) -> int | None:
        """The pull request that the event is about, or was a comment on."""
        on_pull = self.get("issue", "pull_request") is not None
        number = self.get("issue" if on_pull else "pull_request", "number") or self.get("number")
        return number if isinstance(number, int) else None

    @property
    def head_sha(self) -> str | None:
        """The pull request's own last commit, which is not the test merge."""
        return self.commit("pull_request", "head", "sha")

    @property
    def base_ref(self) -> str:
        """The branch that the pull request is aimed at."""
        return self.text("pull_request", "base", "ref")

    @property
    def head_repository(self) -> str:
        """Where the change comes from: another repository than ours, for a fork."""
        pull = self.text("pull_request", "head", "repo", "full_name")
        return pull or self.text("workflow_run", "head_repository", "full_name")

    @property
    def is_from_fork(self) -> bool:
        """Whether the job has a fork's read-only token."""
        unprivileged = self.name in PULL_EVENTS and self.name != "pull_request_target"
        return unprivileged and self.head_repository not in ("", self.repository)

    @property
    def repository_url(self) -> str:
        return f"{self.server_url}/{self.repository}"

    @property
    def run_url(self) -> str | None:
        """The run whose summary has the full report: this one, or the one that started it."""
        run_id = self.get("workflow_run", "id") or self.run_id
        return (
            f"{self.repository_url}/actions/runs/{run_id}" if self.repository and run_id else None
        )


def read_event(env: Mapping[str, str]) -> Event | None:
    """None outside GitHub Actions and the forges that imitate it."""
    name = env.get("GITHUB_EVENT_NAME")
    if not name:
        return None
    payload = _read_payload(env.get("GITHUB_EVENT_PATH", ""))
    return Event(
        name,
        payload,
        repository=env.get("GITHUB_REPOSITORY") or dig(payload, "repository", "full_name") or "",
        server_url=server_url(env),
        sha=env.get("GITHUB_SHA", ""),
        ref=env.get("GITHUB_REF") or dig(payload, "ref") or "",
        run_id=env.get("GITHUB_RUN_ID", ""),
    )


def gitlab_event(env: Mapping[str, str]) -> Event | None:
    """A GitLab pipeline as the GitHub event that is measured in the same way."""
    if not env.get("GITLAB_CI"):
        return None
    sha = env.get("CI_COMMIT_SHA", "")
    payload: dict[str, Any] = {"repository": {"default_branch": env.get("CI_DEFAULT_BRANCH")}}

    def request(suffix: str) -> str:
        return env.get(f"CI_MERGE_REQUEST_{suffix}", "")

    if request("TARGET_BRANCH_NAME") or request("DIFF_BASE_SHA"):
        # The two branch commits are set only where the pipeline runs on a merged result.
        payload["merge_base"] = request("TARGET_BRANCH_SHA") or request("DIFF_BASE_SHA")
        payload["pull_request"] = {
            "head": {
                "sha": request("SOURCE_BRANCH_SHA") or sha,
                "ref": request("SOURCE_BRANCH_NAME"),
            },
            "base": {"ref": request("TARGET_BRANCH_NAME")},
        }
        return Event("pull_request", payload, sha=sha)
    payload["before"] = env.get("CI_COMMIT_BEFORE_SHA")
    names = {"push": "push", "schedule": "schedule"}
    name = names.get(env.get("CI_PIPELINE_SOURCE", "push"), "workflow_dispatch")
    branch = env.get("CI_COMMIT_BRANCH")
    return Event(name, payload, sha=sha, ref=f"refs/heads/{branch}" if branch else "")


def dig(value: Any, *keys: str) -> Any:
    """A nested value of some JSON, or None where any step is missing or null."""
    for key in keys:
        value = value.get(key) if isinstance(value, Mapping) else None
    return value


def _read_payload(path: str) -> Mapping[str, Any]:
    try:
        with open(path, "rb") as file:
            payload = json.load(file)
    except (FileNotFoundError, IsADirectoryError):  # A plain `docker run` may not mount it.
        return {}
    except (OSError, ValueError) as error:
        hint = "point GITHUB_EVENT_PATH at the event's JSON, or unset it"
        raise Undecided(f"the event in {path} cannot be read: {error}", hint) from None
    return payload if isinstance(payload, dict) else {}
