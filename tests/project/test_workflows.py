"""Every workflow that the project runs, ships, writes or shows."""

import re

import pytest
import yaml

from tests.support.manual import blocks, page
from tests.support.project import ROOT

PULL_TYPES = {"opened", "synchronize", "reopened", "edited"}


def paths(*patterns):
    found = (path for pattern in patterns for path in ROOT.glob(pattern))
    return sorted(path.relative_to(ROOT).as_posix() for path in found)


def texts():
    for path in paths(".github/**/*.y*ml", "examples/**/*.y*ml"):
        yield path, page(path)
    for path in paths("*.md", "docs/**/*.md", "examples/**/*.md"):
        yield from ((path, text) for kind, text in blocks(path) if kind in ("yaml", "yml"))
    for path in paths("scripts/**/*.sh"):
        yield from (
            (path, text) for text in re.findall(r"(?ms)<<'?YAML'?\n(.*?)^YAML$", page(path))
        )


WORKFLOWS = [pytest.param(text, id=path) for path, text in texts() if re.search("(?m)^on:", text)]


def assert_fit_to_be_required(text):
    workflow = yaml.safe_load(text)
    on = workflow[True]  # YAML reads `on` as true.
    triggers = on if isinstance(on, dict) else dict.fromkeys([on] if isinstance(on, str) else on)
    if "pull_request" not in triggers:
        return
    assert set((triggers["pull_request"] or {}).get("types", ())) >= PULL_TYPES
    assert "merge_group" in triggers
    for part in (workflow, *workflow.get("jobs", {}).values()):
        # A job that a new title skips would count as passed, in place of the red one.
        assert not re.search(r"event\.(action|changes)", str(part.get("if")))
        # For an edit to a merged pull request, `github.ref` is the branch that took it.
        assert "concurrency" not in part or "pull_request.number" in str(part["concurrency"])


@pytest.mark.parametrize("text", WORKFLOWS)
def test_a_workflow_for_pull_requests_runs_after_a_retarget_and_in_a_queue(text):
    assert_fit_to_be_required(text)


def test_so_does_the_one_that_init_writes(repo):
    repo.write("prompt.md", "Be kind.\n").run("init", "prompt.md")
    assert_fit_to_be_required(repo.read(".github/workflows/dna-ci.yml"))


def test_workflows_are_found_in_every_kind_of_place():
    places = {workflow.id.partition("/")[0] for workflow in WORKFLOWS}
    assert places >= {".github", "examples", "docs", "scripts", "README.md"}
