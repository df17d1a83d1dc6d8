"""`provider:id`, and the model that a target inherits from its agent."""

import json

import pytest

from dna_ci.model.settings import agent_model, split_model
from tests.support.live import LLM, live_scope
from tests.support.model import in_turn, verdict

AZURE = "/openai/deployments/{}/chat/completions?api-version=2024-10-21"
CHAT, MESSAGES = "/v1/chat/completions", "/v1/messages"


def on_own_model(repo, name, **spec):
    live_scope(repo, target={"type": "llm"}, **spec)
    return repo.add("Agent", "clerk", instruction="You are a polite clerk.", model=name)


def sent(model):
    return [(call.path, call.model) for call in model.calls]


@pytest.mark.parametrize(
    "name", ["llama3:8b", "ft:gpt-6-luna:shop::1", "meta/llama:free", "openai:", "azure", ""]
)
def test_a_name_with_no_provider_stays_whole(name):
    assert (split_model(name), agent_model(name)) == ((None, name), name)


@pytest.mark.parametrize(
    ("name", "path", "id"),
    [
        ("azure/gpt-4o", AZURE.format("gpt-4o"), "gpt-4o"),
        ("azure_openai:gpt-4o", AZURE.format("gpt-4o"), "gpt-4o"),
        ("foundry/gpt-4o", AZURE.format("gpt-4o"), "gpt-4o"),
        ("anthropic:claude-haiku-5-5", MESSAGES, "claude-haiku-5-5"),
        ("openai:anthropic/claude", CHAT, "anthropic/claude"),
        ("openai/llama3:8b", CHAT, "llama3:8b"),
    ],
)
def test_an_agents_model_goes_to_its_provider(repo, model, alone, name, path, id):
    on_own_model(repo, name)
    assert (alone().code, sent(model)) == (0, [(path, id)])


def test_a_slash_in_a_targets_model_is_part_of_its_name(repo, model, alone):
    live_scope(repo, target={**LLM, "model": "anthropic/claude"})
    assert (alone().code, sent(model)) == (0, [(CHAT, "anthropic/claude")])


def test_a_judges_prefix_wins_over_the_targets_provider(repo, model, alone):
    judge = {"type": "llm_judge", "rubric": "It greets.", "model": "openai:judge"}
    live_scope(repo, target={**LLM, "provider": "anthropic"}, checks=[judge])
    model.script = in_turn("Hello", verdict(True))
    assert (alone().code, sent(model)) == (0, [(MESSAGES, "mini"), (CHAT, "judge")])


def test_the_jobs_deployment_stands_for_the_agents_azure_model_alone(repo, model, alone):
    judge = {"type": "llm_judge", "rubric": "It greets.", "model": "azure:judge"}
    on_own_model(repo, "azure/gpt-6-luna", checks=[judge])
    model.script = in_turn("Hello", verdict(True))
    assert alone(DNA_MODEL_DEPLOYMENT="live").code == 0
    assert sent(model) == [(AZURE.format(name), name) for name in ("live", "judge")]


@pytest.mark.parametrize("option", [(), ("--model", "anthropic:claude")])
def test_a_draft_is_written_by_the_provider_that_is_named(repo, model, option):
    on_own_model(repo, "mini" if option else "anthropic/claude")
    model.script = in_turn(json.dumps([{"input": "Can I return it?"}]))
    run = repo.run("dataset", "draft", "asks", "--agent", "clerk", *option, env=model.env)
    assert (run.code, sent(model)) == (0, [(MESSAGES, "claude")])


@pytest.mark.parametrize(("named", "name"), [({}, "live"), ({"model": "judge"}, "judge")])
def test_a_judge_inherits_the_agents_provider_and_deployment(repo, model, alone, named, name):
    judge = {"type": "llm_judge", "rubric": "It greets.", **named}
    on_own_model(repo, "azure/gpt-6-luna", checks=[judge])
    model.script = in_turn("Hello", verdict(True))
    assert alone(DNA_MODEL_DEPLOYMENT="live").code == 0
    assert sent(model)[1] == (AZURE.format(name), name)
