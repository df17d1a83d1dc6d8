"""Each guide of the manual works as it is written, from an empty repository."""

import json

import pytest

from examples.agent import scripted_model
from tests.support.manual import examples, follow
from tests.support.model import Raw, verdict

DRAFTS = [
    {"input": "How long do I have to return a kettle?", "expected_facts": ["30 days"]},
    {"input": "What do I need to bring?", "expected_facts": ["receipt"]},
]


@pytest.mark.parametrize("name", ["guard-a-prompt", "read-a-red-check"])
def test_a_guide_with_a_model_that_repeats_its_prompt(repo, model, name):
    follow(repo, f"docs/{name}.md")


def test_replies(repo, model):
    model.script = lambda call: call.system if "bicycle" in call.system else verdict(True)
    follow(repo, "docs/test-replies.md")


def test_conversations(repo, model):
    model.script = lambda call: Raw(
        200, {"choices": [{"message": scripted_model.clerk(call.body["messages"])}]}
    )
    follow(repo, "docs/test-conversations.md")
    assert "Shall I refund order 7?" in (repo.path / "report.html").read_text(encoding="utf-8")


def test_an_app(repo, model):
    model.script = lambda call: Raw(200, {"result": {"say": "For 30 days."}})
    follow(repo, "docs/test-your-app.md", APP_URL=f"{model.url}/ask")
    assert model.calls[0].body["query"] == "How long do I have to return shoes?"


def test_a_quality_bar(repo, model):
    page = "docs/set-a-quality-bar.md"
    model.script = lambda call: json.dumps(DRAFTS) if "test items" in call.system else call.system
    follow(repo.write("goldens.csv", examples(page, "csv")[0]), page)
