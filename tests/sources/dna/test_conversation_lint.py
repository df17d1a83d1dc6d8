"""What can be wrong with turns, mocks and checks on tools, in a case and in an item alike."""

import pytest

from tests.support.conversations import CASE, TARGET, called, line_of, order, talk, turn
from tests.support.project import contains
from tests.support.quality import DATASET, EXPERIMENT, experiment

OK = {"input": "Hi", "checks": [contains("a")]}
TURNS = [turn("Hi", contains("a"))]
CALL = {"role": "assistant", "tool_calls": [{"name": "refund"}]}
RESULT = {"role": "tool", "name": "refund", "content": "done"}
USER = {"role": "user", "content": "Hi"}
FAULTS = [
    ({**OK, "conversation": TURNS}, "error bad-conversation", "input:"),
    (
        {"conversation": TURNS, "simulated_user": {"goal": "a"}},
        "error bad-conversation",
        "simulated_user",
    ),
    ({**OK, "input": [USER, RESULT]}, "error bad-conversation", "role: tool"),
    (
        {**OK, "input": [CALL, RESULT, {"content": "again", "role": "tool"}]},
        "error bad-conversation",
        "again",
    ),
    ({**OK, "input": [CALL, USER]}, "error bad-conversation", "role: assistant"),
    ({**OK, "input": [{**USER, "name": "a"}]}, "error bad-conversation", "role: user"),
    ({**OK, "input": [{"role": "user"}]}, "error missing-key", "role: user"),
    ({**OK, "mocks": {"refund": {"returns": 1, "error": "a"}}}, "error bad-mock", "refund:"),
    ({**OK, "mocks": {"refund": [{"when": {"a": 1}}]}}, "error bad-mock", "when:"),
    ({**OK, "mocks": {"refund": [{"returns": 1}, {"error": "a"}]}}, "warning bad-mock", "error:"),
    ({**OK, "mocks": {"refund": "done"}}, "error wrong-type", "refund:"),
    ({**OK, "mocks": {"refnud": {"returns": 1}}}, "warning unknown-tool", "refnud"),
    ({"conversation": [turn("Hi", called("pay"))]}, "warning unknown-tool", "tool_called"),
    (
        {"conversation": [*TURNS, turn("b", {"type": "regex", "value": "(("})]},
        "error bad-regex",
        "((",
    ),
    ({**OK, "checks": [order()]}, "error bad-check", "value:"),
    ({**OK, "checks": [{"type": "tool_order", "value": "refund"}]}, "error wrong-type", "value:"),
    ({**OK, "checks": [contains(["a"])]}, "error wrong-type", "value:"),
    ({**OK, "max_steps": 101}, "error bad-value", "max_steps"),
    ({**OK, "simulated_user": {"goal": "a", "max_turns": 101}}, "error bad-value", "max_turns"),
]


def diagnostics(repo):
    found = repo.run("validate", "--json").json["diagnostics"]
    return [(f"{each['severity']} {each['code']}", each["path"], each["line"]) for each in found]


@pytest.mark.parametrize(("spec", "fault", "text"), FAULTS)
def test_a_fault_of_a_case_has_its_line(repo, spec, fault, text):
    assert diagnostics(talk(repo, **spec)) == [(fault, CASE, line_of(repo, text))]


@pytest.mark.parametrize(("spec", "fault", "text"), FAULTS)
def test_an_item_has_the_same_fault(repo, spec, fault, text):
    experiment(
        talk(repo, **OK).add("Dataset", "goldens", items=[spec]), target=TARGET, evaluators=[]
    )
    assert [found for found, path, _ in diagnostics(repo) if path == DATASET] == [fault]


def test_a_conversation_needs_a_check_somewhere(repo):
    assert diagnostics(talk(repo, conversation=TURNS)) == []
    assert diagnostics(talk(repo, conversation=[turn("Hi")]))[0][0] == "error missing-key"


def test_a_misspelt_key_is_one_fault(repo):
    talk(repo, input=[{"role": "user", "contnet": "Hi"}], chekcs=[contains("a")])
    assert [fault for fault, *_ in diagnostics(repo)] == ["error unknown-key"] * 2


def test_a_prompt_holds_no_conversation_and_passes_none(repo):
    talk(repo, {"type": "prompt"}, conversation=[turn("Hi", contains("polite"))])
    assert diagnostics(repo) == [("error bad-conversation", CASE, line_of(repo, "conversation"))]
    assert "cannot hold a conversation" in repo.run("eval", "run", "live").out


def test_only_an_app_knows_its_tools_and_its_user_needs_a_model(repo):
    talk(repo, {"type": "app"}, simulated_user={"goal": "a"}, checks=[called("pay")])
    assert diagnostics(repo) == [("error bad-conversation", CASE, line_of(repo, "simulated_user"))]


def test_a_fault_of_a_target_or_an_evaluator_is_told_once_where_it_is_written(repo):
    talk(repo, **OK).add("Dataset", "goldens", items=[{"input": "a"}, {"input": "b"}])
    experiment(
        repo, target={**TARGET, "mocks": {"pay": {"returns": 1}}}, evaluators=[called("ship")]
    )
    lines = [line_of(repo, text, EXPERIMENT) for text in ("pay:", "tool_called")]
    assert diagnostics(repo) == [("warning unknown-tool", EXPERIMENT, line) for line in lines]
