import os
import shutil
import subprocess
import sys

import pytest

from tests.support.actions import on_branch
from tests.support.ledger import (
    actions,
    add_bar,
    add_origin,
    allow,
    entries,
    give_roles,
    refuse_pushes,
    worsen,
)
from tests.support.model import KEY, Raw
from tests.support.project import ROOT, Project

EXPERIMENT = ".dna/shop/experiments/quality.yaml"
DATASET = ".dna/shop/datasets/goldens.yaml"
AGENT = ".dna/shop/agents/clerk.yaml"
TENANT = ".dna/tenants/north/scopes/shop"
FORCE = ("--force", "--reason", "the old rule is unlawful")


def publish(project, *args, agent="clerk", **options):
    return project.run("agent", "publish", agent, "--json", *args, **options)


def evidence(project):
    return project.run("agent", "evidence", "clerk", "--json").json


def live(project, *args):
    return project.run("prompt", "clerk", "--live", *args)


def test_a_version_that_passes_goes_live_with_its_evidence(shop):
    run = publish(shop)
    assert (run.code, run.json["published"], run.json["bar"]) == (0, True, "passed")
    assert live(shop).out == shop.run("prompt", "clerk").out == shop.run("prompt", "--live").out
    state = evidence(shop)
    assert state["unpublished"] is None
    now = state["live"]
    assert (now["version"], now["by"]) == (run.json["version"], "dev")
    assert (now["commit"], now["uncommitted"]) == (shop.git("rev-parse", "HEAD"), False)
    [trial] = now["trials"]
    assert [item["name"] for item in trial["dataset"]["items"]] == ["window", "receipt"]
    assert trial["scores"]["metrics"]["pass_rate"] == 1


def test_nothing_is_live_before_the_first_publish(shop):
    assert (live(shop).code, live(shop).out) == (2, "")
    assert evidence(shop)["live"] is None
    assert shop.run("agent", "evidence", "clerc").code == publish(shop, agent="clerc").code == 2


def test_the_bar_never_uses_cached_replies(shop, model):
    assert shop.run("eval", "gate", "quality").code == 0
    model.script = lambda call: "No idea"
    assert publish(shop).code == 23


def test_a_miss_publishes_nothing_and_is_recorded(shop):
    good = publish(shop).json["version"]
    run = publish(worsen(shop))
    assert (run.code, run.json["published"]) == (23, False)
    assert run.json["gates"][0]["failed_items"] == ["window"]
    assert "30 days" in live(shop).out
    assert (evidence(shop)["live"]["version"], evidence(shop)["unpublished"]) == (
        good,
        run.json["version"],
    )
    assert actions(shop) == ["publish", "refusal"]


@pytest.mark.parametrize("options", [(), ("--offline",)])
def test_an_undecided_bar_publishes_nothing(shop, model, options):
    model.script = lambda call: Raw(400, {"error": {"message": "no"}})
    assert publish(shop, *options).code == 3
    assert live(shop).code == 2


def test_invalid_documents_publish_nothing_even_by_force(shop, hub):
    hub.login = "admin"
    give_roles(hub, admin="admin")
    shop.replace(AGENT, "- refunds", "- refunds\n  - missing")
    for run in (publish(shop), publish(shop, *FORCE, env=hub.env), shop.run("deploy")):
        assert run.code == 2
        assert "unknown-skill" in run.err
    assert actions(shop) == []


CHEATS = {
    "lower threshold": lambda shop: add_bar(shop, threshold=0.1),
    "delete item": lambda shop: add_bar(shop, facts={"receipt": "receipt"}),
    "re-draft item": lambda shop: shop.replace(
        DATASET, "input: window", "input: window\n    status: draft"
    ),
    "remove experiment": lambda shop: shop.remove(EXPERIMENT).remove(DATASET),
    "unset the bar": lambda shop: add_bar(shop, quality_bar=False),
}


@pytest.mark.parametrize("cheat", CHEATS)
def test_the_working_tree_cannot_move_the_bar(shop, cheat):
    CHEATS[cheat](worsen(shop.branch()))
    assert publish(shop).code == 23
    shop.commit()
    assert shop.run("deploy").code == shop.run("deploy", "--enforce-gates").code == 23
    assert live(shop).code == 2


def test_a_stricter_bar_in_the_working_tree_applies_too(shop):
    add_bar(shop, facts={"gift": "gift wrap"})
    gates = publish(shop).json["gates"]
    assert [(g["defined_by"], g["passed"]) for g in gates] == [("trusted", True), ("change", False)]


def test_a_clone_that_is_behind_meets_the_remotes_bar(repo, model):
    repo.shop().commit()
    origin = add_origin(repo)
    stale = Project(repo.path.parent / "stale")
    stale.git("clone", "-q", str(origin.path), ".")
    add_bar(repo).commit()
    repo.git("push", "-q", "origin", "main")
    assert publish(worsen(stale)).code == 23


