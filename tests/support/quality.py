"""A scope with a dataset and a gated experiment."""

import yaml

from tests.support.project import document

SCOPE = ".dna/shop"
AGENT = f"{SCOPE}/agents/clerk.yaml"
DATASET = f"{SCOPE}/datasets/goldens.yaml"
EXPERIMENT = f"{SCOPE}/experiments/quality.yaml"
FACTS = {
    "refunds": "30 days",
    "export": "100,000 rows",
    "seats": "5 seats",
    "hours": "9 hours",
    "price": "20 dollars",
}
ITEMS = [
    {"name": name, "input": f"Tell me about {name}", "expected_facts": [fact]}
    for name, fact in FACTS.items()
]
USER = {"end_user_id": "eval-user", "customer_group_id": "test-org"}


def quality(project):
    """All five items pass while the prompt holds their facts. The gate needs four."""
    project.add("Genome", "shop", default_agent="clerk")
    project.add("Dataset", "goldens", agent="clerk", items=ITEMS)
    return experiment(forget(project))


def forget(project, *names, scope=SCOPE, agent="clerk"):
    """Write the agent without some of the facts."""
    facts = "; ".join(fact for name, fact in FACTS.items() if name not in names)
    return project.add("Agent", agent, scope, instruction=f"You know: {facts}.")


def experiment(project, name="quality", scope=SCOPE, **changes):
    """A change to None leaves the key out."""
    spec = {
        "agent": "clerk",
        "dataset": "goldens",
        "target": {"type": "llm", "model": "small"},
        "evaluators": [{"type": "reference_match"}],
        "gate": {"metric": "pass_rate", "threshold": 0.8},
        **changes,
    }
    return project.add(
        "Experiment", name, scope, **{k: v for k, v in spec.items() if v is not None}
    )


def with_file(project, name, content):
    project.write(DATASET, document("Dataset", "goldens", agent="clerk", file=name))
    return project.write(f"{SCOPE}/datasets/{name}", content)


def inline_items(project):
    return yaml.safe_load(project.read(DATASET))["spec"]["items"]


def record(change, *args):
    """Records a run on `main`, and comes back."""
    change.git("checkout", "-q", "main")
    change.run("check", "--record", *args)
    change.git("checkout", "-q", "feature")


def typo(change):
    return change.replace(AGENT, "You know", "You do know")
