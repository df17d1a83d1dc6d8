"""A stored version is tested on its own provider."""

from tests.support.ledger import add_bar
from tests.support.quality import AGENT


def test_rolling_back_calls_the_provider_of_the_stored_model(shop, model):
    def publish(*args):
        shop.commit()
        return shop.run("agent", "publish", "clerk", "--json", *args)

    add_bar(shop, target={"type": "llm"}).replace(AGENT, "spec:", "spec:\n  model: anthropic/old")
    first = publish().json["version"]
    shop.replace(AGENT, "anthropic/old", "openai:new")
    assert publish().code == 0
    model.calls.clear()
    assert publish("--version", first[:8]).code == 0
    assert {(call.protocol, call.model) for call in model.calls} == {("anthropic", "old")}
