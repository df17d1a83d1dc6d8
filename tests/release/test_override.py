import pytest
import yaml

from tests.support.actions import Job, merge_commit, on_branch, open_pull, pull_request
from tests.support.github import FORBIDDEN
from tests.support.ledger import actions, add_bar, allow, entries, give_roles, worsen
from tests.support.model import Raw
from tests.support.project import ROOT

REASON = "legal asked for it"


@pytest.fixture
def change(repo, hub):
    """A branch with a regression."""
    repo.shop().commit()
    worsen(repo.branch()).commit()
    give_roles(hub, admin="admin", dev="write")
    return repo


@pytest.fixture
def runs(hub):
    """The commit's workflow runs, newest first."""
    listed = [
        {"id": id, "workflow_id": file, "name": file, "path": f".github/workflows/{file}"}
        | {"event": event, "conclusion": conclusion}
        for id, file, event, conclusion in (
            (9, "dna.yml", "pull_request", "failure"),
            (8, "dna.yml", "pull_request", "failure"),
            (7, "lint.yml", "pull_request", "success"),
            (6, "unit.yml", "pull_request", "failure"),
            (5, "dna.yml", "push", "failure"),
        )
    ]
    hub.route("GET", "{repo}/actions/runs", lambda request: (200, {"workflow_runs": listed}))
    hub.route("POST", r"{repo}/actions/runs/\d+/rerun-failed-jobs", lambda request: (201, {}))


def say(hub, repo, login="admin", body="/dna-ci override {sha} {reason}", number=1, **fields):
    text = body.format(sha=repo.git("rev-parse", "HEAD"), reason=REASON)
    return hub.add_comment(number, text, login, **fields)


def commented(hub, repo, comment):
    open_pull(hub, repo)
    issue = {"number": 1, "pull_request": {}}
    return on_branch(hub, repo, "issue_comment", issue=issue, comment=dict(comment))


def rerun(hub):
    return [int(call.path.split("/")[-2]) for call in hub.calls("POST", "rerun-failed-jobs")]


def test_the_line_in_the_comment_lifts_a_rerun_of_the_same_event(change, hub):
    job = pull_request(hub, change)
    assert job.run("check").code == 1
    line = hub.comments[1][0]["body"].partition("/dna-ci override")[2].split("`")[0]
    hub.add_comment(1, "/dna-ci override" + line.replace("REASON", REASON), "admin")
    for _ in range(2):
        run = job.run("check", "--json")
        assert (run.code, run.json["override"]["user"]) == (0, "admin")
    assert REASON in hub.comments[1][0]["body"]
    [entry] = entries(hub.origin)
    assert (entry.action, entry.actor, entry.data["reason"]) == ("override", "admin", REASON)
    assert entry.commit == change.git("rev-parse", "HEAD")


def test_it_lifts_a_breach_and_an_undecided_run_but_not_invalid_documents(shop, hub, model):
    give_roles(hub, admin="admin")
    worsen(shop.branch()).commit()
    job = pull_request(hub, shop)
    assert job.run("check").code == 23
    shop.git("reset", "-q", "--hard", "main")
    add_bar(shop, facts={"gift": "gift wrap"}).commit()
    job = pull_request(hub, shop)
    model.script = lambda call: Raw(400, {"error": {"message": "no"}})
    assert job.run("check", "--no-cache").code == 3
    say(hub, shop)
    assert job.run("check").code == job.run("check", "--no-cache").code == 0
    shop.replace(".dna/shop/agents/clerk.yaml", "- refunds", "- missing").commit()
    say(hub, shop)
    assert pull_request(hub, shop).run("check").code == 2


VOID = {
    "no permission": ({"login": "dev"}, "does not have agent:publish:force"),
    "edited": ({"updated_at": "2025-01-01T00:00:01Z"}, "was edited"),
    "short SHA": ({"body": "/dna-ci override {sha:.12} {reason}"}, "full SHA"),
    "no reason": ({"body": "/dna-ci override {sha}\r\n"}, "no reason"),
    "another commit": ({"body": f"/dna-ci override {'a' * 40} why"}, "is for aaaaaaa"),
}


@pytest.mark.parametrize("fault", VOID)
def test_a_void_comment_lifts_nothing_and_the_reason_is_given(change, hub, runs, fault):
    fields, why = VOID[fault]
    comment = say(hub, change, **fields)
    run = commented(hub, change, comment).run("override")
    assert (run.code, why in run.err) == (23, True)
    run = pull_request(hub, change).run("check")
    assert (run.code, why in run.out) == (1, True)
    assert "override" not in actions(hub.origin)
    assert rerun(hub) == []


def test_a_quoted_command_is_no_request(change, hub):
    comment = say(hub, change, body="Should I say /dna-ci override {sha} {reason}?")
    say(hub, change, login=None)
    assert commented(hub, change, comment).run("override").code == 0
    assert pull_request(hub, change).run("check").code == 1
    assert actions(hub.origin) == []


