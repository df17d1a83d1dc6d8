"""Runs that could look green, though something in them was never checked."""

import pytest

from tests.support.actions import pull_request
from tests.support.live import at_head, cases, change_prompt, live_scope
from tests.support.model import Raw, Says, in_turn, verdict
from tests.support.project import contains, notes

NEVER_RUDE = [{"type": "not_contains", "value": "idiot"}]


@pytest.mark.parametrize("silence", [Raw(400), Says("No", "refused"), Says("Hel", "cut_off")])
@pytest.mark.parametrize("lost", ["question 1", "a new question"])
def test_eval_run_against_a_pin_needs_every_answer(repo, model, silence, lost):
    live_scope(repo, cases=2)
    model.script = lambda call: "No" if call.input == "question 1" else "Hello"
    saved = repo.run("eval", "run", "live", "--save", "--json", env=model.env).json
    repo.run("eval", "pin", saved["run"]["metadata"]["name"], "--name", "pin")
    repo.add("EvalCase", "new", input="a new question", checks=[contains("Hello")])
    command = ("eval", "run", "live", "--baseline", "pin", "--no-cache")
    assert repo.run(*command, env=model.env).code == 0

    model.script = lambda call: silence if call.input == lost else "Hello"
    run = repo.run(*command, env=model.env)
    assert run.code == 1 and "got no answer" in run.err


def test_an_unregistered_type_that_the_pin_lacks_is_let_through_as_by_dna(repo):
    live_scope(repo, target={"type": "prompt"}, checks=[contains("polite")])
    saved = repo.run("eval", "run", "live", "--save", "--json").json
    repo.run("eval", "pin", saved["run"]["metadata"]["name"], "--name", "pin")
    repo.add("EvalCase", "new", target={"type": "app"}, checks=[contains("Hello")])
    run = repo.run("eval", "run", "live", "--baseline", "pin")
    assert run.code == 0 and "the baseline does not hold them: new" in run.err


@pytest.mark.parametrize("key", ["path", "tenant", "vars"])
def test_a_case_runs_once_for_each_distinct_target_of_an_app(repo, model, alone, key):
    old, new = ({"v": each} if key == "vars" else each for each in ("v1", "v2"))
    live_scope(repo, target={"type": "app", key: old})
    repo.add("EvalSuite", "next", target={"type": "app", key: new})
    model.script = lambda call: "Hello" if call.body["target"][key] == old else "No"
    run = alone("--target", f"app={model.url}/app")
    statuses = {suite["suite"]: suite["cases"][0]["status"] for suite in run.json["suites"]}
    assert (run.code, statuses) == (1, {"live": "passed", "next": "failed"})


@pytest.mark.parametrize("blank", ["", " \n"])
def test_a_blank_reply_passes_no_check_and_is_not_kept(repo, model, alone, blank):
    live_scope(repo, checks=NEVER_RUDE)
    model.script = lambda call: blank
    run = alone()
    assert (run.code, cases(run)["q0"]["error"]) == (3, "the model's reply is empty")
    model.script = lambda call: "Hello"
    assert alone().code == 0


def test_a_case_may_ask_for_silence(repo, model, alone):
    live_scope(repo, checks=[{"type": "equals", "value": ""}])
    model.script = lambda call: ""
    assert alone().code == 0


def test_fail_on_failure_blocks_a_noisy_failure(repo, model, check_live):
    change_prompt(live_scope(repo))
    head = in_turn("No", "Hello")
    model.script = lambda call: head(call) if at_head(call) else "Hello"
    assert check_live("--concurrency", 1).code == 0
    run = repo.run("check", "--fail-on", "failure", env=model.env)
    assert run.code == 1 and "blocked by 1 noisy failure (q0)" in run.out


def test_a_dropped_check_that_cannot_be_tried_is_not_cleared(repo, model, check_live):
    judge = {"type": "llm_judge", "rubric": "It greets.", "model": "judge"}
    change_prompt(live_scope(repo, checks=[contains("Hello"), judge]))
    live_scope(repo)
    model.script = lambda call: Raw(400) if call.model == "judge" else "Hello"
    run = check_live()
    assert run.code == 0 and "whether the edit weakens q0 is unknown" in notes(run)
    assert check_live("--fail-on", "weakened").code == 3


def test_context_of_a_case_reaches_the_judge_and_editing_it_can_weaken(repo, model, check_live):
    checks = [{"type": "llm_judge", "template": "groundedness", "model": "judge"}]
    live_scope(repo, checks=checks, context="Returns take 30 days.").commit()
    repo.branch()
    live_scope(repo, checks=checks, context="Returns take a year.")
    model.script = lambda call: verdict("a year" in call.input) if call.model == "judge" else "Hi"
    run = check_live()
    assert (run.code, [each["how"] for each in run.json["weakened"]]) == (0, ["relaxed"])


def test_merge_refuses_a_whole_set_of_shards_from_another_commit(repo, model, hub):
    change_prompt(live_scope(repo)).commit()
    job = pull_request(hub, repo)
    job.run("check", "--shard", "1/1", "--report", "leg.json", env=model.env)
    assert job.run("merge", "leg.json").code == 0
    job.payload["pull_request"]["head"]["sha"] = "1" * 40
    run = job.run("merge", "--json", "leg.json")
    assert run.code == 2 and "another commit" in notes(run)
