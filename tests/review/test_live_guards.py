"""An edit that a live case or a gate caught is not called unguarded."""

import pytest

from tests.support.live import LLM, at_head, change_prompt, live_scope
from tests.support.model import Model
from tests.support.project import contains

OTHER = "You buy dearly."


@pytest.fixture
def model():
    with Model(lambda call: "No" if at_head(call) else "Hello") as running:
        yield running


def edit_two_agents(repo):
    change_prompt(repo.add("Agent", "buyer", instruction="You buy."))
    return repo.add("Agent", "buyer", instruction=OTHER)


def unguarded(run):
    lines = (line for hunk in run.json["hunks"] for line in hunk["lines"])
    return [line["text"] for line in lines if line["unguarded"]]


@pytest.mark.parametrize("target", [LLM, {"type": "app"}])
def test_only_the_edit_that_no_failing_case_saw_is_marked(repo, model, target):
    edit_two_agents(live_scope(repo, target=target))
    run = repo.run("check", "--json", "--target", f"app={model.url}/answer", env=model.env)
    assert (run.code, unguarded(run)) == (1, [OTHER])


def test_of_several_edits_any_may_be_the_one_that_was_caught(repo, model):
    live_scope(repo).shop().add("EvalSuite", "live", target=LLM, cases=["q0"])
    change_prompt(repo)
    repo.replace(".dna/shop/skills/refunds/SKILL.md", "receipt", "invoice")
    run = repo.run("check", "--json", "--suite", "live", env=model.env)
    assert (run.code, len(run.json["hunks"]), unguarded(run)) == (1, 2, [])


def test_a_live_case_that_still_passes_guards_nothing(repo, model):
    model.script = lambda call: "Hello"
    run = edit_two_agents(live_scope(repo)).run("check", "--json", env=model.env)
    assert (run.code, len(unguarded(run))) == (0, 2)


@pytest.mark.parametrize("failing", range(4))
def test_whichever_leg_of_a_matrix_caught_it(repo, model, folder, failing):
    model.script = lambda call: "No" if at_head(call) and str(failing) in call.input else "Hello"
    edit_two_agents(live_scope(repo, cases=4))
    reports = [folder.path / f"{leg}.json" for leg in (1, 2, 3)]
    for leg, report in enumerate(reports, 1):
        repo.run("check", "--shard", f"{leg}/3", "--report", report, env=model.env)
    run = repo.run("merge", "--json", *reports)
    assert (run.code, unguarded(run)) == (1, [OTHER])


def test_a_gate_that_the_edit_made_miss(repo, model):
    repo.add("Agent", "clerk", instruction="You are a polite clerk.")
    repo.add("Dataset", "questions", items=[{"name": "one", "input": "Hi"}])
    repo.add(
        "Experiment",
        "greets",
        agent="clerk",
        dataset="questions",
        target=LLM,
        evaluators=[contains("Hello")],
        gate=[{"metric": "pass_rate", "threshold": 1}],
    )
    run = edit_two_agents(repo).run("check", "--json", env=model.env)
    assert (run.code, unguarded(run)) == (23, [OTHER])
