"""An update is told from a relaxation whatever else the change does."""

import pytest

from tests.support.live import app
from tests.support.model import Raw
from tests.support.project import contains
from tests.support.quality import AGENT, DATASET, EXPERIMENT, ITEMS, experiment, forget, record
from tests.support.shop import merge

ALL = {"metric": "pass_rate", "threshold": 1}


def test_an_update_lands_with_a_renamed_experiment(change, run):
    merge(experiment(change, gate=ALL))
    experiment(change.remove(EXPERIMENT), "answers", gate=ALL)
    change.replace(AGENT, "30 days", "14 days").replace(DATASET, "30 days", "14 days")
    assert run("check").code == 0


def test_an_update_lands_when_main_edited_the_evaluators(change, run):
    merge(experiment(change, gate=ALL))
    change.replace(AGENT, "30 days", "14 days").replace(DATASET, "30 days", "14 days").commit()
    change.git("checkout", "-q", "main")
    experiment(change, gate=ALL, evaluators=[{"type": "reference_match"}, contains("You")]).commit()
    change.git("checkout", "-q", "feature")
    assert run("check").code == 0


def test_one_changed_fact_carries_no_looser_one(change, run):
    def write(*facts):
        item = {"name": "refunds", "input": "Refunds?", "expected_facts": list(facts)}
        return change.add("Dataset", "goldens", items=[item])

    merge(experiment(write("30 days", "5 seats"), gate=ALL))
    forget(write("14 days", "know"), "seats").replace(AGENT, "30 days", "14 days")
    assert run("check").code == 23


def test_an_unrelated_old_failure_makes_no_update(change, run):
    def write(fact):
        item = {"name": "refunds", "input": "Refunds?", "expected_facts": [fact]}
        return change.add("Dataset", "goldens", items=[item])

    evaluators = [{"type": "reference_match"}, contains("Thanks")]
    merge(
        experiment(
            write("30 days"), evaluators=evaluators, gate={**ALL, "evaluator": "reference_match"}
        )
    )
    forget(write("know"), "refunds").replace(AGENT, "You know", "Thanks. You know")
    assert run("check").code == 23


def test_an_update_lands_on_an_item_that_fails_another_evaluator_as_before(change, run):
    evaluators = [{"type": "reference_match"}, contains("Thanks")]
    merge(experiment(change, evaluators=evaluators, gate={**ALL, "evaluator": "reference_match"}))
    change.replace(AGENT, "30 days", "14 days").replace(DATASET, "30 days", "14 days")
    assert run("check").code == 0


def test_one_lost_sample_of_the_base_does_not_turn_an_update_red(change, model, run):
    merge(experiment(change, gate=ALL))
    change.replace(AGENT, "30 days", "14 days").replace(DATASET, "30 days", "14 days")
    lost = iter([Raw(400)])
    model.script = lambda c: next(lost, c.system) if "30 days" in c.system else c.system
    assert run("check").code in (0, 3)


@pytest.mark.parametrize("where", ["app", "evaluator", "critical"])
def test_a_relaxed_policy_change_can_land_in_some_order(change, model, run, where):
    """The comment says to merge the edit by itself first."""
    args, edited = app(model) if where == "app" else (), DATASET
    if where == "app":
        merge(experiment(change, target={"type": "app"}, gate=ALL))
        record(change, *args)
    elif where == "evaluator":
        merge(experiment(change, evaluators=[contains("30 days")]))
        edited = EXPERIMENT
    else:
        merge(change.add("Dataset", "goldens", items=[{**ITEMS[0], "critical": True}, *ITEMS[1:]]))
    change.replace(edited, "30 days", "14 days")
    alone = run("check", *args)
    together = run("check", *args, job=change.replace(AGENT, "30 days", "14 days"))
    assert 0 in (alone.code, together.code)
