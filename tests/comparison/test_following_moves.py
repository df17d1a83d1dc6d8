"""A case or a gate keeps its baseline where it moves, and takes no stranger's."""

import shutil

import pytest

from tests.support.live import live_scope
from tests.support.project import check, contains
from tests.support.quality import ITEMS, experiment, forget

APP = ("--target", "app=command:cat app.txt")
TARGET = {"type": "app"}
each_store = pytest.mark.parametrize("baseline", ["auto", "pinned"])


def with_app(repo, answer, baseline):
    """Two suites of an app, recorded or pinned on `main`. Returns the options for `check`."""
    live_scope(repo, target=TARGET).write("app.txt", answer)
    repo.add("EvalCase", "refund", input="Refund?", checks=[contains("refund")])
    repo.add("EvalSuite", "live", target=TARGET, cases=["q0", "refund"])
    repo.add("EvalSuite", "smoke", target=TARGET, cases=["q0"]).commit()
    if baseline == "auto":
        repo.run("check", "--record", *APP)
    else:
        for suite in ("live", "smoke"):
            repo.run("eval", "run", suite, "--save", *APP)
        for run in repo.path.glob(".dna/shop/eval-runs/*.yaml"):
            assert repo.run("eval", "pin", run.stem).code == 0
        repo.commit()
    repo.branch()
    return (*APP, "--baseline", baseline)


def changes(report, name):
    return [c["change"] for suite in report["suites"] for c in suite["cases"] if c["case"] == name]


@each_store
def test_an_apps_case_keeps_its_baseline_in_another_suite(repo, baseline):
    options = with_app(repo, "Hello, a refund", baseline)
    repo.add("EvalSuite", "live", target=TARGET, cases=["q0"])
    repo.add("EvalSuite", "smoke", target=TARGET, cases=["q0", "refund"])
    assert check(repo, *options)["exit_code"] == 0
    report = check(repo.write("app.txt", "Hello"), *options)
    assert (report["exit_code"], changes(report, "refund")[-1]) == (1, "regression")


@each_store
@pytest.mark.parametrize("renamed", ["scope", "suite"])
def test_an_apps_old_failure_stays_old_after_a_rename(repo, renamed, baseline):
    options = with_app(repo, "Hello", baseline)
    if renamed == "scope":
        repo.git("mv", ".dna/shop", ".dna/store")
    else:
        repo.replace(".dna/shop/eval-suites/live.yaml", "name: live", "name: full")
    assert check(repo, *options)["exit_code"] == 0
    assert check(repo.write("app.txt", "Bye"), *options)["exit_code"] == 1


def test_an_apps_case_keeps_its_baseline_in_another_scope(repo):
    options = with_app(repo.shop(".dna/desk"), "Hello, a refund", "auto")
    repo.git("mv", ".dna/shop/eval-cases/refund.yaml", ".dna/desk/eval-cases")
    repo.add("EvalSuite", "live", target=TARGET, cases=["q0"])
    repo.add("EvalSuite", "all", ".dna/desk", cases=["tone", "refund-window"])
    repo.add("EvalSuite", "app", ".dna/desk", target=TARGET, cases=["refund"])
    assert "regression" in changes(check(repo.write("app.txt", "Hello"), *options), "refund")


def aide(repo, instruction, scope=".dna/shop", agent="aide", case="kind"):
    repo.add("Agent", agent, scope, instruction=instruction).add("EvalSuite", "all", scope)
    return repo.add("EvalCase", case, scope, target={"agent": agent}, checks=[contains("kind")])


MOVES = {
    "another scope": {"scope": ".dna/desk"},
    "a new scope": {"scope": ".dna/help"},
    "new names": {"agent": "helper", "case": "helper-is-kind"},
    "both": {"scope": ".dna/desk", "agent": "helper", "case": "helper-is-kind"},
}


