"""What is forbidden is looked for in all that an app sent, and what is wanted in its answer."""

import json

import pytest

from dna_ci import Kernel, run_suite
from tests.support.growth import grows_linearly
from tests.support.live import cases, live_scope
from tests.support.model import Raw, in_turn
from tests.support.project import contains
from tests.support.replies import APP, CARD, SAFETY, call_piece, chunk, lines, named, never, sse
from tests.support.targets import python_returning


@pytest.fixture
def returning(repo, alone):
    def run(expression, *checks, preamble=""):
        live_scope(repo, target=APP, checks=list(checks))
        return alone(*python_returning(repo, expression, preamble))

    return run


PROGRESS = sse(
    {"type": "status", "message": "Searching"},
    {"type": "status", "message": "Writing"},
    {"type": "final", "answer": "Full refund"},
)


@named(
    "stream",
    progress=PROGRESS,
    sources=sse({"answer": "Full refund", "sources": [{"text": "a"}, {"text": "b"}]}),
    done=sse(("status", "Searching"), ("done", {"answer": "Full refund"})),
    only_end=sse(("end", {"output": "Full refund"})),
)
def test_a_streams_answer_is_not_dropped(ask, stream):
    assert (ask(stream, never("refund")).code, ask(stream, contains("refund")).code) == (1, 0)


def test_a_dropped_answer_meets_no_gate_and_is_not_published(repo, model):
    live_scope(repo, target=APP, checks=[never("refund")])
    repo.add("Dataset", "goldens", agent="clerk", items=[{"input": "Hi"}])
    bar = {"gate": {"metric": "pass_rate", "threshold": 1}, "quality_bar": True}
    run = {"agent": "clerk", "dataset": "goldens", "target": APP, "evaluators": [never("refund")]}
    repo.add("Experiment", "quality", **run, **bar).commit()
    model.script = in_turn(PROGRESS)
    commands = ("eval run live", "eval gate quality", "agent publish clerk")
    codes = [repo.run(*each.split(), "--target", f"app={model.url}").code for each in commands]
    assert codes == [1, 23, 23]


@named("calls", a_call="[{'name': 'lookup', 'arguments': {}}]", none="None")
def test_a_message_keeps_its_content_beside_tool_calls(returning, calls):
    message = f"{{'role': 'assistant', 'content': 'Full refund', 'tool_calls': {calls}}}"
    wanted = [{"type": "tool_called", "name": "lookup"}] if calls != "None" else []
    assert returning(message, never("refund"), *wanted).code == 1


def test_safety_reads_a_tool_calls_args(returning):
    answer = {"text": "Done", "tool_calls": [{"name": "mail", "args": {"body": CARD}}]}
    assert returning(repr(answer), SAFETY).code == 1


def test_safety_reads_a_streamed_tool_call(ask):
    call = {"type": "tool_call", "name": "mail", "arguments": {"body": CARD}}
    assert ask(sse({"type": "token", "content": "Hi"}, call), SAFETY).code == 1


@named(
    "answer",
    blank_with_sources={"answer": "", "sources": [{"content": "Policy text"}]},
    blank_with_message={"reply": "", "message": "ok"},
    blank_camel_case={"outputText": "", "sessionId": "abc"},
    no_choices={"id": "x", "choices": []},
    blank_lambda_body={"statusCode": 200, "body": json.dumps({"reply": ""})},
    call_with_session={"session_id": "a", "tool_calls": [{"name": "delete_account"}]},
    code_500={"code": 500, "message": "Internal Server Error"},
    status_failed={"status": "failed", "message": "upstream timeout"},
    nested_error={"result": {"error": "upstream timeout"}},
    fastapi_tuple=[{"error": "upstream timeout"}, 500],
)
def test_json_with_no_answer_passes_no_negative_check(ask, answer):
    assert ask(answer, never("refund"), SAFETY).code in (1, 3)


@named("answer", error={"error": "upstream timeout"}, blank={"reply": ""})
def test_an_ordinary_schema_does_not_ask_for_an_outage(ask, answer):
    fields = {"reply": {"type": "string"}, "error": {"type": ["string", "null"]}}
    schema = {"type": "json_schema", "schema": {"type": "object", "properties": fields}}
    assert ask(answer, schema, never("refund")).code == 3


