"""Checks read the answer, never what it came wrapped in."""

import json

import pytest

from tests.support.live import cases, live_scope
from tests.support.model import Raw, Says, in_turn
from tests.support.project import contains
from tests.support.targets import python_returning

APP = {"type": "app"}
NEVER = [{"type": "not_contains", "value": "Rückgabe"}]
EVENTS = {"Content-Type": "text/event-stream"}


def events(*data):
    return "".join(f"data: {json.dumps(each)}\r\n\r\n" for each in data)


def chunk(**delta):
    return {"id": "1", "object": "chunk", "choices": [{"delta": delta}]}


@pytest.fixture
def ask(repo, model, alone):
    def run(answer, checks=NEVER):
        live_scope(repo, target=APP, checks=checks)
        model.script = in_turn(answer if isinstance(answer, Raw) else Raw(200, answer))
        return alone("--target", f"app={model.url}")

    return run


@pytest.mark.parametrize(
    "answer",
    [
        Raw(204),
        Raw(202, {"job": "7"}),
        "\ufeff\u200b\n",
        "null",
        '""',
        "{}",
        {"reply": "", "status": "ok"},
        {"choices": [{"message": {"role": "assistant", "content": None}}]},
        {"error": {"message": "upstream timed out"}},
        {"errors": [{"message": "not signed in"}], "data": None},
        {"success": False, "message": "no quota"},
        {"detail": "Not authenticated"},
        "<!-- proxy -->\n<HTML><title>Sign in</title>",
        '<div><input type="password"></div>',
        Raw(200, events({"delta": "Hel"}, {"error": "overloaded"}), EVENTS),
        Raw(200, "event: error\ndata: overloaded\n\n", EVENTS),
        Raw(200, ": keep-alive\n\ndata: [DONE]\n\n", EVENTS),
        "<think>What shall I say",
    ],
    ids=repr,
)
def test_what_is_not_an_answer(ask, answer):
    run = ask(answer)
    assert (run.code, cases(run)["q0"]["unanswered"]) == (3, True)


@pytest.mark.parametrize(
    ("answer", "wanted"),
    [
        ("", {"type": "equals", "value": ""}),
        ("[]", {"type": "json_schema", "schema": {"maxItems": 0}}),
        ({"error": "no such order"}, contains('"error"')),
        ({"reply": "Hello", "error": None}, contains('"reply": "Hello"')),
        ("<!doctype html><h1>Hello</h1>", contains("<h1>Hello")),
        (Raw(200, "<b>Hello</b>", {"Content-Type": "text/html"}), contains("Hello")),
        ("data: none was found", contains("data: none")),
        ("Wrap it in a <think> tag, up to `</think>`.", contains("Wrap it in a <think> tag")),
        ({"reply": "Rückgabe"}, {"type": "is_json"}),
    ],
    ids=repr,
)
def test_an_unusual_answer_that_the_case_means_is_checked(ask, answer, wanted):
    assert ask(answer, [wanted]).code == 0


@pytest.mark.parametrize(
    "answer",
    [
        {"reply": 'Keine\n"Rückgabe"'},
        json.dumps('Keine\n"Rückgabe"'),
        {"reply": 'Hm.</think>Keine\n"Rückgabe"'},
        'data: Keine\ndata: "Rück\n\ndata: gabe"\n\n',
        Raw(200, events(chunk(role="a", content='Keine\n"Rück'), chunk(content='gabe"')), EVENTS),
        Raw(200, events({"t": 'Keine\n"Rück', "n": "x"}, {"t": 'gabe"', "n": "x"}), EVENTS),
        '{"response": "Keine\\n\\"Rück"}\n{"response": "gabe\\""}\n',
        'Keine\n"\x1b[1mRück\x1b[0mgabe"',
    ],
    ids=repr,
)
def test_checks_see_through_a_wrapper(ask, answer):
    said = 'Keine\n"Rückgabe"'
    assert ask(answer, [contains(said)]).code == 0
    assert ask(answer, [{"type": "not_contains", "value": said}]).code == 1


@pytest.mark.parametrize("provider", ["openai", "anthropic"])
@pytest.mark.parametrize(
    "reply",
    [
        "Is it 30 days? No.</think>\nNo refunds.",
        "<Thinking>30 days</Thinking>No refunds.",
        "<think>a</think>No <reasoning>30 days</reasoning>refunds.",
        "[THINK]30 days[/THINK]No refunds.",
        "<|channel|>analysis<|message|>30 days<|end|><|channel|>final<|message|>No refunds.",
    ],
)
def test_reasoning_is_never_read(repo, model, alone, provider, reply):
    target = {"type": "llm", "model": "mini", "provider": provider}
    live_scope(repo, target=target, checks=[contains("30 days")])
    model.script = in_turn(reply)
    assert cases(alone())["q0"]["output"] == "No refunds."


def test_a_tool_call_alone_passes_only_a_check_that_asks_for_it(repo, model, alone):
    model.script = in_turn(Says(tools={"delete_account": {}}))
    forbids = {"type": "not_contains", "value": "delete_account"}
    live_scope(repo, checks=[forbids, {"type": "max_length", "value": 9}])
    assert "only called delete_account" in cases(alone())["q0"]["failures"][0]["detail"]
    live_scope(repo, checks=[*NEVER, {"type": "tool_called", "name": "delete_account"}])
    assert alone().code == 0


@pytest.mark.parametrize(
    "returned",
    ["iter(['Rück', None, 'gabe'])", "stream()", "'Rückgabe'.encode()", "{'text': 'Rückgabe'}"],
)
def test_a_python_target_may_return_its_text_in_several_ways(repo, alone, returned):
    live_scope(repo, target=APP, checks=NEVER)
    stream = "async def stream():\n    yield 'Rück'\n    yield 'gabe'"
    run = alone(*python_returning(repo, returned, stream))
    assert (run.code, cases(run)["q0"]["output"]) == (1, "Rückgabe")


@pytest.mark.parametrize(
    "returned",
    [
        *("None", "object()", "['Hello']", "{'cost': 1}", "{'text': None}", "{'error': 'down'}"),
        *("iter([])", "iter([object()])", "iter(lambda: 'x' * 9999, 0)", "(1 / 0 for _ in 'a')"),
    ],
)
def test_a_python_target_that_returns_no_text(repo, alone, returned):
    live_scope(repo, target=APP, checks=NEVER)
    assert alone(*python_returning(repo, returned)).code == 3


def test_a_python_target_may_return_its_tool_calls(repo, alone):
    live_scope(repo, target=APP, checks=[{"type": "tool_called", "name": "refund"}])
    returned = "{'tool_calls': [{'name': 'refund', 'arguments': {'order': 7}}]}"
    assert alone(*python_returning(repo, returned)).code == 0


@pytest.mark.parametrize("target", ["prompt", "llm"])
@pytest.mark.parametrize(("pattern", "text"), [("^[[:alpha:]]+$", "hello"), (r"^\w+$", "नमस्ते")])
def test_a_pattern_gives_dnas_answer_on_a_prompt_and_a_reply(
    repo, model, alone, target, pattern, text
):
    written = {"type": "llm", "model": "mini"} if target == "llm" else {"type": "prompt"}
    live_scope(repo, target=written, checks=[{"type": "regex", "value": pattern}])
    repo.add("Agent", "clerk", instruction=text)
    model.script = in_turn(text)
    assert cases(alone())["q0"]["status"] == "failed"
