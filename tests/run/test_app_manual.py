"""The examples of docs/your-app.md run."""

import yaml

from tests.support.live import app, live_scope
from tests.support.manual import examples
from tests.support.model import Raw

PAGE = "docs/your-app.md"


def test_the_body_is_sent_as_shown(repo, model, alone):
    live_scope(repo, **yaml.safe_load(examples(PAGE, "yaml")[0]))
    model.script = lambda call: Raw(200, {"choices": [{"text": "Hello"}]})
    assert alone(*app(model)).code == 0
    sent = model.calls[0].body
    assert sent.pop("thread") and sent == {"query": "question 0", "options": {"locale": "en"}}
