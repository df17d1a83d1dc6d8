"""The cause that `dna-ci check` gives for each newly failing check."""

import pytest

from tests.support.model import Model
from tests.support.project import contains

SKILL = ".dna/shop/skills/refunds/SKILL.md"
CLERK = ".dna/shop/agents/clerk.yaml"


def causes(repo, case="probe", env=None):
    report = repo.run("check", "--json", env=env).json
    (found,) = (row for row in report["suites"][0]["cases"] if row["case"] == case)
    for failure in found["failures"]:
        if failure["cause"] and failure["cause"]["hunk"] is not None:
            assert report["hunks"][failure["cause"]["hunk"]]["path"] == failure["cause"]["path"]
    return [
        f["cause"] and (f["cause"]["path"], f["cause"]["line"], f["cause"]["nearest"])
        for f in found["failures"]
    ]


def probe(repo, *checks, **spec):
    repo.shop().add("EvalCase", "probe", checks=list(checks), **spec).commit()
    return repo


@pytest.mark.parametrize(
    "check",
    [
        contains("30 days"),
        {"type": "contains", "value": "30 DAYS", "case_sensitive": False},
        {"type": "regex", "value": r"for \d0 days"},
        {"type": "not_contains", "value": "14"},
        {"type": "not_regex", "value": r"1\d days"},
        contains("days.\n\nAsk"),
    ],
)
def test_the_edit_that_took_or_brought_the_match_is_named_among_others(repo, check):
    probe(repo, check).replace(CLERK, "clerk.", "clerk, open on all days.")
    repo.replace(SKILL, "30 days.", "14 days!")
    assert causes(repo) == [(SKILL, 5, "Refunds are accepted for 14 days!")]


def test_a_deleted_line_has_a_cause_but_nothing_near_it(repo):
    probe(repo, contains("receipt")).replace(SKILL, "\nAsk for the receipt.\n", "")
    assert causes(repo) == [(SKILL, 5, None)]


def test_in_a_long_hunk_the_line_of_the_match_is_named(repo):
    probe(repo, {"type": "not_contains", "value": "cash"})
    repo.replace(SKILL, "receipt.\n", "receipt.\nSmile.\nPay cash.\nWave.\n")
    assert causes(repo) == [(SKILL, 9, "Pay cash.")]


def test_a_skill_dropped_from_the_list_is_blamed_on_the_agent(repo):
    probe(repo, contains("receipt")).replace(CLERK, "skills:\n  - refunds", "skills: []")
    assert causes(repo) == [(CLERK, 7, None)]


def test_a_length_is_blamed_on_the_hunk_that_moved_it_most(repo):
    size = len(repo.shop().run("prompt").out)
    probe(repo, {"type": "max_length", "value": size}).replace(CLERK, "clerk.", "clerk!!")
    repo.replace(SKILL, "receipt.", "receipt, and then for a photograph.")
    assert causes(repo) == [(SKILL, 7, None)]

    probe(repo, {"type": "min_length", "value": size}).replace(CLERK, "You are a", "A")
    repo.replace(SKILL, "receipt.", "receipts.")
    assert causes(repo) == [(CLERK, 6, None)]


def test_equals_is_blamed_on_the_first_difference(repo):
    probe(repo, {"type": "equals", "value": repo.shop().run("prompt").out})
    repo.replace(SKILL, "receipt", "invoice")
    assert causes(repo) == [(SKILL, 7, "Ask for the invoice.")]


def test_an_old_failure_gets_a_cause_only_for_the_check_that_is_new(repo):
    probe(repo, contains("gift wrap"), contains("receipt")).replace(SKILL, "receipt", "invoice")
    assert causes(repo) == [None, (SKILL, 7, "Ask for the invoice.")]


def test_a_new_case_on_an_unchanged_prompt_is_shown_the_nearest_text(repo):
    repo.shop().commit()
    repo.add("EvalCase", "probe", checks=[contains("accepted for 60 days"), contains("zebra")])
    assert causes(repo) == [(SKILL, 5, "Refunds are accepted for 30 days."), None]


def test_a_file_with_variables(repo):
    repo.write("p.md", "Hello.\n\n{{who}}\n\nServe {{who}} first.\n")
    target = {"type": "file", "path": "p.md", "vars": {"who": "the\nadmin"}}
    probe(repo, contains("admin first"), target=target).replace("p.md", "first", "last")
    assert causes(repo) == [("p.md", 5, "Serve {{who}} last.")]


def test_text_that_failed_a_case_is_not_called_unguarded_but_its_neighbour_is(repo):
    probe(repo, contains("polite")).replace(SKILL, "30", "14").replace(SKILL, "receipt", "invoice")
    (hunk,) = repo.run("check", "--json").json["hunks"]
    assert [line["text"] for line in hunk["lines"] if line["unguarded"]] == ["Ask for the invoice."]


def test_a_live_regression_points_at_the_only_hunk_of_its_prompt(repo):
    target = {"type": "llm", "agent": "clerk", "model": "test-model"}
    probe(repo, contains("yes"), target=target, input="Do I need anything?")
    repo.replace(SKILL, "the receipt", "nothing")
    with Model(lambda call: "yes" if "receipt" in call.system else "no") as model:
        assert causes(repo, env=model.env) == [(SKILL, 7, None)]


def test_another_default_agent_is_the_cause_though_no_prompt_changed(repo):
    probe(repo.add("Agent", "buyer", instruction="You are a rude clerk."), contains("polite clerk"))
    repo.replace(".dna/shop/Genome.yaml", "clerk", "buyer")
    assert causes(repo) == [(".dna/shop/Genome.yaml", 6, None)]
