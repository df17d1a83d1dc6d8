"""The example of an agent with tools runs with no key, and so do the manual's cases for it."""

import shutil
import subprocess
import sys

from examples.agent.scripted_model import serve
from tests.support.live import cases
from tests.support.manual import examples
from tests.support.project import ROOT


def test_the_demo_catches_a_skipped_confirmation():
    demo = subprocess.run([sys.executable, ROOT / "examples/agent_demo.py"], capture_output=True)
    assert demo.returncode == 0, demo.stdout + demo.stderr
    assert b'in turn 1, refund was called with {"order": 7}' in demo.stdout


def test_the_cases_of_the_manual_pass(repo):
    shutil.copytree(ROOT / "examples/agent/.dna", repo.path / ".dna")
    written = "---\n".join(examples("docs/conversations.md", "yaml"))
    repo.write(".dna/refunds/eval-cases/manual.yaml", written)
    run = repo.run("check", "--json", "--baseline", "none", env=serve())
    assert [case["status"] for case in cases(run).values()] == ["passed"] * 5
    assert run.json["diagnostics"] == []