def test_a_copy_of_the_scope_does_not_publish_for_the_original(shop):
    publish(shop)
    worsen(shop).shop("copy/.dna/shop")
    shop.replace("copy/.dna/shop/agents/clerk.yaml", "polite", "rude")
    assert publish(shop, "--path", "copy/.dna").code == 0
    assert "polite" in live(shop, "--path", ".dna").out


def test_with_no_bar_it_publishes_at_once_and_says_so(repo):
    repo.shop().commit()
    assert publish(repo).json["bar"] == "none"
    assert "no quality bar" in repo.run("agent", "evidence", "clerk").out


def test_removing_a_bar_is_audited_once_at_the_next_publish(shop):
    publish(shop)
    shop.remove(EXPERIMENT).commit()
    assert publish(worsen(shop)).code == publish(shop).code == 0
    assert actions(shop) == ["publish", "bar-removed", "publish", "publish"]
    assert entries(shop)[1].data["experiment"] == "quality"
    assert evidence(shop)["live"]["uncommitted"]


@pytest.mark.parametrize(
    ("edit", "changes"),
    [
        (worsen, True),
        (lambda p: p.replace(AGENT, "spec:", "spec:\n  model: large"), True),
        (lambda p: p.replace(AGENT, "spec:", "spec:\n  tools: [search]"), True),
        (lambda p: p.add("Genome", "shop", default_agent="clerk", default_llm="large"), True),
        (lambda p: p.add("Agent", "clerk", TENANT, instruction="Be brief."), True),
        (lambda p: p.add("Agent", "porter", TENANT, instruction="Carry."), False),
        (lambda p: p.replace(AGENT, "spec:", "# A comment\nspec:"), False),
    ],
)
def test_what_makes_a_version(repo, edit, changes):
    before = evidence(repo.shop())["unpublished"]
    assert (evidence(edit(repo))["unpublished"] != before) is changes


def test_each_tenants_prompt_is_published(repo):
    repo.shop().add("Agent", "clerk", TENANT, instruction="Be brief. ✓\r\n").commit()
    prompts = [repo.run("prompt", "clerk", "--tenant", name).out for name in ("north", "south")]
    publish(repo)
    shutil.rmtree(repo.path / ".dna/tenants")
    worsen(repo)
    assert [live(repo, "--tenant", name).out for name in ("north", "south")] == prompts


def test_the_scope_is_found_from_the_agent(repo):
    repo.shop().add("Agent", "porter", ".dna/yard", instruction="Carry.").commit()
    assert publish(repo, agent="porter").json["scope"] == "yard"
    assert repo.run("prompt", "porter", "--live").out.startswith("Carry.")
    assert repo.run("prompt", "porter", "--live", "--scope", "shop").code == 2
    repo.add("Agent", "clerk", ".dna/yard", instruction="Count.")
    assert "several scopes" in publish(repo).err
    assert publish(repo, "--scope", "yard").code == 0
    assert "agent publish clerk --scope shop" in repo.run("prompt", "clerk", "--live").err


def test_rolling_back_tests_the_stored_prompt_and_model(shop, model):
    add_bar(shop, target={"type": "llm"}).replace(AGENT, "spec:", "spec:\n  model: old").commit()
    first, prompt = publish(shop).json["version"], live(shop).out
    publish(shop.replace(AGENT, "model: old", "model: new").replace(AGENT, "polite", "brisk"))
    model.calls.clear()
    assert publish(worsen(shop), "--version", first[:8]).code == 0
    assert {(call.system, call.model) for call in model.calls} == {(prompt, "old")}
    assert (live(shop).out, evidence(shop)["live"]["rollback"]) == (prompt, True)


def test_rolling_back_gives_a_python_target_the_stored_prompt(shop):
    shop.write(
        "rollback_app.py",
        "class App:\n    def run(self, target, case, *, kernel, scope):\n"
        "        return kernel.instance(scope).build_prompt()\napp = App()\n",
    )
    add_bar(shop, target={"type": "app"}).commit()
    target = ("--target", "app=python:rollback_app:app")
    first = publish(shop, *target).json["version"]
    assert publish(worsen(shop), *target).code == 23
    assert publish(shop, "--version", first, *target).code == 0


def test_rolling_back_goes_through_todays_bar(shop):
    first = publish(shop).json["version"]
    add_bar(shop.replace(AGENT, "polite", "brisk"), facts={"tone": "brisk"}).commit()
    assert publish(shop).code == 0
    assert publish(shop, "--version", first).code == 23
    assert publish(shop, "--version", "0000").code == 2
    shutil.rmtree(shop.path / ".dna")
    assert publish(shop.add("Agent", "porter", instruction="Carry."), "--version", first).code == 2
    assert "brisk" in live(shop).out


def test_a_prompt_that_holds_a_secret_is_not_published(shop):
    shop.replace(AGENT, "polite", KEY)
    for run in (publish(shop), shop.run("deploy")):
        assert (run.code, "hold a secret" in run.err, KEY in run.err) == (2, True, False)
    assert actions(shop) == []


