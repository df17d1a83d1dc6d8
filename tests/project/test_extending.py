"""The worked examples of docs/architecture.md, added to a copy of the package."""

import ast
import json
import re
import shutil

import pytest

from tests.support.manual import examples
from tests.support.project import ROOT, contains
from tests.support.shop import regressions

AGENT = ".dna/shop/agents/clerk.yaml"


@pytest.fixture(scope="module")
def extended(tmp_path_factory):
    root = tmp_path_factory.mktemp("extended")
    shutil.copytree(ROOT / "dna_ci", root / "dna_ci")
    for text in examples("docs/architecture.md", "python"):
        table, path, code = re.match(r"(?s)# (?:(\w+) in )?(\S+)\n(.*)", text).groups()
        file = root / path
        file.write_text(with_entry(file, table, code) if table else code, encoding="utf-8")
    return root


def with_entry(file, table, line):
    tree = ast.parse(file.read_bytes())
    [node] = (n for n in tree.body if isinstance(n, ast.Assign) and n.targets[0].id == table)
    written = ast.unparse(node.value)
    node.value = ast.parse(f"{written[:-1]}, {line}{written[-1]}", mode="eval").body
    return ast.unparse(tree)


@pytest.fixture
def check_extended(extended, repo):
    def run(**env):
        job = repo.start("check", "--json", env={"PYTHONPATH": extended, **env}, isolated=False)
        out, err = job.communicate()
        assert out, err
        return json.loads(out)

    return run


def test_a_new_check_and_target_hold_for_a_case_and_an_item(repo, check_extended):
    target, checks = {"type": "opening"}, [{"type": "max_words", "value": 5}]
    repo.shop().add("EvalCase", "short", target=target, checks=checks)
    repo.add("Dataset", "asks", agent="clerk", items=[{"name": "hi", "input": "Hi"}])
    gate = {"metric": "pass_rate", "threshold": 1}
    repo.add("Experiment", "short", dataset="asks", target=target, evaluators=checks, gate=gate)
    repo.commit()
    repo.branch().replace(AGENT, "polite clerk", "polite and kind clerk").commit()
    report = check_extended()
    assert regressions(report) == ["short"]
    assert [(gate["value"], gate["base_value"]) for gate in report["gates"]] == [(0, 1)]


def test_a_new_provider_is_called(repo, model, check_extended):
    repo.shop().commit()
    target = {"type": "llm", "provider": "gateway", "model": "m"}
    repo.branch().add("EvalCase", "live", input="Hi", target=target, checks=[contains("polite")])
    report = check_extended(GATEWAY_URL=f"{model.url}/v1", GATEWAY_API_KEY="key")
    assert (report["exit_code"], report["usage"]["calls"]) == (0, 1)


def test_a_new_source_is_compared_with_its_base(repo, check_extended):
    repo.write("prompt.md", "Be brief.\n\nBe kind.\n").write(
        "prompt.must", "brief\nkind\n"
    ).commit()
    repo.branch().write("prompt.md", "Be brief.\n").commit()
    report = check_extended()
    assert (report["exit_code"], regressions(report)) == (1, ["kind"])


def test_a_new_forge_gets_the_comment(repo, tmp_path, check_extended):
    repo.shop().commit()
    repo.branch().replace(AGENT, "polite", "curt").commit()
    assert check_extended(MAILBOX=tmp_path, MAILBOX_REQUEST="7")["exit_code"] == 1
    assert "regression" in (tmp_path / "7.md").read_text(encoding="utf-8")
