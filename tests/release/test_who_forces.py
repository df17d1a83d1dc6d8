"""In a workflow, the person who started it is the one who forces, whoever owns the token."""

import pytest

from tests.support.actions import on_branch
from tests.support.github import FORBIDDEN
from tests.support.ledger import give_roles, worsen

FORCE = ("agent", "publish", "clerk", "--force", "--reason", "In a hurry")


@pytest.fixture
def job(shop, hub):
    worsen(shop).commit()
    give_roles(hub, admin="admin", boss="admin", dev="write")
    return on_branch(hub, shop, "workflow_dispatch")


def started_by(hub, login):
    run = {"status": "in_progress", "triggering_actor": hub.user(login)}
    hub.route("GET", "{repo}/actions/runs/42", lambda request: (200, run))


def logged(job):
    return [(each["action"], each["actor"]) for each in job.run("audit", "--json").json["entries"]]


def test_a_writer_cannot_force_with_an_admins_token(job, hub):
    hub.login = "admin"
    started_by(hub, "dev")
    run = job.run(*FORCE, env={"GITHUB_TRIGGERING_ACTOR": "admin"})
    assert (run.code, logged(job)) == (23, [("refusal", "dev")])
    assert "dev (write) does not have" in run.out


def test_the_starter_is_recorded_and_not_the_tokens_owner(job, hub):
    hub.login = "admin"
    started_by(hub, "boss")
    assert job.run(*FORCE).code == 0
    assert logged(job) == [("override", "boss"), ("publish", "boss")]


def test_a_writers_token_gains_nothing_by_naming_an_admins_run(job, hub):
    hub.login = "dev"
    started_by(hub, "admin")
    assert (job.run(*FORCE).code, logged(job)) == (23, [("refusal", "dev")])


@pytest.mark.parametrize("env", [{}, {"GITHUB_RUN_ID": ""}, {"GITHUB_ACTIONS": ""}])
def test_an_unknown_starter_is_not_replaced_by_the_tokens_owner(job, hub, env):
    hub.login = "admin"
    hub.route("GET", "{repo}/actions/runs/42", lambda request: FORBIDDEN)
    run = job.run(*FORCE, env=env)
    assert (run.code, "cannot confirm who is asking" in run.out) == (23, True)
