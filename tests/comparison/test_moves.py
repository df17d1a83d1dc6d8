"""Moving, renaming or narrowing must neither hide a break nor invent one."""

import shutil

import pytest

from tests.support.project import check, contains, document
from tests.support.shop import AGENT, TONE, changes, merge, weakened

WINDOW = ".dna/shop/eval-cases/refund-window.yaml"
SKILL = ".dna/shop/skills/refunds/SKILL.md"


@pytest.fixture
def shop(repo):
    repo.shop().add("Agent", "buyer", instruction="You buy.", skills=["refunds"]).commit()
    return repo.branch()


def test_a_case_keeps_its_baseline_in_a_suite_with_another_target(shop):
    shop.add("EvalCase", "receipt", checks=[contains("receipt")])
    shop.add("EvalSuite", "all", cases=["tone", "refund-window"])
    merge(shop.add("EvalSuite", "buying", cases=["receipt"], target={"agent": "buyer"}))
    shop.replace(".dna/shop/eval-suites/buying.yaml", "- receipt", "- receipt\n  - tone")
    assert check(shop)["exit_code"] == 0  # It still runs on the clerk, so this is a new case.
    report = check(shop.add("EvalSuite", "all", cases=["refund-window"]))
    assert (report["exit_code"], changes(report)["tone"]) == (1, ("passed", "failed", "regression"))


def test_a_renamed_case_may_spell_out_its_defaults(shop):
    spelt = {**contains("polite"), "case_sensitive": True}
    shop.remove(TONE).add("EvalCase", "manners", checks=[spelt], target={"type": "prompt"})
    report = check(shop.replace(AGENT, "polite", "curt"))
    assert (report["exit_code"], weakened(report)) == (1, [])


def test_a_case_pointed_at_another_agent_is_weakened_but_one_that_follows_a_rename_is_not(shop):
    merge(shop.add("EvalCase", "buys", checks=[contains("You")], target={"agent": "buyer"}))
    shop.remove(".dna/shop/agents/buyer.yaml")
    shop.add("EvalCase", "buys", checks=[contains("You")], target={"agent": "clerk"})
    assert weakened(check(shop)) == [("buys", "relaxed")]
    shop.add("Agent", "purchaser", instruction="You buy.")
    shop.add("EvalCase", "buys", checks=[contains("You")], target={"agent": "purchaser"})
    assert weakened(check(shop)) == []


def test_a_named_suite_that_lost_all_its_cases_to_another_checks_nothing(shop):
    shop.add("EvalCase", "later", checks=[contains("x")], skip=True)
    shop.add("EvalSuite", "all", cases=["later"]).add("EvalSuite", "other")
    assert (check(shop)["exit_code"], check(shop, "--suite", "all")["exit_code"]) == (0, 2)


def test_a_deleted_scope_is_missed_when_a_namesake_remains(shop):
    merge(shop.shop("app/.dna/shop"))
    shutil.rmtree(shop.path / "app")
    report = check(shop, "--scope", "shop")
    assert weakened(report) == [("refund-window", "removed"), ("tone", "removed")]


def test_a_scope_whose_dependency_is_lost_can_be_deleted(shop):
    merge(shop.add("Genome", "old", ".dna/old", dependencies=[{"source": "registry:gone"}]))
    shutil.rmtree(shop.path / ".dna/old")
    assert check(shop.add("Agent", "a", ".dna/new", instruction="Hello."))["exit_code"] == 0


def test_an_old_error_excuses_no_namesake_in_another_scope(shop):
    store = ".dna/store/agents/clerk.yaml"
    merge(shop.shop(".dna/store").replace(store, "- refunds", "- refunds\n  - ghost"))
    report = check(shop.replace(AGENT, "- refunds", "- refunds\n  - ghost"))
    assert {d["path"]: d["new"] for d in report["diagnostics"]} == {AGENT: True, store: False}
    assert check(shop.replace(store, "\n  - ghost", ""))["exit_code"] == 2


def test_an_old_error_may_leave_a_file_that_stays(shop):
    broken = document("EvalCase", "x", checks=[contains("")])
    both, window = shop.read(WINDOW) + "---\n" + broken, shop.read(WINDOW)
    merge(shop.write(WINDOW, both))
    report = check(shop.write(WINDOW, window).write(".dna/shop/x.yaml", broken))
    assert (report["exit_code"], [d["new"] for d in report["diagnostics"]]) == (0, [False])


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (".dna/shop", ".dna/store"),
        (".dna", "app/.dna"),
        (".dna/shop/skills", ".dna/_lib/skills"),
        (".dna/shop/skills/refunds", ".dna/shop/skills/returns"),
    ],
)
def test_an_edit_in_a_moved_file_is_blamed_on_its_line(shop, old, new):
    shop.replace(SKILL, "30 days", "14 days")
    (shop.path / new).parent.mkdir(exist_ok=True)
    shutil.move(shop.path / old, shop.path / new)
    report, moved = check(shop), SKILL.replace(old, new, 1)
    [failure] = (f for case in report["suites"][0]["cases"] for f in case["failures"])
    assert (failure["cause"]["path"], failure["cause"]["line"]) == (moved, 5)
    assert [prompt["sources"] for prompt in report["prompts"]] == [[moved], [moved]]
    assert len(report["hunks"]) == 1


def test_scopes_that_look_alike_keep_their_baselines_when_both_move(repo):
    repo.shop("eu/.dna/shop").shop("us/.dna/shop").replace(f"us/{AGENT}", "polite", "curt").commit()
    for region in ("eu", "us"):
        shutil.move(repo.path / region, repo.path / "apps" / region)
    report = check(repo)
    assert (report["exit_code"], weakened(report), report["prompts"]) == (0, [], [])


def test_making_a_case_live_does_not_hide_its_break_from_an_offline_run(shop):
    live = {"type": "llm", "model": "small"}
    shop.add("EvalCase", "tone", checks=[contains("polite")], input="Hello", target=live)
    assert weakened(check(shop, "--offline")) == []
    assert weakened(check(shop.replace(AGENT, "polite", "curt"), "--offline")) == [
        ("tone", "relaxed")
    ]
