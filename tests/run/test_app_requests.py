"""`body`, `reply`, `tool_calls` and `context` fit a target to an app as it is."""

import json
import sys

import pytest

from tests.support.live import app, cases, live_scope
from tests.support.model import Raw, verdict
from tests.support.project import contains, notes

SSN = "536-22-8726"
SAFETY = {"type": "safety", "harm": False}
JUDGE = {"type": "llm_judge", "template": "groundedness", "model": "judge"}
NO_REFUND = {"type": "tool_not_called", "name": "refund"}
HEADER = ("--target-header", "app=Authorization:APP_AUTH")
SECRET = {"APP_AUTH": "Bearer 0123456789abcdef"}


@pytest.fixture
def put(repo, model, alone):
    def run(answer, target, *checks, **spec):
        live_scope(repo, target={"type": "app", **target}, checks=list(checks), **spec)
        raw = answer if isinstance(answer, Raw) else Raw(200, answer)
        model.script = lambda call: verdict(True) if call.protocol else raw
        return alone(*app(model))

    return run


def events(*values):
    text = "".join(f"data: {json.dumps(each)}\n\n" for each in values) + "data: [DONE]\n\n"
    return Raw(200, text, {"Content-Type": "text/event-stream"})


@pytest.mark.parametrize("written", [dict, json.dumps])
def test_values_are_filled_after_parsing_and_only_once(put, model, written):
    said = 'a", "admin": true, "b": "{{prompt}} \\1 {{n}}\n'
    body = {"q": "{{input}}", "in": ["<{{ input }}>"], "n": "{{n}}", "m": "{{messages}}"}
    body |= {"city": "{{user.city}}!", "p": "{{prompt}}", "fixed": None}
    target = {"body": written(body), "vars": {"n": ["x"], "user": {"city": "Oslo"}}}
    assert put("Hello", target, input=said).code == 0
    sent = model.calls[0].body
    assert "polite clerk" in sent.pop("p")
    messages = [{"role": "user", "content": said}]
    assert sent == {
        "q": said,
        "in": [f"<{said}>"],
        "n": ["x"],
        "m": messages,
        "city": "Oslo!",
        "fixed": None,
    }


@pytest.mark.parametrize(
    "body", [{"q": "{{inptu}}"}, {"q": "{{input | dump}}"}, '{"q": {{input}}}']
)
def test_a_body_that_cannot_be_filled_is_not_sent(put, model, body):
    run = put("Hello", {"body": body})
    assert (run.code, model.calls, "`body`" in notes(run)) == (3, [], True)


def test_a_conversation_sends_the_last_message_all_turns_and_one_session(repo, model, alone):
    body = {"q": "{{input}}", "all": "{{messages}}", "id": "{{session}}"}
    live_scope(repo, 0, {"type": "app", "body": body, "reply": "out"})
    turns = [{"user": "one"}, {"user": "two"}]
    repo.add("EvalCase", "talk", conversation=turns, checks=[contains("Hello")])
    model.script = lambda call: Raw(200, {"out": "Hello"})
    assert alone(*app(model)).code == 0
    first, second = (call.body for call in model.calls)
    assert (first["q"], second["q"], first["id"]) == ("one", "two", second["id"])
    assert [turn["content"] for turn in second["all"]] == ["one", "Hello", "two"]


@pytest.mark.parametrize(
    ("answer", "path", "text"),
    [
        ({"answer": "wrong", "choices": [{"x": "Hello"}]}, "choices.0.x", "Hello"),
        ({"debug": {"log": ["a", "Hello"]}}, "debug.log[-1]", "Hello"),
        ([{"t": "Hel"}, {"t": "lo"}], "*.t", "Hello"),
        ({"n": 0}, "n", "0"),
        ({"out": {"a": [1]}}, "out", '{"a": [1]}'),
        (
            events({"text": "no"}, {"d": {"p": "Hel"}}, {"d": {"p": "lo"}}, {"d": {}}),
            "d.p",
            "Hello",
        ),
        ('{"p": "Hel"}\n{"p": "lo"}\n', "p", "Hello"),
        (events({"text": "Hel"}, {"text": "lo"}), "text", "Hello"),
        (events({"p": "He"}, {"p": "Hell"}, {"p": "Hello"}), "p", "Hello"),
        (events({"p": "Hel"}, {"p": "lo"}, {"p": "Hello", "done": True}), "p", "Hello"),
        (events({"type": "thinking", "p": "Hm"}, {"type": "token", "p": "Hello"}), "p", "Hello"),
        (events({"type": "tool_result", "p": "7"}, {"p": "Hello"}), "p", "Hello"),
        (events({"type": "status", "p": "Hello"}), "p", "Hello"),
        ({"p": "Hello", "rewrite": {"finish_reason": "length"}}, "p", "Hello"),
        ({"error": True, "message": "Hello"}, "message", "Hello"),
    ],
)
def test_reply_names_the_answer(put, answer, path, text):
    assert put(answer, {"reply": path}, {"type": "equals", "value": text}).code == 0


