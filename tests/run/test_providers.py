import time

import pytest

from dna_ci import limits
from tests.support.live import LLM, cases, live_scope
from tests.support.model import DROP, KEY, STALL, Model, Raw, Says, in_turn
from tests.support.project import notes
from tests.support.tls import hanging_up

PROVIDERS = ["openai", "azure", "anthropic"]
TURNS = [
    {"role": "user", "content": "Hi"},
    {"role": "assistant", "content": "Yes?"},
    {"role": "user", "content": "Refund order 7"},
]
ORDER = {"type": "object", "properties": {"order": {"type": "integer"}}}
TOOL = {"name": "refund", "description": "Refund an order", "parameters": ORDER}
QUOTA = {"error": {"message": "You exceeded your quota", "code": "insufficient_quota"}}
SPEND_LIMIT = {"error": {"details": {"error_code": "enforced_spend_limit_reached"}}}


def test_only_what_the_user_set_is_sent(repo, model, alone):
    live_scope(repo)
    run = alone()
    [call] = model.calls
    assert (run.code, call.path) == (0, "/v1/chat/completions")
    assert call.headers["authorization"] == f"Bearer {KEY}"
    assert call.body == {
        "model": "mini",
        "messages": [
            {"role": "system", "content": repo.run("prompt").out},
            {"role": "user", "content": "question 0"},
        ],
    }
    usage = {"calls": 1, "cached": 0, "input_tokens": 100, "output_tokens": 10, "cost": None}
    assert run.json["usage"] == usage


def test_openai_gets_turns_tools_and_parameters(repo, model, alone):
    given = {"temperature": 0, "max_completion_tokens": 9, "top_p": 1, "seed": 3, "stop": ["END"]}
    live_scope(repo, target={**LLM, **given, "tools": [TOOL]}, input=TURNS)
    assert alone().code == 0
    body = model.calls[0].body
    assert body.pop("messages")[1:] == TURNS
    assert body == {"model": "mini", **given, "tools": [{"type": "function", "function": TOOL}]}


def test_anthropic_gets_its_own_spelling(repo, model, alone):
    tools = [{"type": "function", "function": TOOL}]
    target = {**LLM, "provider": "anthropic", "stop": "END", "seed": 3, "tools": tools}
    live_scope(repo, target={**target, "tool_choice": "required"}, input=TURNS)
    run = alone()
    [call] = model.calls
    assert (call.path, call.headers["x-api-key"]) == ("/v1/messages", KEY)
    assert call.headers["anthropic-version"] == "2023-06-01"
    assert call.body == {
        "model": "mini",
        "system": [
            {"type": "text", "text": repo.run("prompt").out, "cache_control": {"type": "ephemeral"}}
        ],
        "messages": TURNS,
        "max_tokens": 4096,
        "stop_sequences": ["END"],
        "tool_choice": {"type": "any"},
        "tools": [{"name": "refund", "description": "Refund an order", "input_schema": ORDER}],
    }
    assert run.json["usage"]["input_tokens"] == 100
    assert "`seed` was not sent" in notes(run)


@pytest.mark.parametrize(
    ("suffix", "path"),
    [
        ("/", "/openai/deployments/mini/chat/completions?api-version=2024-10-21"),
        ("?api-version=7", "/openai/deployments/mini/chat/completions?api-version=7"),
        ("/openai/v1/", "/openai/v1/chat/completions"),
    ],
)
def test_azure_addresses(repo, model, alone, suffix, path):
    live_scope(repo, target={**LLM, "provider": "azure"})
    assert alone(AZURE_OPENAI_ENDPOINT=model.url + suffix).code == 0
    assert (model.calls[0].path, model.calls[0].headers["api-key"]) == (path, KEY)


@pytest.mark.parametrize("name", ["../../other", "..", "a?b=c", "a%2Fb"])
def test_a_model_name_stays_inside_azures_path(repo, model, alone, name):
    live_scope(repo, target={**LLM, "provider": "azure", "model": name})
    assert "not the name of an Azure deployment" in cases(alone())["q0"]["error"]
    assert model.calls == []


def test_a_document_chooses_no_address_or_key(repo, model, alone):
    with Model() as other:
        live_scope(repo, target={**LLM, "base_url": other.url, "api_key": "mine"})
        run = alone()
    assert other.calls == []
    assert "base_url" in run.out
    assert not any("base_url" in call.body or "api_key" in call.body for call in model.calls)


