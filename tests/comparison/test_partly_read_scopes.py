"""A scope or a trusted gate that was read only in part decides nothing."""

import re
import shutil
import subprocess

import pytest

from tests.support.ledger import add_bar, worsen
from tests.support.live import live_scope
from tests.support.project import check, contains
from tests.support.quality import AGENT, EXPERIMENT, FACTS, quality, with_file
from tests.support.submodules import plain_checkout, pointer, split_off

ROWS = "input,expected\n" + "".join(f'{name},"{fact}"\n' for name, fact in FACTS.items())
PARTS = [
    *(f".dna/shop/{name}" for name in ("skills", "experiments", "datasets", "eval-cases")),
    *("texts", "lib", ".dna/tenants/acme/scopes/shop"),
]


def with_every_part(repo):
    add_bar(repo.shop().shop(".dna/bar")).write("texts/p.md", "Hello.")
    repo.add("EvalCase", "p", target={"type": "file", "path": "texts/p.md"}, checks=[contains("H")])
    repo.add("Agent", "clerk", ".dna/tenants/acme/scopes/shop", instruction="Be polite.")
    repo.write("lib/skills/extra/SKILL.md", "---\nname: extra\n---\nMore.\n")
    needs = [{"source": "local:../lib", "items": [{"kind": "Skill"}]}]
    return repo.add("Genome", "shop", default_agent="clerk", dependencies=needs)


@pytest.mark.parametrize("folder", PARTS)
def test_an_unchanged_submodule_blocks_a_change_to_its_scope_and_no_other(repo, model, folder):
    split_off(with_every_part(repo), folder)
    clone = plain_checkout(repo.branch())
    report = check(clone.replace(".dna/bar/agents/clerk.yaml", "clerk.", "clerk!"))
    assert report["exit_code"] == 0
    assert any("'shop' was not read in full" in note["message"] for note in report["notes"])
    report = check(clone.replace(AGENT, "clerk.", "clerk!"))
    assert (report["exit_code"], model.calls) == (3, [])
    assert "`submodules: true`" in report["notes"][-1]["hint"]


@pytest.mark.parametrize("folder", [".dna/shop", ".dna/shop/agents"])
def test_a_change_to_what_an_unread_part_may_inherit_is_undecided(repo, folder):
    repo.shop().shop(".dna/bar").write(".dna/_lib/skills/shared/SKILL.md", "One.\n")
    split_off(repo, folder)
    repo.branch().write(".dna/_lib/skills/shared/SKILL.md", "Two.\n").commit()
    assert check(plain_checkout(repo))["exit_code"] == 3


def test_an_unchanged_lfs_prompt_blocks_a_change_to_its_scope(repo):
    repo.shop().add("Agent", "aide", instruction="p.md").write(".dna/shop/p.md", pointer("Hi"))
    repo.shop(".dna/bar").commit()
    assert check(repo.branch())["exit_code"] == 0
    assert check(repo.replace(AGENT, "clerk.", "clerk!"))["exit_code"] == 3


def test_an_unchanged_lfs_dataset_blocks_only_a_change_that_its_gate_decides(repo, model):
    with_file(quality(repo), "goldens.csv", pointer(ROWS)).commit()
    assert check(repo.branch().add("Agent", "aide", instruction="Help."))["exit_code"] == 0
    assert check(repo.replace(AGENT, "You know", "Briefly"))["exit_code"] == 3


@pytest.mark.parametrize("target", ["llm", "app"])
def test_a_run_that_calls_whatever_changed_sends_no_partial_prompt(repo, model, target):
    live_scope(repo.shop(), **({"target": {"type": "app"}} if target == "app" else {}))
    split_off(repo, ".dna/shop/skills")
    repo.commit()
    args = ["--target", f"app={model.url}/app"] if target == "app" else ["--record"]
    assert (check(plain_checkout(repo), *args)["exit_code"], model.calls) == (3, [])


@pytest.mark.parametrize("command", ["check", "agent publish clerk", "eval gate quality"])
def test_removing_the_submodule_that_holds_the_bar_does_not_lift_it(repo, model, command):
    split_off(add_bar(repo.shop(), facts={"window": "for 30"}), ".dna/shop/experiments")
    repo.branch().git("rm", "-qf", ".dna/shop/experiments")
    repo.replace(".dna/shop/skills/refunds/SKILL.md", "for 30", "within 30").commit()
    run = plain_checkout(repo).run(*command.split())
    assert (run.code, "may hold a gate" in run.out + run.err) == (3, True)


def test_copying_a_scope_out_of_a_submodule_does_not_lift_its_bar(repo, model):
    split_off(add_bar(repo.shop()), ".dna/shop")
    repo.branch().git("rm", "-qf", ".dna/shop")
    repo.shop(".dna/store").commit()
    assert plain_checkout(repo).run("agent", "publish", "clerk").code == 3


def test_removing_a_submodule_that_can_hold_no_gate_does_not_block(repo, model):
    split_off(with_every_part(repo), "texts")
    repo.branch().git("rm", "-qf", "texts")
    repo.write("texts/p.md", "Hello.").commit()
    assert check(plain_checkout(repo))["exit_code"] == 0


def test_a_trusted_bar_that_lfs_left_out_does_not_give_way_to_a_lower_one(repo, model):
    repo.write(EXPERIMENT, pointer(add_bar(repo.shop()).read(EXPERIMENT))).commit()
    add_bar(worsen(repo.branch()), threshold=0.1)
    assert repo.run("agent", "publish", "clerk").code == 3


@pytest.mark.skipif(not shutil.which("git-lfs"), reason="needs git-lfs")
@pytest.mark.parametrize("options", [(), ("--depth=1",)], ids=["full", "shallow"])
def test_the_hint_for_an_edited_lfs_dataset_works_in_a_fresh_checkout(repo, model, options):
    repo.git("lfs", "install", "--local")
    repo.git("lfs", "track", "*.csv")
    with_file(quality(repo), "goldens.csv", ROWS).commit()
    with_file(repo.branch(), "goldens.csv", ROWS + "again,30 days\n").commit()
    clone = plain_checkout(repo, *options)
    clone.git("lfs", "install", "--local")
    clone.git("lfs", "pull")
    report = check(clone)
    [hint] = re.findall(r"`(git [^`]+)`", " ".join(note["hint"] or "" for note in report["notes"]))
    for command in hint.split(" && "):
        subprocess.run(command.split(), cwd=clone.path, capture_output=True, check=True)
    assert (report["exit_code"], check(clone)["exit_code"]) == (3, 0)


def test_an_unread_scope_does_not_hide_a_regression_in_another(repo):
    split_off(repo.shop().shop(".dna/bar"), ".dna/bar/skills")
    repo.branch().replace(AGENT, "polite", "curt").add("Agent", "aide", ".dna/bar").commit()
    report = check(plain_checkout(repo), "--default-branch", "main")
    assert (report["exit_code"], [suite["scope"] for suite in report["suites"]]) == (1, ["shop"])
    assert [note["level"] for note in report["notes"]].count("undecided") == 1
