"""The target is part of a case, so an edit to it can weaken the case."""

import itertools

import pytest

from tests.support.live import LLM, at_head, change_prompt, live_scope
from tests.support.model import Raw
from tests.support.project import contains, notes

STRICT = ("--fail-on", "weakened")
LARGE = {**LLM, "model": "large"}


def only_the_new_target_copes(call):
    copes = call.model == "large" or "temperature" in call.body
    return "Hello" if copes or not at_head(call) else "No"


@pytest.mark.parametrize("target", [LARGE, {**LLM, "temperature": 0.5}])
def test_a_target_that_hides_a_broken_prompt_weakens_its_cases(repo, model, check_live, target):
    model.script = only_the_new_target_copes
    change_prompt(live_scope(repo, 2)).add("EvalSuite", "live", target=target)
    run = check_live()
    assert (run.code, [each["how"] for each in run.json["weakened"]]) == (0, ["relaxed"] * 2)
    assert check_live(*STRICT).code == 1


def test_renaming_the_agent_does_not_hide_it(repo, model, check_live):
    model.script = only_the_new_target_copes
    change_prompt(live_scope(repo, target={**LLM, "agent": "clerk"}))
    repo.replace(".dna/shop/agents/clerk.yaml", "name: clerk", "name: aide")
    repo.add("Genome", "shop", default_agent="aide")
    repo.add("EvalSuite", "live", target={**LARGE, "agent": "aide"})
    assert [each["how"] for each in check_live().json["weakened"]] == ["relaxed"]


def test_another_model_weakens_nothing_while_the_old_one_can_pass(repo, model, check_live):
    flaky = itertools.cycle(["No", "No", "Hello"])
    model.script = lambda call: next(flaky) if call.model == "mini" and at_head(call) else "Hello"
    change_prompt(live_scope(repo)).add("EvalSuite", "live", target=LARGE)
    run = check_live(*STRICT)
    assert (run.code, run.json["weakened"]) == (0, [])


def test_a_model_that_no_longer_answers_can_be_replaced(repo, model, check_live):
    model.script = lambda call: Raw(404, "no such model") if call.model == "mini" else "Hello"
    change_prompt(live_scope(repo)).add("EvalSuite", "live", target=LARGE)
    run = check_live(*STRICT)
    assert (run.code, run.json["weakened"], "no such model" in notes(run)) == (0, [], True)


def test_the_old_checks_then_go_to_the_new_model(repo, model, check_live):
    model.script = lambda call: Raw(404, "no such model") if call.model == "mini" else "Bye"
    change_prompt(live_scope(repo)).add("EvalSuite", "live", target=LARGE)
    repo.add("EvalCase", "q0", input="question 0", checks=[contains("Bye")])
    assert check_live(*STRICT).code == 1
