"""Scripted turns, on every protocol and on an app, as one sample."""

import json

import pytest

from tests.support import sdk_types
from tests.support.conversations import (
    ASKS_FIRST,
    CASE,
    FIND,
    MOCKS,
    REFUND,
    TARGET,
    called,
    careful,
    hasty,
    lacks,
    line_of,
    not_called,
    order,
    reasons,
    steps,
    talk,
    turn,
)
from tests.support.live import at_head, cases, change_prompt
from tests.support.model import PROTOCOLS, Raw, Says, verdict
from tests.support.project import contains, notes
from tests.support.quality import experiment, with_file

EARLIER = [
    {"role": "user", "content": "Refund order 7."},
    {"role": "assistant", "tool_calls": [{"name": "find_order", "arguments": {"order": 7}}]},
    {"role": "tool", "name": "find_order", "content": {"status": "delivered"}},
    {"role": "assistant", "content": "Shall I?"},
    {"role": "user", "content": "Yes."},
]
APP = {"type": "app"}


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_one_suite_passes_on_every_protocol(repo, model, alone, protocol):
    both = Says("Looking.", tools=[("find_order", {"order": n}) for n in (7, 8)], thought="Two.")
    scripts = {
        "Refund order 7.": careful,
        "Both.": steps(both, "One is missing."),
        "Unmocked.": steps(REFUND, "It did not go through."),
        "Forbidden.": steps(Says("No.", "refused"), "Hello"),
    }

    def script(call):
        if not call.tools:
            return (
                "[DONE]"
                if "Refunded" in call.input
                else "Yes."
                if "Shall" in call.input
                else "Refund order 7."
            )
        return scripts[call.turns[0].text](call)

    model.script, model.check = script, sdk_types.faults
    whole = [order("find_order", "refund", exact=True), contains("Refunded")]
    missing = {"find_order": [{"when": {"order": 7}, "returns": "here"}, {"error": "missing"}]}
    talk(
        repo,
        {**TARGET, **PROTOCOLS[protocol], "mocks": MOCKS},
        conversation=ASKS_FIRST,
        checks=whole,
    )
    suite = {
        "earlier": {"input": EARLIER, "checks": [order("refund", exact=True)]},
        "parallel": {"input": "Both.", "mocks": missing, "checks": [called("find_order", times=2)]},
        "simulated": {"simulated_user": {"goal": "Get a refund."}, "checks": whole},
        "refused": {
            "conversation": [turn("Forbidden.", {"type": "refused"}), turn("Hi", contains("Hello"))]
        },
        "unmocked": {
            "conversation": [turn("Unmocked.", called("refund")), turn("Well?", contains("not"))],
            "mocks": {"refund": {"when": {"order": 1}, "returns": "done"}},
        },
    }
    for name, spec in suite.items():
        repo.add("EvalCase", name, **spec)
    run = alone()
    assert [case["status"] for case in cases(run).values()] == ["passed"] * 6, run.out
    assert (model.faults, run.json["diagnostics"]) == ([], [])
    assert any(
        [said.text[-4:] for said in call.results] == ["here", "sing"] for call in model.calls
    )
    assert alone().json["usage"]["calls"] == 0


def test_a_skipped_confirmation_is_a_regression_at_its_turn_and_line(repo, model, check_live):
    change_prompt(talk(repo, conversation=ASKS_FIRST, mocks=MOCKS))
    model.script = lambda call: (hasty if at_head(call) else careful)(call)
    run = check_live()
    assert (run.code, cases(run)["talk"]["change"]) == (1, "regression")
    assert reasons(run) == [
        'in turn 1, refund was called with {"order": 7}',
        "in turn 2, refund was not called; the reply called no tool",
    ]
    lines = [failure["line"] for failure in cases(run)["talk"]["failures"]]
    assert lines == [line_of(repo, "tool_not_called"), line_of(repo, "tool_called")]


def test_a_turn_reads_only_its_own_answers(repo, model, alone):
    turns = [turn("a", contains("one"), lacks("two")), turn("b", contains("two"), lacks("one"))]
    talk(repo, conversation=turns, checks=[contains("two"), contains("one"), lacks("one")])
    model.script = steps("one", "two")
    assert reasons(alone()) == ["text does not contain 'one'", "text contains forbidden 'one'"]


def test_a_turn_with_no_text_cannot_pass_on_the_text_of_another(repo, model, alone):
    talk(repo, conversation=[turn("a", lacks("x")), turn("b", contains("two"))])
    model.script = steps(FIND, "two")
    assert reasons(alone()) == [
        "in turn 1, the reply has no text to check; it only called find_order"
    ]


def test_a_loop_in_a_turn_with_no_checks_fails_the_case(repo, model, alone):
    turns = [turn("a", contains("one")), turn("b"), turn("c", lacks("x"))]
    model.script = steps("one", FIND)
    talk(repo, conversation=turns, mocks=MOCKS, max_steps=2)
    assert reasons(alone()) == ["in turn 3, the conversation ended before it"]
    talk(repo, conversation=turns[:2], mocks=MOCKS, max_steps=2)
    run = alone()
    assert run.code == 1 and cases(run)["talk"]["error"].startswith(
        "in turn 2, the agent was still"
    )
    assert "max_steps" in repo.run("check", "--baseline", "none", env=model.env).out
    assert "max_steps" in repo.run("eval", "run", "live", env=model.env).out