def test_a_redirect_is_not_followed(repo, model, alone):
    live_scope(repo)
    with Model() as other:
        model.script = in_turn(Raw(307, headers={"Location": f"{other.url}/v1/chat/completions"}))
        assert (alone().code, other.calls) == (3, [])


@pytest.mark.parametrize(
    "fault",
    [Raw(429, headers={"Retry-After": "0.01"}), Raw(429), Raw(529), Raw(500), Raw(408), DROP],
)
def test_a_passing_fault_is_retried(repo, model, alone, fault):
    live_scope(repo)
    model.script = in_turn(fault, fault, "Hello")
    assert (alone().code, len(model.calls)) == (0, 3)


def test_a_stall_is_retried_once(repo, model, alone):
    live_scope(repo)
    model.script = in_turn(STALL)
    run = alone("--timeout", "0.3")
    assert (run.code, run.json["usage"]["calls"]) == (3, 2)
    assert "no answer within 0.3 s" in cases(run)["q0"]["error"]


@pytest.mark.parametrize("header", [{"Retry-After": "0.25"}, {"retry-after-ms": "250"}])
def test_retry_after_is_obeyed(repo, model, alone, header):
    live_scope(repo)
    times, script = [], in_turn(Raw(429, headers=header), "Hello")
    model.script = lambda call: times.append(time.monotonic()) or script(call)
    assert alone().code == 0
    assert times[1] - times[0] >= 0.24


@pytest.mark.parametrize(
    ("answer", "calls", "words"),
    [
        (Raw(503, "busy"), 4, "answered 503: busy"),
        (DROP, 4, "dropped"),
        (Raw(200, '{"choices": [', {"Content-Length": 99, "Connection": "close"}), 4, "dropped"),
        (Raw(500, headers={"x-should-retry": "false"}), 1, "answered 500"),
        (Raw(429, headers={"Retry-After": "3600"}), 1, "a wait of 3600 s"),
        (Raw(400, {"error": {"message": "no temperature"}}), 1, "400: no temperature"),
        (Raw(200, {"error": {"code": 400, "message": "no such route"}}), 1, "400: no such route"),
        (Raw(200, "<html>sign in</html>"), 1, "not a model's"),
        (Raw(200, {"choices": []}), 1, "not a model's"),
        (Raw(200, "x" * (limits.REPLY_BYTES + 1)), 1, "larger than"),
    ],
    ids=range(10),
)
def test_no_answer_is_undecided_and_never_cached(repo, model, alone, answer, calls, words):
    live_scope(repo, checks=[{"type": "not_contains", "value": "rude"}])
    model.script = in_turn(answer)
    run = alone()
    assert (run.code, len(model.calls), cases(run)["q0"]["status"]) == (3, calls, "error")
    assert words in cases(run)["q0"]["error"]
    model.script = in_turn("Hello")
    assert alone().code == 0


@pytest.mark.parametrize("provider", ["openai", "anthropic"])
@pytest.mark.parametrize(
    ("answer", "words"),
    [
        (Says(None), "no content"),
        (Says("Hello, and", "cut_off"), "cut off"),
        (Says("Hello, I cannot", "refused"), "refused"),
    ],
)
def test_an_incomplete_reply_is_not_scored(repo, model, alone, provider, answer, words):
    live_scope(repo, target={**LLM, "provider": provider})
    model.script = in_turn(answer)
    run = alone()
    samples = 1 if answer.text is None else 4  # One that was cut off or refused is drawn again.
    assert (run.code, run.json["usage"]["output_tokens"]) == (3, 10 * samples)
    assert words in cases(run)["q0"]["error"]


def test_reasoning_is_not_part_of_the_reply(repo, model, alone):
    live_scope(repo, checks=[{"type": "equals", "value": "Hello"}])
    model.script = in_turn("<think>They want a greeting.</think>\n\nHello")
    assert alone().code == 0


@pytest.mark.parametrize("answer", [Raw(401), Raw(429, QUOTA), Raw(429, SPEND_LIMIT), Raw(404)])
def test_a_bad_key_spent_quota_or_unknown_model_stops_at_once(repo, model, alone, answer):
    live_scope(repo, cases=5)
    model.script = in_turn(answer)
    assert (alone("--concurrency", 1).code, len(model.calls)) == (3, 1)


def test_an_unknown_model_stops_no_other(repo, model, alone):
    live_scope(repo, cases=2).replace(
        ".dna/shop/eval-cases/q0.yaml", "spec:", "spec:\n  target: {type: llm, model: gone}"
    )
    model.script = lambda call: Raw(404) if call.model == "gone" else "Hello"
    found = cases(alone("--concurrency", 1))
    assert (found["q0"]["status"], found["q1"]["status"]) == ("error", "passed")


