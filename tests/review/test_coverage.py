"""`dna-ci coverage`."""

import pytest

from tests.support.project import contains
from tests.support.snapshots import assert_snapshot

SHOP = ".dna/shop"
RECEIPT = "Ask for the receipt."


def coverage(project, *args):
    run = project.run("coverage", "--json", *args)
    assert run.code == 0, run.err
    return run.json


def unguarded(project, *args):
    prompts = coverage(project, *args)["prompts"]
    return [p["text"] for prompt in prompts for p in prompt["passages"] if not p["guarded"]]


def test_the_text_report(folder):
    folder.shop().add("Agent", "buyer", instruction="You buy.\nYou haggle.", guardrails=["cards"])
    folder.add("Guardrail", "cards", rules=["Never store a card.", "Never read one aloud."])
    folder.write(f"{SHOP}/skills/gift-wrap/SKILL.md", "Wrap it.\n")
    folder.add("Agent", "clerk", ".dna/tenants/acme/scopes/shop", instruction="You serve Acme.")
    folder.add(
        "EvalCase",
        "reply",
        target={"type": "llm", "model": "m"},
        input="Hi",
        checks=[contains("x")],
    )
    folder.add("EvalCase", "wish", checks=[contains("voucher")])
    run = folder.run("coverage", "--min", "80")
    assert run.code == 1
    assert_snapshot("review-coverage.txt", run.out)


@pytest.mark.parametrize(
    ("minimum", "code"), [("0", 0), ("66.6", 0), ("66%", 0), ("66.7", 1), ("101", 2), ("most", 2)]
)
def test_min_is_a_gate(folder, minimum, code):
    assert folder.shop().run("coverage", "--min", minimum).code == code


def test_the_figures_by_prompt_and_by_file(folder):
    report = coverage(folder.shop())
    assert (report["percent"], report["guarded"], report["total"]) == (66.6, 2, 3)
    assert [(file["path"], file["percent"]) for file in report["prompts"][0]["files"]] == [
        (f"{SHOP}/agents/clerk.yaml", 100),
        (f"{SHOP}/skills/refunds/SKILL.md", 50),
    ]


@pytest.mark.parametrize(
    "spec",
    [
        {"skip": True},
        {"checks": [contains("receipt"), contains("voucher")]},
        {"target": {"type": "llm", "model": "m"}, "input": "Hi"},
        {"checks": [contains("receipt"), {"type": "llm_judge", "rubric": "Kind?", "model": "m"}]},
    ],
)
def test_a_skipped_failing_or_live_case_guards_nothing(folder, spec):
    folder.shop().add("EvalCase", "receipt", **{"checks": [contains("receipt")], **spec})
    assert unguarded(folder) == [RECEIPT]


def test_a_case_guards_only_from_within_a_suite(folder):
    folder.shop().add("EvalCase", "receipt", checks=[contains("receipt")])
    assert unguarded(folder) == []
    assert unguarded(folder.add("EvalSuite", "all", cases=["tone", "refund-window"])) == [RECEIPT]


def test_shared_text_is_guarded_by_a_case_on_any_agent_and_counts_once(folder):
    folder.shop().add("Agent", "buyer", instruction="You buy.", skills=["refunds"])
    report = coverage(folder)
    assert (report["guarded"], report["total"]) == (2, 4)
    assert [(p["agent"], p["cases"], p["guarded"]) for p in report["prompts"]] == [
        ("buyer", 0, 1),
        ("clerk", 2, 2),
    ]
    assert [prompt["agent"] for prompt in report["without_cases"]] == ["buyer"]


def test_two_copies_on_one_line_of_yaml_cover_for_each_other(folder):
    folder.shop().add("Agent", "clerk", instruction="Be polite.\t\n\n30 days\n\n30 days")
    assert unguarded(folder) == ["30 days", "30 days"]


def test_each_item_of_a_list_is_a_rule_and_a_ruler_is_nothing(folder):
    folder.write(
        "p.md", "Rules:\n- Be kind\n  to all.\n- Be brief.\n\n---\n\n1. Greet.\n2. Help.\n"
    )
    folder.add(
        "EvalCase", "kind", target={"type": "file", "path": "p.md"}, checks=[contains("all")]
    )
    assert unguarded(folder.add("EvalSuite", "all")) == [
        "Rules:",
        "- Be brief.",
        "1. Greet.",
        "2. Help.",
    ]


def test_a_deletion_that_changes_a_derived_description_can_be_noticed(folder):
    folder.shop().write(f"{SHOP}/skills/refunds/SKILL.md", "Refunds\n\nQ&A for 30 days.\n")
    assert unguarded(folder) == ["Refunds"]
    folder.add("EvalCase", "entities", checks=[{"type": "not_contains", "value": "&amp;"}])
    assert unguarded(folder) == []


def test_a_paragraph_that_opens_with_a_value_is_still_one(folder):
    folder.shop().write(f"{SHOP}/agents/porter/AGENT.md", "{{agent.name}} carries the bags.\n")
    assert unguarded(folder) == ["porter carries the bags.", RECEIPT]


def test_unused_skills_and_guardrails(folder):
    folder.shop().add("Guardrail", "idle", rules=["Rest."])
    folder.write(".dna/_lib/skills/common/SKILL.md", "Share.\n")
    folder.write(f"{SHOP}/skills/local/SKILL.md", "Speak Dutch.\n")
    folder.add("Agent", "chef", ".dna/cafe", instruction="You cook.", skills=["common"])
    folder.add("Agent", "clerk", ".dna/tenants/acme/scopes/shop", skills=["refunds", "local"])
    assert [found["name"] for found in coverage(folder, "--scope", "shop")["unused"]] == ["idle"]


def test_invalid_documents_and_nothing_to_measure_are_exit_2(folder):
    assert folder.run("coverage").code == 2
    run = folder.add("Genome", "shop").run("coverage")
    assert (run.code, "nothing to measure" in run.err) == (2, True)
    run = (
        folder.shop()
        .add("EvalCase", "bad", checks=[{"type": "regex", "value": "("}])
        .run("coverage")
    )
    assert (run.code, run.out, "bad.yaml" in run.err) == (2, "", True)


def test_untrusted_text_stays_text_and_secrets_are_removed(folder):
    secret = "sk-test-0123456789abcdefghij"
    text = f"polite 30 days\n\n<script>x</script> {secret}\n::error::\x1b[2J"
    folder.shop().add("Agent", "clerk", instruction=text)
    run = folder.run("coverage", "--html", "out.html", env={"OPENAI_API_KEY": secret})
    page = folder.read("out.html")
    assert ("&lt;script&gt;x" in page, "<script>x" in page) == (True, False)
    assert secret not in run.out + page
    assert "With no case" not in page
    assert "\x1b" not in run.out
    assert not any(line.strip().startswith("::") for line in run.out.splitlines())
