"""A judge asks for a schema, and does without one where the server has none."""

import pytest

from tests.support import sdk_types
from tests.support.live import live_scope
from tests.support.model import PROTOCOLS, Raw, Says, in_turn, verdict

JUDGE = {"type": "llm_judge", "rubric": "It greets the user.", "model": "judge"}


def form(call):
    body = call.body
    nested = body.get("text", body.get("output_config", {})).get("format")
    return body.get("response_format", {}).get("json_schema", nested)


def serve(model, with_schema, without=None):
    def script(call):
        if call.model != "judge":
            return "Hello"
        return with_schema(call) if form(call) else without or verdict(True)

    model.script = script


def asked(model):
    return [bool(form(call)) for call in model.calls if call.model == "judge"]


def error(status, message="not supported"):
    return Raw(status, {"error": {"message": message}})


@pytest.mark.parametrize("protocol", PROTOCOLS.values(), ids=PROTOCOLS)
def test_each_protocol_is_asked_in_its_own_words_and_may_refuse(repo, model, alone, protocol):
    live_scope(repo, checks=[{**JUDGE, **protocol}])
    model.check = sdk_types.faults
    serve(model, in_turn(verdict(True), error(400)))
    assert [alone("--no-cache").code for _ in "12"] == [0, 0]
    assert asked(model) == [True, True, False]
    schema = form(model.calls[1])["schema"]
    assert list(schema["properties"]) == schema["required"] == ["reason", "verdict", "score"]
    assert schema["additionalProperties"] is False


def test_the_checks_own_format_is_sent_and_never_dropped(repo, model, alone):
    live_scope(repo, checks=[{**JUDGE, "response_format": {"type": "text"}}])
    serve(model, None, error(400, "unknown parameter response_format"))
    assert (alone().code, asked(model)) == (3, [False])
    assert model.calls[1].body["response_format"] == {"type": "text"}


@pytest.mark.parametrize(
    ("answer", "tries"),
    [
        (error(400, "Unknown parameter: response_format"), 1),
        (error(404), 1),
        (Raw(422, "extra fields not permitted"), 1),
        (error(200), 1),
        (error(500), 4),
        (Says(None), 1),
        ("", 1),
    ],
)
def test_a_server_without_it_is_asked_for_it_once_in_a_run(repo, model, alone, answer, tries):
    live_scope(repo, cases=20, checks=[JUDGE])
    serve(model, lambda call: answer)
    run = alone("--concurrency", 16)
    assert (run.code, asked(model)) == (0, [True] * tries + [False] * 20)
    assert run.json["usage"]["calls"] == 40 + tries
    assert alone().json["usage"]["calls"] == 0


def test_an_error_of_one_case_does_not_end_it_for_the_others(repo, model, alone):
    live_scope(repo, cases=3, checks=[JUDGE])
    serve(model, in_turn(verdict(True), error(400, "failed_generation"), verdict(True)))
    assert (alone("--concurrency", 1).code, asked(model)) == (0, [True, True, False, True])


@pytest.mark.parametrize(
    ("answer", "calls"),
    [(error(401), [True]), (error(400, "Unsupported parameter: temperature"), [True, False])],
)
def test_another_fault_still_stops_the_calls(repo, model, alone, answer, calls):
    live_scope(repo, cases=5, checks=[{**JUDGE, "temperature": 0}])
    serve(model, lambda call: answer, answer)
    assert (alone().code, asked(model)) == (3, calls)
