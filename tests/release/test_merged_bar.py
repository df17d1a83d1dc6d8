"""The default branch's bar and Access hold, and the ledger stays usable, in unusual set-ups."""

from datetime import date

import pytest

from tests.support.ledger import actions, add_bar, allow, give_roles, worsen

AGENT = ".dna/shop/agents/clerk.yaml"
EXPERIMENT = ".dna/shop/experiments/quality.yaml"
PUBLISHING = (("agent", "publish", "clerk"), ("deploy",), ("deploy", "--enforce-gates"))


def codes(project):
    return {project.run(*command).code for command in PUBLISHING}


def test_moving_the_agent_into_a_tenant_does_not_shed_its_bar(repo, model):
    repo.add("Agent", "clerk", instruction="Bring the receipt within 30 days.")
    add_bar(repo).commit()
    repo.remove(AGENT).remove(EXPERIMENT).remove(".dna/shop/datasets/goldens.yaml")
    repo.add("Agent", "clerk", ".dna/tenants/acme/scopes/shop", instruction="No refunds.")
    assert "finds no such agent" in repo.run(*PUBLISHING[0]).err
    assert (codes(repo), actions(repo)) == ({2}, [])


@pytest.mark.parametrize(
    ("old", "new"), [("threshold", "treshold"), ("spec:", "spec: ["), ("goldens", "gone")]
)
def test_a_bar_that_is_broken_on_main_can_be_mended_but_not_dropped(shop, old, new):
    shop.replace(EXPERIMENT, old, new).commit()
    assert codes(worsen(shop).remove(EXPERIMENT)) == {2}
    assert codes(add_bar(shop, threshold=0.1, quality_bar=False)) == {2}
    assert actions(shop) == []
    assert codes(add_bar(shop)) == {23}


def test_a_new_scope_has_the_access_that_it_inherits(repo, hub):
    allow(repo, ".dna/_lib", users=["release-bot"]).commit()
    repo.shop()
    give_roles(hub, admin="admin")
    for hub.login, code in (("admin", 23), ("release-bot", 0)):
        assert repo.run(*PUBLISHING[0], "--force", "--reason", "Now", env=hub.env).code == code


@pytest.mark.parametrize("word", [".dna/shop", "experiment", "quality-of-clerk"])
def test_a_variable_that_only_looks_secret_hides_no_entry(shop, word):
    shop.replace(EXPERIMENT, "name: quality", "name: quality-of-clerk").commit()
    env = {"PROJECT_KEY": word}
    assert shop.run("experiment", "run", "quality-of-clerk", env=env).code == 0
    assert [shop.run(*PUBLISHING[0], env=env).code for _ in range(2)] == [0, 0]
    assert shop.run("prompt", "clerk", "--live").out == shop.run("prompt", "clerk").out
    assert "is live" in shop.run("agent", "evidence", "clerk").out
    assert actions(shop) == ["publish", "publish"]


def test_a_date_in_a_dataset_reaches_the_evidence(shop):
    check = {"type": "json_schema", "schema": {"type": "string", "examples": [date(2030, 1, 2)]}}
    items = [{"input": "When?", "checks": [check]}]
    add_bar(shop, threshold=0, evaluators=[]).add("Dataset", "goldens", items=items).commit()
    assert shop.run(*PUBLISHING[0]).code == 0
    assert '"2030-01-02"' in shop.run("agent", "evidence", "clerk", "--json").out
