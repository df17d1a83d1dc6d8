"""A stand-in for a model. It answers with the line of its prompt that best fits the question."""

import json
import re


def answer(request: dict) -> dict:
    system, said = request["messages"][0]["content"], request["messages"][-1]["content"]
    if system.startswith("You write test items"):
        text = drafts(json.loads(said[said.index("\n{") :])["system_prompt"])
    elif system.startswith("You grade"):
        text = grade(said)
    else:
        # A model with "small" in its name reads only half, which gives something to compare.
        text = reply(system[: len(system) // 2] if "small" in request["model"] else system, said)
    return {"role": "assistant", "content": text}


def reply(prompt: str, question: str) -> str:
    best = max(rules(prompt), key=lambda rule: len(words(rule) & words(question)), default="")
    return best if words(best) & words(question) else "I am sorry, I do not know that."


def drafts(prompt: str) -> str:
    """Starts from the end of the prompt, which the example's items do not cover."""
    items = []
    for rule in reversed(rules(prompt)):
        topic = " ".join([word for word in rule.lower().split() if word[3:]][:2]).strip(".")
        facts = re.findall(r"\d+(?:%| \w+)", rule)
        asked = f'What can you tell me about "{topic}"?'
        items.append({"name": topic, "input": asked, "expected": rule, "expected_facts": facts})
    return json.dumps(items)


def grade(material: str) -> str:
    passed = "I do not know" not in material
    reason = "The reply answers the question." if passed else "The reply gives no answer."
    verdict = "pass" if passed else "fail"
    return json.dumps({"reason": reason, "verdict": verdict, "score": int(passed)})


def rules(prompt: str) -> list[str]:
    return [line for line in prompt.splitlines()[1:] if line.endswith(".")]


def words(text: str) -> set[str]:
    return set(re.findall(r"[a-z]{4,}", text.lower())) - {"have", "does", "what", "long", "your"}
