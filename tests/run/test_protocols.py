"""Each protocol, against a server that holds requests and replies to the official SDKs' types."""

import hashlib
import json

import pytest

from dna_ci.documents.typed_json import encode
from dna_ci.errors import Invalid
from dna_ci.model.sample import ToolCall, Turn
from tests.support import sdk_types
from tests.support.asking import asking, unsent
from tests.support.live import LLM, cases, live_scope
from tests.support.model import KEY, PROTOCOLS, Call, Model, Raw, Says, in_turn, verdict
from tests.support.project import notes
from tests.support.replies import named

ORDER = {"type": "object", "properties": {"order": {"type": "integer"}}}
REFUND = {"name": "refund", "description": "Refund an order", "parameters": ORDER}
TOOLS = [
    REFUND,
    {"type": "function", "function": {"name": "find", "parameters": ORDER, "strict": True}},
    {"name": "cancel", "input_schema": ORDER},
    {"type": "function", "name": "ping"},
]
SCORE = {"type": "object", "properties": {"score": {"type": "number", "maximum": 1}}}
FORMAT = {"type": "json_schema", "json_schema": {"name": "grade", "schema": SCORE, "strict": True}}
ASKED = Turn("user", "Refund orders 7 and 8.")
TWICE = [("refund", {"order": 7}), ("refund", {"order": 8})]

everywhere = named("protocol", **PROTOCOLS)


@pytest.fixture
def model():
    with Model(check=sdk_types.faults) as running:
        yield running


@pytest.fixture
def ask(model, tmp_path):
    with asking(model.env, cache=str(tmp_path / "cache")) as asks:
        yield asks


def results(reply):
    first, second = reply.tool_calls
    return Turn("tool", "done", answers=first), Turn("tool", "gone", answers=second, is_error=True)


def stored(folder):
    return "".join(file.read_text() for file in folder.iterdir())


@everywhere
def test_a_case_with_every_parameter_and_each_spelling_of_a_tool(repo, model, alone, protocol):
    given = {"temperature": 0, "top_p": 1, "max_tokens": 99, "stop": "END", "seed": 1}
    given |= {"presence_penalty": 0, "frequency_penalty": 0, "verbosity": "low"}
    given |= {"reasoning_effort": "low", "response_format": FORMAT, "parallel_tool_calls": False}
    target = {**LLM, **protocol, **given, "tools": TOOLS, "tool_choice": "required"}
    called = {"type": "tool_called", "name": "refund", "arguments": {"order": 8}}
    live_scope(repo, target=target, checks=[called])
    model.script = in_turn(Says(tools=TWICE))
    run = alone()
    [call] = model.calls
    assert (run.code, call.system, call.input) == (0, "You are a polite clerk.", "question 0")
    assert call.tools == ["refund", "find", "cancel", "ping"]
    assert (run.json["usage"]["input_tokens"], run.json["usage"]["output_tokens"]) == (100, 10)


@named(
    ("path", "body", "fault"),
    unknown_key=("/v1/responses", {"input": [], "seed": 1}, "request has seed"),
    nested=("/v1/responses", {"input": [], "reasoning": {"effort": 3}}, "request.reasoning"),
    missing_key=("/v1/messages", {"model": "m", "messages": []}, "lacks max_tokens"),
)
def test_the_server_turns_down_what_the_sdks_types_do(path, body, fault):
    assert fault in " ".join(sdk_types.faults(Call(path, {}, body)))


def test_responses_gets_its_own_spelling(repo, model, alone):
    given = {"max_tokens": 99, "reasoning_effort": "low", "verbosity": "low", "seed": 1}
    target = {**LLM, "api": "responses", **given, "response_format": FORMAT, "tools": [REFUND]}
    live_scope(repo, target=target)
    assert "`seed` was not sent, since the Responses API does not take it" in notes(alone())
    assert model.calls[0].body == {
        "model": "mini",
        "instructions": "You are a polite clerk.",
        "input": [{"type": "message", "role": "user", "content": "question 0"}],
        "store": False,
        "max_output_tokens": 99,
        "reasoning": {"effort": "low"},
        "text": {"verbosity": "low", "format": {"type": "json_schema", **FORMAT["json_schema"]}},
        "tools": [{"type": "function", "strict": False, **REFUND}],
    }