def test_the_judge_of_a_turn_sees_what_came_before_and_nothing_after(repo, model, alone):
    judge = {"type": "llm_judge", "model": "judge", "template": "relevance"}
    talk(repo, conversation=[turn("first"), turn("second", judge), turn("third")])
    model.script = lambda call: verdict(True) if call.model == "judge" else f"re {call.input}"
    assert alone().code == 0
    assert "re first" in (seen := model.calls[-1].input) and "re second" in seen
    assert "third" not in seen


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("done", "paid"),
        ("max_steps: 5", "max_steps: 6"),
        ("Yes.", "Yes!"),
        ("times: 1", "arguments: {}"),
    ],
)
def test_an_edit_to_any_key_affects_the_case(repo, model, check_live, old, new):
    turns = [ASKS_FIRST[0], turn("Yes.", called("refund", times=1))]
    talk(repo, conversation=turns, mocks=MOCKS, max_steps=5).commit()
    model.script = careful
    assert cases(check_live())["talk"]["status"] == "unaffected"
    repo.branch().replace(CASE, old, new)
    run = check_live()
    assert model.calls and run.code == 0


@pytest.mark.parametrize(
    "new", [[turn("a"), turn("b", lacks("x"))], [turn("a"), turn("b", not_called("refund"))]]
)
def test_to_drop_or_move_the_check_of_a_turn_is_a_weakening(repo, model, check_live, new):
    talk(repo, conversation=[turn("a", not_called("refund")), turn("b", lacks("x"))], mocks=MOCKS)
    change_prompt(repo).add("EvalCase", "talk", conversation=new, mocks=MOCKS)
    model.script = lambda call: hasty(call) if at_head(call) else "Shall I?"
    [found] = check_live().json["weakened"]
    assert found["detail"].startswith("in turn 1, refund was called")


def test_the_least_calls_are_counted_before_any_is_made(repo, model, alone):
    talk(repo, conversation=[turn("a"), turn("b"), turn("c", lacks("x"))], mocks=MOCKS)
    repo.add("EvalCase", "twin", conversation=[turn("a"), turn("b"), turn("d", lacks("x"))])
    assert "4 calls would be made" in notes(alone("--dry-run"))
    assert "at least 4 calls" in notes(alone("--max-calls", 3)) and not model.calls
    assert (alone("--max-calls", 4).code, len(model.calls)) == (0, 4)
    assert "0 calls would be made" in notes(alone("--dry-run"))


@pytest.mark.parametrize("in_file", [False, True])
def test_an_item_is_one_sample_whose_cost_adds_up(repo, model, in_file):
    item = {"name": "asks", "conversation": ASKS_FIRST, "mocks": MOCKS, "max_steps": 3}
    talk(repo, input="Hi", checks=[contains("x")]).add("Dataset", "goldens", items=[item])
    if in_file:
        with_file(repo, "items.jsonl", json.dumps(item))
    experiment(repo, target=TARGET, evaluators=[order("find_order", "refund")])

    def scored(script):
        model.script = script
        args = ("quality", "--json", "--no-cache", "--price", "mini=1000/0")
        return repo.run("experiment", "run", *args, env=model.env).json

    found = scored(careful)
    assert (found["metrics"]["pass_rate"], found["metrics"]["cost"]) == (1, pytest.approx(0.4))
    assert {row["evaluator"]: row["passed"] for row in scored(hasty)["items"][0]["checks"]} == {
        "tool_order": True,
        "turn1.checks#1": False,
        "turn2.checks#1": False,
    }
    assert scored(steps(FIND, REFUND))["evaluators"][0]["pass_rate"] == 0


def test_a_bare_yes_is_what_the_user_says(repo, model, alone):
    talk(repo, conversation=[turn("SAID", contains("WANTED"))])
    repo.replace(CASE, "SAID", "yes").replace(CASE, "WANTED", "1.10")
    model.script = lambda call: f"{call.input} 1.10"
    assert (alone().code, model.calls[0].input) == (0, "yes")


def test_an_app_gets_all_turns_so_far_and_a_session_for_each_sample(repo, model, alone):
    def app(call):
        tool = "refund" if call.body["messages"][1:] else "find_order"
        return Raw(
            body={"text": "Done.", "tool_calls": [{"name": tool, "arguments": {"order": 7}}]}
        )

    talk(repo, APP, conversation=ASKS_FIRST, mocks=MOCKS)
    model.script = app
    assert [alone("--target", f"app={model.url}").code for _ in "12"] == [0, 0]
    first, second, third, _ = (call.body for call in model.calls)
    assert first["session"] == second["session"] != third["session"]
    said = [(each["role"], each["content"]) for each in second["messages"]]
    assert said == [("user", "Refund order 7."), ("assistant", "Done."), ("user", "Yes.")]
    assert (second["input"], first["case"]["mocks"]) == (second["messages"], MOCKS)
    assert "2 calls would be made" in notes(alone("--target", f"app={model.url}", "--dry-run"))


def test_an_app_that_leaves_tools_to_its_client_gets_the_mocked_results(repo, alone):
    repo.write(
        "handing.py",
        "def run(target, case, **_):\n"
        "    last = case['messages'][-1]\n"
        "    if last['role'] == 'tool':\n"
        "        return f\"{last['name']}: {last['content']}\"\n"
        "    return {'tool_calls': [{'name': 'refund', 'arguments': {'order': 7}}]}\n",
    )
    talk(
        repo,
        {**APP, "mocks": MOCKS},
        input="Hi",
        checks=[called("refund"), contains("refund: done")],
    )
    assert alone("--target", "app=python:handing:run").code == 0


@pytest.mark.parametrize("outage", [Raw(500), Raw(body={"error": "down"}), Raw(body="")])
def test_an_outage_in_any_turn_is_no_answer(repo, model, alone, outage):
    talk(repo, APP, conversation=[turn("a"), turn("b")], checks=[lacks("x")])
    model.script = lambda call: "Hello" if call.body["messages"][1:] else outage
    assert alone("--target", f"app={model.url}").code == 3
