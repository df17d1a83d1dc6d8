"""What `check` decides on a laptop, against the default branch."""

import random
import shutil

import pytest

from tests.support.project import check, contains
from tests.support.shop import TONE, changes, merge, weakened

AGENT = ".dna/shop/agents/clerk.yaml"


@pytest.fixture
def shop(repo):
    repo.shop().commit()
    return repo.branch()


def test_an_uncommitted_break_is_a_regression(shop):
    assert check(shop)["verdict"] == "pass"
    report = check(shop.replace(AGENT, "polite", "curt"))
    assert (report["verdict"], report["exit_code"]) == ("regression", 1)
    assert changes(report)["tone"] == ("passed", "failed", "regression")
    assert report["base"]["sha"] == report["trusted"]["sha"] == shop.git("rev-parse", "main")


def test_an_old_failure_does_not_block_and_its_repair_is_reported(shop):
    report = check(merge(shop.replace(AGENT, "polite", "curt")))
    assert (report["exit_code"], changes(report)["tone"]) == (0, ("failed", "failed", "unchanged"))
    assert changes(check(shop.replace(AGENT, "curt", "polite")))["tone"][2] == "improvement"


@pytest.mark.parametrize(
    ("change", "blocked_by"),
    [
        ("regression", {"regression", "new-failure", "failure", "weakened", "warning"}),
        ("new failure", {"new-failure", "failure"}),
        ("old failure", {"failure"}),
        ("weakened", {"weakened"}),
        ("warning", {"warning"}),
    ],
)
def test_fail_on(shop, change, blocked_by):
    {
        "regression": lambda: shop.replace(AGENT, "polite", "curt"),
        "new failure": lambda: shop.add("EvalCase", "x", checks=[contains("absent")]),
        "old failure": lambda: merge(shop.replace(AGENT, "polite", "curt")),
        "weakened": lambda: shop.remove(TONE),
        "warning": lambda: shop.add("EvalCase", "x", checks=[{"type": "min_length", "value": 0}]),
    }[change]()
    words = ("regression", "new-failure", "failure", "weakened", "warning", "none")
    codes = {word: check(shop, "--fail-on", word)["exit_code"] for word in words}
    assert codes == {word: int(word in blocked_by) for word in words}


def test_with_no_baseline_every_failure_blocks(shop, folder):
    merge(shop.replace(AGENT, "polite", "curt"))
    assert check(shop, "--baseline", "none")["exit_code"] == 1
    assert check(shop, "--baseline", "pinned")["exit_code"] == 1
    assert check(folder.shop())["exit_code"] == 0
    assert check(folder.replace(AGENT, "polite", "curt"))["exit_code"] == 1


def test_a_failing_case_in_a_new_suite_has_no_baseline(shop):
    merge(shop.add("EvalSuite", "all", cases=["tone", "refund-window"]))
    shop.add("EvalCase", "x", checks=[contains("absent")]).add("EvalSuite", "new", cases=["x"])
    assert check(shop)["exit_code"] == 1


def test_a_new_error_blocks_and_an_old_one_does_not_wherever_it_moves(shop):
    shop.replace(AGENT, "- refunds", "- refunds\n  - ghost")
    assert check(shop)["verdict"] == "invalid"
    merge(shop).write(".dna/shop/moved.yaml", "# moved\n\n" + shop.read(AGENT)).remove(AGENT)
    report = check(shop)
    assert (report["exit_code"], [d["new"] for d in report["diagnostics"]]) == (0, [False])
    assert shop.run("validate").code == 2
    assert check(shop.replace(".dna/shop/moved.yaml", "ghost", "other"))["exit_code"] == 2


def test_invalid_outranks_a_regression(shop):
    shop.replace(AGENT, "polite", "curt").add("EvalCase", "x", checks=[contains("")])
    report = check(shop)
    assert (report["exit_code"], changes(report)["tone"][2]) == (2, "regression")


