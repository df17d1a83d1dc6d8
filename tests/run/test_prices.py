"""What a run costs, from the price list and from `--price`."""

import pytest
from genai_prices import Usage, calc_price

from tests.support.live import LLM, live_scope
from tests.support.model import Raw, in_turn

DETAILS = {"cached_tokens": 6000, "cache_write_tokens": 3000}
# Of 10,000 input tokens, 6,000 were read from the provider's cache and 3,000 written to it.
CACHED = {
    "choices": [{"message": {"content": "Hello"}}],
    "output": [{"type": "message", "content": [{"type": "output_text", "text": "Hello"}]}],
    "content": [{"type": "text", "text": "Hello"}],
}
USAGE = {
    "chat": {"prompt_tokens": 10_000, "prompt_tokens_details": DETAILS, "completion_tokens": 100},
    "responses": {"input_tokens": 10_000, "input_tokens_details": DETAILS, "output_tokens": 100},
    "anthropic": {
        "input_tokens": 1000,
        "output_tokens": 100,
        "cache_read_input_tokens": 6000,
        "cache_creation_input_tokens": 3000,
    },
}
TOKENS = {"input_tokens": 10_000, "output_tokens": 100}


def listed(model, **tokens):
    return float(calc_price(Usage(**tokens), model).total_price)


@pytest.fixture
def cost(repo, model, alone):
    def run(name, *args, api="chat"):
        live_scope(repo, target={**LLM, "model": name, "api": api})
        model.script = lambda call: Raw(200, {**CACHED, "usage": USAGE[call.protocol]})
        return alone(*args).json["usage"]["cost"]

    return run


@pytest.mark.parametrize(
    ("name", "api"),
    [
        ("gpt-6-luna", "chat"),
        ("azure:gpt-6-luna", "responses"),
        ("anthropic:claude-opus-5-6", "chat"),
    ],
)
def test_a_known_model_needs_no_price_and_its_cached_tokens_cost_less(cost, name, api):
    id = name.rpartition(":")[2]
    right = listed(id, **TOKENS, cache_read_tokens=6000, cache_write_tokens=3000)
    assert cost(name, api=api) == pytest.approx(right)
    assert right < listed(id, **TOKENS)


@pytest.mark.parametrize("name", ["mini", "deepseek-r1:8b"])
def test_an_unknown_or_local_model_has_no_cost(cost, name):
    assert cost(name) is None


@pytest.mark.parametrize(
    ("name", "price", "dollars"),
    [
        ("mini", "mini=100/1000", 1.1),
        ("mini", "openai:mini=100/1000/10", 0.56),
        ("anthropic:mini", "mini=100/1000/10/200", 0.86),
        ("azure:mini", "azure/mini=100/1000", 1.1),
        ("mini", "anthropic:mini=100/1000", None),
        ("gpt-6-luna", "gpt-6-luna=0/0", 0),
        # The list has a read at a tenth of the price, and a write at a quarter more.
        ("gpt-6-luna", "gpt-6-luna=100/1000", 0.635),
    ],
)
def test_a_given_price_comes_first(cost, name, price, dollars):
    assert cost(name, "--price", price) == dollars


def test_max_cost_is_kept_with_no_price(repo, model, alone):
    live_scope(repo, cases=9, target={**LLM, "model": "gpt-6-luna"})
    run = alone("--max-cost", 2.5 * listed("gpt-6-luna", input_tokens=100, output_tokens=10))
    assert (run.code, len(model.calls)) == (3, 3)


def test_a_filtered_request_is_free_and_leaves_the_cost_known(repo, model, alone):
    live_scope(repo, cases=3)
    model.script = in_turn(Raw(400, {"error": {"code": "content_filter"}}), "Hello")
    run = alone("--max-cost", 2, "--price", "mini=1000/10000")
    assert (len(model.calls), run.json["usage"]["cost"]) == (6, 1)
