import pytest

from tests.support.actions import on_branch, pull_request
from tests.support.ledger import actions, add_origin, entries, refuse_pushes, worsen
from tests.support.model import Raw
from tests.support.project import contains, notes


@pytest.fixture
def app(repo, model):
    """A suite on a registered target, in which one case has always failed. Gives the option."""
    repo.shop().add("EvalSuite", "all", target={"type": "app"})
    repo.add("EvalCase", "gift", checks=[contains("gift wrap")]).commit()
    return ("--target", f"app={model.url}/app", "--json")


def changes(run):
    return {c["case"]: (c["change"], c["baseline"]) for c in run.json["suites"][0]["cases"]}


def test_a_recorded_run_is_the_baseline_of_a_registered_target(repo, hub, app):
    assert on_branch(hub, repo, "push").run("check", "--record", *app).code == 1
    [entry] = entries(hub.origin)
    assert (entry.commit, entry.data["suites"][0]["passed"]) == (repo.git("rev-parse", "HEAD"), 2)
    repo.branch().commit()
    assert pull_request(hub, repo).run("check", *app).code == 0
    worsen(repo).commit()
    run = pull_request(hub, repo).run("check", "--record", *app)
    assert changes(run)["refund-window"] == ("regression", "ledger")
    assert changes(run)["gift"] == ("unchanged", "ledger")
    assert "only on the default branch" in notes(run)
    assert actions(hub.origin) == ["run"]


@pytest.mark.parametrize("option", [("--dry-run",), ("--shard", "1/2")])
def test_part_of_a_run_is_not_recorded(repo, app, option):
    assert "not recorded" in notes(repo.run("check", "--record", *app, *option))
    assert actions(repo) == []


def test_merge_records_the_whole_of_a_sharded_run(repo, app, tmp_path):
    legs = [str(tmp_path / f"{index}.json") for index in (1, 2)]

    def run_legs(*options):
        for index, leg in enumerate(legs, 1):
            repo.run("check", *app, *options, "--shard", f"{index}/2", "--report", leg)

    run_legs()
    assert "did not run with --record" in notes(repo.run("merge", *legs, "--record", "--json"))
    run_legs("--record")
    repo.run("merge", legs[0], "--record")
    assert actions(repo) == []
    said = notes(repo.run("merge", *legs, "--record", "--json"))
    assert ("Recorded as entry 1" in said, "not recorded" in said) == (True, False)
    assert [*changes(repo.branch().run("check", *app)).values()] == [("unchanged", "ledger")] * 3
    repo.commit()
    assert "checked out" in notes(repo.run("merge", *legs, "--record", "--json"))
    assert actions(repo) == ["run"]


def test_uncommitted_prompts_are_not_the_default_branchs_run(repo, app):
    assert "uncommitted" in notes(worsen(repo).run("check", "--record", *app))
    assert actions(repo) == []


def test_a_slow_job_does_not_replace_a_later_commits_run(repo, hub):
    repo.shop().commit()
    slow = on_branch(hub, repo, "push")
    repo.commit("Later")
    on_branch(hub, repo, "push").run("check", "--record")
    assert "a later commit" in notes(slow.run("check", "--record", "--json"))
    assert actions(hub.origin) == ["run"]


def test_an_outage_does_not_erase_the_baseline(repo, app, model):
    repo.run("check", "--record", *app)
    script, model.script = model.script, lambda call: Raw(400, "down")
    assert repo.run("check", "--record", *app).code == 3
    model.script = script
    assert changes(worsen(repo).run("check", *app))["refund-window"] == ("regression", "ledger")


def test_a_run_that_cannot_be_recorded_is_not_green(repo):
    repo.shop().commit()
    refuse_pushes(add_origin(repo))
    assert repo.run("check", "--record").code == 3


def test_an_unreachable_ledger_is_not_a_missing_baseline(repo, app):
    add_origin(repo)
    repo.git("remote", "set-url", "origin", str(repo.path / "gone"))
    assert repo.run("check", *app).code == 3


def test_a_scheduled_run_reports_drift(repo, hub, model):
    repo.shop().add("EvalSuite", "all", target={"type": "llm", "model": "small"})
    for name, fact in (("refund-window", "30 days"), ("tone", "polite")):
        repo.add("EvalCase", name, input=name, checks=[contains(fact)])
    repo.commit()
    assert on_branch(hub, repo, "push").run("check", "--record").code == 0
    nightly = on_branch(hub, repo, "schedule")
    run = nightly.run("check", "--json")
    assert (run.code, "Nothing moved" in notes(run)) == (0, True)
    model.script = lambda call: "polite"
    run = nightly.run("check", "--json")
    assert (run.code, changes(run)["refund-window"]) == (1, ("regression", "ledger"))
    assert "Model drift" in notes(run)
