"""The base and the trusted commit where there is no GitHub event."""

import subprocess

import pytest

from tests.support.gitspy import git_folder
from tests.support.project import Project, check, notes
from tests.support.shop import SKILL, advance, break_refunds, break_tone, commits, regressions


def clone(hub, repo, *options):
    hub.private = False
    hub.push(repo)
    repo.git("clone", "-q", *options, hub.clone_url, "../clone")
    hub.git_requests.clear()
    return Project(repo.path.parent / "clone")


def test_uncommitted_edits_count(repo):
    sha = repo.shop().commit()
    before = git_folder(repo.replace(SKILL, "30 days", "a week"))
    report = check(repo)
    assert (commits(report), regressions(report)) == ((sha, sha), ["refund-window"])
    assert git_folder(repo) == before


def test_a_branch_is_compared_with_its_merge_base(broken):
    fork_point, tip = broken.git("rev-parse", "main"), advance(broken, "main", break_tone)
    assert commits(check(broken)) == (fork_point, tip)


@pytest.mark.parametrize("name", ["master", "trunk"])
def test_the_default_branch_may_have_another_usual_name(folder, name):
    sha = folder.init(name).shop().commit()
    break_refunds(folder.branch())
    assert check(folder)["trusted"] == {"sha": sha, "ref": name}


def test_a_default_branch_that_cannot_be_told_is_not_guessed(broken):
    broken.git("branch", "-m", "main", "production")
    run = broken.run("check")
    assert run.code == 3
    assert "--default-branch" in run.out + run.err
    assert regressions(check(broken, "--default-branch", "production")) == ["refund-window"]
    assert regressions(check(broken, "--base", "production")) == ["refund-window"]
    assert broken.run("check", "--default-branch", "prod").code == 2


@pytest.mark.parametrize("kind", ["repo", "folder"])
def test_without_a_commit_there_is_no_baseline(request, kind):
    project = request.getfixturevalue(kind).shop()
    assert check(project)["exit_code"] == 0
    report = check(project.replace(SKILL, "30 days", "a week"))
    assert (report["exit_code"], commits(report)) == (1, (None, None))


@pytest.mark.parametrize("remote_head", [True, False])
def test_a_full_clone_needs_no_network(hub, broken, remote_head):
    laptop = clone(hub, broken, "--branch", "feature")
    if not remote_head:
        laptop.git("remote", "set-head", "origin", "--delete")
    assert regressions(check(laptop)) == ["refund-window"]
    assert hub.git_requests == hub.requests == []


def test_the_remotes_default_branch_is_trusted_over_the_local_one(hub, broken):
    laptop = clone(hub, broken)
    pushed = laptop.git("rev-parse", "HEAD")
    break_tone(laptop)
    report = check(laptop)
    assert (commits(report), regressions(report)) == ((pushed, pushed), ["tone"])


def test_a_shallow_clone_of_a_branch_with_commits_of_its_own(hub, broken):
    broken.git("branch", "-m", "main", "production")
    hub.default_branch = "production"
    fork_point, tip = broken.git("rev-parse", "production"), advance(broken, "production")
    laptop = clone(hub, broken, "--depth=1", "--branch", "feature")
    laptop.commit("not pushed")
    before = git_folder(laptop)
    assert commits(check(laptop)) == (fork_point, tip)
    assert git_folder(laptop) == before
    laptop.git("remote", "set-url", "origin", f"{hub.url}/acme/gone")
    assert laptop.run("check").code == 3


def test_a_remote_that_nothing_was_pushed_to(broken):
    broken.git("init", "-q", "--bare", "../empty.git")
    broken.git("remote", "add", "origin", "../empty.git")
    report = check(broken)
    assert regressions(report) == ["refund-window"]
    assert "Took main for the default branch" in notes(report)


@pytest.mark.parametrize("ref", ["main", "origin/main", "v1", "HEAD~1", "HEAD^", "SHA"])
def test_a_named_base_is_fetched_if_need_be(hub, broken, ref):
    sha = broken.git("rev-parse", "main")
    broken.git("tag", "-a", "-m", "v1", "v1", "main")
    laptop = clone(hub, broken, "--depth=1", "--branch", "feature")
    assert check(laptop, "--base", ref.replace("SHA", sha))["base"]["sha"] == sha


@pytest.mark.parametrize("ref", ["nowhere", "HEAD~9", "--output=x"])
def test_a_base_that_is_no_commit_is_wrong_usage(broken, ref):
    run = broken.run("check", f"--base={ref}")
    assert run.code == 2
    assert "is not a commit" in run.out + run.err


@pytest.mark.parametrize("pipeline", ["merge request", "branch", "default branch"])
def test_gitlab(hub, broken, pipeline):
    main, head = broken.git("rev-parse", "main"), broken.commit("second")
    laptop = clone(hub, broken, "--depth=1", "--branch", "feature")
    env = {"GITLAB_CI": "true", "CI_DEFAULT_BRANCH": "main", "CI_COMMIT_SHA": head}
    env |= {
        "merge request": {
            "CI_MERGE_REQUEST_DIFF_BASE_SHA": main,
            "CI_MERGE_REQUEST_TARGET_BRANCH_NAME": "main",
        },
        "branch": {"CI_COMMIT_BRANCH": "feature", "CI_COMMIT_BEFORE_SHA": "0" * 40},
        "default branch": {
            "CI_DEFAULT_BRANCH": "feature",
            "CI_COMMIT_BRANCH": "feature",
            "CI_COMMIT_BEFORE_SHA": main,
        },
    }[pipeline]
    report = check(laptop, env=env)
    assert (report["base"]["sha"], regressions(report)) == (main, ["refund-window"])


def test_a_branch_with_a_wide_space_is_not_taken_for_the_default(broken):
    broken.git("branch", f"main\u00a0{broken.git('rev-parse', 'feature')}")
    assert regressions(check(broken)) == ["refund-window"]


def test_a_git_that_takes_no_settings_from_the_environment_is_named(broken, monkeypatch):
    start = subprocess.Popen

    def before_2_31(command, env, **options):
        return start(command, env={**env, "GIT_CONFIG_COUNT": "0"}, **options)

    monkeypatch.setattr("subprocess.Popen", before_2_31)
    run = broken.run("check")
    assert run.code == 3
    assert "install git 2.32 or newer" in run.out + run.err


def test_git_3_may_refuse_bare_repositories_that_are_not_named(broken, monkeypatch):
    start = subprocess.Popen

    def from_3_0(command, env, **options):
        return start(command, env={**env, "GIT_CONFIG_GLOBAL": str(defaults)}, **options)

    defaults = broken.path.parent / "defaults"
    defaults.write_text("[safe]\nbareRepository = explicit\n")
    monkeypatch.setattr("subprocess.Popen", from_3_0)
    assert regressions(check(broken)) == ["refund-window"]


def test_a_base_that_is_only_an_lfs_pointer_makes_no_failure_an_old_one(repo):
    text = repo.shop().read(SKILL)
    repo.write(SKILL, "version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n").commit()
    assert check(repo.branch().write(SKILL, text.replace("30 days", "a week")))["exit_code"] == 1
