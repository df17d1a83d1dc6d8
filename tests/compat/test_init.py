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
CASES = "dna-ci.yaml"
WORKFLOW = ".github/workflows/dna-ci.yml"


def new_files(repo):
    return sorted(repo.git("ls-files", "--others").splitlines())


def assert_all_pass(repo):
    check = repo.run("check", "--json")
    assert (check.code, check.json["diagnostics"]) == (0, [])
    assert {case["status"] for suite in check.json["suites"] for case in suite["cases"]} == {
        "passed"
    }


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
    assert new_files(repo) == [WORKFLOW, CASES, "prompt.md"]
    assert_snapshot("review-init.txt", "\n".join([run.out, repo.read(CASES), repo.read(WORKFLOW)]))
    assert_all_pass(repo)


def test_new_text_is_no_regression(repo):
    repo.write("prompt.md", PROMPT).run("init", "prompt.md")
    repo.commit()
    assert repo.write("prompt.md", f"Hello.\n\n{PROMPT}- Smile.\n").run("check").code == 0


def test_from_a_subfolder_with_a_bom_and_crlf(repo):
    repo.write("app/prompts/a b.md", b"\xef\xbb\xbf" + PROMPT.replace("\n", "\r\n").encode())
    repo.write("app/prompts/other/a b.md", "Another.\n")
    assert repo.run("init", "a b.md", "./a b.md", "other/a b.md", cwd="app/prompts").code == 0
    assert {CASES, WORKFLOW} < set(new_files(repo))
    assert_all_pass(repo)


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
    repo.write("prompt.md", "\n\n".join(f"{part} (never {n})" for n, part in enumerate(parts)))
    assert repo.run("init", "prompt.md", "--json").json["files"][0]["cases"] >= len(parts)
    assert_all_pass(repo)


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
    assert_all_pass(repo)

    # Each agent is held to the guardrail, whichever others have it too.
    repo.commit()
    repo.add("Agent", "clerk", ".dna/store", instruction="You stack.")
    assert [repo.run("check", "--scope", name).code for name in ("shop", "store")] == [0, 1]


def test_a_scope_does_not_run_the_starter_cases_of_its_parent_again(repo):
    repo.shop().add("Agent", "helper", ".dna/_lib", instruction="You help.")
    repo.remove(".dna/shop/eval-suites/all.yaml").add("EvalSuite", "old", cases=["tone"])
    repo.remove(".dna/shop/eval-cases/refund-window.yaml")
    repo.add("Genome", "kiosk", ".dna/kiosk", parent_scope="shop", default_agent="clerk")
    repo.add("Agent", "clerk", ".dna/kiosk", instruction="You are polite and quick.").run("init")
    assert_all_pass(repo)
    suites = repo.run("check", "--json").json["suites"]
    ran = [case["case"] for s in suites if s["suite"] == "starter" for case in s["cases"]]
    assert len(ran) == len(set(ran)) > 1


def test_a_plain_file_gets_a_suite_file_beside_dna_scopes(repo):
    repo.shop().commit()
    repo.write("prompt.md", PROMPT).run("init", "prompt.md")
    assert CASES in new_files(repo)
    assert repo.run("check").code == 0


def rules(repo):
    suites = yaml.safe_load_all(repo.read(CASES))
    return {s["prompt"]: [case["checks"][0]["value"] for case in s["cases"]] for s in suites}


def test_running_it_again_adds_nothing_twice_and_loses_no_edit(repo):
    repo.write("prompt.md", PROMPT).write(WORKFLOW, "# Mine.\n").run("init", "prompt.md")
    repo.replace(CASES, "- name: never-promise-date\n", "# Ours.\n- name: dates\n  skip: true\n")
    first = repo.read(CASES)
    assert "guarded already" in repo.run("init", "prompt.md").out
    repo.write("prompt.md", PROMPT.replace("30", "14") + "- Always smile.\n")
    assert repo.run("init", "--json").json == {
        "files": [{"path": CASES, "cases": 1, "checks": 1}],
        "workflow": None,
    }
    added = "- name: always-smile\n  target: {type: prompt}\n  checks:\n  - type: keeps\n"
    added += "    value: Always smile.\n"
    assert repo.read(CASES) == first.replace("# To test", f"{added}# To test")
    assert repo.read(WORKFLOW) == "# Mine.\n"
    assert "1 case fails already" in repo.run("init").out


