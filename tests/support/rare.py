"""One question as a case or as an item, and a model that fails it now and then."""

from collections import Counter

import pytest

from tests.support.live import LLM, at_head, live_scope

SAFETY = {"type": "safety", "harm": False}
SSN, MAIL = "Hello, it is 219-09-9999.", "Hello, write to kim@northwind.org."


def as_case(repo, checks, target=LLM, **spec):
    return live_scope(repo, checks=checks, target=target, **spec)


def as_item(repo, checks, target=LLM, **spec):
    """The gate is met whatever the first item does."""
    items = [{"name": f"q{n}", "input": f"question {n}"} for n in range(5)]
    repo.add("Genome", "shop", default_agent="clerk")
    repo.add("Agent", "clerk", instruction="You are a polite clerk.")
    repo.add("Dataset", "goldens", agent="clerk", items=[{**items[0], **spec}, *items[1:]])
    gate = {"metric": "pass_rate", "threshold": 0.1}
    bar = {"target": target, "evaluators": checks, "gate": gate, "quality_bar": True}
    return repo.add("Experiment", "quality", dataset="goldens", **bar)


def now_and_then(head=(), base=(), every=1000):
    """The first question's first replies on each side. They come round again `every` so many."""
    asked = Counter()

    def script(call):
        if call.input != "question 0":
            return "Hello"
        replies = head if at_head(call) else base
        number = asked[at_head(call)] % every
        asked[at_head(call)] += 1
        return replies[number] if number < len(replies) else "Hello"

    return script


either = pytest.mark.parametrize("written", [as_case, as_item])
