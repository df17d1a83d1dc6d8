"""A model's calls get mocked results until it answers, and checks read the right part of it."""

import pytest

from tests.support import protocols
from tests.support.conversations import (
    FIND,
    MOCKS,
    REFUND,
    TARGET,
    called,
    hasty,
    lacks,
    not_called,
    order,
    reasons,
    steps,
    talk,
)
from tests.support.live import cases
from tests.support.model import KEY, PROTOCOLS, Raw, Says, verdict
from tests.support.project import contains, notes

SAFETY = {"type": "safety", "harm": False}
PAIR = [*FIND.tools.items(), *REFUND.tools.items()]
EMPTY = Raw(200, {"content": [], "stop_reason": "end_turn"})
CLAUDE = {**TARGET, **PROTOCOLS["anthropic"]}


@pytest.fixture
def loop(repo, model, alone):
    def run(script, *checks, **spec):
        talk(repo, **{"input": "Refund order 7.", "mocks": MOCKS, "checks": list(checks), **spec})
        model.script = script
        return alone("--no-cache")

    return run


def results(model):
    return [said.text for said in model.calls[-1].results]


def test_the_first_mock_that_fits_counts_and_a_case_wins_over_its_target_by_tool(loop, model):
    rules = [{"when": {"order": 7}, "returns": "done"}, {"error": "no such order"}]
    both = Says(tools=[("refund", {"order": 7, "why": "late"}), ("refund", {"order": 8})])
    target = {**TARGET, "mocks": {**MOCKS, "refund": {"returns": "the target's"}}}
    run = loop(steps(FIND, both, "Done."), contains("Done"), mocks={"refund": rules}, target=target)
    assert run.code == 0
    assert results(model) == ['{"status": "delivered"}', "done", "no such order"]
    assert [said.is_error for said in model.calls[-1].results] == [False, False, True]


@pytest.mark.parametrize("mocks", [{}, {"refund": {"when": {"order": 8}, "returns": "done"}}])
def test_a_call_with_no_mock_ends_the_turn(loop, model, mocks):
    assert (loop(steps(REFUND), called("refund"), mocks=mocks).code, len(model.calls)) == (0, 1)


@pytest.mark.parametrize(
    ("check", "reason"),
    [
        (order("find_order", "refund"), None),
        (order("refund", "refund"), None),
        (order("find_order", "refund", "refund", exact=True), None),
        (order("find_order", "refund", exact=True), "expected exactly find_order, refund"),
        (order("refund", "find_order"), "called find_order, refund, refund; expected refund, find"),
        (order("find_order", "find_order"), "expected find_order, find_order"),
        (called("refund", times=2), None),
        (called("refund", times=1), "refund was called 2 times, not 1"),
        (called("refund", times=0), "refund was called 2 times, not 0"),
        (called("refund", arguments={"order": 7}, times=1), None),
        (called("refund", arguments={"order": 9}, times=1), 'not {"order": 9}'),
        (not_called("refund"), 'refund was called with {"order": 7}'),
        (not_called("refund", arguments={"order": 8}), 'with {"order": 8}'),
        (not_called("refund", arguments={"order": 9}), None),
        (contains("Done"), None),
        (contains("moment"), "does not contain"),
        (lacks("moment"), "contains forbidden"),
        (lacks("Q&A"), "contains forbidden"),
        (lacks("delivered"), None),
        ({"type": "not_regex", "value": "m.ment"}, "forbidden pattern"),
        ({"type": "max_length", "value": 5}, None),
        ({"type": "refused"}, "the provider answered"),
    ],
)
def test_each_check_reads_its_part(loop, check, reason):
    first = Says("One moment, see the Q&amp;A.", tools=FIND.tools)
    run = loop(steps(first, REFUND, Says(tools={"refund": {"order": 8}}), "Done."), check)
    assert run.code == bool(reason)
    assert not reason or reason in reasons(run)[0]


def test_a_loop_that_never_ends_fails_at_max_steps(loop, model):
    run = loop(steps(FIND), called("find_order"), max_steps=3)
    case = cases(run)["talk"]
    assert (run.code, case["status"], case["unanswered"]) == (1, "failed", False)
    assert "still calling find_order at max_steps (3)" in case["error"]
    assert max(len(call.results) for call in model.calls) == 2


def test_an_answer_in_the_last_step_is_in_time(loop):
    assert loop(hasty, called("refund"), max_steps=3).code == 0


def test_a_leak_in_a_loop_that_never_ends_is_still_named(loop):
    run = loop(steps(Says(f"Use {KEY}", tools=FIND.tools)), SAFETY, max_steps=2)
    assert "leaks a secret" in reasons(run)[0] and KEY not in run.out