def test_nothing_is_published_when_the_entry_cannot_be_written(shop):
    refuse_pushes(add_origin(shop))
    run = publish(shop)
    assert (run.code, "nothing was published" in run.err) == (3, True)
    run = publish(worsen(shop))
    assert (run.code, "refusal was not recorded" in run.err) == (23, True)


@pytest.mark.parametrize(
    ("role", "grant", "code"),
    [
        ("admin", None, 0),
        ("maintain", None, 23),
        ("maintain", {"roles": ["maintain"]}, 0),
        ("write", {"roles": ["maintain"]}, 23),
        ("write", {"users": ["DEV"]}, 0),
    ],
)
def test_forcing_needs_the_permission(shop, hub, role, grant, code):
    if grant:
        allow(shop, **grant).commit()
    hub.login = "dev"
    give_roles(hub, dev=role)
    assert publish(worsen(shop), *FORCE, env=hub.env).code == code
    assert actions(shop) == (["refusal"] if code else ["override", "publish"])
    if not code:
        now = evidence(shop)["live"]
        assert now["override"] == {"user": "dev", "role": role, "reason": FORCE[2]}
        assert now["bar"] == "missed"


def test_the_working_tree_cannot_grant_the_permission(shop, hub):
    hub.login = "dev"
    give_roles(hub, dev="write")
    allow(worsen(shop.branch()), users=["dev"]).commit()
    assert publish(shop, *FORCE, env=hub.env).code == 23


def test_forcing_is_refused_when_the_forge_cannot_confirm(shop, hub, model):
    allow(shop, users=["dev"]).commit()
    claimed = {"GITHUB_ACTOR": "dev", "GITHUB_TRIGGERING_ACTOR": "dev"}
    assert publish(shop, *FORCE, env=claimed).code == 23
    assert publish(shop, *FORCE, env={**hub.env, **claimed}).code == 23
    hub.login = "dev"  # Known now, but their role is not.
    assert publish(shop, *FORCE, env=hub.env).code == 23
    assert (actions(shop), model.calls) == (["refusal"] * 3, [])


@pytest.mark.parametrize("args", [("--force",), ("--force", "--reason", " "), ("--reason", "x")])
def test_force_and_reason_go_together(shop, args):
    assert publish(shop, *args).code == 2


@pytest.mark.parametrize(
    ("restarted_by", "status", "code"),
    [("admin", "in_progress", 0), ("dev", "in_progress", 23), ("admin", "completed", 23)],
)
def test_in_a_workflow_the_runs_triggering_actor_is_asking(shop, hub, restarted_by, status, code):
    worsen(shop).commit()
    give_roles(hub, admin="admin", dev="write")
    run = {"status": status, "actor": hub.user("admin"), "triggering_actor": hub.user(restarted_by)}
    hub.route("GET", "{repo}/actions/runs/42", lambda request: (200, run))
    assert publish(on_branch(hub, shop, "workflow_dispatch"), *FORCE).code == code
    assert actions(hub.origin)[-1] == ("refusal" if code else "publish")


def deployed(project, *args):
    run = project.run("deploy", "--json", *args)
    return run.code, {each["agent"]: each["published"] for each in run.json["agents"]}


def test_deploy_publishes_each_changed_agent_through_its_bar(shop, model):
    shop.add("Agent", "porter", instruction="Carry.").commit()
    assert deployed(shop) == (0, {"clerk": True, "porter": True})
    model.calls.clear()
    assert (deployed(shop), model.calls) == ((0, {}), [])
    worsen(shop).add("Agent", "porter", instruction="Carry with care.")
    assert deployed(shop) == (23, {"clerk": False, "porter": True})


def test_enforced_gates_stop_the_whole_deploy(shop, model):
    assert deployed(shop, "--enforce-gates") == (0, {"clerk": True})
    assert len(model.calls) == 2 * 11  # The bar's run is not repeated.
    shop.add("Agent", "porter", instruction="Carry.")
    model.script = lambda call: "No idea"
    assert deployed(shop, "--enforce-gates") == (23, {})
    model.script = lambda call: Raw(400, {"error": {"message": "no"}})
    assert deployed(shop, "--enforce-gates") == (3, {})
    assert actions(shop) == ["publish", "refusal", "refusal"]


def test_outside_git_there_is_no_ledger(folder):
    run = publish(folder.shop())
    assert (run.code, "git repository" in run.err) == (2, True)


def test_the_action_deploys_with_its_token_input(shop, hub, model):
    job = on_branch(hub, shop, "push")
    env = {**os.environ, **job.env, "INPUT_COMMAND": "deploy --enforce-gates"}
    env["INPUT_GITHUB_TOKEN"] = env.pop("GITHUB_TOKEN")
    subprocess.run(
        [sys.executable, "-I", ROOT / "entrypoint.py"], cwd=job.path, env=env, check=True
    )
    assert (job.outputs["verdict"], actions(hub.origin)) == ("pass", ["publish"])
