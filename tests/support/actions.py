"""Jobs as GitHub Actions starts them: a depth-1 checkout, an event and an environment."""

import json
import re
import tempfile
from pathlib import Path

from tests.support.github import REPOSITORY
from tests.support.project import Project


class Job(Project):
    """`sha` is checked out, and no credentials are kept. `run` adds the job's variables."""

    def __init__(self, hub, event, payload, ref, sha, checkout=None):
        self.temp = Path(tempfile.mkdtemp(dir=hub.folder.parent, prefix="job-"))
        super().__init__(self.temp / "workspace")
        self.payload = payload
        self.env = {
            **hub.env,
            "CI": "true",
            "GITHUB_ACTIONS": "true",
            "GITHUB_EVENT_NAME": event,
            "GITHUB_EVENT_PATH": str(self.temp / "event.json"),
            "GITHUB_OUTPUT": str(self.temp / "output"),
            "GITHUB_STEP_SUMMARY": str(self.temp / "summary"),
            "GITHUB_REF": ref,
            "GITHUB_SHA": sha,
            "GITHUB_RUN_ID": "42",
            "GITHUB_WORKSPACE": str(self.path),
            "RUNNER_TEMP": str(self.temp),
        }
        self.git("init", "-q", "--template=")
        self.git("fetch", "-q", "--depth=1", hub.origin.path.as_uri(), checkout or sha)
        self.git("checkout", "-q", "--detach", "FETCH_HEAD")
        self.git("remote", "add", "origin", hub.clone_url)

    def run(self, *args, env=None, cwd="."):
        """Each run is a step of its own, with a fresh summary and outputs."""
        (self.temp / "event.json").write_text(json.dumps(self.payload))
        for name in ("output", "summary"):
            (self.temp / name).write_bytes(b"")
        return super().run(*args, env={**self.env, **(env or {})}, cwd=cwd)

    @property
    def summary(self):
        return (self.temp / "summary").read_text(encoding="utf-8")

    @property
    def outputs(self):
        text = (self.temp / "output").read_text(encoding="utf-8")
        found = re.finditer(r"(?ms)^(\w+)(?:=([^\n]*)|<<(\S+)\n(.*?)\n\3)$", text)
        return {match[1]: match[4] if match[3] else match[2] for match in found}


def on_branch(hub, repo, event, branch="main", **payload):
    """A job for `push`, `schedule`, `issue_comment` and the like, on a branch's tip."""
    hub.push(repo)
    payload = {"repository": _repository(hub), **payload}
    return Job(hub, event, payload, f"refs/heads/{branch}", repo.git("rev-parse", branch))


def open_pull(hub, repo, head="feature", base="main", number=1, fork=False):
    """Push the project's branches, and open or update a pull request."""
    hub.push(repo)
    owner = "stranger" if fork else "acme"
    hub.pulls[number] = {
        "number": number,
        "state": "open",
        "locked": False,
        "head": {
            "sha": repo.git("rev-parse", head),
            "ref": head,
            "label": f"{owner}:{head}",
            "repo": {"full_name": f"{owner}/shop"},
        },
        "base": {"sha": repo.git("rev-parse", base), "ref": base},
    }
    return json.loads(json.dumps(hub.pulls[number]))


def pull_request(
    hub, repo, head="feature", base="main", *, number=1, fork=False, onto=None, checkout=None
):
    """A `pull_request` job on the test merge, which is built on `onto` or the base's tip."""
    pull = open_pull(hub, repo, head, base, number, fork)
    merge = merge_commit(hub, onto or base, head, f"refs/pull/{number}/merge")
    payload = {"number": number, "pull_request": pull, "repository": _repository(hub)}
    return Job(hub, "pull_request", payload, f"refs/pull/{number}/merge", merge, checkout)


def merge_commit(hub, base, head, ref):
    """Merge on the server, as GitHub does for pull requests and the merge queue."""
    # `merge-tree --write-tree` would need git 2.38. No test edits one file on both sides.
    hub.origin.git("read-tree", "--empty")
    fork_point = hub.origin.git("merge-base", base, head)
    hub.origin.git("read-tree", "-i", "-m", "--aggressive", fork_point, base, head)
    tree = hub.origin.git("write-tree")
    sha = hub.origin.git("commit-tree", tree, "-p", base, "-p", head, "-m", f"Merge {head}")
    hub.origin.git("update-ref", ref, sha)
    return sha


def _repository(hub):
    return {"full_name": REPOSITORY, "default_branch": hub.default_branch}
