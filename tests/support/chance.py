"""A model that is right by chance, and scopes whose pass rates are written in their prompts."""

import json
import random
from collections import Counter

from tests.support.project import contains


def by_chance(seed):
    """A script for `Model`. The prompt is a JSON list, of which "question N" takes the Nth rate."""
    asked = Counter()

    def script(call):
        asked[key := (call.system, call.input)] += 1
        rate = json.loads(call.system.partition("\n")[0])[int(call.input.split()[-1])]
        return "Hello" if random.Random(f"{seed} {key} {asked[key]}").random() < rate else "No"

    return script


def with_rates(project, rates, more=""):
    return project.add("Agent", "clerk", instruction=f"{json.dumps(rates)}\n{more}")


def chancy_suite(project, rates, target, turns=1, checks=()):
    """With more `turns`, each case is a conversation whose last answer is checked."""
    project.add("Genome", "shop", default_agent="clerk").add("EvalSuite", "live", target=target)
    for number in range(len(rates)):
        said = f"question {number}"
        asked = {"conversation": [{"user": said} for _ in range(turns)]}
        asked = asked if turns > 1 else {"input": said}
        project.add("EvalCase", f"q{number}", **asked, checks=[contains("Hello"), *checks])
    return with_rates(project, rates)


def chancy_bar(project, rates, target, gate=None, **spec):
    items = [{"name": f"q{n}", "input": f"question {n}"} for n in range(len(rates))]
    project.add("Genome", "shop", default_agent="clerk")
    project.add("Dataset", "goldens", agent="clerk", items=items)
    usual = {"dataset": "goldens", "evaluators": [contains("Hello")], "quality_bar": True}
    gate = gate or {"metric": "pass_rate", "threshold": 0.8}
    project.add("Experiment", "quality", target=target, gate=gate, **{**usual, **spec})
    return with_rates(project, rates)
