"""The base and the trusted commit for each event, on a depth-1 checkout."""

import shutil

import pytest

from tests.support.actions import Job, merge_commit, on_branch, pull_request
from tests.support.github import NOT_FOUND
from tests.support.gitspy import git_folder
from tests.support.project import Project, check, notes
from tests.support.shop import SKILL, advance, break_refunds, break_tone, commits, regressions

ZEROS = "0" * 40


def test_a_pull_request_is_judged_by_git_alone_and_git_is_left_untouched(hub, broken):
    job = pull_request(hub, broken)
    before, main = git_folder(job), broken.git("rev-parse", "main")
    hub.route("GET", ".*", lambda _: NOT_FOUND)
    report = check(job)
    assert (report["exit_code"], regressions(report)) == (1, ["refund-window"])
    assert commits(report) == (main, main)
    assert report["head"] == {"sha": broken.git("rev-parse", "feature"), "ref": "feature"}
    assert git_folder(job) == before
    assert job.git("status", "--porcelain", "--ignored") == ""


def test_a_stale_base_sha_does_not_blame_the_pull_request_for_others(hub, repo):
    stale = repo.shop().commit()
    repo.branch().write("README.md", "docs").commit()
    tip = advance(repo, "main", break_tone)
    job = pull_request(hub, repo)
    job.payload["pull_request"]["base"]["sha"] = stale
    report = check(job)
    assert (report["exit_code"], commits(report)) == (0, (tip, tip))


def test_a_rerun_keeps_its_base_but_trusts_todays_default_branch(hub, broken):
    job, then = pull_request(hub, broken), broken.git("rev-parse", "main")
    today = advance(broken, "main")
    hub.push(broken)
    assert commits(check(job)) == (then, today)


def test_with_the_head_checked_out_the_base_is_the_merge_base(hub, broken):
    fork_point = broken.git("rev-parse", "main")
    for number in range(40):  # Further back than the first fetch goes.
        broken.git("commit", "-q", "--allow-empty", "-m", str(number))
    tip = advance(broken, "main", break_tone)
    report = check(pull_request(hub, broken, checkout="feature"))
    assert (commits(report), regressions(report)) == ((fork_point, tip), ["refund-window"])


def test_a_head_that_is_itself_a_merge_is_not_taken_for_the_test_merge(hub, broken):
    tip = advance(broken, "main")
    broken.git("merge", "-q", "--no-edit", "main")
    report = check(pull_request(hub, broken, checkout="feature"))
    assert (commits(report), regressions(report)) == ((tip, tip), ["refund-window"])


def test_a_test_merge_of_an_older_head_is_pointed_out(hub, broken):
    job = pull_request(hub, broken)
    job.payload["pull_request"]["head"]["sha"] = broken.commit("newer")
    report = check(job)
    assert report["base"]["sha"] == broken.git("rev-parse", "main")
    assert "not what the event is about" in notes(report)


@pytest.mark.parametrize("native", [False, True])
def test_a_stack_answers_only_for_its_own_layer(hub, broken, native):
    break_tone(broken.branch("upper"))
    hub.push(broken)
    lower = merge_commit(hub, "main", "feature", "refs/pull/1/merge") if native else None
    report = check(pull_request(hub, broken, "upper", "feature", number=2, onto=lower))
    assert regressions(report) == ["tone"]
    assert report["base"] == {"sha": lower or broken.git("rev-parse", "feature"), "ref": "feature"}
    assert report["trusted"] == {"sha": broken.git("rev-parse", "main"), "ref": "main"}


def test_a_merged_pull_request_is_compared_with_what_came_before(hub, broken):
    pull = pull_request(hub, broken).payload["pull_request"] | {"merged": True}
    before = broken.git("rev-parse", "main")
    broken.git("checkout", "-q", "main")
    broken.git("merge", "-q", "--squash", "feature")
    broken.commit("squashed")
    assert check(on_branch(hub, broken, "pull_request", pull_request=pull))["base"]["sha"] == before


@pytest.mark.parametrize("event", ["pull_request_target", "pull_request"])
def test_comparing_a_branch_with_itself_is_refused(hub, broken, event):
    job = pull_request(hub, broken, checkout="main")
    run = job.run("check", env={"GITHUB_EVENT_NAME": event})
    assert run.code == 2
    assert "with itself" in run.out + run.err


