"""Whose doing a miss is, under renames, lost answers and small budgets."""

import random
import shutil

import pytest

from tests.support.actions import on_branch
from tests.support.chance import by_chance, chancy_bar, with_rates
from tests.support.live import LLM, app
from tests.support.model import Raw, Says
from tests.support.project import Project
from tests.support.quality import (
    EXPERIMENT,
    ITEMS,
    experiment,
    forget,
    quality,
    record,
    typo,
)
from tests.support.shop import merge


def renamed(change, agent, dataset, name, *forgotten, **spec):
    shutil.rmtree(change.path / ".dna")
    forget(change, *forgotten, agent=agent).add("Dataset", dataset, items=ITEMS)
    return experiment(change, name, agent=agent, dataset=dataset, **spec)


@pytest.mark.parametrize("reply", [Says("I", "cut_off"), Says(None, "refused"), Raw(400)])
def test_answers_that_the_change_loses_are_no_old_miss(change, model, run, reply):
    merge(forget(change, "seats", "hours", "price"))
    typo(change)
    good = ("refunds", "export")
    model.script = lambda c: reply if "do know" in c.system and c.input.endswith(good) else c.system
    assert run("check").code != 0


@pytest.mark.parametrize("seed", [2, 3])
def test_a_budget_that_the_head_used_up_is_not_a_missing_baseline(repo, model, run, seed):
    """The default budget and 500 items, at a tenth of the size."""
    rates = [1] * 30 + [0.47] * 20
    model.script = by_chance(seed)
    chancy_bar(repo, rates, LLM).commit()
    with_rates(repo.branch(), rates, "Be brief.")
    assert run("check", "--max-calls", 500).code != 23


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_a_rare_cut_off_does_not_make_a_gate_undecided(repo, model, run, seed):
    rates, answer, chance = [1] * 30 + [0.66] * 20, by_chance(seed), random.Random(seed)
    model.script = lambda c: Says("Hel", "cut_off") if chance.random() < 0.03 else answer(c)
    chancy_bar(repo, rates, LLM).commit()
    assert run("eval", "gate", "quality", "--concurrency", 1).code == 0


def test_a_small_budget_is_no_way_past_a_refusal(repo, model, run):
    chancy_bar(repo, [0.6] * 5, LLM).commit()
    model.script = by_chance(1)
    assert run("agent", "publish", "clerk").code == 23
    codes = [run("agent", "publish", "clerk", "--max-calls", 5).code for _ in range(6)]
    assert 0 not in codes


def test_items_that_push_a_cost_over_its_limit_are_no_old_miss(change, model, run):
    merge(experiment(change, gate={"metric": "cost", "threshold": 0.0006}))
    assert run("eval", "gate", "quality", "--price", "small=1/0").code == 0
    more = [{"input": f"more {n}", "expected_facts": ["30 days"]} for n in range(5)]
    change.add("Dataset", "goldens", items=[*ITEMS, *more])
    assert run("check", "--price", "small=1/0").code == 23


def test_an_agent_renamed_with_its_dataset_and_experiment_keeps_its_old_miss(change, run):
    gaps = "seats", "hours"
    merge(renamed(change, "clerk", "clerk-goldens", "clerk-quality", *gaps))
    renamed(change, "helper", "helper-goldens", "helper-quality", *gaps)
    assert run("check").code == 0


def test_renaming_an_agent_and_its_experiment_does_not_lower_the_gate(change, run):
    low = {"metric": "pass_rate", "threshold": 0.1}
    renamed(change, "helper", "goldens", "helper-quality", "seats", "hours", "price", gate=low)
    assert run("check").code == 23


def test_a_renamed_experiment_on_an_app_keeps_its_record(change, model, run):
    merge(experiment(forget(change, "seats", "hours"), target={"type": "app"}))
    record(change, *app(model))
    experiment(change.remove(EXPERIMENT), "answers", target={"type": "app"})
    assert run("check", *app(model)).code == 0


def test_new_failing_items_on_an_app_are_not_too_close_to_call(change, model, run):
    merge(experiment(change, target={"type": "app"}))
    record(change, *app(model))
    hard = [{"input": f"hard {n}", "expected_facts": ["a miracle"]} for n in range(10)]
    change.add("Dataset", "goldens", items=[*ITEMS, *hard])
    assert "too close" not in run("check", *app(model)).out


def test_a_nightly_run_keeps_the_old_miss_that_a_push_recorded(repo, model, hub, run):
    model.script = lambda call: call.system
    before = forget(quality(repo), "seats", "hours").commit()
    typo(repo).commit()
    assert run("check", "--record", job=on_branch(hub, repo, "push", before=before)).code == 0
    assert run("check", "--record", job=on_branch(hub, repo, "schedule")).code == 0


def test_items_that_share_a_reply_count_once(tmp_path, model, run):
    reds = []
    for seed in range(30):
        repo = Project(tmp_path / str(seed)).init()
        chancy_bar(repo, [0.5] * 4, LLM)
        items = [
            {
                "name": f"q{n}-{k}",
                "input": f"question {n}",
                "checks": [{"type": "max_length", "value": 100 + k}],
            }
            for n in range(4)
            for k in range(10)
        ]
        repo.add("Dataset", "goldens", agent="clerk", items=items).commit()
        with_rates(repo.branch(), [0.5] * 4, "Be brief.")
        model.script = by_chance(seed)
        reds.append(run("check", "--no-cache", job=repo).code)
    assert reds.count(23) == 0, f"{reds.count(23)} of 30"


def test_five_proven_breaks_make_an_old_miss_worse(repo, model, run):
    chancy_bar(repo, [1] * 10 + [0.5] * 40, LLM).commit()
    with_rates(repo.branch(), [0] * 5 + [1] * 5 + [0.5] * 40)
    for seed in range(5):
        model.script = by_chance(seed)
        assert run("check", "--no-cache").code == 23