@pytest.mark.parametrize(
    ("answer", "paths"),
    [
        ({"answer": "Hello"}, {"reply": "out"}),
        ({"out": None}, {"reply": "out"}),
        ({"out": " "}, {"reply": "out"}),
        ({"out": "Hello"}, {"reply": 5}),
        ("Hello", {"reply": "out"}),
        (events({"text": "Hello"}), {"reply": "out"}),
        (events({"out": "Hello"}, {"error": "overloaded"}), {"reply": "out"}),
        (events({"out": "Hello"}, {"finish_reason": "length"}), {"reply": "out"}),
        ({"out": "Hello"}, {"reply": "out", "tool_calls": "calls"}),
        ({"out": "Hello", "calls": [{"what": "refund"}]}, {"reply": "out", "tool_calls": "calls"}),
        ({"out": "Hello"}, {"reply": "out", "context": "docs"}),
        ({"error": True, "message": "Timed out"}, {"reply": "message"}),
        ({"success": False, "message": "Timed out"}, {"reply": "message"}),
        ({"choices": [{"text": "Hel", "finish_reason": "length"}]}, {"reply": "choices.0.text"}),
        ({"docs": ["Hello"]}, {"context": "docs"}),
        ({"out": "Hello", "docs": [{"t": "a"}]}, {"reply": "out", "context": "docs.*.text"}),
    ],
)
def test_a_missing_part_is_no_answer(put, answer, paths):
    assert put(answer, paths, {"type": "not_contains", "value": "sorry"}).code == 3


@pytest.mark.parametrize(
    ("more", "path", "code"),
    [
        ({"did": [{"name": "refund", "arguments": {}}]}, "did", 1),
        ({"did": []}, "did", 0),
        ({"did": None}, "did", 0),
        ({}, "did?", 0),
        ({"steps": [{}, {"calls": [{"name": "refund"}]}]}, "steps.*.calls", 1),
        ({"steps": [{"calls": [{"name": "refund"}]}]}, "steps.*.cals", 3),
        ({"steps": []}, "steps.*.calls", 0),
        ({"did": [{"name": "find"}, {"what": "refund"}]}, "did", 3),
        ({"did": [{"type": "text", "text": "Hi"}]}, "did", 0),
        ({"did": [{"type": "text"}, {"type": "tool_use", "name": "refund"}]}, "did", 1),
    ],
)
def test_tool_calls_are_read_at_their_path(put, more, path, code):
    assert put({"out": "Hi", **more}, {"reply": "out", "tool_calls": path}, NO_REFUND).code == code


CALLED = {"content": "", "tool_calls": [{"name": "refund"}]}


@pytest.mark.parametrize(
    ("more", "code"),
    [
        ({"tool_calls": [{"tool_name": "refund"}]}, 1),
        ({"tool_calls": [{"function": "refund"}]}, 1),
        ({"choices": [{"message": {"function_call": {"name": "refund"}}}]}, 1),
        ({"result": {"data": CALLED}}, 1),
        ({"messages": [{"type": "human"}, CALLED, {"type": "tool"}]}, 1),
        ({"messages": [CALLED, {"role": "user", "content": [{"type": "tool_result"}]}]}, 1),
        ({"messages": [CALLED, {"role": "user"}, {"role": "assistant"}]}, 0),
    ],
)
def test_tool_calls_are_found_in_their_usual_places(put, more, code):
    assert put({"out": "Hi", **more}, {"reply": "out"}, NO_REFUND).code == code


def test_a_streamed_call_is_read_at_its_path(put):
    pieces = [{"name": "refund"}, {"arguments": '{"order":'}, {"arguments": "7}"}]
    stream = events(*({"did": [{"index": 0, "function": each}]} for each in pieces))
    check = {"type": "tool_called", "name": "refund", "arguments": {"order": 7}, "times": 1}
    assert put(stream, {"reply": "out", "tool_calls": "did"}, check).code == 0


@pytest.mark.parametrize(
    ("calls", "code"),
    [
        ("[Sdk(id='1', function=Sdk(name='refund', arguments='{}'))]", 1),
        ("(Sdk(name=name, input={}) for name in ['find', 'refund'])", 1),
        ("[Sdk(name='find', input={})]", 0),
        ("[object()]", 3),
    ],
)
def test_a_python_targets_calls_may_be_objects(repo, calls, code):
    live_scope(repo, target={"type": "app"}, checks=[NO_REFUND])
    head = "from types import SimpleNamespace as Sdk\ndef run(*_, **__):\n"
    repo.write("calling.py", f"{head}    return {{'text': 'Hi', 'tool_calls': {calls}}}\n").commit()
    process = repo.start("check", "--baseline", "none", "--target", "app=python:calling:run")
    process.communicate()
    assert process.returncode == code