@pytest.mark.parametrize("checkout", [None, "feature"])
def test_pull_request_target_works_with_the_pull_request_checked_out(hub, broken, checkout):
    job = pull_request(hub, broken, checkout=checkout)
    env = {"GITHUB_EVENT_NAME": "pull_request_target", "GITHUB_REF": "refs/heads/main"}
    assert regressions(check(job, env=env)) == ["refund-window"]


def test_a_checkout_of_the_fork_does_not_make_its_default_branch_trusted(hub, broken):
    job = pull_request(hub, broken, fork=True, checkout="feature")
    fork = Project(hub.folder / "stranger/shop.git")
    fork.git("init", "-q", "--bare")
    broken.git("push", "-q", fork.path, "feature:main")
    job.git("remote", "set-url", "origin", f"{hub.url}/stranger/shop")
    assert commits(check(job)) == (broken.git("rev-parse", "main"),) * 2


def test_an_event_about_another_repository_is_left_aside(hub, broken, tmp_path):
    job = pull_request(hub, broken)
    other = Project(job.path / "agents").init()
    sha = other.shop().write("README.md", "agents").commit()
    other.git("remote", "add", "origin", f"{hub.url}/acme/agents")
    assert commits(check(job, "--path", "agents", "--comment", "never")) == (sha, sha)


def test_a_push_is_compared_with_what_it_replaced(hub, repo):
    before = repo.shop().commit()
    break_refunds(repo)
    after = repo.commit("unrelated")
    report = check(on_branch(hub, repo, "push", before=before))
    assert (commits(report), regressions(report)) == ((before, after), ["refund-window"])


@pytest.mark.parametrize("payload", [{"before": ZEROS}, {"before": "1" * 40, "forced": True}])
def test_a_push_without_a_before_is_compared_with_its_parent(hub, repo, payload):
    parent = repo.shop().commit()
    break_refunds(repo)
    assert check(on_branch(hub, repo, "push", **payload))["base"]["sha"] == parent


def test_the_very_first_push_has_no_baseline(hub, repo):
    repo.shop().commit()
    report = check(on_branch(hub, repo, "push", before=ZEROS))
    assert (report["exit_code"], report["base"]["sha"]) == (0, None)


@pytest.mark.parametrize("event", ["push", "workflow_dispatch", "issue_comment", "workflow_run"])
def test_another_branch_is_compared_with_its_merge_base(hub, broken, event):
    fork_point, tip = broken.git("rev-parse", "main"), advance(broken, "main", break_tone)
    report = check(on_branch(hub, broken, event, "feature", before=ZEROS))
    assert (commits(report), regressions(report)) == ((fork_point, tip), ["refund-window"])


def test_a_second_push_to_a_branch_does_not_turn_a_regression_into_an_old_failure(hub, broken):
    before = broken.git("rev-parse", "HEAD")
    broken.commit("second")
    assert check(on_branch(hub, broken, "push", "feature", before=before))["exit_code"] == 1


def test_the_merge_queue_judges_the_whole_group(hub, broken):
    main = broken.git("rev-parse", "main")
    broken.git("checkout", "-q", "-b", "docs", "main")
    broken.write("README.md", "docs").commit()
    hub.push(broken)
    first = merge_commit(hub, "main", "feature", "refs/heads/gh-readonly-queue/main/pr-1-a")
    ref = "refs/heads/gh-readonly-queue/main/pr-2-b"
    last = merge_commit(hub, first, "docs", ref)
    group = {"head_sha": last, "head_ref": ref, "base_sha": first, "base_ref": "refs/heads/main"}
    report = check(Job(hub, "merge_group", {"merge_group": group}, ref, last))
    assert (commits(report), regressions(report)) == ((main, main), ["refund-window"])
    assert Job(hub, "merge_group", {"merge_group": group}, ref, last, "main").run("check").code == 2


@pytest.mark.parametrize("api", [True, False])
def test_a_schedule_finds_the_default_branch_without_a_payload(hub, broken, api):
    hub.default_branch = "feature"
    if not api:
        hub.route("GET", "{repo}", lambda _: NOT_FOUND)
    job = on_branch(hub, broken, "schedule", "feature")
    job.payload.clear()
    report = check(job)
    assert report["trusted"] == {"sha": broken.git("rev-parse", "feature"), "ref": "feature"}
    assert (report["exit_code"], report["base"]["sha"]) == (1, None)


