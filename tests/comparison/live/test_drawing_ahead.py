"""Samples that are started before the rule asks for them save time, and change no result."""

from collections import defaultdict
from functools import partial

import pytest

from benchmarks.simulate import dataset, one_to, typical
from dna_ci.comparison import foresight, settle
from dna_ci.run.dispatch import Dispatch
from tests.support.chance import chancy_bar, chancy_suite, with_rates
from tests.support.live import CHANGE, LLM
from tests.support.model import Raw, verdict
from tests.support.own_app import APP
from tests.support.project import contains, notes
from tests.support.virtual import ENV, Clock, answering, by_number

RATES = [0.99] * 6 + [0.7, 0.5] * 3
BROKEN, FALLEN = one_to(0, RATES), [rate * 0.6 for rate in RATES]
GATE = {"metric": "pass_rate", "threshold": 0.7}
PRICE = ("--price", "mini=1000/10000")  # $0.20 a call.
URLS = [f"--{flag}=app={ENV['OPENAI_BASE_URL']}/{flag}" for flag in ("target", "base-target")]


def changed(repo, after, write=chancy_suite, before=RATES, target=LLM):
    write(repo, before, target).commit()
    return with_rates(repo.branch(), after, CHANGE)


def with_both(repo, rates, target):
    return chancy_bar(chancy_suite(repo, rates, {**target, "model": "other"}), rates, target, GATE)


def less_usage(run):
    return {**run.json, "usage": None}


@pytest.fixture(autouse=True)
def same_numbers(monkeypatch):
    """The luck of fresh pairs must not change whenever a request gains a field."""
    monkeypatch.setattr("dna_ci.comparison.sampling.digest", lambda _: "0")


@pytest.fixture
def check(repo, monkeypatch):
    """Runs on a virtual clock, whose seed decides in which order the replies arrive."""
    monkeypatch.setattr(foresight, "SPARE", 3)  # So that small suites have spare samples too.

    def run(script, *args, order=0, ahead=True, cache=("--no-cache",), env=ENV):
        monkeypatch.setattr(settle, "LEAST_TO_DRAW_AHEAD", 1 if ahead else 10**6)
        with Clock(order).running(script) as clock:
            done = repo.run("check", "--json", "--concurrency", 32, *cache, *args, env=env)
        assert done.json["usage"]["calls"] == clock.calls or "--target" in args
        return done, clock

    return run


@pytest.fixture
def spoiled(check):
    """Runs in turn, and then ahead, where each sample that the first did not draw is `answer`."""

    def run(answer):
        usual, needed, spare = by_number(0), set(), []

        def noting(call, number):
            needed.add((call.system, call.input, number))
            return usual(call, number)

        def spoiling(call, number):
            if (call.system, call.input, number) in needed:
                return usual(call, number)
            spare.append(call)
            return answer

        plain, ahead = check(noting, ahead=False)[0], check(spoiling)[0]
        assert spare
        return plain, ahead

    return run


@pytest.mark.parametrize(
    ("write", "after", "code"),
    [
        (chancy_suite, RATES, 0),
        (chancy_suite, FALLEN, 1),
        (partial(chancy_suite, turns=2), BROKEN, 1),
        (partial(chancy_bar, gate=GATE), FALLEN, 23),
        (with_both, RATES, 0),
    ],
    ids=["noise", "drop", "conversations", "gate", "both"],
)
def test_the_report_is_the_same_in_whatever_order_replies_arrive(repo, check, write, after, code):
    changed(repo, after, write)
    script = by_number(3)
    plain, in_turn = check(script, ahead=False)
    shuffled = [check(script, order=order) for order in range(2)]
    assert plain.code == code
    assert [less_usage(run) for run, _ in shuffled] == [less_usage(plain)] * 2
    assert sum(clock.now for _, clock in shuffled) < 2 * in_turn.now

    with answering(script):  # On real threads.
        threaded = repo.run("check", "--json", "--concurrency", 32, "--no-cache", env=ENV)
    assert less_usage(threaded) == less_usage(plain)


def test_a_warm_run_makes_no_call_and_finds_only_what_was_needed(repo, check, tmp_path):
    changed(repo, BROKEN)
    script, cache = by_number(0), ("--cache", tmp_path / "cache")
    needed = check(script, ahead=False)[1].calls
    cold, clock = check(script, cache=cache)
    warm, again = check(script, cache=cache, order=1, env={**ENV, "OPENAI_API_KEY": ""})
    assert clock.calls > needed == len([*cache[1].iterdir()]) == warm.json["usage"]["cached"]
    assert (less_usage(warm), again.calls, cold.json["usage"]["cached"]) == (less_usage(cold), 0, 0)


@pytest.mark.parametrize(
    "answer", [Raw(500), Raw(401), Raw(404), Raw(429, headers={"retry-after": "999"}), Raw(), ""]
)
def test_an_error_in_a_spare_sample_changes_nothing(repo, spoiled, answer):
    changed(repo, BROKEN)
    plain, ahead = spoiled(answer)
    assert (ahead.code, less_usage(ahead)) == (1, less_usage(plain))


