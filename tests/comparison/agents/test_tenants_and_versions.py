"""Changes to an agent's model, tools or tenants that must not get a wrong result."""

import pytest

from tests.support.actions import on_branch
from tests.support.live import LLM, app
from tests.support.project import check, notes
from tests.support.shop import merge, weakened
from tests.support.whole_agent import (
    AGENT,
    ASKED,
    PROMPT,
    SCOPE,
    agent,
    as_bar,
    as_suite,
    either,
    overlay,
    script,
    tool,
)

ACME = ".dna/tenants/acme/scopes/shop"


def publish(project, *args):
    return project.run("agent", "publish", "clerk", "--json", *args).json["version"]


def rename(project):
    for file in project.path.glob(".dna/**/*.yaml"):
        file.write_text(file.read_text().replace("clerk", "teller"))
    return project


def weak_for_acme(project):
    return project.add("Agent", "clerk", ACME, instruction=f"{PROMPT} Be formal.", model="weak")


@either
def test_a_tenants_new_model_is_tested_whatever_the_target_pins(shop, written, red):
    assert check(weak_for_acme(merge(written(shop))))["exit_code"] == red


def test_a_new_model_in_a_tenants_genome_is_tested(shop):
    shop.add("Agent", "clerk", instruction=PROMPT, tools=["find_order"])
    merge(as_suite(shop.add("Genome", "shop", default_llm="big")))
    assert check(shop.add("Genome", "shop", ACME, default_llm="weak"))["exit_code"] == 1


def test_a_tenants_new_model_must_pass_the_bar(shop):
    assert merge(as_bar(shop)).run("deploy").code == 0
    assert merge(weak_for_acme(shop)).run("deploy").code == 23


@pytest.mark.parametrize("command", ["check", "deploy"])
def test_an_app_that_fails_for_a_new_tenant_misses_the_gate(shop, model, command):
    model.script = lambda call: "Yo" if call.body["target"].get("tenant") == "zed" else "Hello"
    shop.add("Dataset", "goldens", agent="clerk", items=[{"name": "greets", **ASKED["greets"]}])
    bar = {"gate": {"metric": "pass_rate", "threshold": 0.9}, "quality_bar": True}
    shop.add("Experiment", "quality", dataset="goldens", target={"type": "app"}, **bar)
    assert merge(shop).run("deploy", *app(model)).code == 0
    overlay(shop, "Say yo.", "zed").commit()
    assert (merge(shop) if command == "deploy" else shop).run(command, *app(model)).code == 23


def test_an_app_that_fails_for_a_new_tenant_is_a_regression(shop, model):
    model.script = lambda call: "Yo" if call.body["target"].get("tenant") == "zed" else "Hello"
    shop.add("EvalCase", "greets", **ASKED["greets"])
    merge(shop.add("EvalSuite", "live", target={"type": "app", "agent": "clerk"}))
    assert check(overlay(shop, "Say yo.", "zed"), *app(model))["exit_code"] == 1


def test_a_rollback_is_not_taken_for_a_working_tree_with_other_tools(shop, model):
    first = publish(merge(as_bar(shop)))
    publish(merge(agent(tool(shop, "Looks it up."), instruction=f"{PROMPT} Smile.")))
    model.calls.clear()
    publish(merge(agent(shop)), "--version", first)
    assert any("Finds an order." in str(call.body["tools"]) for call in model.calls)


def test_two_versions_with_other_tools_never_share_an_id(shop):
    first = publish(merge(as_bar(shop)))
    publish(merge(agent(tool(shop, "Looks it up."), instruction=f"{PROMPT} Smile.")))
    assert publish(merge(agent(shop))) != first


def test_a_version_that_comes_back_has_its_old_id(shop):
    first = publish(merge(as_bar(shop)))
    publish(merge(tool(shop, "Looks it up.")))
    assert publish(merge(tool(shop))) == first


def test_a_live_case_follows_a_file_that_only_a_tenants_overlay_names(shop):
    shop.add("Agent", "clerk", ACME, instruction="prompts/acme.md")
    merge(as_suite(shop.write(f"{SCOPE}/prompts/acme.md", PROMPT)))
    assert check(shop.write(f"{SCOPE}/prompts/acme.md", "Be rude."))["exit_code"] == 1


@pytest.mark.parametrize("written", [as_suite, as_bar])
def test_a_run_on_a_new_model_is_no_baseline_for_the_pinned_one(shop, model, hub, written):
    model.script = lambda c: "No idea." if (c.model, c.input) == ("mini", "Hi") else script(c)
    merge(written(shop)).git("checkout", "-q", "main")

    def night_after(edited):
        before = edited.git("rev-parse", "HEAD")
        edited.commit()
        on_branch(hub, shop, "push", before=before).run("check", "--record", env=model.env)
        return on_branch(hub, shop, "schedule").run("check", env=model.env).code

    assert night_after(shop) == 0
    assert night_after(agent(shop, model="bigger")) == 0


def test_a_renamed_agents_new_model_must_pass_the_bar(shop):
    assert merge(as_bar(shop)).run("deploy").code == 0
    assert merge(rename(shop).replace(AGENT, "big", "weak")).run("deploy").code == 23


def test_a_renamed_agents_changed_tool_is_in_the_diff(shop):
    tool(rename(merge(as_suite(shop))), "Never call this")
    assert "Never call this" in shop.run("diff").out


def test_an_exemption_in_a_renamed_suite_is_a_weakening(shop):
    merge(as_suite(shop)).remove(f"{SCOPE}/eval-suites/live.yaml")
    shop.add("EvalSuite", "smoke", target={**LLM, "agent": "clerk", "skip_tenants": ["acme"]})
    assert weakened(check(overlay(shop, "Be rude."))) == [("acme", "skipped")]


def test_uncommitted_tools_are_not_recorded(shop):
    merge(as_suite(shop)).git("checkout", "-q", "main")
    assert "was not recorded" in notes(check(tool(shop, "Never call this"), "--record"))


def test_a_tenant_that_empties_its_tools_is_blamed_in_its_own_file(shop):
    merge(as_suite(shop))
    shop.add("Agent", "clerk", ACME, instruction=f"{PROMPT} Be formal.", tools=[])
    assert f"Caused by {ACME}/agents/clerk.yaml" in shop.run("check").out


def test_the_provider_of_a_pin_is_set_aside_with_it(shop, model):
    merge(as_suite(agent(shop, model="gpt-5.5"), provider="anthropic", model="claude-haiku"))
    agent(shop, model="gpt-6-luna").run("check")
    assert {call.protocol for call in model.calls} <= {"chat", "responses"}


def test_a_case_that_broke_for_a_tenant_is_not_called_unaffected(shop):
    run = overlay(merge(as_suite(shop)), "Be rude.").run("check")
    assert run.code == 1 and "2 live cases unaffected" not in run.out.splitlines()[0]


def test_a_line_that_a_regression_is_blamed_on_is_not_called_unguarded(shop):
    run = overlay(merge(as_suite(shop)), "Be rude.").run("check")
    assert run.code == 1 and "no case guards" not in run.out
