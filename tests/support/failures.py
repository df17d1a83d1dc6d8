"""A change that breaks a case, a conversation and some items, for tests of reading a failure."""

from tests.support import conversations as talks
from tests.support.model import verdict
from tests.support.project import contains
from tests.support.quality import AGENT, FACTS, ITEMS, experiment, quality

LLM = {"type": "llm", "model": "small"}
TAGS = {"refunds": ["billing"], "price": ["billing", "sales"], "seats": ["sales"]}
JUDGE = {"type": "llm_judge", "label": "helpful", "rubric": "It answers.", "model": "judge"}


def clerk(call):
    """It answers with the facts that its prompt holds, and asks before a refund if told to."""
    if call.model == "judge":
        is_lost = "I do not know" in call.input
        return verdict(not is_lost, "It gives up." if is_lost else "It answers the question.")
    if call.tools:
        return (talks.careful if "Ask first" in call.system else talks.hasty)(call)
    topic = next((name for name in FACTS if name in call.input), "")
    known = topic and FACTS[topic] in call.system
    return f"For {topic}, it is {FACTS[topic]}." if known else f"I do not know about {topic}."


def broken(repo):
    """The branch loses two facts and a rule. `window`, `talk`, `refunds` and `seats` break."""
    items = [{**item, "tags": TAGS.get(item["name"], [])} for item in ITEMS]
    quality(repo).add("Dataset", "goldens", agent="clerk", items=items)
    experiment(repo, evaluators=[{"type": "reference_match"}, JUDGE])
    repo.replace(AGENT, "You know", "Ask first. You know")
    repo.add("EvalSuite", "live", target=LLM)
    repo.add("EvalCase", "window", input="How long do refunds take?", checks=[contains("30 days")])
    repo.add("EvalCase", "opening", input="What are your hours?", checks=[contains("9 hours")])
    repo.add(
        "EvalCase", "talk", target=talks.TARGET, mocks=talks.MOCKS, conversation=talks.ASKS_FIRST
    )
    repo.commit()
    repo.branch().replace(AGENT, "Ask first. ", "")
    return repo.replace(AGENT, "30 days; ", "").replace(AGENT, "5 seats; ", "")


def by_name(report):
    """The cases and items of a JSON report."""
    suites = (*report["suites"], *report["experiments"])
    return {case["case"]: case for suite in suites for case in suite["cases"]}