@pytest.mark.parametrize(
    ("event", "payload", "code"),
    [
        ("workflow_run", {"workflow_run": {"event": "pull_request", "head_branch": "main"}}, 2),
        ("workflow_run", {"workflow_run": {"event": "push", "head_branch": "feature"}}, 2),
        ("workflow_run", {"workflow_run": {"event": "push", "head_branch": "main"}}, 0),
        ("issue_comment", {"issue": {"number": 1, "pull_request": {}}}, 2),
        ("workflow_dispatch", {}, 0),
    ],
)
def test_the_default_branch_cannot_stand_in_for_a_change(hub, broken, event, payload, code):
    assert check(on_branch(hub, broken, event, **payload))["exit_code"] == code


def test_a_default_branch_that_is_not_called_main(hub, broken):
    broken.git("branch", "-m", "main", "release/stable")
    broken.git("branch", "main", "feature")
    hub.default_branch = "release/stable"
    report = check(pull_request(hub, broken, base="release/stable"))
    assert report["trusted"]["ref"] == "release/stable"
    assert regressions(report) == ["refund-window"]


@pytest.mark.parametrize(("text", "code"), [("30 days", 0), ("a week", 1)])
def test_on_first_adoption_every_failure_blocks(hub, repo, text, code):
    repo.write("README.md", "shop").commit()
    repo.branch().shop().replace(SKILL, "30 days", text).commit()
    job = pull_request(hub, repo)
    assert job.run("check").code == code
    assert "no baseline" in job.summary


def pin(repo):
    repo.run("eval", "run", "all", "--save")
    (saved,) = (repo.path / ".dna/shop/eval-runs").iterdir()
    assert repo.run("eval", "pin", saved.stem).code == 0
    return repo.commit("pin")


def test_a_pull_request_cannot_move_its_own_pin(hub, repo):
    pin(repo.shop())
    break_refunds(repo.branch())
    shutil.rmtree(repo.path / ".dna/shop/eval-runs")
    pin(repo)
    report = check(pull_request(hub, repo), "--baseline", "pinned")
    assert (report["exit_code"], regressions(report)) == (1, ["refund-window"])


def test_a_stale_pin_counts_only_when_asked_for(hub, repo):
    pin(repo.shop())
    break_tone(repo)
    repo.branch().write("README.md", "docs").commit()
    job = pull_request(hub, repo)
    assert check(job)["exit_code"] == 0
    assert regressions(check(job, "--baseline", "pinned")) == ["tone"]


def test_a_failed_fetch_is_never_taken_for_no_baseline(hub, repo):
    repo.shop().commit()
    repo.branch().write("README.md", "docs").commit()
    job = pull_request(hub, repo)
    assert job.run("check", "--comment", "always").code == 0
    shutil.rmtree(hub.origin.path)
    run = job.run("check")
    assert run.code == 3
    assert "cannot fetch commit" in run.out + run.err
    assert job.outputs["verdict"] == "undecided"
    assert "undecided" in hub.comments[1][0]["body"]


def test_a_checkout_that_holds_its_base_is_judged_when_the_remote_is_down(hub, broken):
    job = pull_request(hub, broken)
    job.git("fetch", "-q", "--depth=2", hub.origin.path.as_uri(), "refs/pull/1/merge")
    shutil.rmtree(hub.origin.path)
    report = check(job)
    assert commits(report) == (broken.git("rev-parse", "main"),) * 2
    assert "may be behind" in notes(report)


def test_a_server_that_cannot_filter(hub, broken):
    hub.filters = False
    assert regressions(check(pull_request(hub, broken, checkout="feature"))) == ["refund-window"]


def test_a_pull_request_without_a_repository_is_undecided(hub, broken):
    job = pull_request(hub, broken)
    shutil.rmtree(job.path / ".git")
    assert job.run("check").code == 3


def test_a_missing_event_file_leaves_git_to_tell(hub, broken):
    job = pull_request(hub, broken)
    report = check(job, env={"GITHUB_EVENT_PATH": str(job.temp / "absent.json")})
    assert regressions(report) == ["refund-window"]


@pytest.mark.parametrize("text", ["--upload-pack=id", "main:refs/heads/x", "*"])
def test_no_string_of_an_event_reaches_git_as_an_option(hub, broken, text):
    job = on_branch(hub, broken, "push", "feature", before=text)
    job.payload["repository"]["default_branch"] = text
    assert job.run("check").code == 3
    assert hub.git_requests == []


def test_a_branch_with_a_line_separator_is_not_taken_for_the_default(hub, broken):
    broken.git("branch", "main\u2028/refs/heads/main")
    assert commits(check(pull_request(hub, broken))) == (broken.git("rev-parse", "main"),) * 2