def test_a_base_that_does_not_load_never_blocks_its_repair(shop):
    merge(shop.write(".dna/shop/bad.yaml", "kind: Tool\nmetadata: {name: t}\nwhen: 2024-02-30\n"))
    assert check(shop.remove(".dna/shop/bad.yaml"))["exit_code"] == 0
    assert check(shop.replace(AGENT, "polite", "curt"))["exit_code"] == 1


@pytest.mark.parametrize("args", ["--scope shoe", "--suite al", "--baseline ghost"])
def test_a_name_that_does_not_exist_is_invalid(shop, args):
    assert check(shop, *args.split())["exit_code"] == 2


def test_scope_and_suite_narrow_the_run(shop):
    merge(shop.shop(".dna/depot").add("EvalSuite", "one", cases=["refund-window"]))
    shop.replace(AGENT, "polite", "curt")
    assert check(shop)["exit_code"] == 1
    assert check(shop, "--scope", "depot")["exit_code"] == 0
    assert list(changes(check(shop, "--suite", "one"))) == ["refund-window"]


def test_a_scope_that_never_had_cases_passes_on_validation(repo):
    repo.add("Agent", "a", instruction="Hello.").commit()
    run = repo.run("check")
    assert (run.code, "validation alone" in run.out) == (0, True)


def test_scopes_of_one_name_in_two_folders_stay_apart(repo):
    repo.shop("a/.dna/shop").shop("b/.dna/shop").commit()
    suites = check(repo.replace(f"b/{AGENT}", "polite", "curt"))["suites"]
    changes = {s["base_dir"]: [case["change"] for case in s["cases"]] for s in suites}
    assert changes == {"a/.dna": ["unchanged"] * 2, "b/.dna": ["unchanged", "regression"]}


@pytest.mark.parametrize("destination", ["svc/.dna/shop", ".dna/store"])
def test_a_moved_scope_keeps_its_baseline(shop, destination):
    merge(shop.replace(AGENT, "polite", "curt"))
    shutil.copytree(shop.path / ".dna/shop", shop.path / destination)
    shutil.rmtree(shop.path / ".dna/shop")
    report = check(shop)
    assert (report["exit_code"], weakened(report)) == (0, [])
    assert changes(report)["tone"] == ("failed", "failed", "unchanged")


def test_library_suites_run_in_the_scopes_that_inherit_them(shop):
    shop.add("EvalSuite", "house", ".dna/_lib")
    report = check(shop)
    assert [(s["scope"], s["suite"]) for s in report["suites"]] == [
        ("shop", "all"),
        ("shop", "house"),
    ]


def test_an_unregistered_target_is_undecided(shop):
    report = check(shop.add("EvalCase", "x", target={"type": "app"}, checks=[contains("a")]))
    assert report["verdict"] == "undecided"


def test_a_report_that_cannot_be_written_is_not_a_pass(shop):
    assert check(shop, "--report", f"{AGENT}/report.json")["exit_code"] == 2


