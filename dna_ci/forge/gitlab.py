"""GitLab CI, whose pipelines only say which commits to compare."""

from collections.abc import Mapping

from dna_ci.files.git import as_sha
from dna_ci.forge.protocol import Event


def read_pipeline(env: Mapping[str, str]) -> Event | None:
    """A pipeline as the event that is measured in the same way; None outside GitLab."""
    if not env.get("GITLAB_CI"):
        return None
    sha, default = env.get("CI_COMMIT_SHA", ""), env.get("CI_DEFAULT_BRANCH", "")

    def request(suffix: str) -> str:
        return env.get(f"CI_MERGE_REQUEST_{suffix}", "")

    if request("TARGET_BRANCH_NAME") or request("DIFF_BASE_SHA"):
        # The two branch commits are set only where the pipeline runs on a merged result.
        return Event(
            "pull_request",
            sha,
            default_branch=default,
            head_sha=as_sha(request("SOURCE_BRANCH_SHA") or sha),
            head_ref=request("SOURCE_BRANCH_NAME"),
            base_ref=request("TARGET_BRANCH_NAME"),
            merge_base=as_sha(request("TARGET_BRANCH_SHA") or request("DIFF_BASE_SHA")),
        )
    source, branch = env.get("CI_PIPELINE_SOURCE", "push"), env.get("CI_COMMIT_BRANCH")
    name = source if source in ("push", "schedule") else "workflow_dispatch"
    ref, before = f"refs/heads/{branch}" if branch else "", as_sha(env.get("CI_COMMIT_BEFORE_SHA"))
    return Event(name, sha, ref, default_branch=default, before=before)
