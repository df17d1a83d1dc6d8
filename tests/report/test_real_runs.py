"""What people read after real runs of `dna-ci check`."""

import re
from xml.etree import ElementTree

import pytest

from dna_ci.report import markdown
from dna_ci.report.saved import from_json
from tests.support.actions import on_branch, pull_request
from tests.support.manual import examples
from tests.support.project import contains
from tests.support.reports import REPOSITORY, SKILL
from tests.support.snapshots import assert_snapshot

CASES = ".dna/shop/eval-cases"


def unchanged(repo):
    pass


def harmless_edit(repo):
    repo.replace(SKILL, "Ask for the receipt.", "Ask for the receipt or the order number.")


def regression(repo):
    repo.replace(SKILL, "for 30 days", "case by case")


def weakened(repo):
    repo.replace(SKILL, "30 days", "14 days")
    repo.replace(f"{CASES}/refund-window.yaml", "30 days", "days")


def new_failure(repo):
    repo.add("EvalCase", "gift-cards", checks=[contains("gift card")])


def invalid(repo):
    repo.replace(".dna/shop/agents/buyer.yaml", "refunds", "refund")


@pytest.fixture
def shop(repo):
    repo.shop().add("Agent", "buyer", instruction="You order stock.", skills=["refunds"])
    repo.commit()
    return repo.branch()


@pytest.mark.parametrize(
    ("edit", "code"),
    [
        (unchanged, 0),
        (harmless_edit, 0),
        (regression, 1),
        (weakened, 0),
        (new_failure, 0),
        (invalid, 2),
    ],
)
def test_the_terminal_and_the_comment(shop, tmp_path, edit, code):
    edit(shop)
    commits = {shop.commit(): "4e1c9a2b" * 5, shop.git("rev-parse", "main"): "b70d3f5c" * 5}
    run = shop.run("check", "--report", tmp_path / "report.json")
    assert run.code == code
    report = from_json((tmp_path / "report.json").read_bytes())
    comment = markdown.render(report, markdown.Links(f"{REPOSITORY}/blob/HEAD"), budget=60_000)
    for suffix, text in {"txt": run.out, "md": comment}.items():
        for real, fixed in commits.items():
            text = text.replace(real, fixed).replace(real[:7], fixed[:7])
        assert_snapshot(f"report/{edit.__name__}.{suffix}", text)


def test_colour_comes_only_when_asked_for_and_changes_no_word(shop):
    regression(shop)
    bare, coloured = shop.run("check").out, shop.run("check", env={"FORCE_COLOR": "1"}).out
    assert "\x1b" not in bare and "\x1b[31m" in coloured
    assert re.sub(r"\x1b\[\d+m", "", coloured) == bare


def test_a_diagnostic_reads_the_same_from_every_command(shop):
    invalid(shop)
    [first, hint] = shop.run("prompt", "buyer").err.splitlines()
    assert f"{first}\n{hint}\n" in shop.run("validate").out
    assert first in shop.run("check").out


def test_the_manuals_command_writes_three_files(shop):
    regression(shop)
    run = shop.run(
        "check", "--report", "report.json", "--junit", "junit.xml", "--html", "report.html"
    )
    assert run.code == 1 and '"verdict": "regression"' in shop.read("report.json")
    [failed] = ElementTree.fromstring(shop.read("junit.xml")).findall(".//failure/..")
    assert (failed.get("classname"), failed.get("name")) == ("shop.all", "refund-window")
    assert "<del>for 30 days</del>" in shop.read("report.html")
    assert 'class="passage unguarded"' in shop.read("report.html")


def test_only_a_pull_request_is_offered_an_override(shop, hub):
    regression(shop)
    shop.commit()
    pull, push = pull_request(hub, shop), on_branch(hub, shop, "push", "feature", before="0" * 40)
    assert (pull.run("check").code, push.run("check").code) == (1, 1)
    assert "/dna-ci override" in pull.summary and "/dna-ci override" not in push.summary
    assert "working folder" not in pull.summary


def test_a_deleted_source_is_named_and_not_linked(shop):
    report = from_json(shop.remove(SKILL).run("check", "--json").out.encode())
    comment = markdown.render(report, markdown.Links(f"{REPOSITORY}/blob/HEAD"), budget=60_000)
    assert f"Caused by `{SKILL}:5` (deleted)" in comment and f"HEAD/{SKILL}" not in comment


def test_junit_tells_apart_the_scopes_of_one_name(shop):
    shop.shop("app/.dna/shop").run("check", "--junit", "junit.xml")
    names = [suite.get("name") for suite in ElementTree.fromstring(shop.read("junit.xml"))]
    assert names == [".dna/shop.all", "app/.dna/shop.all"]


def test_the_manuals_command_runs_one_case(shop):
    regression(shop)
    [line] = (text for text in examples("docs/reports.md", "sh") if "--case" in text)
    out = shop.run(*line.split()[1:]).out
    assert out.startswith("✗ DNA (only refund-window): blocked by 1 regression")
