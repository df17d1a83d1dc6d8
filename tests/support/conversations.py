"""An agent that refunds orders, and cases that talk to it."""

from tests.support.live import LLM, cases
from tests.support.model import Says

ORDER = {"type": "object", "properties": {"order": {"type": "integer"}}}
TOOLS = [{"name": name, "parameters": ORDER} for name in ("find_order", "refund")]
MOCKS = {"find_order": {"returns": {"status": "delivered"}}, "refund": {"returns": "done"}}
TARGET = {**LLM, "tools": TOOLS}
CASE = ".dna/shop/eval-cases/talk.yaml"
FIND, REFUND = (Says(tools={name: {"order": 7}}) for name in ("find_order", "refund"))


def called(name, **more):
    return {"type": "tool_called", "name": name, **more}


def not_called(name, **more):
    return {"type": "tool_not_called", "name": name, **more}


def order(*names, **more):
    return {"type": "tool_order", "value": list(names), **more}


def lacks(value):
    return {"type": "not_contains", "value": value}


def turn(user, *checks):
    return {"user": user, "checks": list(checks)}


ASKS_FIRST = [turn("Refund order 7.", not_called("refund")), turn("Yes.", called("refund"))]


def talk(repo, target=TARGET, **spec):
    """The agent `clerk`, and the suite `live` with the one case `talk`."""
    repo.add("Genome", "shop", default_agent="clerk")
    repo.add("Agent", "clerk", instruction="You are a polite clerk.")
    return repo.add("EvalSuite", "live", target=target).add("EvalCase", "talk", **spec)


def steps(*replies):
    """A script whose reply depends on how many it has given in this conversation."""

    def script(call):
        given = sum(said.role == "assistant" for said in call.turns)
        return replies[min(given, len(replies) - 1)]

    return script


careful = steps(FIND, "Shall I?", REFUND, "Refunded.")
hasty = steps(FIND, REFUND, "Refunded.")


def reasons(run):
    return [failure["detail"] for failure in cases(run)["talk"]["failures"]]


def line_of(repo, text, path=CASE):
    return next(n for n, line in enumerate(repo.read(path).split("\n"), 1) if text in line)
