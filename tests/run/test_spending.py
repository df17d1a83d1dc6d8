"""The cache, the budgets, and stopping part way."""

import io
import itertools
import json
import os
import signal
import subprocess
import sys
import threading

import pytest

from dna_ci.cli import progress
from tests.support.live import cases, change_prompt, live_scope
from tests.support.model import STALL, Raw, in_turn
from tests.support.project import notes

PRICE = ("--price", "mini=1000/10000")  # $0.20 a call.


def test_a_warm_run_keeps_the_latency_and_needs_no_key(repo, model, alone):
    live_scope(repo, checks=[{"type": "max_latency", "value": "0.001ms"}])
    cold, warm = alone(), alone(OPENAI_API_KEY="")
    assert (cold.code, warm.code, cases(warm), len(model.calls)) == (1, 1, cases(cold), 4)


def test_another_address_or_no_cache_is_asked_afresh(repo, model, alone):
    live_scope(repo)
    alone(), alone("--no-cache"), alone(OPENAI_BASE_URL=f"{model.url}/other")
    assert len(model.calls) == 3


@pytest.mark.parametrize("damage", ["", '{"text": "Hel', "[]", '{"text": 7}'])
def test_a_damaged_entry_is_replaced(repo, model, alone, tmp_path, damage):
    live_scope(repo)
    alone("--cache", tmp_path / "cache")
    [entry] = (tmp_path / "cache").iterdir()
    entry.write_text(damage)
    assert [alone("--cache", entry.parent).json["usage"]["calls"] for _ in "12"] == [1, 0]


def test_a_cache_that_git_tracks_is_refused(repo, model, alone):
    live_scope(repo)
    assert [alone("--cache", "replies").code for _ in "12"] == [0, 0]
    repo.commit()
    run = repo.run("check", "--baseline", "none", "--cache", "replies", env=model.env)
    assert run.code == 2 and "git tracks files in the cache folder" in run.out + run.err


def test_a_cache_that_cannot_be_written_changes_no_verdict(repo, alone):
    run = alone("--cache", live_scope(repo).write("file", "").path / "file" / "cache")
    assert run.code == 0 and "could not be cached" in notes(run)


def test_parallel_jobs_agree_on_one_reply(repo, model):
    live_scope(repo)
    both, numbers = threading.Barrier(2, timeout=120), itertools.count()

    def never_the_same(call):
        if (number := next(numbers)) < 2:
            both.wait()  # Each job has now asked before the other could cache a reply.
        return f"reply {number}"

    model.script = never_the_same
    args = ("check", "--baseline", "none", "--json", "--concurrency", 1)
    jobs = [repo.start(*args, env=model.env) for _ in "12"]
    first, second = (json.loads(job.communicate()[0])["suites"] for job in jobs)
    assert first == second and first[0]["cases"][0]["output"].startswith("reply ")


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize(("name", "code"), [("SIGINT", 3), ("SIGTERM", 3), ("SIGKILL", -9)])
def test_a_stopped_run_keeps_what_was_paid_for(repo, model, alone, name, code):
    live_scope(repo, cases=4)
    stalled = threading.Event()
    model.script = lambda call: "Hello" if len(model.calls) < 3 else stalled.set() or STALL
    job = repo.start("check", "--baseline", "none", "--concurrency", 1, env=model.env)
    assert stalled.wait(120)
    job.send_signal(getattr(signal, name))
    job.communicate(timeout=120)
    assert job.returncode == code
    model.script = in_turn("Hello")
    usage = alone().json["usage"]
    assert (usage["cached"], usage["calls"]) == (2, 2)


def test_max_calls_is_a_hard_limit_that_counts_retries(repo, model, alone):
    live_scope(repo, cases=4)
    model.script = in_turn(Raw(500), "Hello")
    run = alone("--max-calls", 4, "--concurrency", 8)
    assert (run.code, len(model.calls)) == (3, 4)
    assert "--max-calls 4 ran out" in notes(run)


def test_a_run_that_cannot_fit_its_budget_is_refused_before_the_first_call(repo, model, check_live):
    change_prompt(live_scope(repo, cases=3))
    run = check_live("--max-calls", 5)
    assert (run.code, model.calls) == (3, [])
    assert "needs at least 6 calls, and --max-calls is 5" in notes(run)
    assert (check_live("--max-calls", 6).code, check_live("--max-calls", 0).code) == (0, 0)


def test_the_calls_of_judges_and_apps_count_before_the_first_too(repo, model, alone):
    judge = {"type": "llm_judge", "rubric": "It greets.", "model": "judge"}
    live_scope(repo, cases=2, checks=[judge])
    assert (alone("--max-calls", 3).code, model.calls) == (3, [])
    live_scope(repo, cases=2, target={"type": "app"})
    assert (alone("--max-calls", 1, "--target", f"app={model.url}").code, model.calls) == (3, [])


