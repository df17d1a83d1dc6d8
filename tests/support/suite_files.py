"""Suite files for tests, and a model that repeats all that it is sent."""

import pytest
import yaml

from tests.support.model import Model

MODEL = "openai:gpt-6-luna"
SUMMARISE = [{"role": "user", "content": "Summarise: {{text}}"}]


def suite(project, path="support.dna-ci.yaml", **keys):
    return project.write(path, yaml.safe_dump(keys, sort_keys=False))


def case(name, value, **keys):
    return {"name": name, **keys, "checks": [{"type": "contains", "value": value}]}


def faults(project, **options):
    """What `validate` finds, as code, path and line."""
    found = project.run("validate", "--json", **options).json["diagnostics"]
    return [(each["code"], each["path"], each["line"]) for each in found]


def statuses(report):
    return {each["case"]: each["status"] for suite in report["suites"] for each in suite["cases"]}


def sent(call):
    return [call.system, *(turn.text for turn in call.turns)]


@pytest.fixture
def echo(monkeypatch):
    with Model(lambda call: "\n".join(filter(None, sent(call)))) as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        yield server