def test_responses_is_cut_at_a_stop_sequence(model, ask):
    model.script = in_turn(Says("Hello END of it; and", "cut_off"))
    reply = ask({"api": "responses", "stop": [";", "END"]}, ASKED)
    assert (reply.text, reply.ending) == ("Hello ", "complete")
    assert ask({"api": "responses"}, ASKED).ending == "cut_off"


@pytest.mark.parametrize(
    "written",
    [
        {"type": "function", "function": {"name": "refund"}},
        {"type": "function", "name": "refund"},
        {"type": "tool", "name": "refund"},
    ],
)
def test_a_named_tool_choice_in_any_spelling(model, ask, written):
    for name in ("chat", "responses", "anthropic"):
        ask({**PROTOCOLS[name], "tools": TOOLS, "tool_choice": written}, ASKED)
    assert [call.body["tool_choice"] for call in model.calls] == [
        {"type": "function", "function": {"name": "refund"}},
        {"type": "function", "name": "refund"},
        {"type": "tool", "name": "refund"},
    ]


def test_one_call_at_a_time_in_either_spelling(model, ask):
    choice = {"type": "any", "disable_parallel_tool_use": True}
    ask({"tools": TOOLS, "tool_choice": choice}, ASKED)
    ask({"provider": "anthropic", "tools": TOOLS, "parallel_tool_calls": False}, ASKED)
    chat, anthropic = (call.body for call in model.calls)
    assert (chat["tool_choice"], chat["parallel_tool_calls"]) == ("required", False)
    assert anthropic["tool_choice"] == {**choice, "type": "auto"}


def test_a_choice_among_several_tools_on_responses(model, ask):
    allowed = {"mode": "auto", "tools": [{"type": "function", "function": {"name": "find"}}]}
    choice = {"type": "allowed_tools", "allowed_tools": allowed}
    ask({"api": "responses", "tools": TOOLS, "tool_choice": choice}, ASKED)
    assert model.calls[0].body["tool_choice"]["tools"] == [{"type": "function", "name": "find"}]


def test_a_current_claude_judges_with_effort_a_schema_and_room_to_think(repo, model, alone):
    judge = {"type": "llm_judge", "rubric": "It greets.", "model": "anthropic:claude-sonnet-5-6"}
    live_scope(repo, checks=[{**judge, "reasoning_effort": "minimal", "response_format": FORMAT}])
    model.script = in_turn("Hello", Says(verdict(True), thought="It does."))
    assert alone().code == 0
    body = model.calls[1].body
    score = {"type": "number", "description": "(maximum: 1)"}
    schema = {"type": "object", "properties": {"score": score}, "additionalProperties": False}
    assert (body["model"], body["max_tokens"]) == ("claude-sonnet-5-6", 20_000)
    assert body["output_config"] == {
        "effort": "low",
        "format": {"type": "json_schema", "schema": schema},
    }


@everywhere
def test_parallel_calls_go_back_with_their_reasoning_and_results(model, tmp_path, protocol):
    model.script = in_turn(Says("One moment.", tools=TWICE, thought="Both are due."), "Done.")
    settings = {**protocol, "tools": TOOLS}
    with asking(model.env, cache=str(tmp_path)) as ask:
        first = ask(settings, ASKED)
    with asking(model.env, cache=str(tmp_path)) as ask:  # A later run, which finds it cached.
        assert ask(settings, ASKED) == first
        assert ask(settings, ASKED, *first.turns, *results(first)).text == "Done."
    _, said, done, gone = model.calls[1].turns
    assert (said.text, said.thought) == ("One moment.", "Both are due.")
    assert list(map(tuple, said.calls)) == list(map(tuple, first.tool_calls))
    assert (done.answers.arguments, done.text, done.is_error) == ({"order": 7}, "done", False)
    assert (gone.answers.arguments, gone.text, gone.is_error) == ({"order": 8}, "gone", True)
    assert "Both are due" not in json.dumps(encode(first))


def test_reasoning_goes_back_to_no_other_model(model, ask):
    model.script = in_turn(Says(tools=TWICE, thought="Both are due."), "Done.")
    first = ask({"api": "responses"}, ASKED)
    for other in ({"provider": "anthropic"}, {"api": "responses", "model": "other"}):
        ask(other, ASKED, *first.turns, *results(first))
        assert model.calls[-1].turns[1].thought is None