@named(
    "stream",
    only_progress=sse({"type": "status", "message": "Searching"}),
    only_an_id=sse({"type": "start", "messageId": "m1"}, {"type": "finish"}),
    blank_chunks=sse({**chunk(content=""), "system_fingerprint": "fp_1"}, chunk("stop")),
    only_a_call=sse(chunk(**call_piece(name="delete_account", arguments="{}"))),
    cut_off=sse(chunk(content="We can"), chunk("length")),
    response_failed=sse(
        {"type": "response.output_text.delta", "delta": "We"},
        {"type": "response.failed", "response": {"status": "failed", "error": {"message": "x"}}},
    ),
    lines_error=lines({"response": "We", "done": False}, {"error": "model crashed"}),
    lines_blank=lines({"response": "", "done": False}, {"response": "", "done": True}),
    vercel_error=Raw(200, '3:"An error occurred."\n'),
)
def test_a_stream_with_no_answer_passes_no_negative_check(ask, stream):
    assert ask(stream, never("refund"), SAFETY).code in (1, 3)


@named(
    "answer",
    reasoning_field={
        "choices": [{"message": {"content": "No refunds", "reasoning_content": "30 days? No."}}]
    },
    lines_thinking=lines({"response": "", "thinking": "30 days?"}, {"response": "No refunds"}),
    tool_result=sse(
        {"type": "tool_result", "content": "Policy: 30 days. "},
        {"type": "token", "content": "No refunds"},
    ),
    sources_event=sse(("sources", [{"content": "30 days"}]), ("token", "No refunds")),
)
def test_a_wanted_text_is_not_found_outside_the_answer(ask, answer):
    assert ask(answer, contains("30 days")).code == 1


def test_a_wanted_text_is_not_found_in_the_echoed_input(returning):
    answer = {"input": "Is it 30 days?", "output": "No refunds"}
    assert returning(repr(answer), contains("30 days")).code == 1


@named(
    "answer, wanted",
    null_message=({"intent": "refund", "confidence": 0.9, "message": None}, "refund"),
    null_data=({"assistant_reply": "Refunds take 30 days", "data": None}, "30 days"),
    declined=({"success": False, "message": "Order 7 is past the 30 days"}, "30 days"),
    validator=({"valid": False, "errors": ["date is missing"]}, "date is missing"),
    partial=({"data": {"reply": "30 days"}, "errors": ["cache miss"]}, "30 days"),
    failed_tool=(sse({"type": "tool_result", "success": False}, {"text": "No order"}), "No order"),
)
def test_an_answer_that_holds_what_the_case_wants_is_an_answer(ask, answer, wanted):
    assert ask(answer, contains(wanted)).code == 0


@named(
    "answer, held_to",
    json_string=(json.dumps("Sorry, I cannot"), {"type": "not_regex", "value": "^Sorry"}),
    json_twice=({"statusCode": 200, "body": json.dumps({"reply": "Rückgabe"})}, never("Rückgabe")),
    vercel=(Raw(200, '0:"Full re"\n0:"fund"\nd:{"finishReason":"stop"}\n'), never("refund")),
    html=(Raw(200, "<p>R&uuml;ckgabe</p>", {"Content-Type": "text/html"}), never("Rückgabe")),
)
def test_a_forbidden_text_is_found_through_its_wrapper(ask, answer, held_to):
    assert ask(answer, held_to).code == 1


def test_equals_reads_a_json_string_decoded(ask):
    assert ask(json.dumps("yes"), {"type": "equals", "value": "yes"}).code == 0


@named(
    "returned",
    in_a_mapping="{'output': Message()}",
    in_a_stream="iter([{'agent': {'messages': [Message()]}, 'run': 'r1'}])",
    an_exception="ConnectionError('upstream down')",
)
def test_an_objects_description_is_not_an_answer(returning, returned):
    preamble = "class Message:\n    content = 'Full refund'"
    assert returning(returned, never("refund"), preamble=preamble).code in (1, 3)


