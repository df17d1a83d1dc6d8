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
    ],
)
def test_tool_calls_are_read_at_their_path(put, more, path, code):
    assert put({"out": "Hi", **more}, {"reply": "out", "tool_calls": path}, NO_REFUND).code == code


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