def test_a_server_that_stays_down_is_given_up(repo, model, alone):
    live_scope(repo, cases=15)
    model.script = in_turn(Raw(502))
    assert (alone("--concurrency", 1).code, len(model.calls)) == (3, 40)


@pytest.mark.parametrize("provider", PROVIDERS)
def test_a_missing_key_gives_the_line_that_fixes_it(repo, model, alone, provider):
    name = {"azure": "AZURE_OPENAI"}.get(provider, provider.upper()) + "_API_KEY"
    live_scope(repo, target={**LLM, "provider": provider})
    run = alone(**{name: ""})
    assert (run.code, model.calls) == (3, [])
    assert f"{name}: ${{{{ secrets.{name} }}}}" in notes(run)


def test_a_key_is_needed_for_a_server_of_ones_own_too(repo, model, alone):
    live_scope(repo)
    del model.env["OPENAI_API_KEY"]
    run = alone()
    assert (run.code, model.calls, "secrets.OPENAI_API_KEY" in notes(run)) == (3, [], True)


def test_a_dropped_handshake_is_retried(repo, alone):
    live_scope(repo)
    with hanging_up() as (url, greetings):
        run = alone(OPENAI_BASE_URL=url)
    assert (run.code, len(greetings)) == (3, 4)


def test_a_retry_date_that_no_calendar_has_is_ignored(repo, model, alone):
    live_scope(repo)
    date = f"Wed, 21 Oct {'9' * 20} 07:28:00 GMT"
    model.script = in_turn(Raw(429, headers={"Retry-After": date}), "Hello")
    assert alone().code == 0


@pytest.mark.parametrize(
    "code",
    [
        "api_key_spend_limit_exceeded",
        "billing_not_active",
        "credit_balance_exhausted",
        "organization_spend_limit_exceeded",
        "organization_usage_limit_exceeded",
        "project_spend_limit_exceeded",
    ],
)
def test_each_of_openais_billing_codes_stops_at_once(repo, model, alone, code):
    live_scope(repo, cases=2)
    model.script = in_turn(Raw(429, {"error": {"code": code}}))
    assert (alone("--concurrency", 1).code, len(model.calls)) == (3, 1)


def ended(text, reason):
    choice = {"message": {"content": text}, "finish_reason": reason}
    return {"choices": [choice], "content": [{"type": "text", "text": text}], "stop_reason": reason}


@pytest.mark.parametrize(
    ("provider", "body"),
    [
        ("anthropic", ended("Well", "schema_enforcement_failed")),
        ("openai", ended("Well", "abort")),
        ("openai", ended("Well", "error")),
        ("openai", ended("<think>Well", "stop")),
    ],
)
def test_a_reply_that_the_server_gave_up_on_is_no_pass(repo, model, alone, provider, body):
    checks = [{"type": "not_contains", "value": "rude"}]
    live_scope(repo, target={**LLM, "provider": provider}, checks=checks)
    model.script = in_turn(Raw(200, body), "Hello")
    assert [alone().code, alone().code] == [3, 0]


def test_anthropics_default_limit_leaves_room_for_thinking(repo, model, alone):
    thinking = {"type": "enabled", "budget_tokens": 10_000}
    live_scope(repo, target={**LLM, "provider": "anthropic", "thinking": thinking})
    assert (alone().code, model.calls[0].body["max_tokens"]) == (0, 14_096)


def test_azure_prefers_an_entra_token_and_a_refusal_names_it(repo, model, alone):
    live_scope(repo, target={**LLM, "provider": "azure"})
    model.script = in_turn(Raw(401))
    assert "check AZURE_OPENAI_AD_TOKEN" in notes(alone(AZURE_OPENAI_AD_TOKEN="entra-token"))
    headers = model.calls[0].headers
    assert (headers["authorization"], "api-key" in headers) == ("Bearer entra-token", False)


def test_a_model_that_is_newer_than_azures_api_version(repo, model, alone):
    live_scope(repo, cases=2, target={**LLM, "provider": "azure"})
    message = "Model o3-mini is enabled only for api versions 2024-12-01-preview and later"
    model.script = in_turn(Raw(400, {"error": {"code": "BadRequest", "message": message}}))
    run = alone("--concurrency", 1)
    assert (run.code, len(model.calls), "OPENAI_API_VERSION" in notes(run)) == (3, 1, True)