class TestWeakened:
    def test_removed_skipped_and_dropped_from_every_suite(self, shop):
        merge(shop.add("EvalCase", "x", checks=[contains("clerk")]))
        shop.add("EvalCase", "x", skip=True, checks=[contains("clerk")])
        report = check(shop.add("EvalSuite", "all", cases=["refund-window", "x"]))
        assert (report["exit_code"], weakened(report)) == (
            0,
            [("tone", "removed"), ("x", "skipped")],
        )
        assert changes(report)["tone"] == ("passed", "skipped", "removed")

    def test_edited_to_pass_where_the_old_version_would_fail(self, shop):
        report = check(shop.replace(AGENT, "polite", "curt").replace(TONE, "polite", "curt"))
        assert (report["exit_code"], weakened(report)) == (0, [("tone", "updated")])
        assert report["weakened"][0]["detail"] == "text does not contain 'polite'"
        assert "tone" in shop.run("check").out.splitlines()[0]

    def test_pointed_at_another_agent(self, shop):
        shop.replace(AGENT, "polite", "curt").add("Agent", "decoy", instruction="polite")
        shop.add("EvalCase", "tone", target={"agent": "decoy"}, checks=[contains("polite")])
        assert weakened(check(shop)) == [("tone", "relaxed")]

    def test_tightened_or_reworded_is_not_weakened(self, shop):
        assert weakened(check(shop.replace(TONE, "polite", "polite clerk"))) == []

    def test_a_renamed_case_keeps_its_baseline(self, shop):
        shop.remove(TONE).add("EvalCase", "manner", checks=[contains("polite"), contains("You")])
        assert weakened(check(shop)) == []
        report = check(shop.replace(AGENT, "polite", "curt"))
        assert (report["exit_code"], changes(report)["manner"][2]) == (1, "regression")

    def test_a_renamed_suite_keeps_its_baseline(self, shop):
        shop.remove(".dna/shop/eval-suites/all.yaml").add("EvalSuite", "every")
        report = check(shop.replace(AGENT, "polite", "curt"))
        assert (weakened(report), changes(report)["tone"][2]) == ([], "regression")

    def test_a_renamed_agent_weakens_nothing(self, shop):
        merge(shop.add("EvalSuite", "all", target={"agent": "clerk"}))
        for path in (AGENT, ".dna/shop/Genome.yaml", ".dna/shop/eval-suites/all.yaml"):
            shop.replace(path, ": clerk", ": seller")
        report = check(shop)
        assert (report["exit_code"], weakened(report)) == (0, [])

    def test_a_deleted_scope(self, shop):
        merge(shop.shop(".dna/depot"))
        shutil.rmtree(shop.path / ".dna/depot")
        report = check(shop)
        assert report["exit_code"] == 0
        assert weakened(report) == [("refund-window", "removed"), ("tone", "removed")]

    def test_losing_every_case_is_nothing_to_check(self, shop):
        shop.remove(TONE).add("EvalCase", "refund-window", skip=True, checks=[contains("a")])
        assert check(shop)["exit_code"] == 2

    def test_an_old_failure_that_fails_more_checks(self, shop):
        merge(shop.add("EvalCase", "x", checks=[contains("absent"), contains("receipt")]))
        report = check(shop.replace(".dna/shop/skills/refunds/SKILL.md", "receipt", "bill"))
        failures = report["suites"][0]["cases"][-1]["failures"]
        assert (report["exit_code"], [failure["new"] for failure in failures]) == (0, [False, True])


@pytest.mark.parametrize("seed", range(12))
def test_the_verdict_follows_the_rules_on_random_changes(repo, seed):
    rng, words = random.Random(seed), ["alpha", "bravo", "charlie", "delta", "echo"]

    def write():
        shutil.rmtree(repo.path / ".dna", ignore_errors=True)
        said = rng.sample(words, 3)
        repo.add("Agent", "a", instruction=" ".join(said))
        repo.add("EvalSuite", "all", target={"agent": "a"})
        running = {}
        for word in rng.sample(words, rng.randint(1, 4)):
            skip = rng.random() < 0.3
            repo.add("EvalCase", word, skip=skip, checks=[contains(word)])
            running |= {} if skip else {word: word in said}
        return running, said

    before, said = write()
    repo.commit()
    now, _ = write()
    broke = any(word in said and not passed for word, passed in now.items())
    emptied = before and not before.keys() & now.keys()
    report = check(repo)
    assert report["exit_code"] == (2 if emptied else int(broke))
    assert {case for case, _ in weakened(report)} == before.keys() - now.keys()


def test_an_invalid_document_outranks_a_dependency_that_cannot_be_had(shop):
    shop.add("Genome", "shop", default_agent="clerk", dependencies=[{"source": "registry:x"}])
    assert (check(shop)["exit_code"], shop.run("validate").code) == (3, 3)
    shop.add("EvalCase", "x", checks=[contains("")])
    assert (check(shop)["exit_code"], shop.run("validate").code) == (2, 2)
    report = check(merge(shop))
    assert (report["exit_code"], [d["new"] for d in report["diagnostics"]]) == (3, [False])
