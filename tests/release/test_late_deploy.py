"""A deploy of one commit after that of a later one."""

from threading import Event

import pytest

from tests.support.ledger import actions, add_origin
from tests.support.project import Project

SKILL = ".dna/shop/skills/refunds/SKILL.md"


def reword(project):
    return project.replace(SKILL, "Ask for", "Always ask for").commit()


def is_reworded(project):
    return "Always ask for" in project.run("prompt", "clerk", "--live").out


def checkout(origin, sha):
    job = Project(origin.path.parent / "job").init()
    job.git("remote", "add", "origin", origin.path.as_uri())
    job.git("fetch", "-q", "--depth=1", "origin", sha)
    job.git("checkout", "-q", sha)
    return job


@pytest.mark.parametrize("shallow", [False, True])
def test_it_leaves_the_later_version_live_and_calls_no_model(shop, model, shallow):
    old, new = shop.git("rev-parse", "HEAD"), reword(shop)
    origin = add_origin(shop)
    shop.run("deploy")
    shop.git("checkout", "-q", old)
    job, calls = checkout(origin, old) if shallow else shop, len(model.calls)
    run = job.run("deploy")
    assert run.code == 0
    assert run.out == f"shop/clerk: skipped: the live version is from the later commit {new[:7]}\n"
    data = job.run("deploy", "--json").json
    assert data["skipped"] == [{"scope": "shop", "agent": "clerk", "live_commit": new}]
    assert (actions(job), len(model.calls), is_reworded(job)) == (["publish"], calls, True)
    assert job.run("agent", "publish", "clerk").code == 0
    assert not is_reworded(job)


def test_a_later_commit_may_be_deployed_while_the_bar_runs(shop, model):
    origin = add_origin(shop)
    job = checkout(origin, shop.git("rev-parse", "HEAD"))
    asked, overtaken = Event(), Event()

    def answer(call):
        if "Always" not in call.system:
            asked.set()
            overtaken.wait(60)
        return call.system

    model.script = answer
    slow = job.start("deploy")
    assert asked.wait(60)
    reword(shop)
    shop.git("push", "-q", "origin", "main")
    shop.run("deploy")
    overtaken.set()
    assert "skipped" in slow.communicate()[0]
    assert (slow.returncode, actions(shop), is_reworded(shop)) == (0, ["publish"], True)


def test_the_default_branch_replaces_what_was_published_from_a_branch(shop):
    reword(shop.branch())
    shop.run("agent", "publish", "clerk")
    shop.git("checkout", "-q", "main")
    assert shop.run("deploy").code == 0
    assert not is_reworded(shop)


def test_a_commit_that_is_behind_is_deployed_over_an_earlier_one(shop):
    shop.run("deploy")
    middle = reword(shop)
    shop.commit()
    shop.git("checkout", "-q", middle)
    assert shop.run("deploy").code == 0
    assert is_reworded(shop)
