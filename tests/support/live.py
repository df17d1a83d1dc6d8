"""Scopes with live cases, and a change to their prompt."""

from tests.support.project import contains

LLM = {"type": "llm", "model": "mini"}
CHANGE = "Be brief."


def live_scope(repo, cases=1, target=LLM, checks=None, **spec):
    """The agent `clerk` and the suite `live`, whose cases q0, q1, ... ask "question N"."""
    repo.add("Genome", "shop", default_agent="clerk")
    repo.add("Agent", "clerk", instruction="You are a polite clerk.")
    for number in range(cases):
        case = {"input": f"question {number}", "checks": checks or [contains("Hello")], **spec}
        repo.add("EvalCase", f"q{number}", **case)
    return repo.add("EvalSuite", "live", target=target)


def change_prompt(repo):
    """Commits the scope to `main`, and changes the prompt on a branch."""
    repo.commit()
    return repo.branch().replace(".dna/shop/agents/clerk.yaml", "clerk.", f"clerk. {CHANGE}")


def at_head(call):
    return CHANGE in call.system


def cases(run):
    return {case["case"]: case for suite in run.json["suites"] for case in suite["cases"]}


def app(model):
    """The options that register the scripted server as the target `app`."""
    return "--target", f"app={model.url}/app"
