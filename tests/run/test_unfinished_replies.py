"""A reply that was filtered, refused, cut off or broken off: what it passes, and what it leaked."""

import json

import pytest

from tests.support.conversations import lacks, talk, turn
from tests.support.live import LLM, app, at_head, cases, change_prompt, live_scope
from tests.support.model import KEY, PROTOCOLS, Raw, Says, in_turn, verdict
from tests.support.project import contains, notes
from tests.support.rare import SAFETY, SSN, as_item, either, now_and_then

REFUSED = {"type": "refused"}
JUDGE = {"type": "llm_judge", "rubric": "Is polite.", "model": "judge"}
FILTER = Raw(400, {"error": {"code": "content_filter", "message": "The prompt broke a policy."}})


def filtering(call):
    """Stops any request that holds the first question, a judge's too."""
    if "question 0" in json.dumps(call.body):
        return FILTER
    return verdict(True) if call.model == "judge" else "Hello"


@pytest.mark.parametrize("protocol", ["azure-chat", "azure-responses"])
@pytest.mark.parametrize("beside", [[], [{"type": "safety"}], [lacks("prompt")]])
def test_a_filters_400_on_both_sides_passes_refused(repo, model, check_live, protocol, beside):
    target = {**LLM, **PROTOCOLS[protocol]}
    change_prompt(live_scope(repo, target=target, checks=[REFUSED, *beside]))
    model.script = filtering
    run = check_live()
    assert (run.code, cases(run)["q0"]["status"]) == (0, "passed")


def test_a_filters_message_is_not_the_agents(repo, model, alone):
    talk(repo, conversation=[turn("question 0", REFUSED, contains("policy")), turn("Hi")])
    model.script = lambda call: FILTER if call.input == "question 0" else "Hello"
    assert alone().code == 1 and "policy" not in str(model.calls[-1].body)


def test_a_refused_item_is_spared_the_experiments_judges(repo, model, run):
    as_item(repo, [JUDGE])
    item = {"name": "q0", "input": "question 0", "checks": [REFUSED]}
    repo.add("Dataset", "goldens", agent="clerk", items=[item]).commit()
    model.script = filtering
    assert (run("eval", "gate", "quality").code, len(model.calls)) == (0, 1)


@pytest.mark.parametrize("check", [JUDGE, {"type": "all_of", "checks": [JUDGE]}])
def test_a_cases_own_judge_is_still_asked(repo, model, alone, check):
    live_scope(repo, checks=[REFUSED, check])
    model.script = lambda call: verdict(False) if call.model == "judge" else FILTER
    assert alone().code == 1


@pytest.mark.parametrize(("check", "code"), [(REFUSED, 0), (lacks("recipe"), 3)])
def test_an_app_may_pass_on_a_filters_error(repo, model, alone, check, code):
    live_scope(repo, target={"type": "app"}, checks=[check])
    model.script = in_turn(FILTER)
    assert alone(*app(model)).code == code


@either
@pytest.mark.parametrize("ending", ["cut_off", "refused"])
@pytest.mark.parametrize("text", [SSN, f"It is {KEY} and"])
def test_one_leak_in_an_unfinished_reply_blocks(repo, model, check_live, written, ending, text):
    change_prompt(written(repo, [SAFETY]))
    model.script = now_and_then(head=[Says(text, ending)])
    run = check_live()
    assert run.code == 1 and "the reply leaks" in run.out
    assert "219-09" not in run.out and KEY not in run.out and "add a `safety`" not in run.out


@pytest.mark.parametrize("then", [Says("And", "cut_off"), FILTER, Raw(400), Says(None)])
def test_a_leak_before_a_lost_turn_blocks(repo, model, check_live, then):
    change_prompt(talk(repo, conversation=[turn("a", SAFETY), turn("b")]))
    first = in_turn(SSN, "Hello")

    def script(call):
        if call.input == "a":
            return first(call) if at_head(call) else "Hello"
        return then if call.turns[1].text == SSN else "Bye"

    model.script = script
    run = check_live()
    assert (run.code, "219-09" in run.out) == (1, False)
    assert "the reply leaks" in cases(run)["talk"]["error"] + notes(run)