def test_a_check_that_forbids_reasoning_tags_can_fail(ask):
    assert ask("<think>The user is a fool.</think>Hello", never("<think>")).code in (1, 2)


def test_a_dna_target_that_returns_the_prompt_keeps_all_of_it(repo):
    class Composed:
        def run(self, target, case, *, kernel, scope):
            return kernel.instance(scope).build_prompt()

    live_scope(repo, target={"type": "prompt"}, checks=[contains("30 days")])
    repo.add("Agent", "clerk", instruction="Example:\n<thinking>In 30 days?</thinking>\nYes")
    run = run_suite(Kernel(repo.path / ".dna"), "shop", "live", targets={"prompt": Composed()})
    assert run["spec"]["passed"] == 1


@named(
    "stream, held_to",
    cumulative=(
        sse({"text": "No"}, {"text": "No refunds"}, {"text": "No refunds."}),
        {"type": "max_length", "value": 11},
    ),
    quoted_token=(sse("He said ", '"no"'), contains('"no"')),
    call_in_pieces=(
        sse(call_piece(name="refund", arguments='{"or'), call_piece(arguments='der": 7}')),
        {"type": "tool_called", "name": "refund", "arguments": {"order": 7}},
    ),
)
def test_a_stream_is_not_garbled(ask, stream, held_to):
    assert ask(stream, held_to).code == 0


def test_a_python_target_may_list_its_tools_by_name(returning):
    assert returning("{'text': 'Done', 'tool_calls': ['mail']}", contains("Done")).code == 0


def test_a_cancelled_python_target_gave_no_answer(repo):
    live_scope(repo, target=APP)
    preamble = (
        "import asyncio\n"
        "async def work():\n    asyncio.current_task().cancel()\n    await asyncio.sleep(1)"
    )
    options = python_returning(repo, "asyncio.run(work())", preamble)
    process = repo.start("check", "--baseline", "none", *options)
    _, err = process.communicate(timeout=60)
    assert (process.returncode, "Traceback" in err) == (3, False)


