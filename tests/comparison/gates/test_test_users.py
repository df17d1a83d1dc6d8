import pytest

from tests.support.quality import USER, experiment, forget


@pytest.fixture
def allowed(change):
    experiment(change, test_end_user=USER).add("Access", "access", test_users=[USER])
    change.git("branch", "-f", "main", change.commit())
    return change


def audited(project):
    return project.run("audit", "--action", "test-user", "--json").out.count('"eval-user"')


def test_the_run_is_audited_before_the_first_call(allowed, model):
    seen = []

    def script(call):
        seen.append(allowed.git("branch", "--list", "dna-ci/ledger"))
        return call.system

    model.script = script
    assert forget(allowed, "seats").run("check").code == 0
    assert seen and all(seen)
    assert audited(allowed) == 1
    assert all("eval-user" in str(call.body) for call in model.calls)


def test_a_registered_target_gets_the_user(allowed, model):
    assert allowed.run("experiment", "run", "quality", "--target", f"llm={model.url}/app").code == 0
    assert [call.body["end_user"] for call in model.calls] == [USER] * 5


@pytest.mark.parametrize("command", ["check", "eval gate quality", "experiment run quality"])
def test_a_change_cannot_list_its_own_test_user(change, model, command):
    experiment(change, test_end_user=USER).add("Access", "access", test_users=[USER])
    run = change.run(*command.split())
    assert run.code == 2
    assert "default branch's Access does not list" in run.out + run.err
    assert not any("eval-user" in str(call.body) for call in model.calls)


def test_the_group_must_be_the_listed_one(allowed, model):
    experiment(allowed, test_end_user={**USER, "customer_group_id": "a-customer"})
    assert (allowed.run("experiment", "run", "quality").code, model.calls) == (2, [])


@pytest.mark.parametrize("command", ["check", "eval gate quality", "experiment run quality"])
def test_no_call_is_made_when_the_entry_cannot_be_written(allowed, model, tmp_path, command):
    origin = tmp_path / "origin.git"
    allowed.git("clone", "-q", "--bare", ".", origin)
    allowed.git("-C", origin, "symbolic-ref", "HEAD", "refs/heads/main")
    allowed.git("-C", origin, "config", "receive.hideRefs", "refs/heads/dna-ci")
    allowed.git("remote", "add", "origin", origin)
    allowed.git("fetch", "-q", "origin")
    assert (forget(allowed, "seats").run(*command.split()).code, model.calls) == (3, [])


@pytest.mark.parametrize("flag", ["--offline", "--dry-run"])
def test_a_run_that_makes_no_call_is_not_audited(allowed, model, flag):
    assert allowed.run("eval", "gate", "quality", flag).code == 3
    assert audited(allowed) == 0
