"""A script as the team's app. It answers with the text of `app/facts.txt`."""

import sys

APP = {"type": "app"}
FACTS = "app/facts.txt"
RUN = f'app=command:"{sys.executable}" -S app/main.py'
BOTH = ("--target", RUN, "--base-target", RUN)
PATHS = ("--target-paths", "app=app/**")


def with_app(repo, facts="Hello"):
    return repo.write("app/main.py", f"print(open({FACTS!r}).read())\n").write(FACTS, facts)


def two_servers(model, base, head):
    """The options for a base and a head on one scripted server, each with a script or a text."""

    def script(call):
        own = base if call.path == "/base" else head
        return own(call) if callable(own) else own

    model.script = script
    return "--target", f"app={model.url}/head", "--base-target", f"app={model.url}/base"


def sides(model):
    return {call.path for call in model.calls}
