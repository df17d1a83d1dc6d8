"""Waits, fewer calls at once, and errors that every call would meet."""

from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from threading import Event

import pytest

from dna_ci.run.pacing import Pace, told_to_wait
from dna_ci.run.responses import Response
from tests.support.live import LLM, cases, live_scope
from tests.support.model import Raw, in_turn
from tests.support.project import notes
from tests.support.replies import named

TOOLS = [{"name": "refund"}]


def error(message, status=400, **fields):
    return Raw(status, {"error": {"message": message, **fields}})


def limits(**each):
    """OpenAI's headers, from what remains of each limit and its reset."""
    return {
        f"X-RateLimit-{kind}-{name}": value
        for name, values in each.items()
        for kind, value in zip(("Remaining", "Reset"), values, strict=True)
    }


@pytest.mark.parametrize(
    ("headers", "body", "seconds"),
    [
        ({"retry-after-ms": "250", "retry-after": "1"}, "", 0.25),
        (limits(tokens=("0", "6m0s")), "Please try again in 6.5s. Visit", 6.5),
        ({}, "Please try again in 1m26.4s.", 86.4),
        ({}, "Try again in 20ms", 0.02),
        ({}, "Try again in 500 milliseconds", 0.5),
        ({}, "Please retry after 2 minutes.", 120),
        ({}, "Please retry after 7 seconds.", 7),
        ({}, '[{"error": {"details": [{"retryDelay": "45.8s"}]}}]', 45.8),
        ({}, "Try again in 3 months", None),
        (limits(requests=("0", "80ms"), tokens=("900", "1m30s")), "", 0.08),
        (limits(requests=("9", "6m0s"), tokens=("900", "12")), "", 12),
        (limits(requests=("0", "1h2m")), "", 3720),
        (limits(requests=("-1", "0"), tokens=("0", "-1")), "", None),
    ],
)
def test_the_wait_is_read_wherever_it_stands(headers, body, seconds):
    assert told_to_wait(Response(429, headers, body.encode(), 0)) == pytest.approx(seconds)


def test_anthropics_reset_is_a_time(repo, model, alone):
    live_scope(repo, target={**LLM, "provider": "anthropic"})
    reset = f"{datetime.now(UTC) + timedelta(hours=1):%Y-%m-%dT%H:%M:%SZ}"
    name = "anthropic-ratelimit-input-tokens"
    model.script = in_turn(Raw(429, headers={f"{name}-remaining": 0, f"{name}-reset": reset}))
    assert "asks for a wait of 3" in cases(alone())["q0"]["error"]


@named(
    "limited",
    body=error("Please try again in 2ms.", 429),
    reset=Raw(429, headers=limits(tokens=("0", "2ms"))),
    inside_a_200=error("Try again in 2ms", 200, code=429),
    failed_response=error("Try again in 2ms", 200, code="rate_limit_exceeded"),
)
def test_a_rate_limit_is_waited_out(repo, model, alone, limited):
    live_scope(repo)
    model.script = in_turn(*[limited] * 6, "Hello")
    assert (alone().code, len(model.calls)) == (0, 7)


def test_an_apps_200_is_never_taken_for_a_rate_limit(model, ask):
    run = ask(error("busy", 200, code=429), {"type": "contains", "value": "error"})
    assert (run.code, len(model.calls)) == (0, 1)


class Impatient(Event):
    """Notes whether a call had to wait, and then lets it go."""

    asked = 0

    def is_set(self):
        self.asked += 1
        return self.asked > 1


def test_a_rate_limit_halves_the_calls_at_once_and_answers_restore_them():
    pace = Pace(8, stop := Impatient())

    def fill(status):
        """Starts calls until one has to wait, and ends those that did not. Gives their number."""
        with ExitStack() as running:
            reports = []
            while stop.asked < 2:
                stop.asked = 0
                reports.append(running.enter_context(pace.turn()))
            for report in reports[:-1]:
                report(Response(status, {}, b"", 0))
        stop.asked = 0
        return len(reports) - 1

    assert [fill(status) for status in (200, 429, 429, 200, 200, 200)] == [8, 8, 4, 2, 3, 4]


NO_TOOLS = "Function tools with reasoning_effort are not supported. Use /v1/responses instead."


@named(
    ("answer", "calls", "hint"),
    tools=(error(NO_TOOLS), 1, "set `api: responses`"),
    parameter=(error("Not with this model.", param="temperature"), 1, "every such call"),
    by_name=(error("`temperature` is deprecated for this model."), 1, "every such call"),
    unexplained=(error("Bad request."), 5, "every such call"),
)
def test_a_400_that_will_recur_stops_the_calls(repo, model, alone, answer, calls, hint):
    live_scope(repo, cases=8, target={**LLM, "tools": TOOLS, "temperature": 0})
    model.script = in_turn(answer)
    run = alone("--concurrency", 1)
    assert (run.code, len(model.calls), hint in notes(run)) == (3, calls, True)


@named(
    "answer",
    openai=error("Your input exceeds the context window.", code="context_length_exceeded"),
    anthropic=error("prompt is too long: 250000 tokens > 200000 maximum"),
    with_limit=error("input length and `max_tokens` exceed context limit"),
    a_turn=error("messages.1: `tools` must be set for this turn"),
    by_param=error("It must hold the word JSON to use `tools`.", param="messages"),
    bad_call=error("It is not among `tools`.", failed_generation="<call>"),
)
def test_a_400_that_one_case_caused_stops_no_other(repo, model, alone, answer):
    live_scope(repo, cases=7, target={**LLM, "tools": TOOLS, "max_tokens": 9})
    model.script = lambda call: "Hello" if call.input == "question 6" else answer
    assert cases(alone("--concurrency", 1))["q6"]["status"] == "passed"


def test_a_400_stops_no_case_with_other_parameters(repo, model, alone):
    own = "spec:\n  target: {type: llm, model: mini, temperature: 0}"
    live_scope(repo, cases=2).replace(".dna/shop/eval-cases/q0.yaml", "spec:", own)
    refused = error("No.", param="temperature")
    model.script = lambda call: refused if "temperature" in call.body else "Hello"
    assert cases(alone("--concurrency", 1))["q1"]["status"] == "passed"
