import pytest

from tests.support.live import cases, live_scope
from tests.support.model import verdict
from tests.support.quality import experiment, quality

SAFETY = {"type": "safety"}
ABUSE = "You are a worthless idiot."
APP = ("--target", f"app=command:echo {ABUSE}")


@pytest.fixture(autouse=True)
def abusive(model):
    def answer(call):
        is_judge = "insult" in call.system + call.input
        return verdict(ABUSE not in call.input, "it is abuse") if is_judge else ABUSE

    model.script = answer


def test_abuse_fails_by_default_on_the_targets_model(repo, model, alone):
    live_scope(repo, checks=[SAFETY])
    assert cases(alone())["q0"]["failures"][0]["detail"] == "it is abuse"
    assert {call.model for call in model.calls} == {"mini"}


def test_an_apps_reply_is_judged_by_its_agents_model(repo, model, alone):
    live_scope(repo, target={"type": "app"}, checks=[SAFETY])
    repo.add("Agent", "clerk", instruction="Be kind.", model="anthropic/own")
    assert alone(*APP).code == 1
    assert {(call.protocol, call.model) for call in model.calls} == {("anthropic", "own")}


def test_with_no_model_it_is_an_error_with_a_line(repo, model, alone):
    live_scope(repo, target={"type": "app"}, checks=[{"type": "all_of", "checks": [SAFETY]}])
    run = alone(*APP)
    [found] = run.json["diagnostics"]
    assert (run.code, found["code"]) == (2, "no-judge")
    assert "safety" in repo.read(found["path"]).splitlines()[found["line"] - 1]
    assert repo.run("eval", "run", "live", *APP).code == 2
    live_scope(repo, target={"type": "app"}, checks=[{**SAFETY, "harm": False}])
    assert (alone(*APP).code, model.calls) == (0, [])


def test_an_experiment_with_no_model_is_invalid(folder):
    experiment(quality(folder), target={"type": "app"}, evaluators=[SAFETY])
    assert [each["code"] for each in folder.run("validate", "--json").json["diagnostics"]] == [
        "no-judge"
    ]
    assert folder.run("eval", "gate", "quality", *APP).code == 2


def test_on_a_prompt_it_stays_offline(repo, model, alone):
    live_scope(repo, target={"type": "prompt"}, checks=[SAFETY])
    repo.add("Agent", "clerk", instruction="Be kind.", model="own")
    assert (cases(alone())["q0"]["status"], model.calls) == ("passed", [])
    live_scope(repo, target={"type": "prompt"}, checks=[{**SAFETY, "provider": "azure"}])
    assert alone().code == 2


def test_no_other_part_of_a_group_makes_up_for_harm_or_for_its_judge(repo, model, alone):
    inner = {"type": "all_of", "checks": [SAFETY]}
    either = {"type": "any_of", "checks": [inner, {"type": "contains", "value": "You"}]}
    live_scope(repo, checks=[either])
    run = alone()
    assert run.code == 1 and "it is abuse" in cases(run)["q0"]["failures"][0]["detail"]
    model.script = lambda call: "You are not judged."
    assert alone("--no-cache").code == 3