@pytest.mark.skipif(sys.platform != "linux", reason="limits the address space")
def test_a_cap_on_memory_means_fewer_threads(repo, model):
    live_scope(repo, cases=64)
    model.script = lambda call: model.stopped.wait(0.05) or "Hello"
    line = f'ulimit -v 1000000; "{sys.executable}" -I -m dna_ci check --concurrency 64'
    done = subprocess.run(["sh", "-c", line], cwd=repo.path, env={**os.environ, **model.env})
    assert (done.returncode, len(model.calls)) == (0, 64)


def test_max_cost_is_passed_by_at_most_one_call_at_any_concurrency(repo, model, alone):
    live_scope(repo, cases=12)
    run = alone("--max-cost", 0.5, *PRICE, "--concurrency", 8)
    assert (run.code, len(model.calls), run.json["usage"]["cost"]) == (3, 3, 0.6)
    run = alone("--max-cost", 5, *PRICE, "--concurrency", 8)
    assert (run.code, run.json["usage"]["cost"]) == (0, 1.8)


def test_max_cost_without_a_price_spends_nothing(repo, model, alone):
    live_scope(repo)
    run = alone("--max-cost", 1)
    assert (run.code, model.calls) == (2, [])
    assert "--price mini=IN/OUT" in notes(run)


def test_max_cost_stops_when_a_server_counts_no_tokens(repo, model, alone):
    live_scope(repo, cases=3)
    model.script = in_turn(Raw(body={"choices": [{"message": {"content": "Hello"}}]}))
    run = alone("--max-cost", 1, *PRICE)
    assert (run.code, len(model.calls), run.json["usage"]["cost"]) == (3, 1, None)


@pytest.mark.parametrize("price", ["mini", "mini=1", "=1/2", "mini=-1/2", "mini=nan/1"])
def test_a_price_that_cannot_be_read(repo, model, price):
    run = live_scope(repo).run("check", "--price", price, env=model.env)
    assert run.code == 2 and "MODEL=IN/OUT" in run.out + run.err


def test_a_dry_run_counts_the_calls_that_the_cache_would_not_save(repo, model, check_live):
    change_prompt(live_scope(repo, cases=3))
    run = check_live("--dry-run", OPENAI_API_KEY="")
    assert (run.code, model.calls) == (0, [])
    assert "27 calls would be made (27 to mini) for 3 live cases: q0, q1, q2" in notes(run)
    check_live()
    assert "0 calls would be made" in notes(check_live("--dry-run"))


def test_offline_skips_and_says_so(repo, model, check_live):
    change_prompt(
        live_scope(repo).add(
            "EvalCase",
            "tone",
            target={"type": "prompt"},
            checks=[{"type": "contains", "value": "polite"}],
        )
    )
    run = check_live("--offline")
    assert (run.code, model.calls, cases(run)["q0"]["status"]) == (0, [], "skipped")
    assert "--offline skipped 1 live case: q0" in notes(run)


@pytest.mark.parametrize(
    ("terminal", "shown"),
    [
        (True, f"\r[{'#' * 6:24}] 5/20 samples, 3 calls\r{' ' * 48}\r"),
        (False, "live evals: 5/20 samples, 3 calls\n"),
    ],
)
def test_progress_is_a_bar_or_a_sparse_line(monkeypatch, terminal, shown):
    stream, now = io.StringIO(), [0]
    stream.isatty = lambda: terminal
    monkeypatch.setattr(progress, "monotonic", lambda: now[0])
    meter = progress.Progress(stream)
    meter.show(1, 20, 1)
    now[0] = 11
    meter.show(5, 20, 3)
    meter.show(6, 20, 4)
    meter.clear()
    assert stream.getvalue() == shown


def test_an_unchanged_prompt_makes_no_call_against_a_pin_either(repo, model, check_live):
    live_scope(repo).commit()
    run = check_live("--baseline", "pinned")
    assert (run.code, cases(run)["q0"]["status"], model.calls) == (0, "unaffected", [])


@pytest.mark.parametrize(("pattern", "code"), [(r"sk-\w{8}", 1), ("absent", 0)])
def test_a_check_that_forbids_a_key_sees_one_that_was_removed(repo, model, alone, pattern, code):
    key = "sk-" + "c0ffee" * 5
    live_scope(repo, checks=[{"type": "not_regex", "value": pattern}])
    model.script = in_turn(f"Use {key}.")
    cold, warm = alone(OPENAI_API_KEY=key), alone(OPENAI_API_KEY=key)
    assert (cold.code, warm.code, "c0ffee" in cold.out + warm.out) == (code, code, False)
