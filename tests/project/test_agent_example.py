"""The example of an agent with tools runs with no key, and so do the manual's cases for it."""

import subprocess
import sys

import yaml

from examples.agent.scripted_model import serve
from tests.support.live import cases
from tests.support.manual import examples
from tests.support.project import ROOT


def test_the_demo_catches_a_skipped_confirmation():
    demo = subprocess.run([sys.executable, ROOT / "examples/agent_demo.py"], capture_output=True)
    assert demo.returncode == 0, demo.stdout + demo.stderr
    assert b'in turn 1, refund was called with {"order": 7}' in demo.stdout


def test_the_cases_of_the_manual_pass(repo):
    scope = ROOT / "examples/agent/.dna/refunds"
    agent = yaml.safe_load((scope / "agents/clerk.yaml").read_bytes())["spec"]
    suite = yaml.safe_load((scope / "eval-suites/tools.yaml").read_bytes())["spec"]
    head = yaml.safe_dump({"prompt": "clerk.md", "target": suite["target"]})
    written = "".join(examples("docs/conversations.md", "yaml"))
    repo.write("clerk.md", agent["instruction"]).write("dna-ci.yaml", f"{head}cases:\n{written}")
    run = repo.run("check", "--json", "--baseline", "none", env=serve())
    assert [case["status"] for case in cases(run).values()] == ["passed"] * 4
    assert run.json["diagnostics"] == []