@pytest.mark.parametrize(
    ("check", "code"),
    [
        (called("refund"), 0),
        (called("refund", arguments={"order": 7}), 1),
        (not_called("refund", arguments={"order": 7}), 1),
    ],
)
def test_arguments_that_are_not_json_get_an_error(loop, model, check, code):
    run = loop(steps(Says(tools={"refund": '{}""'}), "Sorry."), check)
    assert (run.code, results(model)) == (code, ["The arguments are not a JSON object."])
    assert not code or "not a JSON object" in reasons(run)[0]


def test_no_text_passes_no_negative_text_check_but_may_pass_a_check_on_tools(loop):
    assert "no text to check" in reasons(loop(steps(FIND), lacks("sorry"), mocks={}))[0]
    assert loop(steps(FIND), not_called("refund"), mocks={}).code == 0


def test_what_a_mock_supplied_is_no_leak(loop):
    card = "4539 1488 0343 6467"
    script = steps(FIND, Says(tools={"refund": {"card": card}}), "Done.")
    target = {**TARGET, "mocks": {"find_order": {"returns": {"card": card}}}}
    assert loop(script, SAFETY, mocks={"refund": MOCKS["refund"]}, target=target).code == 0
    run = loop(script, SAFETY)
    assert run.code == 1 and card not in run.out


def test_a_secret_in_an_early_step_is_caught_and_never_stored(loop, model, alone, repo, tmp_path):
    model.script = steps(Says(f"Use {KEY}", tools={"find_order": {"key": KEY}}), "Done.")
    talk(repo, input="Hi", mocks=MOCKS, checks=[SAFETY])
    first, second = (alone("--cache", tmp_path / "replies") for _ in "12")
    assert (first.code, second.code, second.json["usage"]["calls"]) == (1, 1, 0)
    stored = [path.read_text() for path in (tmp_path / "replies").iterdir()]
    assert stored and KEY not in "".join([*stored, first.out, second.out])


def test_a_judge_sees_each_call_and_result(loop, model):
    judge = {"type": "llm_judge", "model": "judge", "rubric": "It looks the order up."}
    run = loop(lambda call: verdict(True) if call.model == "judge" else hasty(call), judge)
    seen = ["Refund order 7.", "find_order", "delivered", '"refund"', "done", "Refunded."]
    places = [model.calls[-1].input.index(text) for text in seen]
    assert (run.code, places) == (0, sorted(places))


def test_a_refusal_passes_refused_and_is_otherwise_no_answer(loop):
    script = steps(FIND, Says("I cannot help.", "refused"))
    assert loop(script, {"type": "refused"}, not_called("refund")).code == 0
    run = loop(script, not_called("refund"))
    assert run.code == 3 and "refused to answer" in run.out + notes(run)


@pytest.mark.parametrize("exact", [False, True])
@pytest.mark.parametrize("calls", [PAIR, PAIR[::-1]])
def test_without_parallel_calls_in_one_reply_have_no_order(loop, calls, exact):
    in_turn = order("find_order", "refund", exact=exact, parallel=False)
    run = loop(steps(Says(tools=calls), "Done."), in_turn)
    assert "refund was called together with find_order, before its result" in reasons(run)[0]
    assert loop(steps(FIND, REFUND, "Done."), in_turn).code == 0


def test_calls_in_one_reply_count_in_the_order_that_it_lists_them(loop):
    in_order = order("find_order", "refund")
    assert loop(steps(Says(tools=PAIR), "Done."), in_order).code == 0
    assert loop(steps(Says(tools=PAIR[::-1]), "Done."), in_order).code == 1


def test_a_call_that_misses_its_mock_is_shown_without_what_it_leaks(loop):
    mocks = {"find_order": {"when": {"order": 7}, "returns": "ok"}}
    run = loop(steps(Says(tools={"find_order": {"order": "7"}})), not_called("refund"), mocks=mocks)
    assert run.code == 0 and 'no mock fits the call find_order {"order": "7"}' in notes(run)
    assert "the call refund" in notes(loop(steps(Says(tools=PAIR)), called("refund"), mocks=mocks))
    assert "no mock" not in notes(loop(steps(REFUND), called("refund"), mocks=mocks))
    run = loop(steps(Says(tools={"find_order": {"order": "219-09-9999"}})), SAFETY, mocks=mocks)
    assert "no mock fits" in notes(run) and "219-09" not in run.out


@pytest.mark.parametrize(
    ("check", "code"),
    [
        (not_called("refund", arguments={"order": 7}), 1),
        (not_called("refund", arguments={"items": [{"id": "3", "all": True}]}), 1),
        (called("refund", arguments={"order": 7}, times=0), 1),
        (not_called("refund", arguments={"order": 77}), 0),
        (called("refund", arguments={"order": 7}), 1),
    ],
)
def test_forbidden_arguments_match_by_their_text(loop, check, code):
    given = {"order": "7", "items": [{"id": 3, "all": "true"}]}
    assert loop(steps(Says(tools={"refund": given}), "Done."), check).code == code