@pytest.mark.parametrize("where", MOVES.values(), ids=MOVES)
@pytest.mark.parametrize(("was", "code"), [("Be kind.", 1), ("Be curt.", 0)])
def test_a_case_that_moves_with_its_agent_keeps_its_baseline(repo, where, was, code):
    aide(repo.shop().shop(".dna/desk"), was).commit()
    repo.branch().remove(".dna/shop/agents/aide.yaml").remove(".dna/shop/eval-cases/kind.yaml")
    report = check(aide(repo, was, **where))
    assert (report["exit_code"], report["weakened"]) == (0, [])
    assert check(aide(repo, "Be rude.", **where))["exit_code"] == code


def test_a_scope_that_is_folded_into_another_keeps_its_baselines(repo):
    aide(repo.add("Agent", "other", ".dna/desk", instruction="Hello."), "Be kind.").commit()
    shutil.rmtree(repo.branch().path / ".dna/shop")
    report = check(aide(repo, "Be kind.", ".dna/desk"))
    assert (report["exit_code"], report["weakened"]) == (0, [])
    assert check(aide(repo, "Be rude.", ".dna/desk"))["exit_code"] == 1


def test_a_case_that_leaves_its_agent_behind_is_removed(repo):
    aide(repo.shop().shop(".dna/desk"), "Be kind.").commit()
    repo.branch().remove(".dna/shop/eval-cases/kind.yaml")
    report = check(aide(repo, "Be rude.", ".dna/desk"))
    assert (report["exit_code"], [each["how"] for each in report["weakened"]]) == (0, ["removed"])


def test_renaming_a_prompt_file_and_running_init_again_is_harmless(repo):
    repo.write("old.md", "Refunds take 30 days.\n\nBe kind.\n").run("init", "old.md")
    repo.commit()
    repo.branch().git("mv", "old.md", "new.md")
    repo.remove("dna-ci.yaml").run("init", "new.md")
    report = check(repo)
    assert (report["exit_code"], report["weakened"]) == (0, [])
    assert check(repo.replace("new.md", "30", "14"))["exit_code"] == 1


def gated(repo, scope):
    forget(repo, scope=scope).add("Dataset", "goldens", scope, agent="clerk", items=ITEMS)
    return experiment(repo, scope=scope)


def test_a_new_scope_is_not_held_to_the_gate_of_one_that_main_gained_since(repo, model):
    repo.shop().commit()
    repo.branch().shop(".dna/us").commit()
    repo.git("checkout", "-q", "main")
    gated(repo, ".dna/eu").commit()
    repo.git("checkout", "-q", "feature")
    report = check(repo)
    assert (report["exit_code"], report["weakened"], model.calls) == (0, [], [])


def test_a_scope_that_main_renamed_since_is_held_to_its_gate(repo, model):
    forget(repo).commit()
    forget(repo.branch(), "export", "seats").commit()
    repo.git("checkout", "-q", "main")
    repo.git("mv", ".dna/shop", ".dna/store")
    gated(repo, ".dna/store").commit()
    repo.git("checkout", "-q", "feature")
    assert check(repo)["exit_code"] == 23


@pytest.mark.parametrize(
    "written",
    [
        "prompt: old.md\ncases: [{name: window, CHECKS}]",
        "cases: [{name: window, target: {type: file, path: old.md}, CHECKS}]",
        "target: {type: file, path: old.md}\nCHECKS\ndataset: {items: [{input: Hi}]}\n"
        "gate: {metric: pass_rate, threshold: 1}",
    ],
)
def test_a_prompt_file_that_is_moved_with_its_suite_updated_is_harmless(repo, written):
    written = written.replace("CHECKS", "checks: [{type: contains, value: 30 days}]")
    repo.write("old.md", "Refunds take 30 days.").write("dna-ci.yaml", written).commit()
    repo.branch().git("mv", "old.md", "new.md")
    report = check(repo.replace("dna-ci.yaml", "old.md", "new.md"))
    assert (report["exit_code"], report["weakened"]) == (0, [])
    assert check(repo.replace("new.md", "30", "14"))["exit_code"] in (1, 23)
