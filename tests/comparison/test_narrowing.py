"""`--case` runs some cases and items, and never passes for a whole run."""

import json
import os
import subprocess
import sys

import pytest

from tests.support.actions import pull_request
from tests.support.failures import broken, by_name, clerk
from tests.support.model import Raw
from tests.support.project import ROOT, contains

COMMANDS = [("check",), ("eval", "run", "live"), ("experiment", "run", "quality")]


@pytest.fixture
def change(repo, model):
    model.script = clerk
    return broken(repo)


def asked(model):
    return {call.input for call in model.calls if call.model == "small"}


@pytest.mark.parametrize(
    ("name", "code", "question"),
    [
        ("opening", 0, "What are your hours?"),
        ("window", 1, "How long do refunds take?"),
        ("hours", 0, "Tell me about hours"),
        ("seats", 1, "Tell me about seats"),
    ],
)
def test_check_runs_one_case_or_item_and_decides_no_gate(change, model, name, code, question):
    run = change.run("check", "--json", "--case", name, "--junit", "junit.xml")
    assert (run.code, [*by_name(run.json)], asked(model)) == (code, [name], {question})
    assert (run.json["gates"], run.json["only_cases"]) == ([], [name])
    assert ("<failure" in change.read("junit.xml")) == bool(code)


def test_a_pass_says_that_it_is_of_a_part(change):
    out = change.run("check", "--case", "hours", "--case", "opening").out
    assert out.startswith("! DNA (only hours, opening): passed (2 cases)")
    assert "decides no gate" in out


@pytest.mark.parametrize("name", ["window", "refunds"])
def test_it_runs_even_if_the_change_cannot_affect_it(change, name):
    change.git("checkout", ".")
    assert by_name(change.run("check", "--json", "--case", name).json)[name]["status"] == "passed"


def test_an_item_with_no_answer_is_undecided(change, model):
    model.script = lambda call: Raw(400, "bad request")
    run = change.run("check", "--case", "hours")
    assert run.code == 3 and "1 case with no answer" in run.out


@pytest.mark.parametrize("command", COMMANDS)
def test_an_unknown_name_is_refused_before_any_call(change, model, command):
    known = "window" if command[0] == "eval" else "refunds"
    run = change.run(*command, "--case", known, "--case", known[:-1])
    assert (run.code, model.calls) == (2, [])
    assert f"did you mean {known!r}" in run.out + run.err


def test_a_skipped_case_is_refused(change):
    run = change.add("EvalCase", "idle", skip=True, checks=[contains("x")]).run(
        "check", "--case=idle"
    )
    assert run.code == 2 and "'idle' is skipped" in run.out


@pytest.mark.parametrize("command", [("check", "--record"), ("eval", "run", "live", "--save")])
def test_a_part_is_never_stored_as_a_baseline(change, model, command):
    run = change.run(*command, "--case", "window")
    assert (run.code, model.calls) == (2, []) and "cannot be used with --case" in run.err


@pytest.mark.parametrize("command", [("eval", "gate", "quality"), ("agent", "publish", "clerk")])
def test_a_gate_cannot_be_narrowed(change, model, command):
    assert (change.run(*command, "--case", "hours").code, model.calls) == (2, [])


def test_only_the_named_case_is_looked_at_for_weakening(change, model):
    for name in ("window", "opening"):
        change.add("EvalCase", name, input=f"{name}: refunds?", checks=[contains("refunds")])
    run = change.run("check", "--json", "--case", "window", "--fail-on", "weakened")
    assert (run.code, [each["case"] for each in run.json["weakened"]]) == (1, ["window"])
    assert not any("hours" in question or "opening" in question for question in asked(model))


def test_legs_that_are_narrowed_otherwise_do_not_merge(change, folder, tmp_path):
    legs = [tmp_path / f"{index}.json" for index in range(3)]
    change.run("check", "--shard", "1/2", "--report", legs[0])
    for index in (1, 2):
        change.run("check", "--shard", f"{index}/2", "--report", legs[index], "--case", "seats")
    assert folder.run("merge", legs[0], legs[2]).code == 2
    assert folder.run("merge", *legs[1:]).out.startswith("✗ DNA (only seats): blocked")


def test_it_leaves_the_comment_of_the_whole_run_alone(change, hub):
    change.commit()
    job = pull_request(hub, change)
    job.run("check")
    [whole] = [each["body"] for each in hub.comments[1]]
    run = job.run("check", "--case", "hours")
    assert [each["body"] for each in hub.comments[1]] == [whole] and "--comment-key" in run.err
    assert job.summary.startswith("### ⚠️ DNA (only `hours`): passed")
    job.run("check", "--case", "hours", "--comment-key", "one")
    assert len(hub.comments[1]) == 2


def test_the_action_takes_names_one_a_line(change):
    env = {"INPUT_CASE": "hours\nopening", "INPUT_REPORT": "report.json"}
    entry = [sys.executable, "-I", ROOT / "entrypoint.py"]
    subprocess.run(entry, cwd=change.path, env={**os.environ, **env}, check=True)
    assert json.loads(change.read("report.json"))["only_cases"] == ["hours", "opening"]


def test_eval_run_compares_only_that_case_with_a_pin(change, model):
    change.git("stash")
    saved = change.run("eval", "run", "live", "--save", "--json").json["run"]["metadata"]["name"]
    change.run("eval", "pin", saved)
    change.git("stash", "pop")
    model.calls.clear()
    run = change.run("eval", "run", "live", "--baseline", "baseline-live", "--case", "opening")
    assert (run.code, asked(model)) == (0, {"What are your hours?"})
    assert "not the result of the suite" in run.out and "did not run" not in run.err
    assert change.run("eval", "run", "live", "--case", "window").code == 1


def test_experiment_run_scores_the_item_and_shows_no_gate(change, model):
    found = change.run("experiment", "run", "quality", "--case", "hours", "--json").json
    assert ([item["name"] for item in found["items"]], found["gates"]) == (["hours"], [])
    assert (found["only_cases"], asked(model)) == (["hours"], {"Tell me about hours"})
    assert "only 1 item of" in change.run("experiment", "run", "quality", "--case", "hours").out


def test_the_last_run_cannot_meet_a_gate_on_one_item(change):
    assert change.run("experiment", "run", "quality", "--case", "hours").code == 0
    assert change.run("eval", "gate", "quality", "--last").code == 3