@pytest.mark.parametrize("event", ["push", "edit", "delete", "demotion", "outage"])
def test_a_recorded_override_is_verified_again_on_every_run(change, hub, event):
    comment, job = say(hub, change), pull_request(hub, change)
    assert job.run("check").code == 0
    if event == "push":
        change.commit("One more")
        assert pull_request(hub, change).run("check").code == 1
        say(hub, change)  # Nor does the new commit's override lift the old commit's run.
    elif event == "edit":
        comment["updated_at"] = "2025-01-02T00:00:00Z"
    elif event == "delete":
        hub.comments[1].remove(comment)
    elif event == "demotion":
        give_roles(hub, admin="write")
    else:
        hub.route("GET", r"{repo}/collaborators/.*", lambda request: FORBIDDEN)
    assert job.run("check").code == 1


def test_access_comes_from_the_default_branch(change, hub):
    allow(change, users=["dev"]).commit()
    say(hub, change, "dev")
    assert pull_request(hub, change).run("check").code == 1
    change.git("checkout", "-q", "main")
    allow(change, users=["dev"]).commit()
    assert pull_request(hub, change).run("check").code == 0


def test_the_permission_is_needed_in_each_scope_that_blocks(repo, hub):
    allow(repo.shop().shop(".dna/yard"), users=["dev"]).commit()
    give_roles(hub)
    worsen(repo.branch()).commit()
    say(hub, repo, "dev")
    assert pull_request(hub, repo).run("check").code == 0
    repo.replace(".dna/yard/agents/clerk.yaml", "polite", "rude").commit()
    say(hub, repo, "dev")
    assert pull_request(hub, repo).run("check").code == 1


def test_a_job_that_cannot_write_needs_the_workflow_to_record_it(change, hub, runs):
    comment, job = say(hub, change), pull_request(hub, change, fork=True)
    for number in range(120):
        hub.add_comment(1, f"Comment {number}")
    hub.comments[1].reverse()
    hub.read_only = True
    run = job.run("check")
    assert (run.code, "not recorded" in run.out) == (1, True)
    assert commented(hub, change, comment).run("override").code == 3
    assert rerun(hub) == []

    hub.read_only = False
    assert commented(hub, change, comment).run("override").code == 0
    assert rerun(hub) == [9, 6]
    hub.read_only = True
    assert job.run("check").code == 0
    assert actions(hub.origin) == ["override"]


def test_only_the_named_workflow_is_rerun(change, hub, runs):
    run = commented(hub, change, say(hub, change)).run(
        "override", "--workflow", "dna.yml", "--json"
    )
    assert (run.json["rerun"], rerun(hub)) == (["dna.yml"], [9])


def test_a_rerun_that_is_refused_is_a_warning(change, hub):
    run = commented(hub, change, say(hub, change)).run("override")
    assert (run.code, "actions: write" in run.err) == (0, True)
    assert actions(hub.origin) == ["override"]


def test_a_stranger_cannot_fill_the_ledger(change, hub):
    for _ in range(2):
        assert commented(hub, change, say(hub, change, "stranger")).run("override").code == 23
    assert actions(hub.origin) == ["refusal"]


def test_outside_its_workflow_the_command_explains_itself(change):
    run = change.run("override")
    assert (run.code, "issue_comment" in run.err) == (2, True)


def enqueue(hub, repo, branch, number, previous=None, ref=None):
    open_pull(hub, repo, branch, number=number)
    previous = previous or repo.git("rev-parse", "main")
    ref = ref or f"refs/heads/gh-readonly-queue/main/pr-{number}-{previous}"
    sha = merge_commit(hub, previous, branch, ref)
    group = {"head_sha": sha, "head_ref": ref, "base_sha": previous, "base_ref": "refs/heads/main"}
    return Job(hub, "merge_group", {"merge_group": group}, ref, sha)


def test_the_merge_queue_honours_it_and_fails_closed(change, hub):
    job = enqueue(hub, change, "feature", 1)
    assert job.run("check").code == 1
    say(hub, change)
    assert job.run("check").code == 0
    unknown = enqueue(hub, change, "feature", 1, ref="refs/heads/gh-readonly-queue/main/other")
    assert unknown.run("check").code == 1


def test_an_override_does_not_carry_earlier_entries_through_the_queue(change, hub):
    ahead = enqueue(hub, change, "feature", 1)
    change.git("checkout", "-q", "-b", "second", "main")
    change.write("README.md", "Harmless").commit()
    say(hub, change, number=2)
    job = enqueue(hub, change, "second", 2, ahead.env["GITHUB_SHA"])
    run = job.run("check")
    assert (run.code, "ahead in the queue" in run.out) == (1, True)
    change.git("checkout", "-q", "feature")
    say(hub, change)
    assert job.run("check").code == 0
    hub.origin.git("update-ref", "-d", ahead.env["GITHUB_REF"])
    assert job.run("check").code == 1


def test_the_example_workflow_checks_out_none_of_the_pull_request():
    workflow = yaml.safe_load((ROOT / "examples/workflows/override.yml").read_bytes())
    checkout, action = workflow["jobs"]["override"]["steps"]
    assert checkout["with"] == {"persist-credentials": False}
    assert action["with"] == {"command": "override"}
