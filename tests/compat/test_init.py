"""`dna-ci init`."""

import pytest
import yaml

from tests.support.project import contains
from tests.support.snapshots import assert_snapshot

PROMPT = """\
# Support

You answer questions from {{customer}} about orders.
Refunds are accepted for 30 days.

- Never promise a date.
- Never ask for a card number.
"""
CASES = ".dna/prompts/starter-cases.yml"
WORKFLOW = ".github/workflows/dna-ci.yml"


def new_files(repo):
    return sorted(repo.git("ls-files", "--others").splitlines())


def assert_all_guarded(repo):
    check = repo.run("check", "--json")
    assert (check.code, check.json["diagnostics"]) == (0, [])
    assert {case["status"] for suite in check.json["suites"] for case in suite["cases"]} == {
        "passed"
    }
    assert repo.run("coverage", "--min", "100").code == 0


@pytest.mark.parametrize("commits", ["none", "before", "between", "between, on a branch"])
def test_from_one_prompt_to_a_caught_regression_in_three_commands(repo, commits):
    repo.write("prompt.md", PROMPT)
    if commits == "before":
        repo.commit()
    assert repo.run("init", "prompt.md").code == 0
    if "between" in commits:
        repo.commit()
    if "branch" in commits:
        repo.branch()
    run = repo.replace("prompt.md", "30 days", "14 days").run("check")
    assert run.code == 1
    assert "Refunds are accepted for 14 days." in run.out
    assert "prompt.md:4" in run.out


def test_what_it_writes_and_says(repo):
    run = repo.write("prompt.md", PROMPT).run("init", "prompt.md")
    assert new_files(repo) == [CASES, WORKFLOW, "prompt.md"]
    assert_snapshot("review-init.txt", "\n".join([run.out, repo.read(CASES), repo.read(WORKFLOW)]))
    assert_all_guarded(repo)


def test_new_text_is_no_regression(repo):
    repo.write("prompt.md", PROMPT).run("init", "prompt.md")
    repo.commit()
    assert repo.write("prompt.md", f"Hello.\n\n{PROMPT}- Smile.\n").run("check").code == 0


def test_from_a_subfolder_with_a_bom_and_crlf(repo):
    repo.write("app/prompts/a b.md", b"\xef\xbb\xbf" + PROMPT.replace("\n", "\r\n").encode())
    repo.write("app/prompts/other/a b.md", "Another.\n")
    assert repo.run("init", "a b.md", "./a b.md", "other/a b.md", cwd="app/prompts").code == 0
    assert {CASES, WORKFLOW} < set(new_files(repo))
    assert_all_guarded(repo)


def test_text_that_yaml_or_a_regex_would_misread(repo):
    parts = [
        "no",
        "2024-02-30",
        "1.10",
        "a: b # c",
        "  indented\n\ttab ",
        "x\u2028y\x85z\x07",
        "--- a",
    ]
    parts += ["Twice (or [more]).", "'quoted\"", "Twice (or [more]).", "more", "😀 é", "<<", "=a"]
    repo.write("prompt.md", "\n\n".join(parts)).run("init", "prompt.md")
    assert_all_guarded(repo)


def test_existing_scopes_get_a_file_each_and_keep_their_names(repo):
    repo.shop().add(
        "Agent", "buyer", instruction="You buy.", skills=["refunds"], guardrails=["cards"]
    )
    repo.add("Guardrail", "cards", ".dna/_lib", rules=["Never store a card.", "Never read one."])
    repo.add("Agent", "clerk", ".dna/tenants/acme/scopes/shop", instruction="You serve Acme.")
    repo.add("Agent", "clerk", ".dna/store", instruction="You stack.", guardrails=["cards"])
    repo.add("EvalCase", "buyer", checks=[contains("clerk")]).add("EvalSuite", "starter").commit()
    assert repo.run("init").code == 0
    assert new_files(repo) == [
        ".dna/shop/starter-cases.yml",
        ".dna/store/starter-cases.yml",
        WORKFLOW,
    ]
    assert_all_guarded(repo)

    # The other scope's cases hold the guardrail's text, and this agent must still keep it.
    repo.commit()
    repo.add("Agent", "clerk", ".dna/store", instruction="You stack.")
    assert [repo.run("check", "--scope", name).code for name in ("shop", "store")] == [0, 1]


def test_a_scope_does_not_run_the_starter_cases_of_its_parent_again(repo):
    repo.shop().add("Agent", "helper", ".dna/_lib", instruction="You help.")
    repo.remove(".dna/shop/eval-suites/all.yaml").add("EvalSuite", "old", cases=["tone"])
    repo.remove(".dna/shop/eval-cases/refund-window.yaml")
    repo.add("Genome", "kiosk", ".dna/kiosk", parent_scope="shop", default_agent="clerk")
    repo.add("Agent", "clerk", ".dna/kiosk", instruction="You are polite and quick.").run("init")
    assert_all_guarded(repo)
    suites = repo.run("check", "--json").json["suites"]
    ran = [case["case"] for s in suites if s["suite"] == "starter" for case in s["cases"]]
    assert len(ran) == len(set(ran)) > 1


def test_a_plain_file_joins_an_existing_scope(repo):
    repo.shop().commit()
    repo.write("prompt.md", PROMPT).run("init", "prompt.md")
    assert ".dna/shop/starter-cases.yml" in new_files(repo)
    assert repo.run("check").code == 0


def test_it_overwrites_nothing_and_adds_only_what_is_unguarded(repo):
    repo.write("prompt.md", PROMPT).write(WORKFLOW, "# Mine.\n").run("init", "prompt.md")
    first = repo.read(CASES)
    assert "guarded already" in repo.run("init", "prompt.md").out
    run = repo.write("prompt.md", PROMPT + "- Smile.\n").run("init", "--json")
    assert run.json == {
        "files": [{"path": ".dna/prompts/starter-cases-2.yml", "cases": 1, "checks": 1}],
        "workflow": None,
    }
    assert (repo.read(CASES), repo.read(WORKFLOW)) == (first, "# Mine.\n")
    assert_all_guarded(repo)


def test_a_base_that_is_not_named_dna_goes_into_the_workflow(repo):
    repo.shop("agents/shop").run("init", "--path", "agents")
    assert yaml.safe_load(repo.read(WORKFLOW))["jobs"]["check"]["steps"][1]["with"] == {
        "path": "agents"
    }


def test_outside_git(folder):
    assert "git init" in folder.write("prompt.md", PROMPT).run("init", "prompt.md").out
    assert folder.replace("prompt.md", "30", "14").run("check").code == 1


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        (["../folder/prompt.md"], "outside the repository"),
        (["prompt.md", "private.md"], "ignored by git"),
        (["missing.md"], "does not exist"),
        (["."], "is a folder"),
        (["empty.md"], "no text"),
        (["latin.md"], "not UTF-8"),
        ([], "dna-ci init FILE"),
    ],
)
def test_a_file_that_cannot_be_guarded_is_an_error_and_nothing_is_written(
    repo, folder, files, reason
):
    folder.write("prompt.md", PROMPT)
    repo.write("prompt.md", PROMPT).write("empty.md", "\n").write("latin.md", b"caf\xe9")
    repo.write(".gitignore", "private.md\n").commit()
    run = repo.write("private.md", PROMPT).run("init", *files)
    assert (run.code, reason in run.err, new_files(repo)) == (2, True, ["private.md"])


def test_cases_that_git_would_ignore_are_not_written(repo):
    run = repo.write("prompt.md", PROMPT).write(".gitignore", ".dna\n").run("init", "prompt.md")
    assert (run.code, "git ignores" in run.err) == (2, True)