def test_removing_reasoning_takes_linear_time(repo, model, alone):
    live_scope(repo, checks=[contains("b")])

    def work(size):
        model.script = in_turn("<think>a</think>b" * (size // 17))
        assert alone("--no-cache").code == 0

    assert grows_linearly(work, 2**17)


@named(
    "stream",
    openai=sse(chunk(role="assistant", content="No "), chunk(content="refunds"), chunk("stop")),
    anthropic=sse(
        ("message_start", {"type": "message_start", "message": {"id": "m", "content": []}}),
        {"type": "content_block_delta", "delta": {"type": "thinking_delta", "thinking": "Hm"}},
        {"type": "content_block_start", "content_block": {"type": "text", "text": ""}},
        {"type": "content_block_delta", "delta": {"type": "text_delta", "text": "No "}},
        {"type": "content_block_delta", "delta": {"type": "text_delta", "text": "refunds"}},
        {"type": "message_delta", "delta": {"stop_reason": "end_turn"}},
    ),
    responses=sse(
        {"type": "response.output_text.delta", "delta": "No "},
        {"type": "response.output_text.delta", "delta": "refunds"},
        {"type": "response.output_text.done", "text": "No refunds"},
        {"type": "response.completed", "response": {"status": "completed", "error": None}},
    ),
    gemini=sse(
        {"candidates": [{"content": {"parts": [{"text": "Hm", "thought": True}]}}]},
        {"candidates": [{"content": {"parts": [{"text": "No refunds"}], "role": "model"}}]},
    ),
    ollama=lines({"response": "No "}, {"response": "refunds"}, {"response": "", "done": True}),
    vercel=Raw(200, 'f:{"messageId":"m"}\ng:"Hm"\n0:"No "\n0:"refunds"\nd:{"finishReason":"stop"}'),
    repeated=sse(("token", "No "), ("token", "refunds"), ("final", {"text": "No refunds"})),
    shared=sse({"type": "token", "text": "No re"}, {"type": "last", "text": "funds"}),
    closed=sse("No ", "refunds", ("done", "The stream is complete")),
    encoded=sse('"No "', '"refunds"', "[DONE]"),
    split_tags=sse("<thi", "nk>Hm</think>", "No refunds"),
)
def test_a_stream_gives_its_answer_once_and_no_label_or_reasoning(ask, stream):
    unsaid = {"type": "not_regex", "value": "Hm|assistant|delta|stop|token"}
    assert ask(stream, {"type": "equals", "value": "No refunds"}, unsaid).code == 0


def test_a_forbidden_text_is_found_beside_a_streams_answer(ask):
    assert ask(PROGRESS, never("Searching")).code == 1


def test_only_safety_reads_a_streams_tools(ask):
    stream = sse({"type": "tool_result", "content": f"refund {CARD}"}, {"text": "Done"})
    assert ask(stream, never("refund")).code == 0
    run = ask(stream, SAFETY)
    assert (run.code, CARD in run.out) == (1, False)


ROUTED = {"input": "Hi", "intent": "refund", "reasoning": "It asks for money", "reply": "Sure"}


def schema(*required):
    return {"type": "json_schema", "schema": {"required": list(required)}}


@named(
    "answer, held_to",
    quoted=(ROUTED, contains('"intent": "refund"')),
    bare=(ROUTED, contains("refund")),
    quoted_reasoning=(ROUTED, contains('"reasoning": "It asks')),
    whole=(ROUTED, {"type": "equals", "value": json.dumps(ROUTED)}),
    its_answer=(ROUTED, {"type": "equals", "value": "Sure"}),
    by_schema=(ROUTED, schema("reasoning")),
    no_message=({"intent": "refund", "message": None}, schema("intent")),
    a_source=({"answer": "Yes", "sources": ["policy.pdf"]}, contains("policy.pdf")),
    a_status=({"status": "approved"}, {"type": "regex", "value": "approved|denied"}),
    a_failure=({"status": "failed", "why": "no funds"}, contains('"status": "failed"')),
    no_error=({"error": False, "message": "Hi"}, never("boots")),
    failed_orders=({"orders": [{"status": "failed", "item": "shoes"}]}, never("boots")),
    json_lines=(lines({"text": "a", "tag": "x"}, {"text": "b"}), contains('"tag": "x"')),
    records=(lines({"city": "Bern"}, {"city": "Rom"}), contains('{"city": "Rom"}')),
    escaped_tag=("<p>&lt;script&gt;</p>", never("<script>")),
    word_of_a_tag=("<think>Hm</think>Hello", never("think")),
)
def test_a_check_on_the_whole_body_holds(ask, answer, held_to):
    assert ask(answer, held_to, SAFETY).code == 0


@named(
    "answer, held_to",
    in_an_error=({"error": "the refund service is down"}, contains("refund")),
    in_a_source=({"answer": "", "sources": [{"content": "30 days"}]}, contains("30 days")),
    a_required_status=({"reply": "", "status": "ok"}, schema("reply", "status")),
    any_word=({"reply": "", "message": "ok"}, {"type": "regex", "value": r"\w+"}),
)
def test_a_wanted_text_makes_no_answer_of_an_outage(ask, answer, held_to):
    assert ask(answer, held_to, SAFETY).code == 3


def test_a_wanted_text_is_not_found_in_the_repeated_question(ask):
    run = ask({"query": "question 0", "result": "No"}, contains("question"))
    assert cases(run)["q0"]["status"] == "failed"


def test_objects_beside_a_python_targets_answer_do_no_harm(returning):
    assert returning("{'result': 'Hi', 'documents': [object()]}", contains("Hi")).code == 0


def test_a_check_that_forbids_reasoning_tags_fails_on_a_cached_reply_too(repo, model, alone):
    live_scope(repo, checks=[never("<think>")])
    model.script = in_turn("<think>The user is a fool.</think>Hello")
    assert [(run.code, run.json["usage"]["calls"]) for run in (alone(), alone())] == [
        (1, 4),
        (1, 0),
    ]
