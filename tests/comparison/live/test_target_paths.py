"""`--target-paths` lets a change that leaves an app alone cost no call."""

import os

import pytest

from tests.support.live import app, cases, live_scope
from tests.support.own_app import APP, FACTS, PATHS, sides, two_servers, with_app
from tests.support.project import contains, notes
from tests.support.quality import DATASET, experiment, quality, typo

AGENT, CASE = ".dna/shop/agents/clerk.yaml", ".dna/shop/eval-cases/q0.yaml"
EDITS = {
    "edited": lambda repo: repo.write(FACTS, "Hello!"),
    "added": lambda repo: repo.write("app/deep/new é.py", ""),
    "deleted": lambda repo: repo.remove(FACTS),
    "renamed away": lambda repo: repo.git("mv", FACTS, "facts.txt"),
    "renamed in": lambda repo: repo.git("mv", "README.md", "app/README.md"),
    "prompt": lambda repo: repo.replace(AGENT, "polite", "brisk"),
    "model": lambda repo: repo.add(
        "Agent", "clerk", instruction="You are a polite clerk.", model="openai:new"
    ),
    "tools": lambda repo: repo.add(
        "Agent", "clerk", instruction="You are a polite clerk.", mcp_servers=["crm"]
    ),
    "input": lambda repo: repo.replace(CASE, "question", "query"),
    "check": lambda repo: repo.replace(CASE, "Hello", "Hell"),
    "target": lambda repo: live_scope(repo, target={**APP, "region": "eu"}),
}


@pytest.fixture
def change(repo):
    with_app(live_scope(repo, target=APP)).write("README.md", "Shop\n").commit()
    return repo.branch().write("notes.txt", "elsewhere")


@pytest.mark.parametrize("more", [(), ("--baseline", "pinned")])
@pytest.mark.parametrize("has_base", [False, True])
def test_a_change_elsewhere_makes_no_call(change, model, check_live, has_base, more):
    change.write("app/__pycache__/main.pyc", "")
    options = two_servers(model, "Hello", "Hello")[: 4 if has_base else 2]
    run = check_live(*options, *PATHS, *more)
    assert (run.code, cases(run)["q0"]["status"], model.calls) == (0, "unaffected", [])


@pytest.mark.parametrize("committed", [False, True])
@pytest.mark.parametrize("edit", EDITS)
def test_a_change_to_the_app_or_the_case_runs_it(change, model, check_live, edit, committed):
    EDITS[edit](change)
    if committed:
        change.commit()
    assert cases(check_live(*app(model), *PATHS))["q0"]["status"] == "passed"


def test_only_the_new_case_runs(change, model, check_live):
    change.add("EvalCase", "new", input="Hi", checks=[contains("Hello")])
    check_live(*app(model), *PATHS)
    assert {call.input for call in model.calls} == {"Hi"}


def test_an_edited_prompt_is_never_replayed_on_the_changes_app(change, model, check_live):
    """The app may read its prompt from the working folder, and would fail on both sides."""
    EDITS["prompt"](change)
    model.script = lambda call: "Bye"
    assert check_live(*app(model), *PATHS).code == 1


@pytest.mark.parametrize(
    ("glob", "runs"),
    [
        *((glob, True) for glob in ("app", "./app/", "app/*", "**/*.txt", "**.txt", "a?p/[e-g]*")),
        *((glob, False) for glob in ("app/*.py", "**/*.py", "*.md", "app/**/main.py")),
    ],
)
def test_globs_start_at_the_root(change, model, check_live, glob, runs):
    change.remove("notes.txt").write(FACTS, "Hello!")
    assert check_live(*app(model), "--target-paths", f"app={glob}").code == 0
    assert bool(model.calls) == runs


@pytest.mark.parametrize(
    "slip", ["app=ap/**", "app=*.py", "app=", "app=!app", "other=app/**", "app/**"]
)
def test_a_glob_that_matches_nothing_is_an_error(change, model, check_live, slip):
    run = check_live(*app(model), *PATHS, "--target-paths", slip)
    assert (run.code, "--target-paths" in run.out + run.err) == (2, True)


def test_recording_and_eval_run_run_everything(repo, model):
    with_app(live_scope(repo, target=APP)).commit()
    repo.commit()
    for command in (("check", "--record"), ("eval", "run", "live")):
        model.calls.clear()
        run = repo.run(*command, *app(model), *PATHS, "--json")
        assert model.calls, notes(run)


@pytest.mark.parametrize("has_base", [False, True])
@pytest.mark.parametrize(
    ("edit", "runs"),
    [
        (EDITS["edited"], True),
        (typo, True),
        (lambda repo: repo.replace(DATASET, "about seats", "about a seat"), True),
        (lambda repo: repo.write("notes.txt", ""), False),
    ],
)
def test_a_gate_runs_only_when_it_is_affected(repo, model, check_live, edit, runs, has_base):
    with_app(experiment(quality(repo), target=APP)).commit()
    edit(repo.branch())
    options = two_servers(model, lambda call: call.system, lambda call: call.system)
    run = check_live(*options[: 4 if has_base else 2], *PATHS)
    assert (run.code, "/head" in sides(model)) == (0, runs)


@pytest.mark.skipif(os.name == "nt", reason="needs symbolic links")
@pytest.mark.parametrize("end", ["shared", "shared/rules.txt"])
@pytest.mark.parametrize(("edited", "runs"), [("shared/rules.txt", True), ("shared2/a", False)])
def test_a_file_that_a_link_leads_to_counts(repo, model, check_live, end, edited, runs):
    with_app(live_scope(repo, target=APP)).write("shared/rules.txt", "old")
    (repo.path / "app/link").symlink_to(f"../{end}")
    repo.commit()
    repo.branch().write(edited, "new")
    check_live(*app(model), *PATHS)
    assert bool(model.calls) == runs
