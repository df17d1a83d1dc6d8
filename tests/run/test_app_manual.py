"""The examples of docs/your-app.md run."""

import shlex

import yaml

from tests.support.live import app, cases, live_scope
from tests.support.manual import examples
from tests.support.model import Raw

PAGE = "docs/your-app.md"


def test_the_first_run_skips_and_then_catches_a_regression(repo):
    repo.shop()
    for text in (examples(PAGE, "python")[0], examples(PAGE, "yaml")[0]):
        repo.write(text.split()[1], text)
    repo.commit()
    words = [*shlex.split(examples(PAGE, "sh")[0].replace("\\\n", ""))[1:], "--json"]
    assert cases(repo.branch().run(*words))["returns"]["status"] == "unaffected"
    run = repo.replace("app/main.py", "30 days", "14 days").run(*words)
    case = cases(run)["returns"]
    assert (run.code, case["change"]) == (1, "regression")
    assert case["output"] == "Shoes can be returned for 14 days."


def test_the_body_is_sent_as_shown(repo, model, alone):
    live_scope(repo, **yaml.safe_load(examples(PAGE, "yaml")[1]))
    model.script = lambda call: Raw(200, {"choices": [{"text": "Hello"}]})
    assert alone(*app(model)).code == 0
    sent = model.calls[0].body
    assert sent.pop("thread") and sent == {"query": "question 0", "options": {"locale": "en"}}
