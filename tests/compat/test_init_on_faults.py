"""`dna-ci init` where a case fails, or a prompt is not what its author meant."""

import pytest
import yaml

SKILL = ".dna/shop/skills/refunds/SKILL.md"


def pinned(repo, pattern="starter-cases*.yml"):
    files = (repo.path / ".dna").glob(f"*/{pattern}")
    specs = (found["spec"] for file in files for found in yaml.safe_load_all(file.read_bytes()))
    return [check["value"] for spec in specs for check in spec.get("checks", ())]


def test_a_second_run_writes_only_the_new_rules(repo):
    repo.shop().run("init")
    repo.replace(SKILL, "Ask for the receipt.", "Ask for the receipt. Never argue.").run("init")
    assert pinned(repo, "starter-cases-2.yml") == ["Never argue."]
    assert repo.run("init", "--json").json["files"] == []


def test_a_case_that_has_gained_a_judge_is_not_written_again(repo):
    repo.write("prompt.md", "Greet.\n").run("init", "prompt.md")
    judge = "\n  checks:\n  - {type: llm_judge, rubric: Is it kind, model: m}"
    repo.replace("dna-ci.yaml", "\n  checks:", judge)
    assert repo.run("init", "--json").json["files"] == []


def soul(name):
    return {f"souls/{name}/SOUL.md": f"I am the {name}.\n"}


@pytest.mark.parametrize(
    ("code", "spec", "files", "wrong"),
    [
        ("wrong-soul", {"soul": "angel"}, soul("angel") | soul("pirate"), "pirate"),
        ("unnamed-soul", {}, soul("pirate"), "pirate"),
        ("missing-ref", {"instruction": "prompts/gone.md"}, {}, "gone.md"),
        ("literal-template", {"promptTemplate": "memo"}, {}, "memo"),
        ("erased-placeholder", {"instruction": "Greet {{who}} warmly.\n\nBuy."}, {}, "warmly"),
        (
            "bad-frontmatter",
            {"skills": ["a"]},
            {"skills/a/SKILL.md": "\n---\nowner: ann\n---\nAsk.\n"},
            "owner",
        ),
        ("byte-order-mark", {"skills": ["a"]}, {"skills/a/SKILL.md": "\ufeffAsk.\n"}, "\ufeff"),
    ],
)
def test_text_that_a_diagnostic_calls_wrong_is_left_out(repo, code, spec, files, wrong):
    repo.add("Agent", "buyer", **{"instruction": "Buy.", **spec})
    repo.add("Agent", "clerk", ".dna/store", instruction="Sell.")
    for path, text in files.items():
        repo.write(f".dna/shop/{path}", text)
    assert wrong in repo.run("prompt", "buyer", "--scope", "shop").out
    run = repo.run("init")
    assert (run.code, code in run.err) == (0, True)
    assert wrong not in " ".join(pinned(repo))
    assert "Sell." in pinned(repo)
    assert ("Buy." in pinned(repo)) == (
        code not in ("wrong-soul", "missing-ref", "literal-template")
    )


def test_when_errors_leave_nothing_to_guard_nothing_is_written(repo):
    run = repo.add("Agent", "buyer", instruction="prompts/gone.md").run("init")
    assert (run.code, "missing-ref" in run.err, pinned(repo)) == (2, True, [])
    assert not (repo.path / ".github").exists()