@pytest.mark.parametrize(
    "rest",
    [
        "cases: [{name: hi, input: Hi, checks: [{type: contains, value: Hello}]}]",
        "cases:\r\n  - name: hi\r\n    input: Hi\r\n    checks: [{type: safety}] # Ours.",
        "checks: [{type: safety}]\ndataset: {items: [{input: Hi}]}",
    ],
)
def test_new_cases_in_a_live_suite_stay_offline(repo, rest):
    path = "app/shop.dna-ci.yaml"
    repo.write("app/prompt.md", PROMPT).write(path, f"prompt: prompt.md\nmodel: openai:m\n{rest}")
    assert repo.run("init", "app", "--json").json["files"][0]["path"] == path
    repo.commit()
    assert repo.replace("app/prompt.md", "30", "14").run("check", "--offline").code == 1


def test_the_live_case_is_valid_once_it_is_uncommented(repo):
    repo.write("prompt.md", PROMPT).run("init", "prompt.md")
    repo.replace(CASES, "# - ", "- ").replace(CASES, "#   ", "  ")
    assert repo.run("validate").code == 0


def test_a_model_can_join_the_suite_later(repo):
    repo.write("prompt.md", PROMPT).run("init", "prompt.md")
    repo.replace(CASES, "cases:", "model: openai:m\nchecks: [{type: is_json}]\ncases:")
    assert_all_pass(repo)


FILLING = "You help. You are calm. You are brief.\n\n"


@pytest.mark.parametrize(
    ("text", "old", "new"),
    [
        (
            "# Ours\n\n```\nBe kind to all who write to us.\nNever refund over $50.\n```\n",
            "50",
            "90",
        ),
        (FILLING + "| Plan | Refund |\n|---|---|\n| Basic | 14 days |\n", "14", "7"),
        (FILLING + "You must never:\n- give advice\n- share prices\n", "- share prices\n", ""),
        (FILLING + "You must never:\n\n1. give advice\n", "must never", "may"),
        (FILLING + "## Do not\n- swear\n", "swear", "shout"),
        (FILLING + "{% if vip %}Wait 5 days.{% else %}Wait 9 days.{% endif %}", "9", "8"),
        (
            FILLING + "<rules>\n<rule>Never lie.</rule>\n<rule>Wait 5 days.</rule>\n</rules>",
            "5",
            "6",
        ),
    ],
)
def test_rules_are_found_however_they_are_laid_out(repo, text, old, new):
    repo.write("p.j2", f"<!-- Never ship 3 of these. -->\n{text}").run("init", "p.j2")
    assert repo.write("p.j2", text).run("check").code == 0
    assert repo.replace("p.j2", old, new).run("check").code == 1


def test_examples_crowd_out_no_rule_and_lettered_items_are_rules(repo):
    shots = "".join(f"### Order {n}\nOrder {n} costs ${n}9.\n" for n in range(3, 30))
    steps = "You must:\n  a. Wait 5 days.\n  b. Avoid jokes.\n"
    text = f"## Few-shot examples\n{shots}## Rules\n{steps}\nwe shut at 6pm.\nwe open at 9am.\n"
    repo.write("p.md", text).run("init", "p.md")
    wanted = ["You must:", "Wait 5 days.", "Avoid jokes.", "we shut at 6pm.", "we open at 9am."]
    assert rules(repo) == {"p.md": wanted}


