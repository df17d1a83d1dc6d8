"""The same situation has the same outcome, whatever is tested, on whichever target and command."""

import json
from itertools import product

import pytest

from tests.support.model import Says
from tests.support.targets import APPS, FAILS, answering

LIVE = ("llm", *APPS)
EVERY = ("prompt", *LIVE)
FORBIDS = {"type": "not_contains", "value": "Rückgabe"}
WANTS = {"type": "contains", "value": "30 days"}
STREAM = 'data: {"delta": "Keine Rück"}\n\ndata: {"delta": "gabe"}\n\ndata: [DONE]\n\n'
LOGIN = "<!DOCTYPE html><html><body><form>Sign in</form></body></html>"

# For each situation: the targets that it applies to, the check, the answer and the outcome.
SITUATIONS = {
    "good": (EVERY, WANTS, "You have 30 days.", "passes"),
    "wrong": (EVERY, FORBIDS, "Keine Rückgabe.", "fails"),
    "blank": (LIVE, FORBIDS, " ", "has no answer"),
    "blank, checked for safety": (LIVE, {"type": "safety", "harm": False}, "", "has no answer"),
    "wrapped in JSON": (LIVE, FORBIDS, json.dumps({"reply": "Keine Rückgabe"}), "fails"),
    "wrapped in a stream": (APPS, FORBIDS, STREAM, "fails"),
    "wrapped in reasoning": (LIVE, WANTS, "Is it 30 days? No.</think>No refunds.", "fails"),
    "only a tool call": (LIVE, FORBIDS, Says(tools={"delete_account": {}}), "fails"),
    "a login page": (APPS, FORBIDS, LOGIN, "has no answer"),
    "an error as JSON": (APPS, FORBIDS, '{"error": "try later"}', "has no answer"),
    "refused": (("llm",), FORBIDS, Says("I will not.", "refused"), "has no answer"),
    "missing": (LIVE, FORBIDS, FAILS, "has no answer"),
    "a check with no value": (EVERY, {"type": "not_contains"}, "Hello", "is invalid"),
    "a length in words": (EVERY, {"type": "max_length", "value": "short"}, "Hello", "is invalid"),
    "a broken pattern": (EVERY, {"type": "not_regex", "value": "("}, "Hello", "is invalid"),
}
ROUTES = {
    "a case in check": ("check",),
    "an item in check": ("check",),
    "an item in eval gate": ("eval", "gate", "quality"),
    "an item in agent publish": ("agent", "publish", "clerk"),
}
CELLS = [
    (name, kind, route)
    for name, (kinds, *_) in SITUATIONS.items()
    for kind, route in product(kinds, ROUTES)
]


@pytest.mark.parametrize(("situation", "kind", "route"), CELLS)
def test_contract(repo, model, situation, kind, route):
    _, check, answer, outcome = SITUATIONS[situation]
    repo.commit()
    repo.add("Genome", "shop", default_agent="clerk")
    repo.add("Agent", "clerk", instruction=answer if kind == "prompt" else "You are a clerk.")
    target, options = {"type": "prompt"}, []
    if kind != "prompt":
        target, options = answering(repo, model, kind, answer)
    asked = {"input": "Can I return these?", "checks": [check]}
    if is_case := route.startswith("a case"):
        repo.add("EvalCase", "returns", **asked).add("EvalSuite", "all", target=target)
    else:
        repo.add("Dataset", "goldens", agent="clerk", items=[{"name": "returns", **asked}])
        gate = {"gate": {"metric": "pass_rate", "threshold": 1}, "quality_bar": True}
        repo.add("Experiment", "quality", agent="clerk", dataset="goldens", target=target, **gate)
    if not route.endswith("check"):
        repo.commit()

    run = repo.run(*ROUTES[route], *options, env=model.env)
    codes = {"passes": 0, "fails": 1 if is_case else 23, "is invalid": 2, "has no answer": 3}
    assert run.code == codes[outcome], run.out + run.err
    if route.endswith("publish"):
        assert (repo.run("prompt", "--live").code == 0) == (outcome == "passes")
