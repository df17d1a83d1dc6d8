"""An `llm` target that is sent none of its scope's prompts."""

import pytest

from tests.support.live import LLM, live_scope
from tests.support.project import check, contains
from tests.support.quality import ITEMS, experiment, forget, quality


def found(repo):
    return [(d["code"], d["path"]) for d in repo.run("validate", "--json").json["diagnostics"]]


def test_removing_the_default_agent_is_a_new_warning_on_the_suite(repo, model):
    model.script = lambda call: "Hello"
    live_scope(repo, cases=2, checks=[{"type": "not_contains", "value": "rude"}]).commit()
    repo.branch().add("Genome", "shop")
    assert found(repo) == [("no-prompt", ".dna/shop/eval-suites/live.yaml")]
    assert [check(repo, *args)["exit_code"] for args in ((), ("--fail-on", "warning"))] == [0, 1]


@pytest.mark.parametrize("prompt", [{"agent": "clerk"}, {"path": "prompt.md"}])
def test_a_case_whose_target_replaces_the_one_with_the_prompt(repo, prompt):
    live_scope(repo, target={**LLM, **prompt}).add("Genome", "shop").write("prompt.md", "Hi.")
    if "path" in prompt:
        repo.remove(".dna/shop/agents/clerk.yaml")
    repo.add("EvalCase", "own", target=LLM, input="Hi", checks=[contains("Hello")])
    assert found(repo) == [("no-prompt", ".dna/shop/eval-cases/own.yaml")]


def test_an_experiment_that_names_no_agent(repo):
    quality(repo).add("Genome", "shop").add("Dataset", "goldens", items=ITEMS)
    assert found(repo) == []
    assert found(experiment(repo, agent=None)) == [
        ("no-prompt", ".dna/shop/experiments/quality.yaml")
    ]


def test_an_inherited_experiment_may_rely_on_the_default_agent_of_its_heir(repo):
    forget(repo, scope=".dna/_lib").add("Dataset", "goldens", ".dna/_lib", items=ITEMS)
    experiment(repo, scope=".dna/_lib", agent=None).add("Genome", "shop", default_agent="clerk")
    assert found(repo) == []


def test_a_scope_with_no_agent_means_the_bare_model(repo):
    live_scope(repo).add("Genome", "shop").remove(".dna/shop/agents/clerk.yaml")
    assert found(repo) == []


def test_an_input_may_bring_its_own_system_prompt(repo):
    turns = [{"role": "system", "content": "Be kind."}, {"role": "user", "content": "Hi"}]
    assert found(live_scope(repo, input=turns).add("Genome", "shop")) == []


def test_an_app_may_have_a_prompt_of_its_own(repo):
    assert found(live_scope(repo, target={"type": "app"}).add("Genome", "shop")) == []


def test_an_empty_file_asks_for_the_bare_model(repo, model):
    model.script = lambda call: "Hello"
    live_scope(repo, target={**LLM, "path": "none.md"}).write("none.md", "")
    report = check(repo)
    assert (report["exit_code"], report["diagnostics"]) == (0, [])
    assert [bool(call.system) for call in model.calls] == [False]
