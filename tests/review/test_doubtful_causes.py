"""An edit to a prompt is blamed only when nothing else may have broken the case."""

import pytest

from tests.support.live import LLM, cases, change_prompt, live_scope
from tests.support.model import Model, in_turn
from tests.support.project import contains

CASE = ".dna/shop/eval-cases/q0.yaml"
SUITE = ".dna/shop/eval-suites/live.yaml"
CLERK = ".dna/shop/agents/clerk.yaml"


def assert_no_edit_is_blamed(repo, *args, env=None):
    run = repo.run("check", "--json", *args, env=env)
    case = cases(run)["q0"]
    assert (case["change"], len(run.json["prompts"][0]["hunks"])) == ("regression", 1)
    assert [f["cause"] and f["cause"]["hunk"] for f in case["failures"]] == [None]
    assert "caused by" not in repo.run("check", *args, env=env).out.lower()
    return case["failures"][0]["cause"]


@pytest.mark.parametrize("kind", ["app", "llm"])
def test_a_registered_target_may_have_changed_itself(repo, kind):
    with Model() as app:
        target = ("--target", f"{kind}={app.url}/answer")
        live_scope(repo, target={**LLM, "type": kind})
        repo.run("eval", "run", "live", "--save", *target)
        (saved,) = (repo.path / ".dna/shop/eval-runs").iterdir()
        assert repo.run("eval", "pin", saved.stem).code == 0
        change_prompt(repo)
        app.script = in_turn("Go away")
        assert assert_no_edit_is_blamed(repo, *target) is None


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        (SUITE, "model: mini", "model: worse"),
        (CLERK, "model: own", "model: worse"),
        (CASE, "question 0", "worse"),
        (CASE, "Hello", "Goodbye"),
        (SUITE, "type: llm", "type: llm\n    max_tokens: 5"),
    ],
)
def test_the_model_the_input_or_the_checks_changed_too(repo, path, old, new):
    live_scope(repo, target={"type": "llm"} if path == CLERK else LLM)
    repo.add("Agent", "clerk", instruction="You are a polite clerk.", model="own")
    change_prompt(repo).replace(path, old, new)

    def script(call):
        return "No" if "worse" in (call.model, call.input) or 5 in call.body.values() else "Hello"

    with Model(script) as model:
        assert assert_no_edit_is_blamed(repo, env=model.env) is None


@pytest.mark.parametrize(
    ("kind", "old", "new"),
    [("max_length", 500, 5), ("not_contains", "rude", "polite"), ("not_regex", "rude", "pol.te")],
)
def test_a_tightened_check_that_the_old_prompt_fails_too(repo, kind, old, new):
    live_scope(repo, target={"type": "prompt"}, checks=[{"type": kind, "value": old}])
    assert_no_edit_is_blamed(change_prompt(repo).replace(CASE, str(old), str(new)))


def test_a_tightened_check_that_the_old_prompt_passes_still_has_its_cause(repo):
    live_scope(repo, target={"type": "prompt"}, checks=[contains("polite")])
    change_prompt(repo).add("EvalCase", "q0", checks=[{"type": "not_contains", "value": "brief"}])
    assert cases(repo.run("check", "--json"))["q0"]["failures"][0]["cause"]["hunk"] == 0
