import re
import shlex

import pytest

from tests.support.live import cases
from tests.support.manual import examples, page
from tests.support.model import Says, verdict
from tests.support.project import ROOT


def block(name, language):
    text = (ROOT / "docs" / name).read_text(encoding="utf-8")
    return re.search(rf"```{language}\n(.*?)```", text, re.DOTALL)[1]


def test_the_first_live_case(repo, model):
    repo.shop().commit()
    repo.branch().write(".dna/shop/eval-cases/live.yaml", examples("docs/live-evals.md", "yaml")[0])
    model.script = lambda call: (
        verdict(True) if call.model == "gpt-6.2-sol" else "You have 30 days."
    )
    commands = [shlex.split(line)[1:] for line in block("live-evals.md", "sh").splitlines()]
    dry, real = (repo.run(*command, "--json", env=model.env) for command in commands)
    assert "3 calls would be made" in dry.out
    assert (cases(real)["refund-answer"]["status"], len(model.calls)) == ("passed", 3)
    assert real.json["usage"]["cost"] == 0.000615


def test_the_evaluators_example(repo, model, alone):
    repo.shop().write("refunds.dna-ci.yaml", block("evaluators.md", "yaml"))
    model.script = lambda call: Says('{"status": "done"}', tools={"refund": {"order": 7}})
    assert cases(alone())["refund-order"]["status"] == "passed"


@pytest.mark.parametrize("number", [0, 1])
def test_the_json_replies_of_live_evals(repo, model, number):
    model.script = lambda call: re.findall(r'`(\{".*?\})`', page("docs/live-evals.md"))[number]
    lines = (
        f"- {{name: {kind}, input: How long, checks: [{{type: {kind}, value: 30 days}}]}}\n"
        for kind in ("contains", "not_contains")
    )
    suite = "prompt: clerk.md\nmodel: gpt-6-luna\ncases:\n" + "".join(lines)
    repo.write("clerk.md", "Be brief.").write("clerk.dna-ci.yaml", suite)
    found = cases(repo.run("check", "--json", env=model.env))
    assert (found["contains"]["status"], found["not_contains"]["status"]) == ("failed", "failed")
