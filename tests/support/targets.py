"""One answer, given by each kind of live target."""

import json
import sys

from tests.support.model import Raw, Says

APPS = ("command", "url", "python")
FAILS = object()  # The target ends with an error.


def answering(repo, model, kind, answer):
    """A target that gives the answer, and the options that register it."""
    if kind == "llm":
        model.script = lambda call: Raw(400) if answer is FAILS else answer
        return {"type": "llm", "model": "small"}, []
    if isinstance(answer, Says):
        calls = [{"name": name, "arguments": each} for name, each in answer.tools.items()]
        answer = json.dumps({"text": answer.text, "tool_calls": calls})
    if kind == "url":
        model.script = lambda call: Raw(400) if answer is FAILS else Raw(200, answer)
        return {"type": "app"}, ["--target", f"app={model.url}/app"]
    given = "1 / 0" if answer is FAILS else ascii(answer)
    if kind == "python":
        return {"type": "app"}, python_returning(repo, given)
    repo.write("app.py", f"print({given})")
    return {"type": "app"}, ["--target", f'app=command:"{sys.executable}" -S app.py']


def python_returning(repo, expression, preamble=""):
    """The options that register a Python target. Each has a module of its own."""
    name = f"app_{abs(hash((str(repo.path), expression)))}"
    repo.write(f"{name}.py", f"{preamble}\ndef run(*given, **more):\n    return {expression}\n")
    return ["--target", f"app=python:{name}:run"]
