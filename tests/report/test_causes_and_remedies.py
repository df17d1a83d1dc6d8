"""A red check gives its own cause, and a remedy that fits the project."""

import pytest

from tests.support.live import app, live_scope
from tests.support.model import Raw
from tests.support.own_app import APP, BOTH, with_app
from tests.support.suite_files import MODEL, case, suite

SUITE = "ferry.dna-ci.yaml"
ON_A_MODEL = "prompt: ferry.md\nmodel: openai:mini\n"


def gated(repo):
    gate = "checks: [{type: reference_match}]\ngate: {metric: pass_rate, threshold: 0.8}\n"
    repo.write(SUITE, f"{ON_A_MODEL}dataset: goldens.csv\n{gate}")
    repo.write("goldens.csv", "input,expected_facts\nHi,Hello\nGood day,Hello\n")
    repo.write("ferry.md", "Greet people.\n").commit()
    return repo.branch().write("ferry.md", "Greet people briefly.\n")


def test_the_first_line_says_why_a_gate_is_undecided(repo, model):
    model.script = lambda call: Raw(401, {"error": {"message": "Incorrect API key"}})
    run = gated(repo).run("check")
    first = run.out.splitlines()[0]
    assert run.code == 3 and "(ferry), as 2 of 2 could not be run" in first
    assert first.endswith("Incorrect API key")


def test_the_first_line_gives_a_cause_once(repo, model):
    run = gated(repo).run("check", "--max-calls", "1")
    assert run.code == 3 and run.out.splitlines()[0].count("--max-calls") == 1


def test_an_app_with_no_baseline_is_told_of_the_base_target(repo, model):
    model.script = lambda call: Raw(200, {"answer": "Nine euros."})
    case = "- {name: dogs, input: Hi, checks: [{type: contains, value: free}]}\n"
    repo.write(SUITE, f"target: {{type: app}}\ncases:\n{case}").commit()
    run = repo.branch().write("app.py", "").run("check", *app(model))
    assert run.code == 1 and "hint: add --base-target app=command:CMD or app=URL" in run.out


def test_a_missing_prompt_is_not_taken_for_a_new_judge(repo, model):
    repo.write(SUITE, ON_A_MODEL + "cases:\n- {name: hi, input: Hi, checks: [{type: safety}]}\n")
    repo.write("ferry.md", "Greet people.\n").commit()
    (repo.branch().path / "ferry.md").unlink()
    run = repo.run("check")
    assert run.code == 2 and "missing-file" in run.out and "a judge moved" not in run.out
    assert "ferry.md is not a file" in run.out and "target raised" not in run.out


@pytest.mark.parametrize(
    "held",
    [
        "conversation: [{user: one, checks: [{type: contains, value: Yes.}]}, {user: two}]",
        "conversation: [{user: one}, {user: two}], checks: [{type: not_regex, value: to o.e}]",
    ],
)
def test_every_command_quotes_the_turn_that_failed(repo, model, held):
    model.script = lambda call: f"No to {call.input}"
    gate = "gate: {metric: pass_rate, threshold: 1}"
    repo.write(SUITE, f"model: openai:mini\ndataset:\n  items:\n  - {{{held}}}\n{gate}").commit()
    for command in ("check --record", "experiment run ferry", "eval gate ferry --last"):
        out = repo.run(*command.split()).out
        assert 'question in turn 1: "one"' in out and '"No to one"' in out, out
        assert "No to two" not in out


def test_a_new_suite_on_an_app_changes_no_prompt_and_is_named_once(repo, model):
    model.script = lambda call: "Hello"
    repo.commit()
    case = "- {name: dogs, input: Hi, checks: [{type: contains, value: Hello}]}\n"
    run = (
        repo.branch()
        .write(SUITE, f"target: {{type: app}}\ncases:\n{case}")
        .run("check", *app(model))
    )
    assert run.out.splitlines()[0].endswith("passed (1 case); no baseline")
    assert "ferry" in run.out and "ferry/ferry" not in run.out


def test_a_recorded_miss_that_does_not_block_is_not_called_a_pass(repo, model):
    model.script = lambda call: "Go away"
    gated(repo).git("checkout", "-q", "main")
    repo.commit()
    assert repo.run("check", "--record").code == 0
    assert "nothing blocks: 0 of 1 gate met" in repo.run("audit").out


@pytest.mark.parametrize("keys", [{}, {"model": MODEL}])
@pytest.mark.parametrize("wanted", ["30 days", "21 days"])
def test_only_the_old_form_of_an_edited_case_is_said_to_have_passed(repo, model, keys, wanted):
    def write(said, checked):
        cases = [case("window", checked, **({"input": "How long?"} if keys else {}))]
        return suite(repo.write("p.md", f"It takes {said}."), prompt="p.md", cases=cases, **keys)

    model.script = lambda call: call.system
    write("30 days", "30 days").commit()
    repo.branch()
    run = write("14 days", wanted).run("check", env=model.env)
    assert (run.code, "on main in its old form" in run.out) == (1, wanted == "21 days")


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("raise KeyError('lost')", "KeyError: 'lost'"),
        (
            r"raise SystemExit('TypeError: no id\n' + '    at app.js:1\n' * 30 + 'Node.js v22')",
            "TypeError: no id",
        ),
        (r"raise SystemExit('loading\n' * 50 + 'no database')", "no database"),
    ],
)
def test_the_first_line_names_what_an_app_crashed_on(repo, code, cause):
    live_scope(with_app(repo), target=APP).commit()
    repo.branch().write("app/main.py", code)
    run = repo.run("check", *BOTH)
    assert (run.code, f"exited with 1: {cause})" in run.out.splitlines()[0]) == (3, True)
