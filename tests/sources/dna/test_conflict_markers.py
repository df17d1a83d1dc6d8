"""A prompt that still holds a merge conflict."""

import subprocess

import pytest

from tests.support.ledger import actions, add_bar
from tests.support.project import check, contains
from tests.support.quality import experiment, quality

SKILL = ".dna/shop/skills/refunds/SKILL.md"
CONFLICT = "<<<<<<< HEAD\nBe brief.\n=======\nBe thorough.\n>>>>>>> feature\n"


def found(repo):
    listed = repo.run("validate", "--json").json["diagnostics"]
    return [(d["path"], d["line"]) for d in listed if d["code"] == "merge-conflict"]


@pytest.mark.parametrize("style", ["merge", "diff3"])
def test_an_unresolved_merge_is_neither_passed_nor_published(repo, model, style):
    add_bar(repo.shop()).commit()
    repo.branch().replace(SKILL, "Ask for", "Request").commit()
    repo.git("checkout", "-q", "main")
    repo.replace(SKILL, "Ask for", "Get").commit()
    merge = ["git", "-c", f"merge.conflictStyle={style}", "merge", "feature"]
    subprocess.run(merge, cwd=repo.path, capture_output=True)
    assert found(repo) == [(SKILL, 7)]
    assert check(repo)["exit_code"] == 2
    repo.commit()
    assert [repo.run(*args).code for args in (("agent", "publish", "clerk"), ("deploy",))] == [2, 2]
    assert actions(repo) == []


def test_in_a_tenants_prompt_with_windows_line_ends(repo):
    path = ".dna/tenants/acme/scopes/shop/skills/refunds/SKILL.md"
    text = f"---\nname: refunds\n---\nRefunds take 30 days.\n{CONFLICT}"
    assert found(repo.shop().write(path, text.replace("\n", "\r\n"))) == [(path, 5)]


@pytest.mark.parametrize("tester", ["case", "experiment"])
def test_in_a_plain_file(repo, tester):
    target = {"type": "file", "path": "prompt.md"}
    if tester == "case":
        repo.shop().add("EvalCase", "file", target=target, checks=[contains("Hello")])
    else:
        experiment(quality(repo), agent=None, target=target)
    assert found(repo.write("prompt.md", f"Hello.\n\n{CONFLICT}")) == [("prompt.md", 3)]


def test_init_does_not_guard_a_conflict(repo):
    run = repo.write("prompt.md", CONFLICT).run("init", "prompt.md")
    assert (run.code, "prompt.md:1: error[merge-conflict]" in run.err) == (2, True)


def test_an_old_conflict_does_not_block_and_does_not_excuse_another(repo):
    repo.shop().replace(SKILL, "Ask for", f"{CONFLICT}Ask for").commit()
    assert check(repo.branch().replace(SKILL, "Refunds", "Hello.\nRefunds"))["exit_code"] == 0
    repo.replace(SKILL, "Ask for", CONFLICT.replace("brief", "kind") + "Ask for")
    assert check(repo)["exit_code"] == 2


@pytest.mark.parametrize(
    "text",
    [
        f"```\n{CONFLICT}```\n",
        f"~~~text\n{CONFLICT}~~~\n",
        f"````md\n```\n{CONFLICT}```\n````\n",
        "".join(f"    {line}\n" for line in CONFLICT.splitlines()),
        "A conflict starts with `<<<<<<< HEAD`.\n\nTitle\n=======\n",
        "<<<<<<< SEARCH\nold\n=======\nnew\n>>>>>>> REPLACE\n",
    ],
)
def test_a_prompt_may_show_markers(repo, text):
    assert found(repo.shop().replace(SKILL, "Ask for", f"{text}Ask for")) == []


@pytest.mark.parametrize("before", ["```\ncode\n```\n", "```\n"])
def test_a_fence_hides_only_what_it_encloses(repo, before):
    assert found(repo.shop().replace(SKILL, "Ask for", f"{before}{CONFLICT}Ask for"))
