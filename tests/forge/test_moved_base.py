"""Links and annotations, when the test merge has other lines than the pull request's head."""

import json
import re

import pytest

from tests.support.actions import Job, pull_request
from tests.support.shop import SKILL, break_refunds

CASE = ".dna/shop/eval-cases/refund-window.yaml"
EDITED, CHECK = "Refunds are accepted for a week.", "value: 30 days"


def merged(hub, repo, on_main):
    """A job on the merge of `feature`, which breaks a case, with a `main` that has moved."""
    repo.shop().replace(SKILL, "Refunds are", "Greet.\n\nListen.\n\nRefunds are").commit()
    break_refunds(repo.branch())
    repo.git("checkout", "-q", "main")
    on_main(repo)
    repo.commit()
    repo.branch("merged").git("merge", "-q", "--no-ff", "--no-edit", "feature")
    payload = pull_request(hub, repo, onto="feature~1").payload
    return Job(hub, "pull_request", payload, "refs/pull/1/merge", repo.git("rev-parse", "HEAD"))


def line_of(repo, commit, path, line):
    return repo.git("show", f"{commit}:{path}").split("\n")[int(line) - 1].strip()


def linked(repo, markdown):
    """The text that each link leads to, with its commit. A label gives its link's line."""
    links = re.findall(r":(\d+)`\]\(\S+/blob/(\w+)/([^?#]+)\S*#L(\d+)\)", markdown)
    assert all(label == line for label, *_, line in links)
    return {line_of(repo, *place): place[0] for _, *place in links}


def annotated(repo, run):
    places = re.findall(r"(?m)^::\w+ file=([^,]+),line=(\d+)", run.out)
    return {line_of(repo, "feature", *place) for place in places}


def add_lines(repo):
    repo.replace(SKILL, "Greet.", "Smile.\n\nWave.\n\nGreet.")
    repo.write(CASE, "# One.\n# Two.\n" + repo.read(CASE))


def remove_lines(repo):
    repo.replace(SKILL, "Greet.\n\n", "")


def rename(repo):
    add_lines(repo)
    repo.git("mv", ".dna/shop/skills/refunds", ".dna/shop/skills/returns")
    repo.git("mv", CASE, CASE.replace("refund-window", "window"))


@pytest.mark.parametrize("on_main", [add_lines, remove_lines, rename])
def test_they_land_on_the_lines_of_the_head(hub, repo, on_main):
    job = merged(hub, repo, on_main)
    assert annotated(repo, job.run("check")) == {EDITED, CHECK}
    wanted = dict.fromkeys((EDITED, CHECK), repo.git("rev-parse", "feature"))
    assert linked(repo, hub.comments[1][0]["body"]) == linked(repo, job.summary) == wanted


@pytest.mark.parametrize("path", [CASE, ".dna/shop/eval-cases/window.yaml"])
def test_a_line_that_only_the_default_branch_has_is_linked_in_the_test_merge(hub, repo, path):
    def add_check(repo):
        text = repo.read(CASE).replace("30 days", "for 30")
        repo.write(path, text if path == CASE else text.replace("refund-window", "window"))

    job = merged(hub, repo, add_check)
    run = job.run("check")
    assert linked(repo, job.summary)["value: for 30"] == job.env["GITHUB_SHA"]
    assert annotated(repo, run) == ({EDITED} if path == CASE else {EDITED, CHECK})
    assert re.search(rf"(?m)^::error title=.*{path}:8 in the test merge", run.out)


@pytest.mark.parametrize("command", ["comment", "merge"])
def test_a_saved_report_is_posted_with_the_same_lines_and_no_checkout(hub, repo, folder, command):
    job, saved = merged(hub, repo, rename), folder.path / "report.json"
    shard = ("--shard", "1/1") if command == "merge" else ()
    job.run("check", "--comment", "never", "--report", saved, *shard)
    run = folder.run(command, saved, env={**job.env, "GITHUB_WORKSPACE": str(folder.path)})
    assert linked(repo, hub.comments[1][0]["body"]).keys() == {EDITED, CHECK}
    assert annotated(repo, run) == ({EDITED, CHECK} if shard else set())


def test_a_saved_report_cannot_point_its_links_elsewhere(hub, repo):
    job = merged(hub, repo, add_lines)
    report = job.run("check", "--json").json | {"test_merge": "../../../other/repo/blob/main"}
    run = job.write("report.json", json.dumps(report)).run("comment", "report.json")
    assert (run.code, "test_merge is not a commit" in run.err) == (2, True)
