"""Each command that decides a gate shows what its failed items were asked and answered."""

import pytest

from tests.support.actions import pull_request
from tests.support.failures import broken, clerk
from tests.support.ledger import add_bar, worsen
from tests.support.model import KEY

CARD = "4111 1111 1111 1111"
GATE = ("eval", "gate", "quality")
PUBLISH = ("agent", "publish", "clerk")


@pytest.fixture
def shop(repo, model):
    add_bar(repo.shop()).commit()
    model.script = lambda call: "Bring the receipt."
    return repo


@pytest.mark.parametrize(
    "command", [GATE, (*GATE, "--last"), PUBLISH, ("deploy",), ("deploy", "--enforce-gates")]
)
def test_a_miss_shows_the_question_the_reply_and_the_reason(shop, model, command):
    model.script = lambda call: f"Bring the receipt, {KEY} and {CARD}."
    shop.run("experiment", "run", "quality")
    run, data = shop.run(*command), shop.run(*command, "--json")
    listed = run.out.partition("Items that fail\n")[2]
    assert run.code == 23 and listed.count("question:") == 1
    assert "reference_match: missing '30 days'\n      question: \"window\"\n" in listed
    assert 'reply: "Bring the receipt, ' in listed
    [item] = data.json["failed"]
    assert (item["experiment"], item["case"], item["input"]) == ("quality", "window", "window")
    assert item["output"].startswith("Bring the receipt")
    assert not any(secret in run.out + data.out for secret in (KEY, CARD))


def test_a_gate_that_is_met_lists_nothing_and_a_run_shows_the_question(shop):
    add_bar(shop, threshold=0.5).commit()
    run = shop.run(*GATE, "--json")
    assert (run.code, run.json["failed"]) == (0, [])
    assert 'question: "window"' in shop.run("experiment", "run", "quality").out


def test_a_long_list_is_cut_short_and_two_definitions_list_an_item_once(shop):
    facts = {f"q{number}": "30 days" for number in range(12)}
    add_bar(shop, facts=facts).commit()
    add_bar(shop.branch(), threshold=0.9, facts=facts)
    out = shop.run(*GATE).out
    assert out.count("question:") == 10 and "--json has the other 2 items" in out


def test_a_publish_shows_the_live_versions_reply_where_it_was_asked(repo, model):
    add_bar(repo.shop(), gate={"metric": "regressions", "threshold": 0}).commit()
    repo.run(*PUBLISH)
    out = worsen(repo).run(*PUBLISH).out
    assert "reply on the live version: " in out and "for 30 days" in out and "case by case" in out


def test_a_comment_shows_the_turn_of_a_conversation_that_went_wrong(repo, model, hub):
    model.script = clerk
    broken(repo).commit()
    pull_request(hub, repo).run("check")
    body = hub.comments[1][0]["body"]
    assert 'refund was called with `{"order": 7}`' in body
    turn = "turn 1: `Refund order 7.`\n  - reply on `main`: `Shall I?`\n  - reply here: `Refunded.`"
    assert turn in body


def test_the_examples_of_a_prompt_are_not_counted_as_turns(repo, model):
    model.script = lambda call: f"Heard {call.input}"
    examples = "[{role: user, content: Example}, {role: assistant, content: Shown}]"
    turns = "[{user: One}, {user: Two, checks: [{type: contains, value: x-ray}]}, {user: Three}]"
    suite = (
        f"model: openai:small\nmessages: {examples}\ncases: [{{name: a, conversation: {turns}}}]"
    )
    out = repo.write("dna-ci.yaml", suite).run("check").out
    assert 'in turn 2, the reply does not contain "x-ray"' in out
    assert 'question in turn 2: "Two"\n      reply: "Heard Two"' in out
    assert repo.replace("dna-ci.yaml", "x-ray", "Heard Two").run("check").code == 0
    assert {call.input for call in model.calls} == {"One", "Two", "Three"}
