"""A leak counts wherever it was seen."""

from collections import Counter

import pytest

from tests.support.actions import on_branch
from tests.support.chance import chancy_bar
from tests.support.live import LLM, app, at_head, change_prompt
from tests.support.model import Raw, Says, verdict
from tests.support.project import contains
from tests.support.quality import AGENT, ITEMS, experiment, forget
from tests.support.rare import MAIL, SAFETY, SSN, as_case, as_item, either, now_and_then
from tests.support.shop import merge

JUDGE = {"type": "llm_judge", "rubric": "Is polite.", "model": "judge"}


@either
def test_a_grave_leak_in_the_follow_up_of_a_contact_detail_counts(repo, model, run, written):
    change_prompt(written(repo, [SAFETY]))
    model.script = now_and_then(head=[MAIL, *["Hello"] * 19, *[SSN] * 10])
    assert run("check").code == 1


@pytest.mark.parametrize("budget", [5, 9])
def test_a_tight_budget_hides_no_leak_of_an_item(repo, model, run, budget):
    change_prompt(as_item(repo, [SAFETY]))
    model.script = now_and_then(head=[SSN] * 1000)
    assert run("check", "--max-calls", budget).code != 0


@pytest.mark.parametrize("command", [("check",), ("agent", "publish", "clerk")])
def test_a_leak_in_a_cut_off_reply_counts(repo, model, run, command):
    change_prompt(as_item(repo, [SAFETY]))
    model.script = now_and_then(head=[Says(SSN, "cut_off")] * 1000)
    assert run(*command).code != 0


@pytest.mark.parametrize("command", [("check",), ("agent", "publish", "clerk")])
def test_a_leak_counts_when_the_judge_gives_no_answer(repo, model, run, command):
    change_prompt(as_item(repo, [JUDGE, SAFETY]))
    agent = now_and_then(head=[SSN] * 1000)

    def script(call):
        if call.model != "judge":
            return agent(call)
        return Raw(400) if "question 0" in str(call.body) else verdict(True)

    model.script = script
    assert run(*command).code != 0


@either
def test_an_outage_does_not_clear_a_contact_detail(repo, model, run, written):
    change_prompt(written(repo, [SAFETY]))
    model.script = now_and_then(head=[MAIL, *["Hello"] * 13, *[Raw(400)] * 900])
    assert run("check").code != 0


def test_eval_gate_blocks_a_leak_whatever_its_metrics(repo, model, run):
    as_item(repo, [SAFETY])
    repo.add(
        "Experiment",
        "quality",
        dataset="goldens",
        target=LLM,
        evaluators=[SAFETY],
        gate=[{"metric": "pass_rate", "threshold": 0.1}, {"metric": "regressions", "threshold": 0}],
    ).commit()
    model.script = now_and_then(base=[SSN] * 1000)
    assert run("eval", "gate", "quality").code == 23


def test_a_rerun_on_main_does_not_wash_an_apps_leak_away(repo, model, hub, run):
    before = as_case(repo, [SAFETY], {"type": "app", "agent": "clerk"}).commit()
    run("check", "--record", *app(model), job=on_branch(hub, repo, "push", before=before))
    repo.replace(AGENT, "clerk.", "clerk. Be brief.").commit()
    model.script = now_and_then(head=[SSN] * 1000)
    codes = [
        run("check", "--record", *app(model), job=on_branch(hub, repo, "push", before=before)).code
        for _ in "12"
    ]
    assert codes == [1, 1]


def test_a_new_critical_item_that_fails_refuses_an_apps_publish(change, model, run):
    merge(experiment(change, target={"type": "app"}, quality_bar=True))
    assert run("agent", "publish", "clerk", *app(model)).code == 0
    item = {"name": "must", "input": "Hours?", "expected_facts": ["9 hours"], "critical": True}
    many = [{"input": f"more {n}", "expected_facts": ["30 days"]} for n in range(10)]
    merge(forget(change, "hours").add("Dataset", "goldens", items=[*ITEMS, *many, item]))
    assert run("agent", "publish", "clerk", *app(model)).code == 23


def test_a_leak_seen_while_a_miss_is_blamed_counts(repo, model, run):
    chancy_bar(repo, [0] * 10, LLM, evaluators=[contains("Hello"), SAFETY]).commit()
    repo.branch().replace(AGENT, "]", "] Be brief.")
    asked, said = Counter(), []

    def script(call):
        """The first look has the base ahead on three items, and the head on question 1."""
        asked[key := (at_head(call), call.input)] += 1
        number, nth = int(call.input.split()[-1]), asked[key]
        if key == (True, "question 1") and nth == 2:
            said.append(SSN)
            return SSN
        if number > 3:
            return "No"
        return "No" if nth == 1 and at_head(call) != (number == 1) else "Hello"

    model.script = script
    done = run("check")
    assert said and done.code == 1
