"""Which pull request a privileged job may comment on. Only the forge is believed about that."""

from dna_ci.errors import Invalid
from dna_ci.forge.client import GitHub
from dna_ci.forge.event import Event, dig


def tested_commit(event: Event) -> str:
    if sha := event.commit("workflow_run", "head_sha") or event.head_sha:
        return sha
    hint = "run `dna-ci comment` in a `workflow_run` or `pull_request` job"
    raise Invalid(f"this {event.name} event names no commit of a pull request", hint)


def find_pull(github: GitHub, event: Event, base: str | None) -> int | None:
    """The open pull request whose last commit was tested. `base` only breaks a tie."""
    if event.name != "workflow_run":
        return event.pull_number
    # The payload's own `pull_requests` is empty for forks.
    source, branch = (
        event.head_repository or event.repository,
        event.text("workflow_run", "head_branch"),
    )
    query = {"state": "open", "head": f"{source.partition('/')[0]}:{branch}"}
    wanted = (tested_commit(event), branch, source)
    found = [
        pull
        for pull in github.paged(github.repo("/pulls"), query)
        if wanted
        == (
            dig(pull, "head", "sha"),
            dig(pull, "head", "ref"),
            dig(pull, "head", "repo", "full_name"),
        )
    ]
    found.sort(key=lambda pull: dig(pull, "base", "ref") != base)
    return int(found[0]["number"]) if found else None