@everywhere
def test_a_secret_in_reasoning_is_sent_back_and_never_stored(model, ask, tmp_path, protocol):
    model.script = in_turn(Says(tools=TWICE, thought=f"The key is\n{KEY}"), "Done.")
    first = ask(protocol, ASKED)
    ask(protocol, ASKED, *first.turns, *results(first))
    assert KEY in model.calls[1].turns[1].thought
    assert KEY not in stored(tmp_path / "cache") + repr(first)


@everywhere
def test_written_calls_get_ids_and_one_with_no_result_is_told_so(model, ask, protocol):
    calls = (ToolCall("find", {"order": 7}), ToolCall("refund", "{broken"), ToolCall("ping", None))
    again = Turn("assistant", "", calls[:1])
    answers = [
        Turn("tool", f"of {name}", answers=ToolCall(name, {})) for name in ("refund", "find")
    ]
    ask(protocol, ASKED, Turn("assistant", "", calls), *answers, ASKED, again, answers[1])
    found = [(turn.answers.name, turn.text) for turn in model.calls[0].results]
    assert found == [
        ("refund", "of refund"),
        ("find", "of find"),
        ("ping", "this call was not carried out"),
        ("find", "of find"),
    ]
    assert "{broken" in str(model.calls[0].results[0].answers.arguments)


def test_a_result_that_follows_no_call_is_refused(model, ask):
    with pytest.raises(Invalid, match="a result of find follows no call"):
        ask({}, ASKED, Turn("tool", "done", answers=ToolCall("find", {})))
    assert model.calls == []


@pytest.mark.parametrize("api", ["chat", "responses"])
def test_arguments_that_are_not_json_stay_text_and_go_back(model, ask, api):
    model.script = in_turn(Says(tools={"refund": '{"order": 7'}), "Sorry.")
    first = ask({"api": api}, ASKED)
    ask({"api": api}, ASKED, *first.turns, Turn("tool", "not JSON", answers=first.tool_calls[0]))
    assert first.tool_calls[0].arguments == model.calls[1].results[0].answers.arguments
    assert first.tool_calls[0].arguments == '{"order": 7'


def test_calls_without_ids_get_some_and_keep_their_signature(model, ask):
    signed = {"extra_content": {"google": {"thought_signature": "abc"}}}
    call = {"function": {"name": "find", "arguments": "{}"}, **signed}
    model.check = None
    model.script = in_turn(Raw(200, {"choices": [{"message": {"tool_calls": [call]}}]}))
    said = [ASKED]
    for _ in range(3):
        reply = ask({}, *said)
        said += [*reply.turns, Turn("tool", "done", answers=reply.tool_calls[0])]
    messages = model.calls[-1].body["messages"]
    assert messages[2]["tool_calls"][0]["extra_content"] == signed["extra_content"]
    assert (
        reply.tool_calls[0].id and len({turn.answers.id for turn in model.calls[-1].results}) == 2
    )


def message(text, phase=None):
    return {"type": "message", "phase": phase, "content": [{"type": "output_text", "text": text}]}


@pytest.mark.parametrize(("check", "code"), [("equals", 0), ("not_contains", 1)])
def test_commentary_is_no_part_of_the_answer_but_is_still_read(repo, model, alone, check, code):
    checks = [{"type": check, "value": "Hello" if check == "equals" else "rude"}]
    live_scope(repo, target={**LLM, "api": "responses"}, checks=checks)
    output = [message("How rude.", "commentary"), message("Hello", "final_answer")]
    model.script = in_turn(Raw(200, {"output": output}))
    assert alone().code == code


def error(status, **fields):
    return Raw(status, {"error": fields})


def incomplete(reason):
    details = {"status": "incomplete", "incomplete_details": {"reason": reason}}
    return Raw(200, {**details, "output": [message("Mix the")]})


STOPPED = {"content": [], "stop_reason": "refusal"}


