"""A change to an agent's tools, model or tenants is shown and tested."""

import re

import pytest

from tests.support.actions import pull_request
from tests.support.live import cases
from tests.support.manual import examples
from tests.support.model import Raw, verdict
from tests.support.project import check, notes
from tests.support.shop import merge
from tests.support.snapshots import assert_snapshot
from tests.support.whole_agent import (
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

BREAKS = {
    "description": (lambda p: tool(p, "Never call this"), "tools", "Never call this"),
    "lost tool": (lambda p: agent(p, tools=[]), "tools", "find_order"),
    "model": (lambda p: agent(p, model="weak"), "model", "+model: weak"),
    "tenant": (lambda p: overlay(p, "Be formal."), "prompt", "acme"),
    "new tenant": (lambda p: overlay(p, "Be casual.", "zed"), "prompt", "zed"),
}


@either
@pytest.mark.parametrize("kind", BREAKS)
def test_each_part_of_an_agent_is_shown_and_tested(shop, written, red, kind):
    edit, part, shown = BREAKS[kind]
    report = check(edit(merge(written(shop))))
    assert (report["exit_code"], report["agents"][0]["parts"]) == (red, [part])
    assert shown in shop.run("check").out and shown in shop.run("diff").out


@pytest.mark.parametrize("kind", BREAKS)
def test_each_part_of_an_agent_must_pass_the_bar(shop, kind):
    assert merge(as_bar(shop)).run("deploy").code == 0
    live = shop.run("agent", "evidence", "clerk", "--json").json["live"]["version"]
    run = merge(BREAKS[kind][0](shop)).run("deploy", "--json")
    assert run.code == 23 and run.json["agents"][0]["version"] != live


def test_the_comment_names_the_tool_that_caused_a_regression(shop, hub):
    tool(merge(as_suite(shop)), "Never call this").commit()
    pull_request(hub, shop).run("check")
    body = hub.comments[1][0]["body"]
    assert_snapshot("report/tool_changed.md", re.sub(r"\(http[^)]*\)|[0-9a-f]{7,40}", "…", body))


@pytest.mark.parametrize(
    "edit",
    [
        lambda p: tool(p, requires_confirmation="true"),
        lambda p: tool(p, input_schema="{type: object}"),
        lambda p: agent(p, mcp_servers=["crm"]),
    ],
)
def test_a_harmless_change_to_the_tools_runs_the_cases_and_passes(shop, model, edit):
    run = edit(merge(as_suite(shop))).run("check")
    assert run.code == 0 and model.calls and "the tools of 1 agent changed" in run.out


def test_a_target_with_tools_of_its_own_is_not_sent_the_agents(shop, model):
    merge(as_suite(shop, tools=[]))
    assert {c["status"] for c in cases(tool(shop, "Never").run("check", "--json")).values()} == {
        "unaffected"
    }
    shop.run("eval", "run", "live")
    assert model.calls and not any(call.tools for call in model.calls)


def test_a_new_model_is_compared_with_the_old_and_judged_by_the_pinned_one(shop, model):
    judge = {"type": "llm_judge", "rubric": "It greets."}
    merge(as_suite(shop).add("EvalCase", "judged", input="Hi", checks=[judge]))
    model.script = lambda call: verdict(True) if call.model == "mini" else script(call)
    run = agent(shop, model="bigger").run("check", "--json")
    assert (run.code, {call.model for call in model.calls}) == (0, {"big", "bigger", "mini"})
    assert "so it is tested on 'bigger'" in notes(run)
    model.script = lambda call: (
        Raw(404) if call.model == "big" else verdict(True) if call.model == "mini" else script(call)
    )
    assert shop.run("check", "--no-cache").code == 0


def test_the_evidence_names_the_model_and_the_tenants_that_were_not_tested(shop):
    def publish():
        assert merge(shop).run("agent", "publish", "clerk").code == 0
        return shop.run("agent", "evidence", "clerk").out

    as_bar(overlay(shop, "Say Hallo.", "berlin"))
    assert "Tested on   mini\n  Not tested  2 tenants: acme, berlin" in publish()
    overlay(agent(shop, model="bigger"), f"{PROMPT} Be very formal.")
    assert "Tested on   bigger\n  Not tested  1 tenant: berlin" in publish()


def test_a_rollback_brings_its_own_tools(shop, model):
    first = merge(as_bar(shop)).run("agent", "publish", "clerk", "--json").json["version"]
    assert merge(tool(shop, "Looks an order up.")).run("agent", "publish", "clerk").code == 0
    assert "live already" in shop.run("deploy").out
    assert tool(shop, "Never").run("agent", "publish", "clerk", "--version", first).code == 0


@either
def test_a_tenant_that_always_answered_otherwise_blocks_nothing(shop, written, red):
    merge(overlay(written(shop), "Say Hallo."))
    report = check(overlay(shop, "Say Hallo, please."))
    assert (report["exit_code"], "also apply to acme" in str(report["notes"])) == (0, True)
    assert not any(suite["tenant"] for suite in (*report["suites"], *report["experiments"]))


def test_a_live_case_does_not_follow_a_tenant_whose_overlay_is_unchanged(shop, model):
    shop.add("Agent", "clerk", ".dna/tenants/acme/scopes/shop", model="big", tools=[])
    merge(as_suite(shop))
    assert agent(shop, instruction=f"{PROMPT} Smile.").run("check").code == 0
    assert all(call.tools for call in model.calls)


def test_an_offline_case_follows_each_tenant_whose_prompt_changed(repo):
    repo.shop().commit()
    report = check(overlay(repo, "You are a clerk."))
    broken = [
        (c["case"], c["tenant"]) for s in report["suites"] for c in s["cases"] if c["failures"]
    ]
    assert broken == [("tone", "acme")]


@pytest.mark.parametrize(
    ("written", "tenant", "code"),
    [(as_suite, "acme", 0), (as_bar, "acme", 23), (as_bar, "zed", 0)],
)
def test_an_exemption_is_a_weakening_and_a_gate_takes_it_at_once_for_a_new_tenant(
    shop, written, tenant, code
):
    merge(written(shop))
    report = check(overlay(written(shop, skip_tenants=[tenant]), "Be casual.", tenant))
    assert report["exit_code"] == code
    assert [(each["case"], each["how"]) for each in report["weakened"]] == [(tenant, "skipped")]
    assert check(overlay(merge(shop), "Be rude.", tenant))["exit_code"] == 0


def test_a_new_agent_is_shown_whole(shop):
    run = shop.add("Agent", "porter", instruction="Carry bags.", model="big").run("check")
    assert "porter · on big · no case tests it\n    +Carry bags." in run.out


def test_an_experiment_with_no_target_runs_the_agent(shop, model):
    as_bar(shop).add(
        "Experiment", "quality", dataset="goldens", gate={"metric": "pass_rate", "threshold": 0.5}
    )
    assert shop.run("eval", "gate", "quality").code == 0
    assert {(call.model, *call.tools) for call in model.calls} == {("big", "find_order")}
    run = shop.add("Agent", "clerk", instruction=PROMPT).run("validate")
    assert run.code == 2 and "target: {type: prompt}" in run.out


def test_a_tool_that_nothing_defines_gets_a_warning(shop):
    def warned(**spec):
        found = agent(shop, **spec).run("validate", "--json").json["diagnostics"]
        return [each["hint"] for each in found if each["code"] == "unknown-tool"]

    assert warned(tools=["find_ordr"]) == ["did you mean 'find_order'?"]
    assert warned(tools=["search"], mcp_servers=[{"ref": "crm", "allowed_tools": ["search"]}]) == []


def test_the_manuals_dna_documents_run(repo, model):
    model.script = script
    for number, text in enumerate(examples("docs/agents.md", "yaml")[0].split("---\n")):
        repo.write(f"{SCOPE}/{number}.yaml", text)
    run = repo.run("check", "--json", env=model.env)
    assert (run.code, run.json["diagnostics"], model.calls[0].model) == (0, [], "gpt-6-luna")
