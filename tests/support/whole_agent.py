"""An agent with a tool, a model and a tenant, tested by a suite or by a quality bar."""

import pytest

from tests.support.live import LLM
from tests.support.model import Says
from tests.support.project import contains

SCOPE = ".dna/shop"
AGENT, TOOL = f"{SCOPE}/agents/clerk.yaml", f"{SCOPE}/tools/find_order.yaml"
PROMPT = "Greet with Hello."


def tool(project, description="Finds an order.", **spec):
    text = "apiVersion: github.com/ruinosus/dna/v1\nkind: Tool\nmetadata:\n  name: find_order\n"
    fields = {"input_schema": "{type: object, properties: {order: {type: integer}}}", **spec}
    text += f"  description: {description}\nspec:\n"
    return project.write(TOOL, text + "".join(f"  {k}: {v}\n" for k, v in fields.items()))


def agent(project, **spec):
    usual = {"instruction": PROMPT, "model": "big", "tools": ["find_order"]}
    return project.add("Agent", "clerk", **{**usual, **spec})


def overlay(project, instruction, tenant="acme"):
    return project.add(
        "Agent", "clerk", f".dna/tenants/{tenant}/scopes/shop", instruction=instruction
    )


def script(call):
    """Calls a tool that it may, and otherwise repeats its prompt. A weak model does neither."""
    if call.model == "weak":
        return "No idea."
    may = call.tools and "Never" not in str(call.body["tools"]) and "order" in call.input
    return Says(tools={"find_order": {"order": 7}}) if may else call.system


ASKED = {
    "looks-up": {
        "input": "Where is order 7?",
        "checks": [{"type": "tool_called", "name": "find_order"}],
    },
    "greets": {"input": "Hi", "checks": [contains("Hello")]},
}


def as_suite(project, **target):
    for name, spec in ASKED.items():
        project.add("EvalCase", name, **spec)
    return project.add("EvalSuite", "live", target={**LLM, "agent": "clerk", **target})


def as_bar(project, **target):
    project.add(
        "Dataset", "goldens", agent="clerk", items=[{"name": n, **s} for n, s in ASKED.items()]
    )
    bar = {"gate": {"metric": "pass_rate", "threshold": 0.9}, "quality_bar": True}
    return project.add("Experiment", "quality", dataset="goldens", target={**LLM, **target}, **bar)


@pytest.fixture
def shop(repo, model, monkeypatch):
    for name, value in model.env.items():
        monkeypatch.setenv(name, value)
    model.script = script
    tool(agent(overlay(repo, f"{PROMPT} Be formal."))).commit()
    return repo.branch()


either = pytest.mark.parametrize(("written", "red"), [(as_suite, 1), (as_bar, 23)])