@named(
    ("protocol", "answer", "reason"),
    chat=("chat", Says("I cannot.", "refused"), "I cannot."),
    part=("responses", Says("I cannot.", "refused"), "I cannot."),
    with_calls=("anthropic", Says("I cannot.", "refused", TWICE), "I cannot."),
    filtered=("chat", Raw(200, {"choices": [{"finish_reason": "content_filter"}]}), "filter"),
    incomplete=("responses", incomplete("content_filter"), "content filter"),
    details=(
        "anthropic",
        Raw(200, {**STOPPED, "stop_details": {"category": "cyber", "explanation": "Malware."}}),
        "cyber: Malware.",
    ),
    azure=("azure-chat", error(400, code="content_filter", message="Jailbreak."), "Jailbreak."),
    flagged=("responses", error(400, code="invalid_prompt", message="It was flagged."), "flagged"),
    failed=("responses", error(200, code="bio_policy", message="Not that."), "Not that."),
)
def test_a_refusal_has_its_reason_and_is_cached(model, tmp_path, protocol, answer, reason):
    model.script = in_turn(answer)
    for _ in range(2):
        with asking(model.env, cache=str(tmp_path)) as ask:
            reply = ask(PROTOCOLS[protocol], ASKED)
        assert (reply.ending, reply.tool_calls) == ("refused", ())
        assert reason in (reply.text if isinstance(answer, Says) else reply.why_refused)
    assert len(model.calls) == 1


@named(
    ("answer", "words"),
    deadline=(incomplete("reasoning_deadline_exceeded"), "cut off"),
    unfinished=(Raw(200, {"status": "in_progress", "output": [message("Hello")]}), "in_progress"),
    only_reasoning=(Says(thought="Well."), "no content"),
    malformed=(error(400, code="invalid_prompt", message="Bad JSON."), "answered 400"),
    filter_is_down=(error(400, code="content_filter_error", message="Down."), "answered 400"),
)
def test_what_is_neither_an_answer_nor_a_refusal(repo, model, alone, answer, words):
    live_scope(repo, target={**LLM, "api": "responses"})
    model.script = in_turn(answer)
    run = alone()
    assert (run.code, words in cases(run)["q0"]["error"]) == (3, True)


@pytest.mark.parametrize(
    ("provider", "address", "url"),
    [
        ("openai", "", "https://api.openai.com/v1/responses"),
        ("openai", "https://eu.api.openai.com/v1/", "/v1/responses"),
        ("openai", "https://shop.openai.azure.com/openai/v1", "/openai/v1/responses"),
        ("openai", "https://api.openai.com.example/v1", "/v1/chat/completions"),
        ("azure", "https://shop.openai.azure.com", ".com/openai/v1/responses"),
        ("azure", "https://shop.services.ai.azure.com/?api-version=7", "/openai/v1/responses"),
        ("azure", "https://gateway.example", "/chat/completions?api-version=2024-10-21"),
    ],
)
def test_responses_is_the_default_at_the_providers_own_addresses(provider, address, url):
    env = {"OPENAI_BASE_URL": address, "AZURE_OPENAI_ENDPOINT": address}
    assert unsent({"model": f"{provider}:gpt-6-luna"}, **env).url.endswith(url)
    assert "/chat/completions" in unsent({"model": f"{provider}:m", "api": "chat"}, **env).url


def test_openais_reasoning_models_get_the_limit_that_they_take():
    settings = {"model": "gpt-6-luna", "api": "chat", "max_tokens": 9}
    assert unsent(settings).body.keys() == {"model", "messages", "max_completion_tokens"}
    assert "max_tokens" in unsent(settings, OPENAI_BASE_URL="http://localhost/v1").body


@pytest.mark.parametrize("api", ["chat", "responses"])
def test_a_long_prompt_is_marked_for_the_models_that_cache_only_so(api):
    def is_marked(model, prompt="Be kind. " * 600, **env):
        request = unsent({"model": model, "api": api}, prompt, **env)
        call = Call(request.url, {}, request.body)
        assert (sdk_types.faults(call), call.system) == ([], prompt)
        return "prompt_cache_breakpoint" in str(request.body)

    assert is_marked("gpt-6-luna") and is_marked("gpt-5.6-sol")
    assert not (is_marked("gpt-5.5") or is_marked("gpt-6-luna", "Be kind."))
    assert not is_marked("gpt-6-luna", OPENAI_BASE_URL="http://localhost/v1")


def test_anthropic_is_asked_to_cache_the_prompt_or_else_the_tools():
    settings = {"model": "anthropic:m", "tools": TOOLS}
    with_prompt, without = unsent(settings).body, unsent(settings, None).body
    assert "cache_control" in with_prompt["system"][0] and "cache_control" in without["tools"][-1]
    assert "cache_control" not in str(with_prompt["messages"])