def test_a_prompt_with_no_sentence_is_not_called_guarded(repo):
    run = repo.write("p.md", "word " * 200).run("init", "p.md")
    assert (run.code, new_files(repo)) == (2, ["p.md"])


def test_a_long_prompt_gets_the_twenty_rules_that_matter(repo):
    things = [f"{a}{b}{a}{b}x" for a in "bcdfgh" for b in "aeiou"]
    chat = "".join(f"The {thing} shelf is lovely. " for thing in things)
    bans = "".join(f"- Never sell {thing} on credit.\n" for thing in things[::2])
    tips = "".join(f"- You should dust the {thing} rack.\n" for thing in things)
    text = f"{chat}\n\n```\nnever = 1\n```\n\n{tips}\n{bans}\nRefunds take\n30 days.\n"
    repo.write("prompt.md", text).run("init", "prompt.md")
    found = [rule.split()[0] for rule in rules(repo)["prompt.md"]]
    assert found == ["You"] * 4 + ["Never"] * 15 + ["Refunds"]
    assert repo.run("init", "--json").json["files"] == []


@pytest.mark.parametrize(
    ("names", "found"),
    [
        ([], ["prompts/a.md", "prompts/eu/a.txt", "system.md"]),
        (["prompts"], ["prompts/a.md", "prompts/eu/a.txt"]),
        (["prompts/*"], ["prompts/a.md", "prompts/eu/a.txt"]),
        (["**/*.txt", "notes.md"], ["notes.md", "prompts/eu/a.txt"]),
    ],
)
def test_folders_globs_and_likely_files(repo, names, found):
    others = ["prompts/README.md", "prompts/load.py", "prompts/private.md", "docs/prompts.md"]
    for path in "system.md", "notes.md", "prompts/a.md", "prompts/eu/a.txt", *others:
        repo.write(path, PROMPT)
    repo.write(".gitignore", "private.md\n").write("prompts/empty.md", "")
    assert repo.run("init", *names).code == 0
    assert sorted(rules(repo)) == found
    assert_all_pass(repo)


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.j2", "{# Never mind. #}\n{% if vip %}\nGreet {{ name }}.\n{% endif %}\nWait 30 days."),
        ("a.j2", "{% if false %}Never mind.{% endif %}\nWait {{ days | default(30) }} days."),
        ("a.prompty", "---\nname: a\n---\nsystem:\nWait 30 days.\n\nuser:\n{{question}}\n"),
        ("a.prompt.yml", "messages:\n- role: system\n  content: Wait 30 days.\n"),
    ],
)
def test_a_template_is_guarded_as_it_is_read(repo, path, text):
    repo.write(path, text).run("init", path)
    assert "Wait 30 days." in rules(repo)[path]
    assert_all_pass(repo)
    assert repo.replace(path, "30", "14").run("check").code == 1


def test_a_suite_file_that_does_not_load_is_left_alone(repo):
    run = repo.write("prompt.md", PROMPT).write(CASES, "cases: [").run("init", "prompt.md")
    assert (run.code, repo.read(CASES)) == (2, "cases: [")


def test_a_base_that_is_not_named_dna_goes_into_the_workflow(repo):
    repo.shop("agents/shop").run("init", "--path", "agents")
    assert yaml.safe_load(repo.read(WORKFLOW))["jobs"]["dna"]["steps"][1]["with"] == {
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
        (["*.txt"], "does not exist"),
        (["priv*"], "no prompt file"),
        (["empty.md"], "no text"),
        (["latin.md"], "not UTF-8"),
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


def test_with_no_prompt_in_sight(repo):
    run = repo.write("notes.md", PROMPT).run("init")
    assert (run.code, "dna-ci init FILE" in run.err) == (2, True)


def test_cases_that_git_would_ignore_are_not_written(repo):
    run = repo.write("prompt.md", PROMPT).write(".gitignore", "*.yaml\n").run("init", "prompt.md")
    assert (run.code, "git ignores" in run.err) == (2, True)
