"""Reads what started the job. Payloads differ by event and by forge: any field may be missing."""

import json
from collections.abc import Mapping
from functools import partial
from typing import Any

from dna_ci.errors import Undecided
from dna_ci.files.git import as_sha
from dna_ci.files.remote import server_url
from dna_ci.forge.protocol import PULL_EVENTS, Event


def read_event(env: Mapping[str, str]) -> Event | None:
    """The job's event; None outside GitHub Actions and the forges that imitate it."""
    if not (name := env.get("GITHUB_EVENT_NAME")):
        return None
    payload = _read_payload(env.get("GITHUB_EVENT_PATH", ""))
    get, text = partial(dig, payload), partial(dig_text, payload)
    repository = env.get("GITHUB_REPOSITORY") or text("repository.full_name")
    run_id = get("workflow_run.id") or env.get("GITHUB_RUN_ID")
    run_url = f"{server_url(env)}/{repository}/actions/runs/{run_id}"
    ref = env.get("GITHUB_REF") or text("ref")
    on_pull = get("issue.pull_request") is not None
    number = _integer(get("issue.number" if on_pull else "pull_request.number") or get("number"))
    queue_branch = text("merge_group.base_ref").removeprefix("refs/heads/")
    upstream_branch = text("workflow_run.head_branch")
    if name == "workflow_run":
        elsewhere = upstream_branch not in ("", ref.removeprefix("refs/heads/"))
        is_indirect = elsewhere or text("workflow_run.event") in PULL_EVENTS
    else:
        is_indirect = name == "issue_comment" and number is not None
    return Event(
        name,
        sha=env.get("GITHUB_SHA", ""),
        ref=ref,
        repository=repository,
        server_url=server_url(env),
        default_branch=text("repository.default_branch"),
        run_url=run_url if repository and run_id else None,
        pull_number=number,
        head_sha=as_sha(get("pull_request.head.sha")),
        head_ref=text("pull_request.head.ref") or upstream_branch,
        head_repository=text("pull_request.head.repo.full_name")
        or text("workflow_run.head_repository.full_name"),
        base_ref=text("pull_request.base.ref") or queue_branch or env.get("GITHUB_BASE_REF", ""),
        base_sha=as_sha(get("pull_request.base.sha") or get("merge_group.base_sha")),
        merge_base=as_sha(get("merge_base")),
        is_stacked=bool(get("pull_request.stack")),
        is_edit=get("action") == "edited",
        is_merged=bool(get("pull_request.merged")),
        before=as_sha(get("before")),
        is_forced=bool(get("forced")),
        queue_ref=text("merge_group.head_ref") or (ref if name == "merge_group" else ""),
        queue_sha=text("merge_group.head_sha"),
        comment_id=_integer(get("comment.id")),
        comment_body=text("comment.body"),
        upstream_sha=as_sha(get("workflow_run.head_sha")),
        is_indirect=is_indirect,
    )


def dig(value: Any, path: str) -> Any:
    """The value at a dotted path in some JSON, or None where any step is missing or null."""
    for key in path.split("."):
        value = value.get(key) if isinstance(value, dict) else None
    return value


def dig_text(value: Any, path: str) -> str:
    """The string at a dotted path, or an empty one."""
    return found if isinstance(found := dig(value, path), str) else ""


def _integer(value: object) -> int | None:
    return value if isinstance(value, int) else None


def _read_payload(path: str) -> Any:
    try:
        with open(path, "rb") as file:
            return json.load(file)
    except (FileNotFoundError, IsADirectoryError):  # A plain `docker run` may not mount it.
        return None
    except (OSError, ValueError) as error:
        hint = "point GITHUB_EVENT_PATH at the event's JSON, or unset it"
        raise Undecided(f"the event in {path} cannot be read: {error}", hint) from None