def test_a_judge_keeps_its_schema_when_a_call_that_is_made_ahead_fails(repo, check):
    judge = {"type": "llm_judge", "rubric": "It greets.", "model": "judge"}
    changed(repo, BROKEN, partial(chancy_suite, checks=[judge]))
    usual, asked, has_schema = by_number(0), set(), set()

    def script(call, number):
        if call.model != "judge":
            return usual(call, number)
        has_schema.add("response_format" in call.body)
        is_new = (call.input, number) not in asked
        asked.add((call.input, number))
        return Raw(500, headers={"retry-after": "0"}) if is_new else verdict(True)

    assert (check(script)[0].code, has_schema) == (1, {True})


def test_a_leak_in_a_spare_sample_is_told_and_does_not_count(repo, spoiled):
    changed(repo, BROKEN, partial(chancy_suite, checks=[{"type": "safety", "harm": False}]))
    plain, ahead = spoiled("Hello, use card 4539 1488 0343 6467.")
    assert (ahead.code, ahead.json["suites"]) == (1, plain.json["suites"])
    assert "in a spare sample, which does not count" in notes(ahead) and "4539" not in ahead.out


def test_a_budget_that_is_just_enough_is_not_spent_ahead(repo, check):
    changed(repo, BROKEN)
    plain, clock = check(by_number(0), ahead=False)
    for limit in (("--max-calls", clock.calls), ("--max-cost", clock.calls / 5, *PRICE)):
        run, again = check(by_number(0), *limit)
        assert (run.json["suites"], again.calls) == (plain.json["suites"], clock.calls)
    assert check(by_number(0), "--max-cost", 1000, *PRICE)[1].calls > clock.calls


def test_spare_calls_never_take_a_run_past_its_budget(repo, check, monkeypatch):
    changed(repo, BROKEN)
    needed = check(by_number(0), ahead=False)[1].calls
    # As when the forecast misses a large part of the run.
    monkeypatch.setattr(Dispatch, "_is_affordable", lambda *_: True)
    assert check(by_number(0))[1].calls > needed
    run, clock = check(by_number(0), "--max-calls", needed)
    assert (clock.calls, run.code != 0) == (needed, True)


@pytest.mark.parametrize(
    ("write", "code"),
    [(partial(chancy_suite, turns=2), 1), (partial(chancy_bar, gate=GATE), 23)],
    ids=["conversations", "gate"],
)
def test_a_url_is_drawn_ahead_with_the_same_report(repo, check, write, code):
    changed(repo, FALLEN, write, target=APP)
    (plain, in_turn), (run, clock) = (check(by_number(3), *URLS, ahead=a) for a in (False, True))
    assert (run.code, less_usage(run)) == (code, less_usage(plain))
    assert clock.now < in_turn.now and clock.calls < 1.5 * in_turn.calls


def test_a_url_gets_each_turn_of_a_session_once_though_a_spare_call_fails(repo, check):
    changed(repo, BROKEN, partial(chancy_suite, turns=2), target=APP)
    usual, asked, answered = by_number(0), set(), defaultdict(list)

    def script(call, number):
        turn = call.body["session"], len(call.turns)
        if turn[1] > 1 and turn not in asked and len(asked) % 7 == 0:
            asked.add(turn)
            return Raw(500, headers={"retry-after": "0"})
        asked.add(turn)
        answered[turn[0]].append(turn[1])
        return usual(call, number)

    assert check(script, *URLS)[0].code == 1
    assert {(1, 3)} <= {*map(tuple, answered.values())} <= {(1,), (1, 3)}


def test_code_that_runs_here_is_called_only_for_the_samples_that_count(repo, check):
    chancy_suite(repo, RATES, LLM)
    app = "def run(target, case, **_):\n    open('calls', 'a').write('.')\n    return 'No'\n"
    for number in range(6):
        case = {"input": f"question {number}", "checks": [contains("Hello")]}
        repo.add("EvalCase", f"app{number}", target=APP, **case)

    def calls_to_the_app(ahead):
        repo.write("counting_app.py", app).write("calls", "")
        check(by_number(0), "--target", "app=python:counting_app:run", ahead=ahead)
        return repo.read("calls")

    assert calls_to_the_app(True) == calls_to_the_app(False) != ""


@pytest.mark.parametrize(
    ("write", "before", "after"),
    [
        (chancy_suite, typical(100), one_to(0, typical(100))),
        (chancy_bar, dataset(0.9) * 2, dataset(0.9) * 2),
    ],
    ids=["suite", "gate"],
)
def test_a_run_of_100_cases_is_near_the_ideal_time(repo, write, before, after):
    changed(repo, after, write, before)
    with Clock(0).running(by_number(0)) as clock:
        repo.run("check", "--no-cache", "--concurrency", 32, env=ENV)
    assert clock.now < 1.6 * clock.busy / 32