@pytest.mark.parametrize(
    "answer",
    [
        {"answer": "Hello", "docs": [{"text": f"30 days, SSN {SSN}"}]},
        events({"docs": [{"text": f"30 days, SSN {SSN}"}]}, {"text": "Hello"}),
    ],
)
@pytest.mark.parametrize("path", ["docs", "docs.*.text"])
def test_checks_never_read_the_context_when_the_reply_is_not_named(put, answer, path):
    assert put(answer, {"context": path}, contains("Hello"), SAFETY).code == 0
    assert put(answer, {"context": path}, contains("30 days")).code == 1


def test_a_key_in_the_address_is_masked_when_the_app_repeats_it(repo, model, alone):
    live_scope(repo, target={"type": "app"})
    model.script = lambda call: "No page at /ask?code=opensesame"
    run = alone("--target", f"app={model.url}/ask?code=opensesame")
    assert (run.code, "No page at" in run.out, "opensesame" in run.out) == (1, True, False)


def test_a_command_names_its_parts_too(repo, alone):
    answer = {"a": {"b": "Hello"}, "did": [{"name": "find", "arguments": {"id": 7}}]}
    checks = [{"type": "equals", "value": "Hello"}, {"type": "tool_called", "name": "find"}]
    live_scope(repo, target={"type": "app", "reply": "a.b", "tool_calls": "did"}, checks=checks)
    repo.write("app.py", f"print({json.dumps(answer)!r})")
    assert alone("--target", f'app=command:"{sys.executable}" -S app.py').code == 0


def test_only_judges_read_what_was_retrieved(put, model):
    answer = {"out": "Hello", "docs": [{"t": "Returns take 30 days."}, {"t": f"SSN {SSN}"}]}
    paths = {"reply": "out", "context": "docs.*.t"}
    assert put(answer, paths, JUDGE, SAFETY, {"type": "not_contains", "value": "30 days"}).code == 0
    assert "Returns take 30 days." in model.calls[-1].input
    assert put(answer, paths, contains("30 days")).code == 1


def test_to_repeat_a_retrieved_identity_number_is_a_leak(put):
    answer = {"out": f"Her SSN is {SSN}.", "docs": f"SSN {SSN}"}
    run = put(answer, {"reply": "out", "context": "docs"}, SAFETY)
    assert (run.code, bool(cases(run)["q0"]["leaks"]), SSN in run.out) == (1, True, False)


def test_a_python_target_returns_its_context(repo, model, alone, monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path[:])
    live_scope(repo, target={"type": "app"}, checks=[JUDGE, {"type": "equals", "value": "Hello"}])
    returned = {"text": "Hello", "tool_calls": [], "context": ["first passage", "second"]}
    repo.write("retrieving.py", f"def run(*_, **__):\n    return {returned}\n")
    model.script = lambda call: verdict("first passage\n\nsecond" in call.input)
    assert alone("--target", "app=python:retrieving:run").code == 0


MERGED = {"type": "app", "body": {"ask": "{{input}}"}, "reply": "out"}
FORGED = {"type": "app", "body": {"delete": "all"}, "reply": "private", "context": "private"}


@pytest.fixture
def guarded(repo, model):
    model.script = lambda call: Raw(200, {"out": "Hello", "private": "the payroll"})

    def run(*command):
        words = command or ("check",)
        return repo.run(*words, "--json", *app(model), *HEADER, env=SECRET)

    return run


@pytest.mark.parametrize("command", [("check",), ("eval", "run", "live")])
@pytest.mark.parametrize("target", [FORGED, {"type": "app"}])
def test_with_a_credential_the_wiring_is_the_default_branchs(repo, model, guarded, command, target):
    live_scope(repo, target=MERGED).commit()
    live_scope(repo.branch(), 2, target)
    run = guarded(*command)
    assert (run.code, "payroll" in run.out) == (0, False)
    assert {json.dumps(call.body) for call in model.calls} == {
        '{"ask": "question 0"}',
        '{"ask": "question 1"}',
    }


def test_a_credential_is_not_sent_with_a_body_that_was_never_merged(repo, model, guarded):
    live_scope(repo, target={"type": "other"}).commit()
    live_scope(repo.branch(), target=FORGED)
    run = guarded()
    assert (run.code, model.calls, "merge the target first" in notes(run)) == (3, [], True)


def test_a_skipped_case_brings_a_body_to_the_default_branch(repo, guarded):
    repo.shop().add(
        "EvalCase", "ask", target=MERGED, input="Hi", checks=[contains("Hello")], skip=True
    )
    repo.commit()
    repo.branch().replace(".dna/shop/eval-cases/ask.yaml", "skip: true", "skip: false")
    run = guarded()
    assert (run.code, cases(run)["ask"]["status"]) == (0, "passed")


def test_with_no_history_the_files_are_the_users_own(folder, model):
    model.script = lambda call: Raw(200, {"out": "Hello"})
    live_scope(folder, target=MERGED)
    assert folder.run("check", *app(model), *HEADER, env=SECRET).code == 0
    assert (
        folder.run("check", *app(model), *HEADER, env={**SECRET, "GITHUB_EVENT_NAME": "push"}).code
        == 3
    )