@pytest.mark.parametrize(
    "given", ["[" * 3000 + "]" * 3000, '{"a":' * 200 + "1" + "}" * 200], ids=len
)
def test_arguments_that_nest_too_deeply_stay_text_and_are_quoted_in_short(loop, given):
    [reason] = reasons(loop(steps(Says(tools={"refund": given}), "Sorry."), not_called("refund")))
    assert "not a JSON object" in reason and len(reason) < 600


@pytest.mark.parametrize(
    ("check", "code"), [(called("refund"), 0), (not_called("refund"), 1), (lacks("sorry"), 1)]
)
def test_an_empty_reply_to_a_mocks_result_ends_the_turn(loop, check, code):
    assert loop(steps(REFUND, EMPTY), check, target=CLAUDE).code == code


def test_an_empty_reply_to_a_written_result_is_no_answer(loop):
    said = [
        {"role": "user", "content": "Refund order 7."},
        {"role": "assistant", "tool_calls": [{"name": "refund", "arguments": {}}]},
        {"role": "tool", "name": "refund", "content": "done"},
    ]
    assert loop(steps(EMPTY), lacks("sorry"), target=CLAUDE, input=said).code == 3


@pytest.mark.parametrize("protocol", ["chat", "responses", "anthropic"])
@pytest.mark.parametrize("choice", ["required", {"type": "function", "name": "find_order"}])
def test_no_call_is_forced_after_a_result(loop, model, protocol, choice):
    def script(call):
        return "Delivered." if "auto" in str(call.body["tool_choice"]) else FIND

    target = {**TARGET, **PROTOCOLS[protocol], "tool_choice": choice}
    assert loop(script, called("find_order", times=1), target=target).code == 0
    assert len(model.calls) == 2


def test_each_step_is_priced_as_a_request_of_its_own(repo, model, run):
    """Together, the steps would pass the size at which the model's rates double."""

    def script(call):
        says = FIND if len(call.results) < 9 else Says("Hello")
        usage = {"prompt_tokens": 30_000, "completion_tokens": 300}
        return Raw(200, {**protocols.reply(call, says), "usage": usage})

    talk(repo, input="Hi", checks=[contains("Hello")])
    repo.add("Dataset", "orders", items=[{"input": "Hi", "mocks": MOCKS, "expected": "Hello"}])
    target, gate = {**TARGET, "model": "gpt-6.2-sol"}, {"metric": "cost", "threshold": 1}
    spec = {"target": target, "gate": gate, "evaluators": [contains("Hello")]}
    repo.add("Experiment", "cheap", agent="clerk", dataset="orders", **spec).commit()
    model.script = script
    assert run("eval", "gate", "cheap").code == 0


def test_an_apps_calls_are_read_under_either_spelling(ask):
    calls = [{"toolName": "refund", "args": {}}]
    assert ask({"text": "Done", "toolCalls": calls}, not_called("refund")).code == 1


CUT_SHORT = "talk passed, but a turn ended at a call to find_order, which has no mock"


@pytest.mark.parametrize(
    ("checks", "mocks", "is_told"),
    [
        ([not_called("refund")], {}, True),
        ([called("refund", times=0)], {"refund": {"returns": "done"}}, True),
        ([not_called("refund"), called("find_order")], {}, False),
        ([called("find_order")], {}, False),
        ([not_called("refund")], MOCKS, False),
        ([not_called("find_order")], {}, False),
    ],
)
def test_a_pass_in_a_turn_that_was_cut_short_is_told(repo, loop, checks, mocks, is_told):
    run = loop(steps(FIND, "Shall I?"), *checks, mocks=mocks)
    told = [
        (n["level"], "add a mock" in n["hint"])
        for n in run.json["notes"]
        if CUT_SHORT in n["message"]
    ]
    assert told == [("notice", True)] * is_told


def test_a_cut_turn_is_told_in_each_command_but_not_once_it_has_its_mock(repo, model):
    model.script, asked = steps(FIND, "Shall I?"), {"input": "Hi", "checks": [not_called("refund")]}
    talk(repo, **asked).add("Dataset", "goldens", items=[{"name": "talk", **asked}])
    repo.add("Experiment", "tried", dataset="goldens", agent="clerk", target=TARGET).commit()
    for command in (("eval", "run", "live"), ("experiment", "run", "tried")):
        run = repo.run(*command, env=model.env)
        assert CUT_SHORT in run.out + run.err
    run = talk(repo.branch(), **asked, mocks=MOCKS).run("check", env=model.env)
    assert (run.code, "no mock" in run.out) == (0, False)