def test_responses_types_each_message_and_shows_json_mode_the_prompt(model, ask):
    form = {"response_format": {"type": "json_object"}}
    ask({"api": "responses", **form}, ASKED, Turn("assistant", "Why?"), ASKED)
    body = model.calls[0].body
    assert [item["type"] for item in body["input"]] == ["message"] * 4
    assert "Be kind." in str(body["input"][0]) and "instructions" not in body


def test_reasoning_that_is_only_an_id_does_not_go_back(model, ask):
    thought = {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": None}
    call = {"type": "function_call", "call_id": "c1", "name": "find", "arguments": "{}"}
    model.script = in_turn(Raw(200, {"output": [thought, {**call, "id": "fc_1"}]}), "Done.")
    first = ask({"api": "responses"}, ASKED)
    ask({"api": "responses"}, ASKED, *first.turns, Turn("tool", "ok", answers=first.tool_calls[0]))
    assert model.calls[1].body["input"][1:-1] == [call]


@everywhere
def test_no_choice_is_sent_without_tools(protocol):
    settings = {"model": "m", "tools": [], "tool_choice": "auto", "parallel_tool_calls": False}
    body = unsent({**settings, **protocol}, AZURE_OPENAI_ENDPOINT="http://localhost").body
    assert body.keys().isdisjoint({"tools", "tool_choice", "parallel_tool_calls"})


@pytest.mark.parametrize("user", ["eval@shop.example", "+1 202 555 0100", "user-7"])
def test_anthropic_is_sent_no_contact_detail_as_an_id(user):
    sent = unsent({"model": "anthropic:m"}, user={"end_user_id": user}).body["metadata"]["user_id"]
    assert sent == (user if user == "user-7" else hashlib.sha256(user.encode()).hexdigest())


def test_anthropic_gets_one_of_as_any_of():
    form = {"type": "json_schema", "schema": {"oneOf": [{"type": "object"}]}}
    body = unsent({"model": "anthropic:m", "response_format": form}).body
    closed = {"type": "object", "additionalProperties": False}
    assert body["output_config"]["format"]["schema"] == {"anyOf": [closed]}


@pytest.mark.parametrize(
    ("api", "given", "path"),
    [
        ("responses", "responses?api-version=2025-04-01-preview", "v1/responses"),
        ("responses", "deployments/d/chat/completions?api-version=2025-01-01", "v1/responses"),
        ("responses", "v1/responses?api-version=preview", "v1/responses?api-version=preview"),
        ("chat", "v1/?api-version=2024-10-21", "v1/chat/completions"),
        (
            "chat",
            "deployments/d/chat/completions?api-version=2025-01-01",
            "deployments/m/chat/completions?api-version=2025-01-01",
        ),
    ],
)
def test_azures_endpoint_may_be_the_address_of_a_call(api, given, path):
    root = "https://shop.openai.azure.com/openai/"
    request = unsent({"model": "azure:m", "api": api}, AZURE_OPENAI_ENDPOINT=root + given)
    assert request.url == root + path


@pytest.mark.parametrize("prompt", ["Give their credit balance.", "Say: try again in 24 hours."])
def test_a_prompt_that_an_error_repeats_is_not_the_error(repo, model, alone, prompt):
    live_scope(repo, target={**LLM, "api": "responses"})
    failed = {"error": {"code": "rate_limit_exceeded"}, "instructions": prompt, "output": []}
    model.script = in_turn(Raw(200, failed), "Hello")
    assert alone().code == 0


LIMIT = "Could not finish the message because max_tokens or model output limit was reached."


@named(
    ("answer", "words"),
    limit=(error(400, message=LIMIT), "cut off"),
    moderation=(error(403, message="m requires moderation. Your input was flagged."), "refused"),
)
def test_an_error_for_one_reply_stops_no_other_case(repo, model, alone, answer, words):
    live_scope(repo, 3, {**LLM, "max_tokens": 50})
    model.script = lambda call: answer if call.input == "question 0" else "Hello"
    found = cases(alone("--concurrency", 1, "--price", "mini=1/1", "--max-cost", 1))
    assert words in found["q0"]["error"]
    assert (found["q1"]["status"], found["q2"]["status"]) == ("passed", "passed")
