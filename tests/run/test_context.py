"""A case's context reaches the model where the prompt has room for it."""

import pytest

from tests.support.conversations import CASE, talk
from tests.support.live import LLM, cases
from tests.support.project import contains
from tests.support.quality import AGENT, experiment

CONTEXT = r"Q&A <b> \1 {{name}} {{context}}"
HELLO = [contains("Hello")]


@pytest.mark.parametrize("more", [{}, {"path": "p.md"}, {"path": "p.md", "vars": {"a": 1}}])
def test_it_is_sent_as_written_for_a_case_and_an_item(repo, model, alone, more):
    talk(repo, {**LLM, **more}, input="case", context=CONTEXT, checks=HELLO)
    repo.add("Agent", "clerk", instruction="Use {{ context }}!").write("p.md", "Use {{context}}!")
    repo.add("Dataset", "goldens", items=[{"input": "item", "context": "other"}])
    experiment(repo, target={**LLM, **more}, evaluators=HELLO)
    run = alone()
    assert (run.code, run.json["diagnostics"]) == (0, [])
    sent = {call.input: call.system for call in model.calls}
    assert sent == {"case": f"Use {CONTEXT}!", "item": "Use other!"}


def test_without_the_placeholder_it_is_not_sent(repo, model, alone):
    talk(repo, input="Hi", context="secret plans", checks=HELLO)
    assert alone().code == 0 and "secret plans" not in str(model.calls)


def test_to_drop_the_placeholder_is_a_regression(repo, model, check_live):
    talk(repo, input="Hi", context="Hello", checks=HELLO)
    repo.add("Agent", "clerk", instruction="Use:{{context}}").commit()
    repo.branch().replace(AGENT, "{{context}}", "")
    model.script = lambda call: call.system
    assert cases(check_live())["talk"]["change"] == "regression"


@pytest.mark.parametrize(("more", "severity"), [({}, "warning"), ({"vars": {}}, "error")])
def test_a_file_that_needs_one_says_so(repo, more, severity):
    talk(repo, {**LLM, "path": "p.md", **more}, input="Hi", checks=HELLO).write(
        "p.md", "{{context}}"
    )
    [found] = repo.run("validate", "--json").json["diagnostics"]
    assert (found["code"], found["severity"], found["path"]) == (
        "undefined-variable",
        severity,
        CASE,
    )
