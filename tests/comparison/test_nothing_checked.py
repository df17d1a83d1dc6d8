"""A run that checked nothing is not green."""

import pytest

from tests.support.live import change_prompt, live_scope
from tests.support.project import check, contains, document

AGENT = ".dna/shop/agents/clerk.yaml"
CASES = ("refund-window", "tone")


def unparsable_cases(repo):
    for name in CASES:
        repo.write(f".dna/shop/eval-cases/{name}.yaml", "kind: [EvalCase\n")


FAULTS = {
    "invalid cases": lambda repo: [repo.add("EvalCase", n, checks=[{"type": "x"}]) for n in CASES],
    "unparsable cases": unparsable_cases,
    "invalid suite": lambda repo: repo.add("EvalSuite", "all", cases=7),
    "unparsable suite": lambda repo: repo.write(".dna/shop/eval-suites/all.yaml", "kind: [\n"),
    "missing cases": lambda repo: repo.add("EvalSuite", "all", cases=["gone"]),
    "missing agent": lambda repo: repo.add("EvalSuite", "all", target={"agent": "gone"}),
    "unloadable scope": lambda repo: repo.write(".dna/shop/agents/x.yaml", b"\xff\xfe\xff"),
}
each_fault = pytest.mark.parametrize("fault", FAULTS.values(), ids=FAULTS)


def heading(repo, *args):
    """The exit code, and the first line of the job's summary."""
    file = repo.path.parent / "report.md"
    file.write_text("")
    code = repo.run("check", *args, env={"GITHUB_STEP_SUMMARY": str(file)}).code
    return code, next(line for line in file.read_text("utf-8").splitlines() if "DNA" in line)


@each_fault
def test_a_run_in_which_no_case_loads_is_invalid(repo, fault):
    fault(repo.shop())
    repo.commit()
    report = check(repo.branch().write("README.md", "Hello"))
    assert report["exit_code"] == 2
    assert "nothing was checked" in report["notes"][-1]["message"]


@each_fault
def test_a_scope_in_which_no_case_loads_blocks_only_a_change_to_it(repo, fault):
    fault(repo.shop().shop(".dna/bar"))
    repo.commit()
    repo.branch().replace(".dna/bar/agents/clerk.yaml", "clerk.", "clerk!")
    assert check(repo)["exit_code"] == 0
    assert check(repo.replace(AGENT, "clerk.", "clerk!"))["exit_code"] == 2


def test_a_change_to_what_a_scope_inherits_touches_it(repo):
    unparsable_cases(repo.shop().shop(".dna/bar"))
    repo.add("Agent", "clerk", instruction="Hello.", skills=["shared"])
    repo.write(".dna/_lib/skills/shared/SKILL.md", "One.\n").commit()
    repo.branch().write(".dna/_lib/skills/shared/SKILL.md", "Two.\n")
    assert check(repo)["exit_code"] == 2


def test_mending_one_case_is_enough(repo):
    FAULTS["invalid cases"](repo.shop())
    repo.commit()
    repo.branch().add("EvalCase", "tone", checks=[contains("polite")])
    assert check(repo)["exit_code"] == 0


def test_shards_and_their_merge_are_invalid_too(repo):
    FAULTS["invalid cases"](repo.shop())
    repo.commit()
    legs = [repo.branch().path.parent / "1.json", repo.path.parent / "2.json"]
    for index, leg in enumerate(legs, 1):
        run = repo.run("check", "--json", "--shard", f"{index}/2")
        leg.write_text(run.out)
        assert run.code == 2
    assert repo.run("merge", *legs).code == 2


def test_old_failures_alone_do_not_block_and_are_no_pass(repo):
    repo.shop().add("Agent", "clerk", instruction="Hello.").commit()
    code, line = heading(repo.branch())
    assert (code, "⚠️" in line, "passed" in line) == (0, True, False)


def test_validation_alone_is_a_pass_only_when_it_is_clean(repo):
    repo.write(AGENT, document("Agent", "clerk", instruction="Hello.")).commit()
    assert "✅ DNA: passed" in heading(repo)[1]
    repo.add("Agent", "clerk", instruction="Hello.", skills=["gone"]).commit()
    code, line = heading(repo.branch())
    assert (code, "⚠️" in line, "passed" in line) == (0, True, False)


def test_offline_over_affected_cases_warns(repo):
    change_prompt(live_scope(repo))
    code, line = heading(repo, "--offline")
    assert (code, "⚠️" in line, "passed" in line) == (0, True, False)
    repo.add("EvalCase", "tone", target={"type": "prompt"}, checks=[contains("polite")])
    assert "⚠️ DNA: passed (1 case)" in heading(repo, "--offline")[1]


def test_an_unaffected_case_counts_as_checked(repo):
    live_scope(repo).commit()
    assert "✅ DNA: passed" in heading(repo.branch(), "--offline")[1]
