"""A gate that can run counts as a check. A case that does not load guards nothing."""

import pytest

from tests.support.ledger import add_bar
from tests.support.project import check, contains
from tests.support.quality import EXPERIMENT, experiment, quality

FILE = {"type": "file", "path": "my prompt.md"}
CASE = ".dna/shop/eval-cases/p.yaml"
FAULTS = {
    "unknown check": lambda repo: repo.replace(CASE, "contains", "contain"),
    "bad pattern": lambda repo: repo.replace(CASE, "contains", "regex").replace(CASE, "30 ", "("),
    "bad YAML": lambda repo: repo.write(CASE, repo.read(CASE) + "x: [\n"),
    "invalid suite": lambda repo: repo.add("EvalSuite", "all", cases=7),
}


def with_lost_case(repo, fault="unknown check"):
    repo.add("EvalCase", "p", target=FILE, checks=[contains("30 days")]).add("EvalSuite", "all")
    FAULTS[fault](repo.write("my prompt.md", "Refunds take 30 days.\n")).commit()
    return repo.branch()


@pytest.mark.parametrize("fault", FAULTS)
def test_editing_a_prompt_file_whose_only_case_does_not_load_checks_nothing(repo, fault):
    with_lost_case(repo.shop(".dna/other"), fault)
    assert check(repo.write("README.md", "Hello"))["exit_code"] == 0
    assert check(repo.write("my prompt.md", "No refunds.\n"))["exit_code"] == 2


def test_an_experiment_with_no_gate_is_no_check(repo):
    assert check(with_lost_case(experiment(quality(repo), gate=None)))["exit_code"] == 2


def test_a_gate_does_not_stand_for_the_case_of_another_prompt(repo):
    assert check(with_lost_case(quality(repo)))["exit_code"] == 0
    assert check(repo.write("my prompt.md", "No refunds.\n"))["exit_code"] == 2


def test_moving_from_cases_to_a_gate_is_weakened_and_not_nothing_to_check(repo, model):
    repo.shop().commit()
    repo.branch().git("rm", "-rq", ".dna/shop/eval-cases", ".dna/shop/eval-suites")
    report = check(add_bar(repo))
    assert [gate["passed"] for gate in report["gates"]] == [True]
    assert (report["exit_code"], len(report["weakened"])) == (0, 2)


def test_removing_the_gate_with_the_cases_leaves_nothing_to_check(repo, model):
    add_bar(repo.shop()).commit()
    repo.branch().git("rm", "-rq", ".dna/shop/eval-cases", ".dna/shop/eval-suites", EXPERIMENT)
    assert check(repo)["exit_code"] == 2
