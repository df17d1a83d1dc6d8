"""The examples of docs/experiments.md, as they are written there."""

import shlex

import yaml

from tests.support.manual import examples
from tests.support.model import verdict

PAGE = "docs/experiments.md"
DRAFT = '[{"input": "Which plan?", "expected_facts": ["Team"]}]'


def script(call):
    if call.model == "gpt-6.2-sol":
        return DRAFT if call.input.startswith("Write 10 items") else verdict(True)
    return "On Team and Enterprise: 100,000 rows, for 30 days."


def test_the_examples_run(repo, model):
    model.script = script
    documents, gates = examples(PAGE, "yaml")
    repo.add("Agent", "docs-qa", instruction="Answer from the documentation.")
    repo.write(".dna/shop/quality.yaml", documents)
    repo.write(".dna/shop/goldens.csv", *examples("docs/datasets.md", "csv")).commit()
    assert repo.run("validate", "--json").json["diagnostics"] == []
    for line in examples(PAGE, "sh")[0].splitlines():
        run = repo.run(*shlex.split(line)[1:])
        assert run.code == 0, (line, run.out, run.err)

    repo.replace(".dna/shop/quality.yaml", "gate: {metric: pass_rate, threshold: 0.8}", "GATE")
    repo.replace(
        ".dna/shop/quality.yaml", "GATE", f"gate: {yaml.safe_load(gates)['gate']}"
    ).commit()
    run = repo.run("eval", "gate", "docs-qa-quality", "--json", "--price", "gpt-6-luna=0.25/2")
    assert [(gate["passed"], gate["items"]) for gate in run.json["gates"]] == [(True, 5)] * 4
